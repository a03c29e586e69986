"""The one decoder of text files."""

import re
from pathlib import Path
from typing import NamedTuple

from estampage.errors import EstampageError
from estampage.messages import tr

# Python's names for the encodings, and people's.
ENCODING_NAMES = {
    **dict.fromkeys(("utf-8", "utf-8-sig"), "UTF-8"),
    **dict.fromkeys(("utf-16", "utf-16-le", "utf-16-be"), "UTF-16"),
    "gb18030": "GBK",
    "cp950": "Big5 (cp950)",
    "cp1252": "Windows-1252",
}
_WORD_BEYOND_ASCII = re.compile(rb"[\x40-\x7e]?(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x80-\xff][\x40-\x7e]*)+")


class UnknownEncoding(EstampageError):
    """Bytes are no text, or not in the encoding that they seem to be in."""


class Decoded(NamedTuple):
    text: str
    encoding: str
    """A key of `ENCODING_NAMES`."""


def decode(data: bytes, path: Path | str) -> Decoded:
    """Decode a file as chardet says. Raises, naming `path`, if the bytes are no text in that encoding."""
    import chardet

    # Each word once: chardet takes a table that repeats 合集 on every row for Western text.
    words = data if b"\0" in data else b" ".join(dict.fromkeys(_WORD_BEYOND_ASCII.findall(data)))
    found = chardet.detect(words, include_encodings=ENCODING_NAMES, compat_names=False)["encoding"]
    if not found:
        raise UnknownEncoding(
            tr("{path}: this is not text. Save it as UTF-8, or a table as xlsx.", path=path)
        )
    encoding = "cp950" if found == "big5hkscs" else found  # Windows in Taiwan writes cp950.
    try:
        return Decoded(data.decode(encoding).removeprefix("\ufeff"), encoding)
    except UnicodeDecodeError as error:
        raise UnknownEncoding(
            tr(
                "{path}, line {line}: this is not {encoding}, as the rest seems to be. "
                "Save it as UTF-8, or a table as xlsx.",
                path=path,
                line=data.count(b"\n", 0, error.start) + 1,
                encoding=ENCODING_NAMES[encoding],
            )
        ) from error
