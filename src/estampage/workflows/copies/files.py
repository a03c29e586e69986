"""Trace loose pictures, outside any collection."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from estampage.copies.drawing import HandCopy
from estampage.copies.tracing import trace
from estampage.errors import EstampageError
from estampage.exchange.copy_files import pixel_frame_mm, write_copy_png, write_copy_svg
from estampage.exchange.outputs import OutputFolder
from estampage.imaging.appearance import Medium
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.imaging.scale import ASSUMED_DPI
from estampage.messages import tr
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.copies.drawings import tracing_notes
from estampage.workflows.scans.edits import checked_dpi
from estampage.workflows.scans.loose import loose_pictures, page_stems, same_output


@dataclass(frozen=True, eq=False)
class Traced:
    """One page that was traced."""

    svg: Path
    png: Path
    copy: HandCopy
    dpi: float
    scale_assumed: bool
    notes: list[str]
    """What a person should know of this copy, such as that its outline is doubtful."""


def trace_pictures(
    sources: Sequence[Path | str] | Path | str,
    out: Path | str,
    *,
    dpi: float | None = None,
    medium: Medium | None = None,
    progress: Progress = silent,
) -> list[Traced | EstampageError]:
    """Write `STEM.svg` and `STEM.png` for each picture, in its own frame, or `STEM-N` for each of its pages.

    Returns for each page what was drawn, or why nothing was. Without `dpi`, a believable tag is used, or else
    300. A file in `out` that Estampage did not write, or that was changed since, is never replaced.
    """
    named = [sources] if isinstance(sources, Path | str) else sources
    return list(trace_each(named, out, dpi=dpi, medium=medium, progress=progress))


def trace_each(
    sources: Sequence[Path | str],
    out: Path | str,
    *,
    dpi: float | None = None,
    medium: Medium | None = None,
    notify: Callable[[str], None] = lambda _: None,
    progress: Progress = silent,
) -> Iterator[Traced | EstampageError]:
    """Yield the results of `trace_pictures` as they come. `notify` hears of files passed over."""
    dpi = None if dpi is None else checked_dpi(dpi)
    folder = OutputFolder(out)
    pages: dict[str, tuple[Path, int, str]] = {}
    for file in loose_pictures(sources, notify):
        try:
            for page, stem in enumerate(page_stems(file)):
                if (other := pages.setdefault(stem.casefold(), (file, page, stem))[0]) != file:
                    raise same_output(other, file)
        except EstampageError as error:
            yield error

    def trace_page(which: tuple[Path, int, str]) -> Traced | EstampageError:
        try:
            return _trace_page(*which, folder, dpi, medium)
        except EstampageError as error:
            return error

    for done, result in enumerate(map_blocks(trace_page, pages.values()), 1):
        progress(tr("Tracing"), done, len(pages))
        yield result


def _trace_page(
    file: Path, page: int, stem: str, folder: OutputFolder, stated_dpi: float | None, medium: Medium | None
) -> Traced:
    if (folder.folder / f"{stem}.png").resolve() == file.resolve():
        raise EstampageError(
            tr("{path} would be replaced by its own tracing. Choose another folder.", path=file)
        )
    folder.check_free([f"{stem}.svg", f"{stem}.png"])
    picture = open_picture(file, page)
    dpi, (height, width) = stated_dpi or picture.believed_dpi or ASSUMED_DPI, picture.grey.shape
    outlined = find_outlines(picture.grey, dpi, colour=picture.colour, medium=medium or "")
    try:
        if not outlined.outlines:
            raise EstampageError(tr("No piece was found."))
        copy = trace(picture.grey, dpi, outlined)
    except EstampageError as error:
        raise EstampageError(tr("{where}: {reason}", where=file.with_stem(stem), reason=error)) from error
    # A photograph's tag says nothing of the bone's size.
    assumed = not stated_dpi and (not picture.believed_dpi or outlined.medium == "photograph")
    with folder.writing(f"{stem}.svg") as svg:
        unsure = [tr("The scale is only assumed.")] if assumed else []
        write_copy_svg(svg, [(stem, copy)], stem, unsure, frame_mm=pixel_frame_mm((width, height), dpi))
    with folder.writing(f"{stem}.png") as png:
        write_copy_png(png, copy, (width, height), dpi)
    return Traced(svg, png, copy, dpi, assumed, tracing_notes(outlined))
