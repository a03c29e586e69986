"""Tuning the join models on a collection's accepted joins."""

import shutil
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.ranking.pairs import own_score
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.training.joins.material import Bone, Placed
from estampage.training.joins.processes import call_in_process
from estampage.training.joins.trials import trial_of
from estampage.workflows.joins.groups import accepted_groups
from estampage.workflows.joins.preparing import prepare, tuned_folder

FEWEST_GROUPS = 4
MOST_STRAYS = 1000
CHANCE_CHANGE = 0.2
"""Roughly how far one query's reciprocal rank moves between two equally good models."""


@dataclass(frozen=True)
class Tuning:
    """The mean reciprocal rank of the joins that were set aside, by the shipped and the tuned models."""

    groups: int
    queries: int
    shipped: float
    tuned: float

    @property
    def adopted(self) -> bool:
        return self.tuned >= self.shipped - CHANCE_CHANGE / max(1, self.queries) ** 0.5


def tune_joins(collection: Collection, *, steps: int = 300, progress: Progress = silent) -> Tuning:
    """Tune the shipped models on three groups in four; use them unless they do clearly worse on the rest."""
    if find_spec("torch") is None:
        raise EstampageError(tr("Training needs PyTorch: install Estampage with the extra `train`."))

    prepared = prepare(collection, progress=progress)
    library = prepared.library
    accepted = accepted_groups(collection, prepared, np.ones(len(library), bool), touching=True).values()
    alone = np.setdiff1d(np.flatnonzero(~library.is_hole), [row for group in accepted for row in group])
    groups = [[Placed(library.piece(row), pose) for row, pose in group.items()] for group in accepted]
    if len(groups) < FEWEST_GROUPS:
        raise EstampageError(
            tr(
                "Tuning needs at least {fewest} groups of joins with poses; there are {count}.",
                fewest=FEWEST_GROUPS,
                count=len(groups),
            )
        )
    singles = np.random.default_rng(0).permutation(alone)[:MOST_STRAYS]
    strays = [[Placed(library.piece(row), Pose())] for row in singles]
    aside, rest = groups[::4], [group for number, group in enumerate(groups) if number % 4]

    target = tuned_folder(collection)
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=collection.folder) as temporary:
        draft = Path(temporary) / target.name
        tuned = JoinModels.within(draft)
        call_in_process("tuning", "tune", rest, strays, SHIPPED, tuned, steps, progress=progress)
        before, after = (_reciprocal_ranks(aside, strays, models) for models in (SHIPPED, tuned))
        queries = max(1, len(after))
        result = Tuning(len(rest), len(after), float(before.sum() / queries), float(after.sum() / queries))
        if result.adopted:
            forget_tuning(collection)
            draft.rename(target)
    return result


def _reciprocal_ranks(groups: list[Bone], strays: list[Bone], models: JoinModels) -> np.ndarray:
    """Return one over the rank of the true partner, for each side of each seam of the groups."""
    trial = trial_of([groups], models, strays)
    found = trial.search()
    return 1 / trial.ranks(found["a"], found, own_score(found))


def forget_tuning(collection: Collection) -> None:
    """Return to the shipped models."""
    if tuned_folder(collection).exists():
        shutil.rmtree(tuned_folder(collection))
