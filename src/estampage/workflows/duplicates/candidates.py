"""A pair of scans that may be one bone, and the pairs that searches have examined."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from estampage.collection import Collection, Scan, kinds, pair_subject
from estampage.collection.database import Database
from estampage.collection.verdicts import read_verdicts
from estampage.duplicates.scoring import VERIFIED_SCORE, Match

KIND = "duplicate"
SCALE_TOLERANCE = 0.05
"""Rubbing paper shrinks and stretches by a few hundredths."""


@dataclass(frozen=True, eq=False)
class DuplicateCandidate:
    """Two scans, and what is known of whether they show one bone."""

    a: Scan
    b: Scan
    score: float
    finding: Match | None = None
    """None where the index proposed the pair, but the two were not or could not be laid on each other."""
    verdict: str = ""
    """`accepted` or `rejected`, once a person has decided."""

    @property
    def relation(self) -> str:
        """`same`, `contained` (a in b), `contains` or `overlapping`; empty unless the search verified it."""
        return self.finding.relation if self.finding else ""

    @property
    def b_to_a(self) -> list[float] | None:
        """Six numbers, row by row, from b's original pixels to a's."""
        return self.finding.b_to_a[:2].round(6).ravel().tolist() if self.finding else None

    @property
    def size_ratio(self) -> float | None:
        """The bone's size in b over its size in a, each at its scan's resolution. It should be 1."""
        if self.finding is None or not self.a.original:
            return None
        return self.a.dpi / self.b.dpi / math.sqrt(abs(np.linalg.det(self.finding.b_to_a)))

    @property
    def scale_note(self) -> str:
        """Says so if the two are one bone but disagree about its size."""
        ratio = self.size_ratio
        if (
            not (ratio and (self.relation or self.verdict == "accepted"))
            or abs(math.log(ratio)) < SCALE_TOLERANCE
        ):
            return ""
        return (
            f"The scales disagree: {self.b.label} is {ratio:.2f} times the size of {self.a.label}. Either "
            f"{self.b.label} is at {self.b.dpi * ratio:.0f} dpi, not {self.b.dpi:.0f}, or "
            f"{self.a.label} is at {self.a.dpi / ratio:.0f} dpi, not {self.a.dpi:.0f}."
        )

    def swapped(self) -> "DuplicateCandidate":
        return replace(self, a=self.b, b=self.a, finding=self.finding and self.finding.swapped())


def verdicts(collection: Collection) -> dict[str, str]:
    """`accepted` or `rejected`, by the subject of each decided pair of scans."""
    return {
        pair_subject(a.key, b.key): one.status
        for one in read_verdicts(collection, kinds.DUPLICATE)
        for a in collection.scans_of(one.a.fragment)
        for b in collection.scans_of(one.b.fragment)
        if one.status != "deferred"
    }


def stored_duplicates(
    collection: Collection, *, scan: str | None = None, verified: bool = False, limit: int = 200
) -> list[DuplicateCandidate]:
    """The pairs that searches have examined, each once, best first, with any verdict on them.

    Given the key of a `scan`, only its pairs, and it is always `a`. `verified` leaves out the doubtful ones.
    A negative `limit` is none.
    """
    rows = _pairs(collection).query(
        f"""SELECT a, b, finding, max(score) FROM duplicate_pairs
        WHERE score > ?1 {"AND (a = ?2 OR b = ?2)" if scan else "AND ?2 IS NULL"}
        GROUP BY a, b ORDER BY 4 DESC, a, b LIMIT ?3""",
        [VERIFIED_SCORE if verified else -math.inf, scan, limit],
    )
    scans, decided = collection.scans_by_key({key for row in rows for key in row[:2]}), verdicts(collection)
    found = [
        DuplicateCandidate(
            scans[a], scans[b], score, Match.from_json(finding), decided.get(pair_subject(a, b), "")
        )
        for a, b, finding, score in rows
        if a in scans and b in scans and scans[a].fragment != scans[b].fragment
    ]
    return [one.swapped() if one.b.key == scan else one for one in found]


def examined_pairs(collection: Collection, method: str, current: set[str]) -> set[str]:
    """What each stored pair of this method was made from. Any with a part not `current` is dropped."""
    with _pairs(collection).transaction() as connection:
        rows = connection.execute("SELECT rowid, made_from FROM duplicate_pairs WHERE method = ?", [method])
        fresh = {row: made_from if current.issuperset(made_from.split()) else "" for row, made_from in rows}
        stale = [(row,) for row, made_from in fresh.items() if not made_from]
        connection.executemany("DELETE FROM duplicate_pairs WHERE rowid = ?", stale)
    return set(fresh.values())


def store_findings(
    collection: Collection, method: str, findings: Iterable[tuple[str, str, str, Match | None]]
) -> None:
    """Keep each finding under the sorted keys of its two scans and what it was made from."""
    with _pairs(collection).transaction() as connection:
        connection.executemany(
            "INSERT OR REPLACE INTO duplicate_pairs VALUES (?, ?, ?, ?, ?, ?)",
            [
                (a, b, method, made_from, finding and finding.score, finding and finding.to_json())
                for a, b, made_from, finding in findings
            ],
        )


def findings_of(collection: Collection, method: str, scan: str) -> dict[str, Match]:
    """A scan's findings by this method, with it as a, under the other scan's key."""
    rows = _pairs(collection).query(
        """SELECT a, b, finding FROM duplicate_pairs
        WHERE (a = ?1 OR b = ?1) AND method = ?2 AND finding NOT NULL""",
        [scan, method],
    )
    findings = [(a, b, Match.from_json(text)) for a, b, text in rows]
    return dict((b, finding) if a == scan else (a, finding.swapped()) for a, b, finding in findings)


def _pairs(collection: Collection) -> Database:
    database = collection.cache.database
    database.query(
        """CREATE TABLE IF NOT EXISTS duplicate_pairs
        (a, b, method, made_from, score, finding, PRIMARY KEY (a, b, method))"""
    )
    database.query("CREATE INDEX IF NOT EXISTS duplicate_pairs_b ON duplicate_pairs (b)")
    return database
