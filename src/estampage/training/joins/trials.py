"""Running the real search over pieces whose places are known, to learn from what it proposes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from estampage.joins.edges.index import Finder, build_finder
from estampage.joins.edges.library import Library
from estampage.joins.seams.evidence import COLUMNS
from estampage.joins.seams.query import Query
from estampage.joins.search import SearchSettings, best_for_each, propose
from estampage.parallel import map_blocks
from estampage.training.joins.material import Bone, contacts

POSE_TOLERANCE_MM = 3.0
Chooser = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""From which of a row's candidates are right, best first, to how many each stands for: 0 to drop it."""


@dataclass(frozen=True, eq=False)
class Proposals:
    """Candidates of many queries, end to end."""

    a: np.ndarray
    seams: np.ndarray
    measures: np.ndarray
    right: np.ndarray
    views: np.ndarray
    weights: np.ndarray
    """How many proposals each stands for: more than one if it was drawn at random from the wrong ones."""

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))


class Trial:
    """A library of the pieces of some bones, with the truth about them."""

    def __init__(self, bones: Sequence[Bone], encoder: Path, *, sources: Sequence[int] | None = None) -> None:
        """Bones with one number in `sources` are remakes of one bone, and never meet each other."""
        self.bones, self.encoder = bones, encoder
        placed = [one for bone in bones for one in bone]
        self.library = Library.joined(list(map_blocks(lambda one: Library.of(one.piece, encoder), placed)))
        self.bone = np.repeat(np.arange(len(bones)), [len(bone) for bone in bones])
        self.source = self.bone if sources is None else np.asarray(sources)[self.bone]
        self._turn = np.exp(1j * np.array([one.pose.angle for one in placed]))
        self._shift = np.array([complex(one.pose.x_mm, one.pose.y_mm) for one in placed])

    @cached_property
    def finder(self) -> Finder:
        return build_finder(self.library)

    @cached_property
    def seam_lengths_mm(self) -> dict[tuple[int, int], int]:
        """Of the true seams, under their rows in both orders."""
        firsts = np.searchsorted(self.bone, np.arange(len(self.bones))).tolist()
        lengths = {}
        for first, bone in zip(firsts, self.bones, strict=True):
            for a, b, facing in contacts(bone):
                lengths[first + a, first + b] = lengths[first + b, first + a] = len(facing)
        return lengths

    @cached_property
    def pool(self) -> float:
        """How many others a piece is tried against, on average."""
        return float(
            len(self.source)
            - np.bincount(self.source)[self.source].mean()
            + np.bincount(self.bone)[self.bone].mean()
            - 1
        )

    def may_join(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.asarray((a != b) & ((self.source[a] != self.source[b]) | (self.bone[a] == self.bone[b])))

    def is_right(self, a: np.ndarray, seams: np.ndarray) -> np.ndarray:
        """Which seams put b's side of the seam where it truly lay."""
        b, library = seams["b"], self.library
        along = seams["at_b"][:, None] + (seams["points_b"][:, None] * [0.1, 0.5, 0.9]).astype(int)
        points = library.rings_mm[library.starts[b, None] + along % library.pieces["points"][b, None]] @ [
            1,
            1j,
        ]
        posed = (points * seams["turn"][:, None] + seams["shift"][:, None]) * self._turn[
            a, None
        ] + self._shift[a, None]
        error_mm = np.abs(posed - points * self._turn[b, None] - self._shift[b, None]).mean(axis=1)
        return (self.bone[a] == self.bone[b]) & (error_mm <= POSE_TOLERANCE_MM)

    def proposals(self, choose: Chooser) -> Proposals:
        """Search every row, and keep the candidates that `choose` gives a weight."""
        finder, rows = self.finder, np.arange(len(self.library))

        def of_row(row: int) -> Proposals:
            query = Query(self.library, row, self.encoder)
            seams, measures = propose(query, finder, self.may_join(np.array(row), rows), SearchSettings())
            best = best_for_each(seams["b"], _untrained_score(measures))
            right = self.is_right(np.full(len(best), row), seams[best])
            weights = choose(right, np.random.default_rng(row))
            kept = weights > 0
            seams, measures = seams[best[kept]], measures[best[kept]]
            views = query.look(seams, measures)
            return Proposals(np.full(len(seams), row), seams, measures, right[kept], views, weights[kept])

        return Proposals.joined(list(map_blocks(of_row, rows.tolist())))


def for_ranker(right: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The best candidates and the right ones, with a few that stand for all the rest."""
    weights = (right | (np.arange(len(right)) < 44)).astype(float)
    drawn = rng.permutation(len(right))[:6]
    weights[drawn[weights[drawn] == 0]] = max(1, len(right) / 6)
    return weights


def for_judges(right: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The right candidates, and about six wrong ones that rank much as right ones do.

    Against only the best wrong ones, a network would learn that a poor fit speaks for a join.
    """
    rank = np.arange(len(right))
    return np.asarray((right | (rng.random(len(right)) < 1.5 / (rank + 2))) & (rank < 120), float)


def _untrained_score(measures: np.ndarray) -> np.ndarray:
    """Good enough to pick hard examples before there is a ranker."""
    column = {name: measures[:, COLUMNS.index(name)] for name in ("code_mean", "snug_mm", "overlap_mm2")}
    return column["code_mean"] + 2 * np.log1p(column["snug_mm"]) - np.log1p(column["overlap_mm2"])
