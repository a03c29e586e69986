"""Running the real search over pieces whose places are known, to learn from what it proposes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from estampage.exchange.atomic import replacing
from estampage.joins.edges.index import Finder, build_finder
from estampage.joins.edges.library import Library
from estampage.joins.evidence import COLUMNS, measure
from estampage.joins.evidence.seam_strips import seam_strips
from estampage.joins.models import JoinModels
from estampage.joins.paper.isn import seam_patches
from estampage.joins.seams.query import Query, seam_points
from estampage.joins.search import CANDIDATE, SearchSettings, best_for_each, propose, search_piece
from estampage.parallel import map_blocks
from estampage.training.joins.material import Bone, contacts

POSE_TOLERANCE_MM = 3.0
PHOTOGRAPH_TOLERANCE_MM = 5.0
Chooser = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""From which of a row's candidates are right, best first, to how many each stands for: 0 to drop it."""


@dataclass(frozen=True, eq=False)
class Proposals:
    """Candidates of many queries, end to end."""

    a: np.ndarray
    seams: np.ndarray
    measures: np.ndarray
    right: np.ndarray
    pictures: np.ndarray
    """Strips, or ISN's patches."""
    weights: np.ndarray
    """How many proposals each stands for: more than one if it was drawn at random from the wrong ones."""

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path.with_suffix(".npz")) as draft, draft.open("wb") as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Proposals":
        with np.load(path.with_suffix(".npz")) as stored:
            return cls(**stored)


class Trial:
    """A library of the pieces of some bones, with the truth about them."""

    def __init__(
        self,
        bones: Sequence[Bone],
        models: JoinModels,
        *,
        sources: Sequence[int] | None = None,
        indexed: bool = True,
    ) -> None:
        """Bones with one number in `sources` are remakes of one bone, and never meet each other.

        A process that has imported torch must not be `indexed`: torch and FAISS abort each other on macOS.
        """
        self.bones, self.models, self._indexed = bones, models, indexed
        placed = [one for bone in bones for one in bone]
        self.bone = np.repeat(np.arange(len(bones)), [len(bone) for bone in bones])
        self.source = self.bone if sources is None else np.asarray(sources)[self.bone]
        self._sheet = np.array([one.sheet for one in placed])
        self._turn = np.exp(1j * np.array([one.pose.angle for one in placed]))
        self._shift = np.array([complex(one.pose.x_mm, one.pose.y_mm) for one in placed])

    @cached_property
    def library(self) -> Library:
        pieces = [one.piece for bone in self.bones for one in bone]
        return Library.joined(list(map_blocks(lambda piece: Library.of(piece, self.models), pieces)))

    @cached_property
    def finder(self) -> Finder:
        return build_finder(self.library) if self._indexed else Finder(self.library)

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
        apart = (self._sheet[a] != self._sheet[b]) | (self._sheet[a] == 0)
        return np.asarray(
            (a != b) & np.where(self.bone[a] == self.bone[b], apart, self.source[a] != self.source[b])
        )

    def true_poses(self, a: int, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the turns and shifts that take some rows of a bone to their places beside its row `a`."""
        return self._turn[b] / self._turn[a], (self._shift[b] - self._shift[a]) / self._turn[a]

    def is_right(self, a: np.ndarray, seams: np.ndarray) -> np.ndarray:
        """Which seams put b's side of the seam where it truly lay."""
        b, library = seams["b"], self.library
        points = seam_points(seams, library)
        posed = (points * seams["turn"][:, None] + seams["shift"][:, None]) * self._turn[
            a, None
        ] + self._shift[a, None]
        error_mm = np.abs(posed - points * self._turn[b, None] - self._shift[b, None]).mean(axis=1)
        tolerance_mm = np.where(library.pieces["photograph"][b], PHOTOGRAPH_TOLERANCE_MM, POSE_TOLERANCE_MM)
        return np.asarray((self.bone[a] == self.bone[b]) & (error_mm <= tolerance_mm))

    def _asked(self, row: int) -> tuple[np.ndarray, SearchSettings]:
        """Whom a row may meet, and how it is searched by default."""
        any_rotation = bool(self.library.pieces["photograph"][row])
        return self.may_join(np.array(row), np.arange(len(self.library))), SearchSettings(
            any_rotation=any_rotation
        )

    def proposals(
        self, choose: Chooser, *, every: int = 1, patch_px: int = 0, close: bool = False
    ) -> Proposals:
        """Search `every` so many rows that have a partner, and keep the candidates that `choose` weighs.

        Their pictures are strips, or with `patch_px` ISN's patches. With `close` they get the close kinds'
        measures instead of pictures.
        """
        finder, rows = self.finder, np.flatnonzero(np.bincount(self.bone)[self.bone] > 1)[::every]

        def of_row(row: int) -> Proposals:
            query = Query(self.library, row, self.models)
            seams, measures = propose(query, finder, *self._asked(row), _untrained_score)
            right = self.is_right(np.full(len(seams), row), seams)
            weights = choose(right, np.random.default_rng(row))
            seams, measures, right, weights = (
                part[weights > 0] for part in (seams, measures, right, weights)
            )
            if close:
                measures, pictures = measure(query.batch(seams), "close", measures), np.empty((len(seams), 0))
            else:
                pictures = (
                    seam_patches(query, seams, patch_px) if patch_px else seam_strips(query.batch(seams))
                )
            return Proposals(np.full(len(seams), row), seams, measures, right, pictures, weights)

        return Proposals.joined(list(map_blocks(of_row, rows.tolist())))

    def search(self, shortest_mm: int = 0) -> np.ndarray:
        """The `CANDIDATE`s of every row that has a true seam of at least `shortest_mm`."""
        finder, rows = self.finder, {a for (a, _), mm in self.seam_lengths_mm.items() if mm >= shortest_mm}
        found = map_blocks(
            lambda row: search_piece(finder, row, *self._asked(row), self.models), sorted(rows)
        )
        return np.concatenate([np.empty(0, CANDIDATE), *found])

    def ranks(self, a: np.ndarray, seams: np.ndarray, scores: np.ndarray, shortest_mm: int = 0) -> np.ndarray:
        """For each side of each true seam: its partner's rank among wrong ones; infinity if missed."""
        best = best_for_each((a.astype(np.int64) << 32) + seams["b"], scores)
        a, seams, scores = a[best], seams[best], scores[best]
        right, true, ranks = self.is_right(a, seams), self.seam_lengths_mm, []
        wrong = np.array(
            [pair not in true for pair in zip(a.tolist(), seams["b"].tolist(), strict=True)], bool
        )
        for (row, partner), length_mm in true.items():
            if length_mm >= shortest_mm:
                own = np.flatnonzero(a == row)
                found = scores[own[right[own] & (seams["b"][own] == partner)]]
                ranks.append(1 + np.sum(scores[own[wrong[own]]] >= found.max()) if len(found) else np.inf)
        return np.array(ranks, float)


def trial_of(
    versions: Sequence[Sequence[Bone]],
    models: JoinModels,
    strays: Sequence[Bone] = (),
    *,
    indexed: bool = True,
) -> Trial:
    """Several versions of the same bones, among strays that join nothing."""
    sources = [number for version in versions for number in range(len(version))]
    sources += range(len(sources), len(sources) + len(strays))
    bones = [*(bone for version in versions for bone in version), *strays]
    return Trial(bones, models, sources=sources, indexed=indexed)


def for_ranker(right: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The best candidates and the right ones, with a few that stand for all the rest."""
    weights = (right | (np.arange(len(right)) < 70)).astype(float)
    drawn = rng.permutation(len(right))[:10]
    weights[drawn[weights[drawn] == 0]] = max(1, len(right) / 10)
    return weights


def for_judges(right: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The right candidates, and about nine wrong ones that rank much as right ones do.

    Against only the best wrong ones, a network would learn that a poor fit speaks for a join.
    """
    rank = np.arange(len(right))
    return np.asarray((right | (rng.random(len(right)) < 2 / (rank + 2))) & (rank < 150), float)


def _untrained_score(measures: np.ndarray) -> np.ndarray:
    """Good enough to pick hard examples before there is a ranker."""
    weights = {"code_mean": 1.0, "strokes_best": 0.25, "pattern_step": -0.5, "lines_continued": 0.7}
    column = dict(zip(COLUMNS, measures.T, strict=True))
    fit = 2 * np.log1p(column["snug_mm"]) - np.log1p(column["overlap_mm2"])
    return np.asarray(fit + sum(weight * column[name] for name, weight in weights.items()))
