"""What `add` did, and what a person should know about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from estampage.collection import Scan
from estampage.errors import EstampageError

_SCALE_SOURCES = {
    "table": "from the table",
    "option": "from --dpi",
    "tag": "from the file's tag",
    "page": "from the size of the PDF page",
    "manifest": "from the manifest",
    "person": "as corrected",
    "book": "as corrected for the book",
    "assumed": "assumed",
}


@dataclass
class AddSummary:
    added: list[Scan] = field(default_factory=list)
    updated: list[Scan] = field(default_factory=list)
    known: list[Scan] = field(default_factory=list)
    still_removed: list[Scan] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """Each file or row that did not go in, with the cause."""
    blank: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubted_tags: Counter[float] = field(default_factory=Counter)
    odd_scale: list[Scan] = field(default_factory=list)
    """Scans whose strokes are too wide or too thin for their scale."""
    doubtful_outline: list[Scan] = field(default_factory=list)
    crowded: list[Scan] = field(default_factory=list)
    """Scans with more outlines than the two faces of one piece."""
    unmatched_rows: list[str] = field(default_factory=list)
    unmatched_fragments: list[str] = field(default_factory=list)
    proof: Path | None = None

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except EstampageError as error:
            self.failures.append(str(error))

    def lines(self, *, names: int = 12) -> list[str]:
        """The summary in words, without the failures. A list shows its first `names` names."""
        fragments = len({scan.fragment for scan in self.added})
        counts = [f"Added {counted(len(self.added), 'scan')} of {counted(fragments, 'fragment')}"]
        others: dict[str, Sequence[object]] = {
            "updated": self.updated,
            "already there": self.known,
            "failed": self.failures,
        }
        counts += [f"{len(items):,} {what}" for what, items in others.items() if items]
        lists = {
            "No piece was found on": self.blank,
            "Removed earlier, and left out (name a file to add it again)": _labels(self.still_removed),
            "The strokes suggest another scale in": _labels(self.odd_scale),
            "Worth a look at the outline": _labels(self.doubtful_outline),
            "Several pieces, which --split would make fragments, are on": _labels(self.crowded),
            "Rows that match no single fragment": self.unmatched_rows,
            "Fragments that have no row": self.unmatched_fragments,
        }
        return [
            "; ".join(counts) + ".",
            *self._scale_lines(),
            *(f"{what}: {_some(items, names)}." for what, items in lists.items() if items),
            *self.notes[:names],
            *([f"And {len(self.notes) - names:,} more notes."] if len(self.notes) > names else []),
            *([f"Check the ids on the proof sheet: {self.proof}"] if self.proof else []),
        ]

    def _scale_lines(self) -> Iterator[str]:
        scans = {scan.key: scan for scan in self.added + self.known + self.updated}.values()
        scales = Counter((scan.dpi, scan.dpi_source) for scan in scans if not scan.unscaled).most_common()
        if parts := [f"{count:,} at {dpi:g} dpi {_SCALE_SOURCES[source]}" for (dpi, source), count in scales]:
            yield f"Scale: {_some(parts, 8)}."
        if self.doubted_tags:
            tags = [
                f"{dpi:g} dpi ({counted(count, 'scan')})" for dpi, count in self.doubted_tags.most_common()
            ]
            yield f"Tags not believed: {_some(tags, 8)}. To correct a scale, add again with --dpi."
        if unscaled := sum(scan.unscaled for scan in scans):
            yield (
                f"{counted(unscaled, 'photograph')} without a scale: a photograph has no natural size, so it "
                "is matched only within its own batch until a table or --dpi gives one."
            )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _labels(scans: list[Scan]) -> list[str]:
    return [scan.label for scan in scans]


def _some(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
