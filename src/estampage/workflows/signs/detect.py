"""Box the signs of loose pictures, outside any collection."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from estampage.errors import EstampageError
from estampage.exchange.json_files import write_json
from estampage.imaging.opening import find_pictures, open_picture, page_count
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.signs.detection import THRESHOLD, detect_signs
from estampage.signs.order import Order, reading_order


def detect_files(
    sources: Sequence[Path],
    out: Path,
    *,
    order: Order = "right-to-left",
    threshold: float = THRESHOLD,
    progress: Progress = silent,
) -> Iterator[int | EstampageError]:
    """Write `STEM.json` for each picture, or `STEM-N.json` for each of its pages if it has several.

    Yields each file's number of signs, or why it could not be read.
    """
    files = list(
        dict.fromkeys(
            f for source in sources for f in (find_pictures(source) if source.is_dir() else [source])
        )
    )
    if not files:
        raise EstampageError(f"There is no picture in {sources[0]}.")
    stem, count = Counter(file.stem.casefold() for file in files).most_common(1)[0]
    if count > 1:
        twins = " and ".join(str(file) for file in files if file.stem.casefold() == stem)
        raise EstampageError(f"{twins} would be written to one file. Detect them into different folders.")

    def detect(file: Path) -> int | EstampageError:
        try:
            pages = page_count(file)
            names = [file.stem] if pages == 1 else [f"{file.stem}-{page + 1}" for page in range(pages)]
            return sum(
                _detect_page(file, page, out / f"{name}.json", order, threshold)
                for page, name in enumerate(names)
            )
        except EstampageError as error:
            return error

    for done, result in enumerate(map_blocks(detect, files), 1):
        progress("Detecting signs", done, len(files))
        yield result


def _detect_page(file: Path, page: int, path: Path, order: Order, threshold: float) -> int:
    found = detect_signs(open_picture(file, page).grey, threshold=threshold)
    columns = reading_order(found.boxes_px, order)
    ordered = [index for column in columns for index in column]
    answer = {
        "boxes": found.boxes_px[ordered].round().astype(int).tolist(),
        "confidences": found.confidences[ordered].round(3).tolist(),
        "columns": [number for number, column in enumerate(columns, 1) for _ in column],
    }
    write_json(path, answer)
    return len(ordered)
