from .samples import Samples as Samples
from .study import Question as Question
from .study import Study as Study
