"""What `evaluate` found: the figures, the table and the report."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import place_pair
from estampage.collection.join_sources import JoinSource
from estampage.errors import EstampageError
from estampage.exchange.html import write_report
from estampage.exchange.join_citations import citation_cells
from estampage.exchange.table_kinds import EVALUATED_JOINS
from estampage.imaging.geometry import Pose
from estampage.joins.contact import measure_contact
from estampage.messages import tr, tr_later
from estampage.names import MEDIUM_NAMES
from estampage.parallel import map_blocks
from estampage.workflows.joins.known.posing import KnownPose
from estampage.workflows.joins.report import join_figure
from estampage.workflows.scans.browsing import scan_book

LeftOut = Literal["", "no scan", "distant", "no common side", "apart", "duplicate"]
"""Why a join is not tested, if it is not."""

CUTS = 1, 10, 50
MISSED_RANK = 10
"""A join is a miss if neither piece has the other among so many partners."""
MISSES_SHOWN = 100
FEW_JOINS = 30
SEAM_BANDS_MM = 10, 20, 40
_LEFT_OUT_WORDS = {
    "no scan": tr_later("Not tested, since a fragment has no scan: {count:,}."),
    "distant": tr_later("Not tested, since the pieces do not touch: {count:,}."),
    "no common side": tr_later("Not tested, for lack of two pieces of one side and scale: {count:,}."),
    "apart": tr_later("Not tested, since the two seem to be joined only through a third piece: {count:,}."),
    "duplicate": tr_later("Not tested again under the number of a duplicate: {count:,}."),
}


class Rival(NamedTuple):
    """The wrong pair that the search liked best for a fragment."""

    a: Scan
    b: Scan
    b_to_a: Pose


@dataclass(frozen=True, eq=False)
class TestedJoin:
    """One join on record, and how a search that did not know it has ranked it."""

    a: str
    b: str
    sources: Sequence[JoinSource]
    pose: KnownPose | None
    """The confirmed pose, or else the best one."""
    scans: tuple[Scan, ...]
    """One of each fragment, if both have any."""
    left_out: LeftOut
    is_listed: bool = True
    """Whether a list gave it. The others were accepted here, often because the search had found them."""
    rank: int | None = None
    """Of b among a's wrong partners. None if it is not among the first 50, or only in another pose."""
    rank_of_a: int | None = None
    rival: Rival | None = None

    @property
    def shown_scans(self) -> tuple[Scan, ...]:
        """The scans that are posed, or else any two."""
        return (self.pose.a, self.pose.b) if self.pose else self.scans

    def sides_within(self, cut: int) -> int:
        """Count the pieces, of its two, that have the other among their first `cut` partners."""
        return sum(rank is not None and rank <= cut for rank in (self.rank, self.rank_of_a))


class Recall(NamedTuple):
    """How well some joins are found."""

    label: str
    joins: int
    shares: tuple[float, ...]
    """For each of `CUTS`, the share of their pieces that have the partner at that rank or better."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How many of a collection's own joins the search finds."""

    collection: Collection
    joins: Sequence[TestedJoin]
    pieces: int
    """How many pieces were searched."""
    is_tuned: bool = False
    """Whether the collection has tuned models, which were not used."""

    @property
    def counted(self) -> list[TestedJoin]:
        """The joins that the figures rest on: the tested ones of lists or, without any, the accepted ones."""
        tested = [one for one in self.joins if not one.left_out]
        return [one for one in tested if one.is_listed] or tested

    @property
    def misses(self) -> list[TestedJoin]:
        """The counted joins that neither piece has among its first ten partners, the longest seam first."""
        missed = (one for one in self.counted if not one.sides_within(MISSED_RANK))
        return sorted(missed, key=lambda one: -one.pose.length_mm if one.pose else 0)

    def recalls(self) -> dict[str, list[Recall]]:
        """Give the figures under their headings: for all joins, and by seam length, medium and book."""
        if not (counted := self.counted):
            return {}
        tested = (one for one in self.joins if not one.left_out)
        by_length = sorted(counted, key=lambda one: one.pose.length_mm if one.pose else float("inf"))
        return {
            tr("Joins"): _recalls(sorted(tested, key=lambda one: not one.is_listed), _origin_words),
            tr("Length of the seam"): _recalls(by_length, _length_words),
            tr("Medium"): sorted(_recalls(counted, _medium_words), key=lambda one: -one.joins),
            tr("Book"): sorted(_recalls(counted, _book_words), key=lambda one: -one.joins),
        }

    def lines(self) -> list[str]:
        """Put the outcome, and what limits it, into sentences."""
        counted, lines = self.counted, []
        if counted:
            lines.append(
                tr(
                    "The search finds {found:,} of {count:,} joins among {pieces:,} pieces: one piece has "
                    "the other among its first ten partners. It was not told of any join.",
                    found=len(counted) - len(self.misses),
                    count=len(counted),
                    pieces=self.pieces,
                )
            )
        reasons = Counter(one.left_out for one in self.joins if one.left_out)
        lines += [tr(_LEFT_OUT_WORDS[reason], count=count) for reason, count in reasons.items()]
        if not all(one.is_listed or one.left_out for one in self.joins):
            lines.append(tr("Joins that were accepted here flatter the search, if it proposed them."))
        if 0 < len(counted) < FEW_JOINS:
            lines.append(tr("With so few joins, the figures are rough."))
        if self.is_tuned:
            lines.append(
                tr("The shipped models were measured, since the tuned ones have learnt these joins.")
            )
        return lines

    def write_table(self, path: Path | str) -> None:
        """Write a row for each join, as CSV or xlsx."""
        EVALUATED_JOINS.write(path, map(_table_row, self.joins))

    def write_report(self, path: Path | str) -> None:
        """Write the figures and pictures of the `misses` as one HTML file."""
        misses = self.misses
        write_report(
            Path(path),
            "evaluation.html",
            name=self.collection.folder.resolve().name,
            lines=self.lines(),
            columns=recall_columns(),
            recalls=self.recalls(),
            miss_count=len(misses),
            misses=list(map_blocks(self._miss_card, misses[:MISSES_SHOWN])),
        )

    def _miss_card(self, join: TestedJoin) -> dict[str, Any]:
        """Draw a missed join, and what the search preferred."""

        def figure(posed: KnownPose | Rival) -> dict[str, Any]:
            try:
                pieces = place_pair(self.collection, posed.a, posed.b, posed.b_to_a)
            except EstampageError as error:
                return {"error": str(error)}
            return join_figure(
                self.collection, pieces, measure_contact(*(one.laid for one in pieces)).lines_mm
            )

        return {
            "join": join,
            "pose": join.pose and figure(join.pose),
            "rival": join.rival and figure(join.rival),
        }


def recall_columns() -> list[str]:
    """Give the headings of a `Recall`'s count and shares."""
    return [tr("joins"), tr("ranked first"), *(tr("in the first {count}", count=cut) for cut in CUTS[1:])]


def _recalls(joins: Iterable[TestedJoin], labels_of: Callable[[TestedJoin], Iterable[str]]) -> list[Recall]:
    """Part joins by their labels, and measure each part. A join may have several labels."""
    parts = defaultdict(list)
    for join in joins:
        for label in dict.fromkeys(labels_of(join)):
            parts[label].append(join)
    return [
        Recall(
            label, len(own), tuple(sum(one.sides_within(cut) for one in own) / (2 * len(own)) for cut in CUTS)
        )
        for label, own in parts.items()
    ]


def _origin_words(join: TestedJoin) -> Iterator[str]:
    yield tr("from lists") if join.is_listed else tr("accepted here")


def _length_words(join: TestedJoin) -> Iterator[str]:
    if not join.pose:
        yield tr("no pose found")
        return
    least = max((mm for mm in SEAM_BANDS_MM if mm <= join.pose.length_mm), default=0)
    most = min((mm for mm in SEAM_BANDS_MM if mm > least), default=0)
    yield (
        tr("{least} to {most} mm", least=least, most=most) if most else tr("{least} mm or more", least=least)
    )


def _medium_words(join: TestedJoin) -> Iterator[str]:
    yield " + ".join(sorted({tr(MEDIUM_NAMES[scan.medium]) for scan in join.shown_scans}))


def _book_words(join: TestedJoin) -> Iterator[str]:
    return (scan_book(scan) or tr("no book") for scan in join.shown_scans)


def _table_row(join: TestedJoin) -> dict[str, object]:
    """Give the cells of `EVALUATED_JOINS` for one join."""
    row: dict[str, object] = {
        name: getattr(join, name) for name in ("a", "b", "rank", "rank_of_a", "left_out")
    }
    if pose := join.pose:
        row["b_to_a"] = json.dumps([round(number, 6) for number in pose.b_to_a_px])
        row |= {"pose_probability": round(pose.probability, 3), "seam_mm": round(pose.length_mm)}
    for end, scan in zip("ab", join.shown_scans, strict=False):
        row |= {f"{end}_file": scan.file, f"{end}_side": scan.side, f"{end}_medium": scan.medium}
    return row | {"origin": "list" if join.is_listed else "accepted"} | citation_cells(join.sources)
