"""Sizes past which a picture is refused before it is decoded."""

from estampage.errors import EstampageError
from estampage.messages import tr

MAX_PIXELS = 300_000_000  # an A1 sheet at 600 dpi
MAX_PAGES = 10_000


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise EstampageError(
            tr(
                "{width:,} x {height:,} is over the limit of {limit:,} pixels",
                width=width,
                height=height,
                limit=MAX_PIXELS,
            )
        )


def check_pages(count: int) -> int:
    if count > MAX_PAGES:
        raise EstampageError(
            tr("over the limit of {limit:,} pages; divide the file into volumes", limit=MAX_PAGES)
        )
    return count


def check_page(number: int, count: int) -> None:
    """Fail unless a file of `count` pages has the page `number`, from 0."""
    if not 0 <= number < count:
        raise EstampageError(tr("there is no page {number}", number=number + 1))
