"""What reading a page hands on to filing."""

from dataclasses import dataclass

from estampage.collection import Scan
from estampage.imaging.outlines import Outlined
from estampage.imaging.pages.splitting import PagePiece
from estampage.imaging.rulers import Ruler
from estampage.messages import tr
from estampage.workflows.scans.adding.entries import Entry


@dataclass(frozen=True)
class Page:
    entry: Entry
    original: str
    number: int
    alone: bool
    """The file has no other page."""

    def __str__(self) -> str:
        if self.alone:
            return self.entry.file
        return tr("{file}, page {number}", file=self.entry.file, number=self.number + 1)


@dataclass(frozen=True)
class Draft:
    """A scan as a page gives it. It has a key only if it is in the collection already."""

    scan: Scan
    outlined: Outlined | None = None
    doubted_tag: float | None = None
    ruler: Ruler | None = None
    piece: PagePiece | None = None
    """Its place and caption, if the page was split just now."""
    left_out: tuple[str, ...] = ()
    """The numbers of other bones that are in the picture, and are not added with it."""
    head: str = ""
    """Its page's running head, if the page was split just now."""
    proof: tuple[str, ...] = ()
    """Its pictures for the proof sheet, drawn while the page was open."""
    sign_mm: float | None = None
    """The size of its signs, which is measured whenever it is `outlined`."""
    printed_from: str = ""
    """The key of the scan that it shows, if the page is of a catalogue that Estampage printed."""
