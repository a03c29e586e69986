"""Tell which known file a path from a table, an annotation or another computer means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from estampage.imaging.folders import SUFFIXES

Item = TypeVar("Item")

# Annotation tools put pictures into such folders, whatever book they are from.
_MEANINGLESS_FOLDER = re.compile(r"\.*|(train|val|valid|test)\d*|(jpeg)?images?|imgs?|data")


class FileNames(Generic[Item]):
    """Things, such as scans, by the paths of their files. Case and the kind of slash make no difference."""

    def __init__(self, named: Iterable[tuple[str, Item]]) -> None:
        self._by_stem: dict[str, list[tuple[tuple[str, ...], str, Item]]] = defaultdict(list)
        for path, item in named:
            folders, stem, suffix = _parts(path)
            self._by_stem[stem].append((folders, suffix, item))

    def find(self, path: str) -> list[Item]:
        """Those whose path ends most like `path`: `vol2/007.png` is not `vol1/007.png`.

        Where both paths name the folder that the file is in, it must be the same. The suffix may differ or be
        missing, since pictures get converted; the same suffix is preferred.
        """
        folders, stem, suffix = _parts(path)
        scored = []
        for own_folders, own_suffix, item in self._by_stem.get(stem, ()):
            agree = [a == b for a, b in zip(reversed(folders), reversed(own_folders), strict=False)]
            if not agree or agree[0]:
                scored.append((([*agree, False].index(False), suffix == own_suffix), item))
        best = max((score for score, _ in scored), default=None)
        return [item for score, item in scored if score == best]

    def namesakes(self, path: str) -> list[Item]:
        """Those whose file has this name, in whatever folder."""
        return [item for _, _, item in self._by_stem.get(_parts(path)[1], ())]


def _parts(path: str) -> tuple[tuple[str, ...], str, str]:
    """The folders, the stem and the suffix. In `1985.10`, there is no suffix."""
    *folders, name = re.split(r"[\\/]", unicodedata.normalize("NFC", path).strip('" ').casefold())
    suffix = PurePosixPath(name).suffix if PurePosixPath(name).suffix in SUFFIXES else ""
    return (
        tuple(one for one in folders if not _MEANINGLESS_FOLDER.fullmatch(one)),
        name.removesuffix(suffix),
        suffix,
    )
