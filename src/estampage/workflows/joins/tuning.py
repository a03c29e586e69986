"""Tuning the join search on a collection's surely posed joins: first its weights, then its networks."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import chain, compress
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.groups import Layouts, Link
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.ranking.pairs import own_score
from estampage.joins.search import best_for_each
from estampage.messages import sentences, tr
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.training.joins.weights import Contest, fit_weights
from estampage.workflows.joins.known.contacts import KnownContacts
from estampage.workflows.joins.known.posing import KnownPose
from estampage.workflows.joins.lists import search_row
from estampage.workflows.joins.options import JoinOptions, queue_request
from estampage.workflows.joins.preparing import TUNED_WEIGHTS, Prepared, prepare, tuned_folder
from estampage.workflows.joins.ranking import bones_of_rows

FOLDS = 4
"""The groups are dealt into so many parts, and so there must be as many."""
JOINS_FOR_NETWORKS = 200
MOST_JOINS_FOR_WEIGHTS = 500
MOST_STRAYS = 1000
STANDARD_ERRORS = 1.65
"""Chance gives so large a gain once in twenty times."""


@dataclass(frozen=True)
class Comparison:
    """The mean reciprocal rank of the partners in joins that were set aside, before and after some tuning."""

    joins: int
    before: float
    after: float
    error: float
    """The standard error of the difference."""

    @classmethod
    def of(cls, before: np.ndarray, after: np.ndarray) -> "Comparison":
        """Compare two sets of reciprocal ranks, each with a row for a join and a column for either piece."""
        gains = (after - before).mean(axis=1)
        error = gains.std(ddof=1) / len(gains) ** 0.5 if len(gains) > 1 else np.inf
        first, second = (float(one.sum() / max(1, one.size)) for one in (before, after))
        return cls(len(gains), first, second, float(error))

    @property
    def is_better(self) -> bool:
        """Whether the gain is more than chance."""
        return self.after - self.before > STANDARD_ERRORS * self.error


@dataclass(frozen=True)
class Tuning:
    """What `tune_joins` tried, and what it kept."""

    joins: int
    groups: int
    """How many were surely posed."""
    weights: Comparison
    networks: Comparison | None
    """None if they were not tuned."""

    @property
    def adopted(self) -> bool:
        """Whether the collection now uses something that was tuned."""
        return any(one and one.is_better for one in (self.weights, self.networks))

    def lines(self) -> list[str]:
        """Put the outcome into sentences."""
        lines = [
            tr("Surely posed joins: {joins:,}, in {groups:,} groups.", joins=self.joins, groups=self.groups),
            tr("The score of joins set aside is the mean of 1 / rank: 1 if every partner comes first."),
        ]
        for part, tried in ((tr("Weights of the evidence"), self.weights), (tr("Networks"), self.networks)):
            if tried:
                figures = tr(
                    "{part}: {joins:,} joins set aside score {before:.3f} before and {after:.3f} after.",
                    part=part,
                    joins=tried.joins,
                    before=tried.before,
                    after=tried.after,
                )
                kept = tr("That is better, so they are kept.")
                dropped = tr("That is not clearly better, so they are not kept.")
                lines.append(sentences([figures, kept if tried.is_better else dropped]))
        if self.joins < JOINS_FOR_NETWORKS:
            lines.append(
                tr("The networks were not tuned: that takes {count} joins.", count=JOINS_FOR_NETWORKS)
            )
        elif not self.networks:
            lines.append(tr("Training needs PyTorch: install Estampage with the extra `train`."))
        used = tr("The collection now uses the tuned models; its next search starts afresh.")
        return [*lines, used if self.adopted else tr("Nothing was changed.")]


def tune_joins(collection: Collection, *, steps: int = 300, progress: Progress = silent) -> Tuning:
    """Tune the shipped models on the confirmed joins, and on the known ones whose best poses are sure.

    What does better on groups that were set aside replaces any earlier tuning. The networks are trained, for
    `steps` batches, only with hundreds of joins and torch. Raises if there are fewer than four groups.
    """
    contacts, options = KnownContacts(collection), JoinOptions(queue_request(collection).options.any_rotation)
    prepared = prepare(collection, models=SHIPPED, progress=progress)
    posed = contacts.surely_posed(contacts.poses(prepared, options.any_rotation).find(progress)).values()
    sure = [one for one in posed if one.length_mm and all(side.rows(prepared) for side in _both_ways(one))]
    group_of = {id_: ids[0] for ids in contacts.record.groups() for id_ in ids}
    sizes = Counter(group_of[one.a.fragment] for one in sure)
    if len(sizes) < FOLDS:
        raise EstampageError(
            tr(
                "Tuning needs at least {fewest} groups of joins with poses; there are {count}.",
                fewest=FOLDS,
                count=len(sizes),
            )
        )
    fold_of = {group: place % FOLDS for place, (group, _) in enumerate(sizes.most_common())}
    sure.sort(key=lambda one: (one.a.key, one.b.key))  # Keys are hashes, so the first are a fair sample.
    folds = np.array([fold_of[group_of[one.a.fragment]] for one in sure])
    trial = _Trial(collection, prepared, options, group_of, progress)
    weights, by_weights = _tune_weights(trial, sure[:MOST_JOINS_FOR_WEIGHTS], folds[:MOST_JOINS_FOR_WEIGHTS])
    weights, by_networks, target = weights if by_weights.is_better else (), None, tuned_folder(collection)

    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=collection.folder) as temporary:
        draft, models = Path(temporary) / target.name, SHIPPED
        if len(sure) >= JOINS_FOR_NETWORKS and find_spec("torch"):
            tuned = JoinModels.within(draft)
            by_networks = _tune_networks(prepared, sure, folds == 0, tuned, weights, steps, progress)
            models = tuned if by_networks.is_better else SHIPPED
        if models == SHIPPED:
            shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(exist_ok=True)
        if weights:
            named = {models.key: dict(zip(SEAM_EVIDENCE, weights, strict=True))}
            (draft / TUNED_WEIGHTS).write_text(json.dumps(named, indent=1), encoding="utf-8")
        if (result := Tuning(len(sure), len(sizes), by_weights, by_networks)).adopted:
            forget_tuning(collection)
            draft.rename(target)
    return result


def forget_tuning(collection: Collection) -> None:
    """Return to the shipped models."""
    if tuned_folder(collection).exists():
        shutil.rmtree(tuned_folder(collection))


class _Trial:
    """Searches the collection for the pieces of some joins. Members of one group are not rivals."""

    def __init__(
        self,
        collection: Collection,
        prepared: Prepared,
        options: JoinOptions,
        group_of: dict[str, str],
        progress: Progress,
    ) -> None:
        self._prepared, self._options, self._progress = prepared, options, progress
        self._bones, rows = bones_of_rows(collection, prepared), prepared.rows
        keys = {id_: key for key, id_ in collection.ids(rows.texts).items()}
        joined = [(keys[id_], keys[first]) for id_, first in group_of.items() if {id_, first} <= keys.keys()]
        copies = np.column_stack([rows.fragment, self._bones])[rows.fragment != self._bones]
        self._groups = rows.bones(joined + [(rows.texts[own], rows.texts[bone]) for own, bone in copies])

    def contests(self, joins: Sequence[KnownPose], weights: tuple[float, ...]) -> list[Contest | None]:
        """Search from both pieces of each join in turn. None stands for a search that misses the partner."""
        prepared, sides = replace(self._prepared, weights=weights), [*chain(*map(_both_ways, joins))]
        contests = []
        with threadpool_limits(1, "blas"):
            for contest in map_blocks(lambda side: self._contest(prepared, side), sides):
                contests.append(contest)
                self._progress(tr("Searching"), len(contests), len(sides))
        return contests

    def _contest(self, prepared: Prepared, join: KnownPose) -> Contest | None:
        """Search from piece a of a join, and part the true candidate from the wrong ones."""
        rows = join.rows(prepared)
        found = np.concatenate([search_row(prepared, row, self._options) for row in rows])
        found = found[best_for_each(self._bones[found["b"]], own_score(found))]
        partner = self._bones[prepared.rows.rows_of(join.b.key).start]
        wrong = found["evidence"][self._groups[found["b"]] != self._groups[rows[0]]]
        right = [one for one in found[self._bones[found["b"]] == partner] if join.agrees_with(one, prepared)]
        return Contest(right[0]["evidence"].astype(float), wrong.astype(float)) if right else None


def _tune_weights(
    trial: _Trial, joins: Sequence[KnownPose], folds: np.ndarray
) -> tuple[tuple[float, ...], Comparison]:
    """Fit weights to all the joins. Measure them by searching each fold with those fitted to the others."""
    contests = trial.contests(joins, ())
    before = _reciprocal_ranks(contests)
    after = before.copy()
    for fold in range(FOLDS):
        weights = fit_weights([one for one in compress(contests, np.repeat(folds != fold, 2)) if one])
        after[folds == fold] = _reciprocal_ranks(trial.contests([*compress(joins, folds == fold)], weights))
    return fit_weights([one for one in contests if one]), Comparison.of(before, after)


def _reciprocal_ranks(contests: Sequence[Contest | None]) -> np.ndarray:
    """Give one over the rank of the true partner, as (joins, 2). A miss counts 0."""
    shares = [1 / (1 + np.sum(one.wrong.sum(axis=1) >= one.right.sum())) if one else 0.0 for one in contests]
    return np.reshape(shares, (-1, 2))


def _tune_networks(
    prepared: Prepared,
    joins: Sequence[KnownPose],
    is_aside: np.ndarray,
    tuned: JoinModels,
    weights: tuple[float, ...],
    steps: int,
    progress: Progress,
) -> Comparison:
    """Train the `tuned` networks on the joins that are not set aside, and compare them on those that are."""
    from estampage.training.joins.material import Bone, Placed
    from estampage.training.joins.processes import call_in_process
    from estampage.training.joins.trials import trial_of

    library = prepared.library
    links = [Link(a.rows(prepared)[0], b.rows(prepared)[0], a.b_to_a) for a, b in map(_both_ways, joins)]

    def bones(chosen: np.ndarray) -> list[Bone]:
        layouts = Layouts(compress(links, chosen)).all()
        return [[Placed(library.piece(row), pose) for row, pose in layout.items()] for layout in layouts]

    alone = np.setdiff1d(np.flatnonzero(~library.is_hole), [(link.a, link.b) for link in links])
    strays = [[Placed(library.piece(row), Pose())] for row in alone[:MOST_STRAYS].tolist()]
    call_in_process("tuning", "tune", bones(~is_aside), strays, SHIPPED, tuned, steps, progress=progress)

    def reciprocal_ranks(models: JoinModels) -> np.ndarray:
        trial = trial_of([bones(is_aside)], replace(models, weights=weights), strays)
        found = trial.search()
        return np.reshape(1 / trial.ranks(found["a"], found, own_score(found)), (-1, 2))

    return Comparison.of(reciprocal_ranks(SHIPPED), reciprocal_ranks(tuned))


def _both_ways(join: KnownPose) -> tuple[KnownPose, KnownPose]:
    return join, join.starting_with(join.b.fragment)
