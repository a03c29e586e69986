from .dhf import Dhf as Dhf
from .features import DuplicateMethod as DuplicateMethod
from .features import Features as Features
from .polar import PolarMethod as PolarMethod
from .scoring import Match as Match
from .search import examine_alone as examine_alone
from .tracing import crop_bone as crop_bone
