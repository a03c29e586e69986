"""Finding the pictures in a folder."""

import re
from pathlib import Path

SUFFIXES = frozenset(
    {
        ".jpg",
        ".jpeg",
        ".jfif",
        ".png",
        ".tif",
        ".tiff",
        ".bmp",
        ".webp",
        ".jp2",
        ".j2k",
        ".jpx",
        ".gif",
        ".pdf",
    }
)


def find_pictures(folder: Path | str, suffixes: frozenset[str] = SUFFIXES) -> list[Path]:
    """Every picture in a folder and below it, in natural order, without hidden files and folders."""
    found = [
        path
        for path in Path(folder).rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), path.as_posix()))
