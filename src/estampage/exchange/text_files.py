"""The one decoder of text files."""

import re
from itertools import islice
from pathlib import Path

from estampage.errors import EstampageError
from estampage.messages import tr

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
_WORD_BEYOND_ASCII = re.compile(rb"[\x40-\x7e]?(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x80-\xff][\x40-\x7e]*)+")
_WORDS_SAMPLED = 100_000
# chardet's confidence is about 0.05 for good Chinese, so its own threshold of 0.2 is of no use.
_LEAST_CONFIDENCE = 0.002
_LEAST_LEAD = 1.2


class UnknownEncoding(EstampageError):
    """Bytes are no text, or are in an encoding that cannot be told."""


def decode_text(data: bytes, path: Path | str) -> str:
    """The text of a file in UTF-8, UTF-16, GB18030 (GBK), Big5 or Windows-1252.

    Raises, naming `path`, if the bytes are no text or chardet is unsure of their encoding.
    """
    import chardet

    best, *others = chardet.detect_all(
        data if b"\0" in data else _distinct_words(data),
        ignore_threshold=True,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    needed = max([_LEAST_CONFIDENCE, *(_LEAST_LEAD * other["confidence"] for other in others)])
    if not best["encoding"] or best["confidence"] < needed:
        raise UnknownEncoding(
            tr(
                "{path}: this is not text, or its encoding cannot be told. "
                "Save it as UTF-8, or a table as xlsx.",
                path=path,
            )
        )
    try:
        return data.decode(best["encoding"]).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise UnknownEncoding(
            tr(
                "{path}, line {line}: the text is damaged or mixes encodings. "
                "Save it as UTF-8, or a table as xlsx.",
                path=path,
                line=data.count(b"\n", 0, error.start) + 1,
            )
        ) from error


def _distinct_words(data: bytes) -> bytes:
    """Each word once: chardet takes a table that repeats 合集 on every row for Western text."""
    words = dict.fromkeys(word[0] for word in islice(_WORD_BEYOND_ASCII.finditer(data), _WORDS_SAMPLED))
    return b" ".join(words)
