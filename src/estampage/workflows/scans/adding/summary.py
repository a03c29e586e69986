"""What `add` did, and what a person should know about it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from estampage.collection import Scan
from estampage.errors import EstampageError
from estampage.imaging.rulers import Ruler
from estampage.messages import listing, sentences, tr, tr_count, tr_later
from estampage.names import Side

_SCALES = {
    "table": tr_later("{count:,} at {dpi:g} dpi from the table"),
    "option": tr_later("{count:,} at {dpi:g} dpi as given"),
    "tag": tr_later("{count:,} at {dpi:g} dpi from the file's tag"),
    "page": tr_later("{count:,} at {dpi:g} dpi from the size of the PDF page"),
    "manifest": tr_later("{count:,} at {dpi:g} dpi from the manifest"),
    "ruler": tr_later("{count:,} at {dpi:g} dpi from the ruler"),
    "person": tr_later("{count:,} at {dpi:g} dpi as corrected"),
    "book": tr_later("{count:,} at {dpi:g} dpi as corrected for the book"),
    "assumed": tr_later("{count:,} at {dpi:g} dpi assumed"),
}
_RULER_READ = tr_later("{scan} ({length} measured, {dpi:g} dpi)")
_RULER_GUESSED = tr_later("{scan} ({dpi:g} dpi, if its blocks are centimetres or its ticks millimetres)")
NAME_DOUBTS = ("taken", "twice")
"""The values of `Scan.id_doubt` which say that two scans of one side have one name."""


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
    """Scans whose signs or strokes are too large or too small for their scale."""
    rulers: list[tuple[Scan, Ruler]] = field(default_factory=list)
    """Each photograph in which a ruler was found. It gave the scale if `dpi_source` says so."""
    doubtful_outline: list[Scan] = field(default_factory=list)
    cut_off: list[Scan] = field(default_factory=list)
    """Scans whose bone runs off the picture."""
    doubtful_id: list[Scan] = field(default_factory=list)
    """Scans whose number is missing, doubtful or also another's. Each has its `id_doubt`."""
    crowded: list[Scan] = field(default_factory=list)
    """Scans with more outlines than the two faces of one piece."""
    entered: list[str] = field(default_factory=list)
    """The ids of the fragments that a table of texts made, without a picture."""
    retyped: set[tuple[str, Side]] = field(default_factory=set)
    """The fragment's key and the side of each text that was given or changed, but for those `entered`."""
    bare_twins: list[str] = field(default_factory=list)
    """Each new scan that has only the digits of a fragment without a picture, with that fragment's id."""
    near_misses: list[str] = field(default_factory=list)
    """Each row whose new number made no fragment because it looks like a mistake, with the reason."""
    unmatched_rows: list[str] = field(default_factory=list)
    unmatched_fragments: list[str] = field(default_factory=list)
    proof: Path | None = None

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except EstampageError as error:
            self.failures.append(str(error))

    def note_taken_alias(self, id_: str, alias: str, other: str) -> None:
        self.notes.append(
            tr(
                "{id} did not get the alias {alias}, which already means {other}.",
                id=id_,
                alias=alias,
                other=other,
            )
        )

    def lines(self, *, names: int = 12) -> list[str]:
        """The summary in words, without the failures. A list shows its first `names` names."""
        twins = [scan for scan in self.doubtful_id if scan.id_doubt in NAME_DOUBTS]
        lists = {
            tr_later("No piece was found on: {names}."): self.blank,
            tr_later("Removed earlier, and left out (name a file to add it again): {names}."): _labels(
                self.still_removed
            ),
            tr_later("The size of the writing suggests another scale in: {names}."): _labels(self.odd_scale),
            tr_later("Scale read from the ruler, to be confirmed in the browser: {names}."): [
                tr(_RULER_READ, scan=scan.label, length=ruler.printed_length, dpi=ruler.dpi)
                for scan, ruler in self.rulers
                if scan.dpi_source == "ruler"
            ],
            tr_later("The given scale was used, but the ruler says otherwise in: {names}."): [
                tr(_RULER_READ, scan=scan.label, length=ruler.printed_length, dpi=ruler.dpi)
                for scan, ruler in self.rulers
                if ruler.unit and not ruler.agrees_with(scan.dpi)
            ],
            tr_later("A ruler was found but its unit is unclear, so it was not used: {names}."): [
                tr(_RULER_GUESSED, scan=scan.label, dpi=ruler.dpi)
                for scan, ruler in self.rulers
                if scan.unscaled
            ],
            tr_later("Worth a look at the outline: {names}."): _labels(self.doubtful_outline),
            tr_later("The bone runs off the picture in: {names}."): _labels(self.cut_off),
            tr_later("Several pieces, which splitting would make fragments, are on: {names}."): _labels(
                self.crowded
            ),
            tr_later("The printed number is missing or doubtful for: {names}."): _labels(
                [scan for scan in self.doubtful_id if scan.id_doubt not in NAME_DOUBTS]
            ),
            tr_later(
                "These share a name with another scan. Merge them if they are one piece, "
                "or else correct the number: {names}."
            ): _labels(twins),
            tr_later(
                "These may be pictures of fragments that have none. If so, add them again with their book: "
                "{names}."
            ): self.bare_twins,
            tr_later("New, and without a picture yet: {names}."): self.entered,
            tr_later("These rows look like mistakes, and made no fragment: {names}."): self.near_misses,
            tr_later("Rows that match no single fragment: {names}."): self.unmatched_rows,
            tr_later("Fragments that have no row: {names}."): self.unmatched_fragments,
        }
        lines = [sentences(self._counts()), *self._scale_lines()]
        lines += [tr(template, names=listing(items, names)) for template, items in lists.items() if items]
        lines += self.notes[:names]
        if (more := len(self.notes) - names) > 0:
            lines.append(tr_count("And {count:,} more note.", "And {count:,} more notes.", more))
        if self.proof:
            lines.append(tr("Check the ids on the proof sheet: {path}", path=self.proof))
        return lines

    def _counts(self) -> Iterator[str]:
        if (fragments := len({scan.fragment for scan in self.added})) == 1:
            yield tr_count(
                "Added {count:,} scan of 1 fragment.", "Added {count:,} scans of 1 fragment.", len(self.added)
            )
        elif fragments or not (self.entered or self.retyped):
            yield tr(
                "Added {count:,} scans of {fragments:,} fragments.",
                count=len(self.added),
                fragments=fragments,
            )
        if self.entered:
            yield tr_count(
                "Made {count:,} new fragment from a table.",
                "Made {count:,} new fragments from a table.",
                len(self.entered),
            )
        if self.retyped:
            yield tr("Texts taken: {count:,}.", count=len(self.retyped))
        if self.updated:
            yield tr("{count:,} updated.", count=len(self.updated))
        if self.known:
            yield tr("{count:,} already there.", count=len(self.known))
        if self.failures:
            yield tr("{count:,} failed.", count=len(self.failures))

    def _scale_lines(self) -> Iterator[str]:
        scans = {scan.key: scan for scan in self.added + self.known + self.updated}.values()
        scales = Counter((scan.dpi, scan.dpi_source) for scan in scans if not scan.unscaled).most_common()
        if parts := [tr(_SCALES[source], count=count, dpi=dpi) for (dpi, source), count in scales]:
            yield tr("Scale: {scales}.", scales=listing(parts, 8))
        if tags := [
            tr_count("{dpi:g} dpi ({count:,} scan)", "{dpi:g} dpi ({count:,} scans)", count, dpi=dpi)
            for dpi, count in self.doubted_tags.most_common()
        ]:
            yield tr(
                "Tags not believed: {tags}. To correct a scale, add the files again and give it.",
                tags=listing(tags, 8),
            )
        if unscaled := sum(scan.unscaled for scan in scans):
            yield tr_count(
                "{count:,} photograph without a scale: a photograph has no natural size, so it is matched "
                "only within its own batch until it is given one.",
                "{count:,} photographs without a scale: a photograph has no natural size, so it is matched "
                "only within its own batch until it is given one.",
                unscaled,
            )


def _labels(scans: list[Scan]) -> list[str]:
    return [scan.label for scan in scans]
