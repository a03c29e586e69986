"""Candidates as users see them: two scans, a pose, a probability and the evidence."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan
from estampage.imaging.geometry import Pose
from estampage.joins.groups import distances_mm
from estampage.joins.ranking import traits
from estampage.joins.ranking.pairs import pair_codes
from estampage.joins.seams.evidence import EVIDENCE
from estampage.joins.seams.query import seam_pose, stretch
from estampage.joins.search import SHOWN, turned_round
from estampage.workflows.joins.preparing import Prepared
from estampage.workflows.joins.ranking import OLDER_SCAN_LOG_ODDS, Ranking
from estampage.workflows.joins.verdicts import JoinRecord, Status

COLUMNS = (
    *("a", "b", "score", "probability", "b_to_a", "a_file", "b_file", "status", "a_side", "b_side"),
    *("seam_mm", "gap_mm", "with", "found_on"),
)
HIGHEST_PROBABILITY = 0.995
"""No ranking has been checked to a finer point than this."""


@dataclass(frozen=True, eq=False)
class Join:
    """A proposed join."""

    a: Scan
    b: Scan
    b_to_a: Pose
    """From b's millimetres to a's."""
    score: float
    """Log odds: the sum of `evidence`."""
    status: Status
    evidence: dict[str, float]
    measures: dict[str, float]
    seam_mm: np.ndarray
    """(n, 2) points along a's side of the seam."""
    companions: tuple[tuple[Scan, Pose], ...] = ()
    """The other members of a's and b's accepted groups, posed in a's millimetres."""
    conflicts: tuple[tuple[str, str, str], ...] = ()
    """A trait on which the catalogue disagrees, and the two values."""
    third: str = ""
    """A fragment that fits both."""
    witness: str = ""
    """An older scan that shows both in place."""

    @property
    def probability(self) -> float:
        return min(1 / (1 + math.exp(min(-self.score, 50))), HIGHEST_PROBABILITY)

    @property
    def b_to_a_px(self) -> list[float]:
        return self.b_to_a.to_pixels(self.b.mm_per_px, self.a.mm_per_px)


class JoinResults:
    """What a search found. Decisions made since are taken into account whenever it is read."""

    def __init__(
        self,
        collection: Collection,
        prepared: Prepared,
        ranking: Ranking,
        wanted: np.ndarray,
        *,
        top: int,
        searched: int,
    ) -> None:
        self.collection, self.top = collection, top
        self.searched, self.partners_per_piece = searched, ranking.partners
        self._roster, self._library = prepared.roster, prepared.finder.library
        self._ranking, self._wanted = ranking, wanted

    @property
    def pieces(self) -> int:
        """How many outlines and groups could be proposed."""
        return int(np.count_nonzero(self._roster.current))

    @property
    def unscaled(self) -> int:
        """How many of them are photographs without a scale, matched only within their batch."""
        return int(np.count_nonzero(self._roster.rows["batch"][self._roster.current]))

    def best(self, count: int = 200, *, statuses: Iterable[Status] = ("", "deferred")) -> list[Join]:
        """The best pairs, each once. By default, not those that are known, accepted or rejected."""
        pairs, wanted = self._ranking.pairs, set(statuses)
        blocks = (pairs[start : start + 256] for start in range(0, len(pairs), 256))
        queries_first = (np.where(self._wanted[block["a"]], block, turned_round(block)) for block in blocks)
        return list(islice((join for join in self._joins(queries_first) if join.status in wanted), count))

    def between(self, a: str, b: str) -> Join | None:
        """The best candidate for two fragments, whatever has been decided about them."""
        roster, pairs = self._roster, self._ranking.pairs
        has_a, has_b = (roster.rows_where("fragment", id_, current=False) for id_ in (a, b))
        forth, back = has_a[pairs["a"]] & has_b[pairs["b"]], has_b[pairs["a"]] & has_a[pairs["b"]]
        return next(
            self._joins(
                [np.where(forth[forth | back], pairs[forth | back], turned_round(pairs[forth | back]))]
            ),
            None,
        )

    def lists(self) -> Iterator[Join]:
        """For each searched fragment, its best `top` partners that are not rejected or accepted."""
        pairs = self._ranking.pairs
        rows = np.concatenate([pairs["a"], pairs["b"]])
        bones = self._roster.shared_numbers(JoinRecord(self.collection).bones)[self._roster.rows["fragment"]][
            rows
        ]
        order = np.lexsort((-np.tile(pairs["score"], 2), bones))
        order = order[self._wanted[rows[order]]]
        order = order[np.arange(len(order)) - np.searchsorted(bones[order], bones[order]) < self.top]
        blocks = (order[start : start + 4096] for start in range(0, len(order), 4096))
        directed = (
            np.where(at < len(pairs), pairs[at % len(pairs)], turned_round(pairs[at % len(pairs)]))
            for at in blocks
        )
        return (join for join in self._joins(directed) if join.status not in ("accepted", "rejected"))

    def write_table(self, path: Path | str) -> None:
        """The `lists` as CSV or xlsx. A fragment's partners stand under its confirmed duplicates too."""
        from estampage.exchange.tables import write_table

        standing = JoinRecord(self.collection)
        rows = (
            _table_row(join, id_)
            for join in self.lists()
            for id_ in (join.a.fragment, *standing.duplicates_of(join.a.fragment))
        )
        write_table(path, COLUMNS, rows)

    def write_report(self, path: Path | str, *, count: int = 200, notice: str = "") -> None:
        """The `best` pairs and the groups that they form, as one HTML file."""
        from estampage.workflows.joins.report import write_join_report

        write_join_report(self, Path(path), count, notice)

    def _joins(self, blocks: Iterable[np.ndarray]) -> Iterator[Join]:
        standing, keys = JoinRecord(self.collection), self._roster.rows["scan"]
        scans: dict[str, Scan] = {}
        for block in blocks:
            rows = np.unique([block["a"], block["b"], block["third"]])
            rows = np.concatenate(
                [rows, self._roster.members["row"][np.isin(self._roster.members["group"], rows)]]
            )
            scans |= self.collection.scans_by_key(
                {key.decode() for key in keys[rows].tolist()} - scans.keys()
            )
            yield from filter(None, (self._join(pair, scans, standing) for pair in block))

    def _join(self, pair: np.void, scans: dict[str, Scan], standing: JoinRecord) -> Join | None:
        """None if a scan has gone since the search, or the two have turned out to be one bone."""
        roster, row_a, row_b, pose = self._roster, int(pair["a"]), int(pair["b"]), seam_pose(pair)
        seam_mm = stretch(self._library.ring_mm(row_a), pair["at_a"], pair["points_a"])
        sides = [roster.members_of(row_a), [(row, pose @ own) for row, own in roster.members_of(row_b)]]
        for members in sides:
            if len(members) > 1:
                # A group's join is named after the member that has most of the seam.
                members.sort(
                    key=lambda one: np.median(
                        distances_mm(seam_mm, one[1].apply(self._library.ring_mm(one[0])))
                    )
                )
        ordered = [sides[0][0], sides[1][0], *sides[0][1:], *sides[1][1:]]
        to_a = ordered[0][1].inverse()
        placed = [(scan, to_a @ own) for row, own in ordered if (scan := scans.get(roster.scan_key(row)))]
        if len(placed) < len(ordered) or standing.are_duplicates(
            placed[0][0].fragment, placed[1][0].fragment
        ):
            return None
        (a, _), (b, b_to_a), *companions = placed

        witness = self._ranking.witnesses and self._ranking.witnesses.get(
            str(pair_codes(pair["a"], pair["b"]))
        )
        witness_scan = self.collection.scans_by_key([witness]).get(witness) if witness else None
        evidence = dict(zip(EVIDENCE, pair["evidence"].tolist(), strict=True))
        evidence["older scan"] = OLDER_SCAN_LOG_ODDS if witness else 0.0
        evidence["catalogue"] = float(pair["outside"]) - evidence["older scan"]
        evidence["rarity"], evidence["third piece"] = float(pair["rarity"]), float(pair["loops"])
        evidence["rivals"] = float(pair["rivals"])
        # Calibration tempers the sum, and the edges are most of it.
        evidence["edges"] += float(pair["score"]) - sum(evidence.values())
        third = (
            scans.get(roster.scan_key(pair["third"])) if pair["third"] >= 0 and pair["loops"] > 0.5 else None
        )
        return Join(
            a,
            b,
            b_to_a,
            float(pair["score"]),
            standing.status(a.fragment, b.fragment),
            evidence,
            {name: float(pair[name]) for name in SHOWN},
            to_a.apply(seam_mm),
            tuple(companions),
            self._conflicts(row_a, row_b) if evidence["catalogue"] else (),
            third.fragment if third else "",
            witness_scan.label if witness_scan else "",
        )

    def _conflicts(self, row_a: int, row_b: int) -> tuple[tuple[str, str, str], ...]:
        (a, b), texts = self._roster.rows["traits"][[row_a, row_b]], self._roster.texts
        return tuple(
            (traits.TRAITS[k], str(texts[a[k]]), str(texts[b[k]]))
            for k in np.flatnonzero(traits.conflicts(a, b))
        )


def _table_row(join: Join, id_: str) -> list[object]:
    return [
        id_,
        join.b.fragment,
        round(join.score, 4),
        round(join.probability, 5),
        json.dumps([round(number, 6) for number in join.b_to_a_px]),
        join.a.file,
        join.b.file,
        join.status,
        join.a.side,
        join.b.side,
        round(join.measures["length_mm"]),
        round(join.measures["gap_mm"], 1),
        " ".join(scan.fragment for scan, _ in join.companions),
        "" if id_ == join.a.fragment else join.a.fragment,
    ]
