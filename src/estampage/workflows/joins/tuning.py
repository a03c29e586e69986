"""Tuning the join models on a collection's accepted joins."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.joins.search import SHIPPED, JoinModels
from estampage.progress import Progress, silent
from estampage.workflows.joins.grouped import accepted_pieces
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
    try:
        from estampage.training.joins import tuning
        from estampage.training.joins.material import Placed
    except ImportError as error:
        raise EstampageError("Training needs PyTorch: install Estampage with the extra `train`.") from error

    prepared = prepare(collection, progress=progress)
    library, (accepted, alone) = prepared.library, accepted_pieces(collection, prepared)
    groups = [[Placed(*member) for member in group] for group in accepted]
    if len(groups) < FEWEST_GROUPS:
        raise EstampageError(
            f"Tuning needs at least {FEWEST_GROUPS} groups of joins with poses; there are {len(groups)}."
        )
    singles = np.random.default_rng(0).permutation(alone)[:MOST_STRAYS]
    strays = [[Placed(library.piece(row), Pose())] for row in singles]
    aside, rest = groups[::4], [group for number, group in enumerate(groups) if number % 4]

    target = tuned_folder(collection)
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as temporary:
        draft = Path(temporary) / target.name
        tuning.tune(rest, strays, SHIPPED, JoinModels.within(draft), steps, progress)
        before, after = (
            tuning.check(aside, strays, models) for models in (SHIPPED, JoinModels.within(draft))
        )
        result = Tuning(len(rest), after.queries, before.reciprocal_rank, after.reciprocal_rank)
        if result.adopted:
            forget_tuning(collection)
            draft.rename(target)
    return result


def forget_tuning(collection: Collection) -> None:
    """Return to the shipped models."""
    if tuned_folder(collection).exists():
        shutil.rmtree(tuned_folder(collection))
