"""Sizes past which a picture is refused before it is decoded."""

from estampage.errors import EstampageError

MAX_PIXELS = 300_000_000  # an A1 sheet at 600 dpi
MAX_PAGES = 10_000


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise EstampageError(f"{width:,} x {height:,} is over the limit of {MAX_PIXELS:,} pixels")


def check_pages(count: int) -> int:
    if count > MAX_PAGES:
        raise EstampageError(f"over the limit of {MAX_PAGES:,} pages; divide the file into volumes")
    return count
