"""The one walk through a user's folder. It finds the files wanted, and accounts for all the others."""

import os
import re
import stat
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from estampage.messages import enumeration, tr, tr_later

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
"""Those of the pictures that can be read."""

OUTPUT_RECORD = ".estampage-written"
"""The file in which Estampage notes what it wrote into a folder."""

Reason = Literal["unreadable", "format", "archive", "shortcut", "table", "repeat", "other", "hidden"]

# In the order in which they are shown: what may hide a scan comes first.
_WORDING: dict[Reason, str] = {
    "unreadable": tr_later("Folders or links that cannot be opened were passed over ({count:,}): {names}."),
    "format": tr_later(
        "Pictures in a format that is not read were passed over ({count:,}): {names}. "
        "Save them as TIFF, PNG, JPEG or PDF."
    ),
    "archive": tr_later("Archives were passed over ({count:,}): {names}. Unpack them first."),
    "shortcut": tr_later("Shortcuts were passed over ({count:,}): {names}. Give what they lead to instead."),
    "table": tr_later(
        "Tables and text files were passed over ({count:,}): {names}. To use one, give it too."
    ),
    "repeat": tr_later(
        "Links that lead back to a folder already read were passed over ({count:,}): {names}."
    ),
    "other": tr_later("Other files were passed over ({count:,}): {names}."),
    "hidden": tr_later("Hidden files, system files and recycle bins were passed over ({count:,}): {names}."),
}
_SUFFIXES_BY_REASON: dict[Reason, str] = {
    "format": ".heic .heif .avif .jxl .psd .psb .xcf .djvu .djv .pdg .caj .uvz .svg .eps .ai .pcx .tga .wmf "
    ".emf .dng .cr2 .cr3 .nef .arw .raf .orf .rw2",
    "archive": ".zip .rar .7z .tar .gz .tgz",
    "shortcut": ".lnk",
    "table": ".csv .tsv .txt .xlsx .xlsm .xlsb .xls .et .ods .numbers",
}
_REASONS = {suffix: reason for reason, listed in _SUFFIXES_BY_REASON.items() for suffix in listed.split()}
# What Windows, macOS, Office and network drives leave among people's files.
_SYSTEM_NAME = re.compile(
    r"(\.|~\$).*|__MACOSX|Thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|RECYCLER|RECYCLED|System Volume Information"
    r"|@eaDir|[#@]recycle|#snapshot|lost\+found",
    re.IGNORECASE,
)
_NAMES_SHOWN = 5


@dataclass
class Listing:
    """What a folder holds. Paths begin with the folder as it was given."""

    folder: Path
    files: list[Path] = field(default_factory=list)
    """Those wanted, in natural order: `2.jpg` before `10.jpg`."""
    passed_over: dict[Reason, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """Everything else. A folder that was not entered stands once."""

    def notes(self, used: Collection[Path] = ()) -> list[str]:
        """A sentence for each reason to pass something over, without the files `used` in another way."""
        used = {path.resolve() for path in used}
        notes = []
        for reason, wording in _WORDING.items():
            paths = self.passed_over.get(reason, [])
            if reason not in ("unreadable", "repeat") and used:
                paths = [path for path in paths if Path(os.path.realpath(path)) not in used]
            if paths:
                notes.append(tr(wording, count=len(paths), names=self._some_names(paths)))
        return notes

    def _some_names(self, paths: list[Path]) -> str:
        """A few names; of many, how many there are of each suffix."""
        names = [path.relative_to(self.folder).as_posix() for path in paths[:_NAMES_SHOWN]]
        if len(paths) > _NAMES_SHOWN:
            kinds = Counter(f"*{path.suffix.lower()}" if path.suffix else path.name for path in paths)
            names = [f"{kind} × {count:,}" for kind, count in kinds.most_common(_NAMES_SHOWN)]
            names += ["…"] * (len(kinds) > _NAMES_SHOWN)
        return enumeration(names).encode(errors="backslashreplace").decode()


def list_folder(
    folder: Path | str, suffixes: Collection[str] = SUFFIXES, *, without: Iterable[Path] = ()
) -> Listing:
    """The files in and below a folder whose suffix, in any case, is one of `suffixes`: by default, pictures.

    Links are followed, but no folder is read twice, and none above `folder`. The folders `without` are
    Estampage's own, and are neither entered nor reported.
    """
    listing, own = Listing(Path(folder)), {path.resolve() for path in without}
    seen, waiting = set(listing.folder.resolve().parents), deque([listing.folder])
    while waiting:
        place = waiting.popleft()
        if (real := place.resolve()) in own:
            continue
        if real in seen:
            listing.passed_over["repeat"].append(place)
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(place), key=lambda entry: entry.name)
        except OSError:
            entries = []
            listing.passed_over["unreadable"].append(place)
        for entry in entries:
            path = place / entry.name
            kind = _kind(entry, suffixes)
            if kind == "wanted":
                listing.files.append(path)
            elif kind == "folder":
                # Links wait until last, so that a folder is read under its own name if it can be.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(path)
            elif entry.name != OUTPUT_RECORD:
                listing.passed_over[kind].append(path)
    for paths in (listing.files, *listing.passed_over.values()):
        paths.sort(key=_natural_order)
    return listing


def find_pictures(folder: Path | str, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """The files of `list_folder`, where nobody needs to be told of the others."""
    return list_folder(folder, suffixes).files


def is_system_file(path: Path) -> bool:
    """Whether a name is one that a system gives, such as `Thumbs.db`, `._1.jpg` or `$RECYCLE.BIN`."""
    return bool(_SYSTEM_NAME.fullmatch(path.name))


def _kind(entry: os.DirEntry[str], suffixes: Collection[str]) -> Reason | Literal["wanted", "folder"]:
    if is_system_file(path := Path(entry.name)):
        return "hidden"
    try:
        if os.name == "nt" and getattr(entry.stat(), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN:
            return "hidden"
        if entry.is_dir():
            return "folder"
        if not entry.is_file():
            return "unreadable"
    except OSError:
        return "unreadable"
    return "wanted" if path.suffix.lower() in suffixes else _REASONS.get(path.suffix.lower(), "other")


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), path.as_posix())
