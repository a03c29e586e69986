"""From one page of one file to the scans that it holds. This runs on every core and stores nothing."""

from dataclasses import dataclass, replace

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.imaging import pdf
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import Picture, open_picture, page_count
from estampage.imaging.outlines import Outlined
from estampage.imaging.scale import ASSUMED_DPI, DPI_RANGE, believable_page, believable_tag
from estampage.imaging.splitting import split_page
from estampage.names import parse_name
from estampage.workflows.scans.adding.entries import Entry, Options, token
from estampage.workflows.scans.outlines import outline_scan


@dataclass(frozen=True)
class Page:
    entry: Entry
    original: str
    number: int
    alone: bool
    """The file has no other page."""

    def __str__(self) -> str:
        return self.entry.file if self.alone else f"{self.entry.file}, page {self.number + 1}"


@dataclass(frozen=True)
class Draft:
    """A scan that has no key yet."""

    scan: Scan
    outlined: Outlined | None = None
    doubted_tag: float | None = None


@dataclass(frozen=True)
class Content:
    original: str
    page_count: int


def read_content(collection: Collection, entry: Entry) -> Content:
    with entry.naming_faults():
        count = page_count(entry.path)
    return Content(collection.original_name(entry.path), count)


def list_pages(entry: Entry, content: Content, options: Options) -> list[Page]:
    count = content.page_count
    if count == 1 and entry.path.suffix.lower() != ".pdf":
        numbers = [0]
    else:
        numbers = options.chosen_pages(count) if entry.page is None else [entry.page]
    if not numbers:
        raise EstampageError(f"{entry.file}: it has {count} pages, and none of them is in {options.pages}")
    return [Page(entry, content.original, number, count == 1) for number in numbers]


def read_page(collection: Collection, page: Page, options: Options) -> list[Draft]:
    """The scans on a page; none if it is blank. A page that was added before is not opened again."""
    known = collection.imported_scans(page.original, page.number)
    if pieces := [scan for scan in known if scan.region_px]:
        return [Draft(scan) for scan in pieces]
    if options.split or not known or page.entry.stated.get("medium") not in (None, known[0].medium):
        with page.entry.naming_faults():
            drafts = _read_picture(page, open_picture(page.entry.path, page.number), options)
        # A scan of one piece has nothing to split, and must keep its key, on which decisions hang.
        if not (known and options.split and len(drafts) == 1):
            return drafts
    scan = _whole_page(page, options, known[0].dpi, known[0].dpi_source)
    return [Draft(replace(scan, medium=known[0].medium))]


def _read_picture(page: Page, picture: Picture, options: Options) -> list[Draft]:
    whole = _whole_page(page, options, *_own_scale(page.entry, picture))
    drafts = []
    for scan in _pieces(page, whole, picture, options) if options.split else [whole]:
        outlined = outline_scan(scan, picture)
        scan = replace(scan, medium=outlined.medium)
        if scan.medium == "photograph" and scan.dpi_source in ("tag", "page"):
            # A camera's tag says nothing of the bone, nor does the size at which a book prints a photograph.
            scan = replace(
                scan, dpi=scan.dpi if scan.dpi_source == "page" else ASSUMED_DPI, dpi_source="assumed"
            )
            outlined = outline_scan(scan, picture)
        if outlined.outlines:
            doubted = scan.dpi_source == "assumed" and scan.dpi != picture.tagged_dpi
            drafts.append(Draft(scan, outlined, picture.tagged_dpi if doubted else None))
    return drafts


def _own_scale(entry: Entry, picture: Picture) -> tuple[float, str]:
    """The scale, and its source, when no table or option gives one."""
    if entry.width_mm:
        dpi = round(picture.grey.shape[1] / entry.width_mm * MM_PER_INCH, 2)
        if DPI_RANGE[0] <= dpi <= DPI_RANGE[1]:
            return dpi, "manifest"
    source, believable = ("page", believable_page) if pdf.is_pdf(entry.path) else ("tag", believable_tag)
    if picture.tagged_dpi and believable(picture.tagged_dpi):
        return picture.tagged_dpi, source
    return ASSUMED_DPI, "assumed"


def _whole_page(page: Page, options: Options, dpi: float, dpi_source: str) -> Scan:
    entry = page.entry
    named = parse_name(entry.name, book=options.book)
    id_, side = (named.id, named.side) if page.alone else (f"{entry.name}-p{page.number + 1}", "")
    scan = Scan("", id_, page.original, entry.file, dpi, dpi_source, side, "", page.number)
    return replace(scan, batch=entry.batch, origin=entry.origin, **entry.stated)


def _pieces(page: Page, whole: Scan, picture: Picture, options: Options) -> list[Scan]:
    layout = (
        pdf.page_layout(page.entry.path, page.number, picture.pdf_scale)
        if pdf.is_pdf(page.entry.path)
        else None
    )
    pieces = split_page(picture, whole.dpi, layout)
    scans = []
    for number, piece in enumerate(pieces, 1):
        scan = replace(whole, region_px=piece.region_px)
        if piece.caption:
            named, origin = parse_name(piece.caption, book=options.book), token((page.original, page.number))
            scan = replace(scan, fragment=named.id, side=named.side or scan.side, origin=origin)
            scan = replace(scan, metadata=scan.metadata | {"caption": piece.caption})
        elif len(pieces) > 1:
            # Each piece is its own fragment, even where the catalogue is known.
            on_page = f"-p{page.number + 1}" if "fragment" in page.entry.stated and not page.alone else ""
            scan = replace(scan, fragment=f"{whole.fragment}{on_page}-{number}")
        scans.append(scan)
    return scans
