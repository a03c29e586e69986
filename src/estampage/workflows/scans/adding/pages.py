"""From one page of one file to the scans that it holds. This runs on every core and stores nothing."""

import threading
from collections.abc import Set
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.outlines import outline_scan, ruler_in
from estampage.errors import EstampageError
from estampage.imaging import pdf
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import Picture, open_picture, page_count, thumbnail_pages
from estampage.imaging.pages.heads import running_head
from estampage.imaging.pages.splitting import split_page
from estampage.imaging.scale import ASSUMED_DPI, DPI_RANGE
from estampage.messages import tr_count
from estampage.names import parse_name
from estampage.workflows.scans.adding.drafts import Draft, Page
from estampage.workflows.scans.adding.entries import Entry, Options
from estampage.workflows.scans.adding.numbers import last_number, sure_name
from estampage.workflows.scans.adding.proofs import proof_pictures
from estampage.workflows.scans.adding.stated_pieces import stated_draft
from estampage.workflows.scans.sign_sizes import measure_signs_mm

MOST_VIEWS = 4
"""A picture with more outlines is a page, and is split only on request."""

# Splitting a page takes some 200 MB, which a laptop does not have for every core.
_SPLIT_AT_ONCE = threading.Semaphore(4)


@dataclass(frozen=True)
class Content:
    original: str
    page_count: int
    thumbnails: Set[int] = frozenset()


def read_content(collection: Collection, entry: Entry) -> Content:
    with entry.naming_faults():
        count = page_count(entry.path)
        thumbnails = thumbnail_pages(entry.path) if count > 1 else set()
    return Content(collection.original_name(entry.path), count, thumbnails)


def list_pages(entry: Entry, content: Content, options: Options) -> list[Page]:
    count = content.page_count
    alone = count - len(content.thumbnails) == 1
    if alone and entry.path.suffix.lower() != ".pdf":
        numbers = list(range(count))
    else:
        numbers = options.chosen_pages(count) if entry.page is None else [entry.page]
    numbers = [number for number in numbers if number not in content.thumbnails]
    if not numbers:
        raise EstampageError(
            tr_count(
                "{file}: it has {count} page, which is not in {pages}",
                "{file}: it has {count} pages, and none of them is in {pages}",
                count,
                file=entry.file,
                pages=options.pages,
            )
        )
    return [Page(entry, content.original, number, alone) for number in numbers]


def read_page(page: Page, known: list[Scan], options: Options) -> list[Draft]:
    """The scans on a page, under their place-names; none if it is blank.

    `known` are those that it gave before. They keep their keys, and the page is opened only if need be.
    """
    pieces = [scan for scan in known if scan.region_px]
    captions_read = any(scan.id_doubt or "caption" in scan.metadata for scan in pieces)
    if pieces and (captions_read or not options.split):
        return [Draft(scan) for scan in pieces]
    if options.split or not known or page.entry.stated.get("medium") not in (None, known[0].medium):
        with _SPLIT_AT_ONCE if options.split else nullcontext(), page.entry.naming_faults():
            # Decisions about the page are in the pixels that it had at first.
            picture = open_picture(
                page.entry.path, page.number, pdf_scale=known[0].pdf_scale if known else None
            )
            whole = _whole_page(page, options, *_own_scale(page.entry, picture))
            whole = replace(whole, pdf_scale=picture.pdf_scale)
            if pieces:
                whole = replace(whole, dpi=pieces[0].dpi, dpi_source=pieces[0].dpi_source)
                return _with_known_pieces(_split(page, whole, picture), pieces)
            if not options.split:
                drafts = _outlined([Draft(whole)], picture)
                return drafts if known or not drafts else _views(page, drafts[0], picture)
            drafts = _split(page, whole, picture)
        # A scan of one piece has nothing to split, and must keep its key, on which decisions hang.
        if not (known and len(drafts) == 1):
            return drafts
    scan = _whole_page(page, options, known[0].dpi, known[0].dpi_source)
    return [Draft(replace(scan, medium=known[0].medium, pdf_scale=known[0].pdf_scale))]


def read_listed_page(job: tuple[Page, list[Scan], Options]) -> list[Draft]:
    """`read_page` with one argument, for workers."""
    return read_page(*job)


def _outlined(drafts: list[Draft], picture: Picture) -> list[Draft]:
    """Those of the drafts that show a piece, with its outline, its medium and perhaps its side."""
    found = []
    for draft in drafts:
        outlined = outline_scan(draft.scan, picture)
        side = draft.scan.side or ("reverse" if outlined.hollowed else "")
        scan = replace(draft.scan, medium=outlined.medium, side=side)
        if scan.medium == "photograph" and scan.dpi_source in ("tag", "page"):
            # A camera's tag says nothing of the bone, nor does the size at which a book prints a photograph.
            scan = replace(
                scan, dpi=scan.dpi if scan.dpi_source == "page" else ASSUMED_DPI, dpi_source="assumed"
            )
            outlined = outline_scan(scan, picture)
        ruler = ruler_in(scan, picture, outlined) if scan.unscaled or scan.dpi_source == "option" else None
        if ruler and ruler.unit and scan.unscaled:
            scan = replace(scan, dpi=ruler.dpi, dpi_source="ruler")
            outlined = outline_scan(scan, picture)
        if outlined.outlines:
            draft = replace(draft, ruler=ruler, sign_mm=measure_signs_mm(scan, outlined, lambda: picture))
            doubted = scan.dpi_source == "assumed" and scan.dpi != picture.tagged_dpi
            found.append(
                replace(
                    draft, scan=scan, outlined=outlined, doubted_tag=picture.tagged_dpi if doubted else None
                )
            )
    return found


def _own_scale(entry: Entry, picture: Picture) -> tuple[float, str]:
    """The scale, and its source, when no table or option gives one."""
    if entry.width_mm:
        dpi = round(picture.grey.shape[1] / entry.width_mm * MM_PER_INCH, 2)
        if DPI_RANGE[0] <= dpi <= DPI_RANGE[1]:
            return dpi, "manifest"
    if picture.believed_dpi:
        return picture.believed_dpi, "page" if picture.pdf_scale else "tag"
    return ASSUMED_DPI, "assumed"


def _whole_page(page: Page, options: Options, dpi: float, dpi_source: str) -> Scan:
    entry = page.entry
    named = parse_name(entry.name, book=options.book)
    id_, side = (named.id, named.side) if page.alone else (f"{entry.name}-p{page.number + 1}", "")
    scan = Scan("", id_, page.original, entry.file, dpi, dpi_source, side, "", page.number)
    return replace(scan, batch=entry.batch, origin=entry.origin, **entry.stated)


def _layout(page: Page, picture: Picture) -> pdf.Layout | None:
    return pdf.page_layout(page.entry.path, page.number, picture.pdf_scale) if picture.pdf_scale else None


def _split(page: Page, whole: Scan, picture: Picture) -> list[Draft]:
    if (
        picture.pdf_scale
        and (stated := pdf.stated_pieces(page.entry.path, page.number, picture.pdf_scale)) is not None
    ):
        return [stated_draft(piece, whole, picture) for piece in stated]
    layout = _layout(page, picture)
    pieces = split_page(picture, whole.dpi, layout)
    head = running_head(picture.grey, whole.dpi, layout) if pieces else ""
    drafts = [Draft(replace(whole, region_px=one.region_px), piece=one, head=head) for one in pieces]
    drafts = _outlined(drafts, picture)
    # Each piece is its own fragment, even where a table gave the page an id.
    on_page = f"-p{page.number + 1}" if "fragment" in page.entry.stated and not page.alone else ""
    for number, draft in enumerate(drafts):
        id_ = f"{whole.fragment}{on_page}-{number + 1}" if len(drafts) > 1 else whole.fragment
        scan, caption = replace(draft.scan, fragment=id_), draft.piece.caption if draft.piece else None
        if caption:
            x1, y1, x2, y2 = (round(float(edge) / whole.mm_per_px) for edge in caption.box_mm)
            scan = replace(scan, caption_px=(x1, y1, x2, y2))
        drafts[number] = replace(draft, scan=scan, proof=proof_pictures(picture.grey, scan, caption))
    return drafts


def _with_known_pieces(fresh: list[Draft], known: list[Scan]) -> list[Draft]:
    """Pieces that were cut out before keep their boxes, and so their keys. They only gain their captions."""
    if not fresh:
        return [Draft(scan) for scan in known]
    old, new = (
        np.array([scan.region_px for scan in scans]) for scans in (known, [one.scan for one in fresh])
    )
    shared = (
        (np.minimum(old[:, None, 2:], new[:, 2:]) - np.maximum(old[:, None, :2], new[:, :2])).clip(0).prod(2)
    )
    of_old, of_new = (
        shared / (old[:, 2:] - old[:, :2]).prod(1)[:, None],
        shared / (new[:, 2:] - new[:, :2]).prod(1),
    )
    drafts, matched = [], set()
    for scan, filled, held in zip(known, of_old, of_new, strict=True):
        same = int(np.minimum(filled, held).argmax())
        # A box that was drawn around two close pieces is neither's.
        if min(filled[same], held[same]) > (0.9 if np.sum(held > 0.7) > 1 else 0.5):
            matched.add(same)
            drafts.append(Draft(scan, piece=fresh[same].piece, proof=fresh[same].proof))
        else:
            drafts.append(Draft(scan))
    was_split = len({scan.fragment for scan in known}) > 1 or not matched
    neighbours = [one for number, one in enumerate(fresh) if number not in matched and sure_name(one)]
    return drafts if was_split else drafts + neighbours


def _views(page: Page, whole: Draft, picture: Picture) -> list[Draft]:
    """A picture that was not to be split may still show two sides of its bone, or a neighbour.

    It is divided only if every piece has a sure caption, and those bear its name out.
    """
    scan, outlined = whole.scan, whole.outlined
    if not outlined or not 1 < len(outlined.outlines) <= MOST_VIEWS or scan.medium == "photograph":
        return [whole]
    drafts = [
        Draft(replace(scan, region_px=one.region_px), piece=one)
        for one in split_page(picture, scan.dpi, _layout(page, picture))
    ]
    named = [(draft, name) for draft in drafts if (name := sure_name(draft))]
    one_bone = len({name.id for _, name in named}) == 1
    own = [
        (draft, name)
        for draft, name in named
        if one_bone or (page.alone and last_number(name.id) == last_number(scan.fragment))
    ]
    sides = {name.side or "obverse" for _, name in own}
    if len(named) < max(2, len(drafts)) or len({name.id for _, name in own}) != 1 or len(sides) < len(own):
        return [whole]
    left_out = tuple(name.id for _, name in named if name.id != own[0][1].id)
    views = [
        Draft(
            replace(draft.scan, side=name.side or ("obverse" if len(own) > 1 else scan.side)),
            left_out=left_out,
        )
        for draft, name in own
    ]
    return _outlined(views, picture)
