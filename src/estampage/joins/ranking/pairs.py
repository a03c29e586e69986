"""The record of a ranked pair, and how the candidates of two pieces become one."""

from collections.abc import Mapping

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.evidence import PAIR_EVIDENCE, SEAM_EVIDENCE, under_ceilings
from estampage.joins.search import CANDIDATE, SHOWN, posed_candidates

PAIR = np.dtype(
    [
        *CANDIDATE.descr,
        ("score", "<f4"),  # The calibrated log odds of a true join.
        # Terms of the score, beside the evidence.
        ("facts", "<f2", len(PAIR_EVIDENCE)),
        ("rivals", "<f2"),
        ("loops", "<f2"),
        ("rarity", "<f2"),
        ("surprise", "<f2"),  # Of the pictures' evidence alone.
        ("beaten", "u1", len(SEAM_EVIDENCE)),  # The percentage of the best wrong pairs that do worse.
        ("directions", "i1"),  # How many of the two pieces found the pair; 0 if only a loop did.
        ("spread", "<f2"),  # How far their two scores then lay from the mean.
        ("third", "<i4"),  # The row through which its best loop runs, or -1.
        ("group", "<i8"),  # Names the group whose combined outline found it, or is 0.
        ("is_measured", "?"),
        ("contact_mm", "<f4", 2),  # If so: the length and gap of its `Contact`, or zeros if it has none.
    ]
)
SAME_POSE_MM = 3.0


def pair_codes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Give each pair of rows one number, whichever way round it stands."""
    return (np.minimum(a, b).astype(np.int64) << 32) + np.maximum(a, b)


def not_among(candidates: np.ndarray, others: np.ndarray, bones: np.ndarray | None = None) -> np.ndarray:
    """Keep the candidates whose two rows, or two `bones` if those are given, are no pair among the others."""
    own, taken = (
        pair_codes(*(one[end] if bones is None else bones[one[end]] for end in "ab"))
        for one in (candidates, others)
    )
    return np.asarray(candidates[~np.isin(own, taken)])


def own_score(candidates: np.ndarray) -> np.ndarray:
    """The sum of the pictures' evidence. In the paper's method, that is ISN's alone."""
    return np.asarray(candidates["evidence"].sum(axis=1, dtype=np.float32))


def as_pairs(candidates: np.ndarray) -> np.ndarray:
    """Widen `CANDIDATE`s to `PAIR`s that are not yet scored."""
    pairs = np.zeros(len(candidates), PAIR)
    pairs[list(CANDIDATE.names or ())] = candidates[list(CANDIDATE.names or ())]
    pairs["third"], pairs["directions"] = -1, 1
    return pairs


def ring_points(library: Library, rows: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Return the points numbered `at` of those rows' rings, as complex numbers."""
    return np.asarray(library.rings_mm[library.starts[rows] + at % library.pieces["points"][rows]] @ [1, 1j])


def same_pose(one: np.ndarray, other: np.ndarray, library: Library) -> np.ndarray:
    """Tell whether candidates of the same two pieces, either way round, lay the seam alike."""
    in_b = ring_points(library, one["b"], one["at_b"] + one["points_b"] // 2)
    alike = one["a"] == other["a"]
    by_other = np.where(
        alike, in_b * other["turn"] + other["shift"], (in_b - other["shift"]) * other["turn"].conj()
    )
    return np.asarray(np.abs(in_b * one["turn"] + one["shift"] - by_other) <= SAME_POSE_MM)


class PairIndex:
    """Finds candidates among some pairs."""

    def __init__(self, pairs: np.ndarray) -> None:
        self.pairs, codes = pairs, pair_codes(pairs["a"], pairs["b"])
        self._order = np.argsort(codes)
        self._codes = codes[self._order]

    def find(self, candidates: np.ndarray, library: Library) -> np.ndarray:
        """Return the position of the pair with the same two pieces in the same pose, or -1, for each."""
        if not len(self.pairs):
            return np.full(len(candidates), -1)
        codes = pair_codes(candidates["a"], candidates["b"])
        at = np.searchsorted(self._codes, codes).clip(None, len(self._codes) - 1)
        agreed = (self._codes[at] == codes) & same_pose(candidates, self.pairs[self._order[at]], library)
        return np.where(agreed, self._order[at], -1)


def raise_to_members_scores(
    pairs: np.ndarray, group: Mapping[int, Pose], singles: PairIndex, library: Library
) -> None:
    """Make each fit to a group no less likely than the same fit to a member, which its loops support."""
    for row, pose in group.items():
        moves = [pose.inverse() @ group[named] for named in pairs["a"].tolist()]
        to_member = posed_candidates([(row, row, move) for move in moves])
        alike = pairs.copy()
        alike["a"], alike["turn"] = row, to_member["turn"] * pairs["turn"]
        alike["shift"] = to_member["turn"] * pairs["shift"] + to_member["shift"]
        places = singles.find(alike, library)
        own, single = np.flatnonzero(places >= 0), singles.pairs[places[places >= 0]]
        pairs["score"][own] = np.maximum(pairs["score"][own], single["score"] + 0.01)


def merge_directions(candidates: np.ndarray, bones: np.ndarray, library: Library) -> np.ndarray:
    """Make one `PAIR` for each two `bones`. Found alike from both sides, it has the mean evidence."""
    codes = pair_codes(bones[candidates["a"]], bones[candidates["b"]])
    order = np.lexsort((-own_score(candidates), codes))
    firsts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    pairs, seconds = as_pairs(candidates[order[firsts]]), candidates[order[(firsts + 1) % max(1, len(order))]]
    mutual = np.flatnonzero((pairs["a"] == seconds["b"]) & (pairs["b"] == seconds["a"]))
    mutual = mutual[same_pose(pairs[mutual], seconds[mutual], library)]
    pairs["spread"][mutual] = (own_score(pairs[mutual]) - own_score(seconds[mutual])) / 2
    pairs["evidence"][mutual] = (pairs["evidence"][mutual] + seconds["evidence"][mutual]) / 2
    under_ceilings(pairs["evidence"], {name: pairs[name] for name in SHOWN})
    pairs["directions"][mutual] = 2
    return pairs


def best_first(pairs: np.ndarray) -> np.ndarray:
    """Sort `PAIR`s by their scores. `take` and `compress` copy such records far faster than an index does."""
    return pairs.take(np.argsort(-pairs["score"], kind="stable"))
