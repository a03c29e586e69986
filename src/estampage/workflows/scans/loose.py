"""Pictures outside any collection, each of which gives files of its own name."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from estampage.errors import EstampageError
from estampage.imaging.folders import list_folder
from estampage.imaging.opening import page_count
from estampage.messages import enumeration, tr


def loose_pictures(named: Sequence[Path | str], notify: Callable[[str], None]) -> list[Path]:
    """List the files named, and the pictures in the folders named. `notify` is told what is passed over.

    Raises `EstampageError` if there is none, or if two have one stem.
    """
    sources = [*map(Path, named)]
    listings = {source: list_folder(source) for source in sources if source.is_dir()}
    for listing in listings.values():
        for note in listing.notes():
            notify(note)
    files = list(
        dict.fromkeys(f for one in sources for f in (listings[one].files if one in listings else [one]))
    )
    if not files:
        raise EstampageError(tr("There is no picture in {path}.", path=enumeration(map(str, sources))))
    stem, count = Counter(file.stem.casefold() for file in files).most_common(1)[0]
    if count > 1:
        first, second, *_ = (file for file in files if file.stem.casefold() == stem)
        raise same_output(first, second)
    return files


def page_stems(file: Path) -> list[str]:
    """Name the output of each page of a file: `STEM`, or `STEM-N` if it has several."""
    pages = page_count(file)
    return [file.stem] if pages == 1 else [f"{file.stem}-{page + 1}" for page in range(pages)]


def same_output(first: Path, second: Path) -> EstampageError:
    """Make the error for two pictures whose results would have one name."""
    return EstampageError(
        tr(
            "{first} and {second} would be written to one file. Give each its own output folder.",
            first=first,
            second=second,
        )
    )
