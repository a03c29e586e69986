"""The labels of a catalogue: what a font calls them, and where a line of a corpus has them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from estampage.spelling import is_lost as is_lost
from estampage.spelling import label_key, sign_key

# Thompson's . : [ ] and the Manuel de Codage's - : * all part neighbouring signs.
_SEPARATORS = re.compile(r"[.:*\-\[\](),;，。、：；！（）〔〕【】［］「」“”]+")


def _without_variant(key: str) -> str:
    return re.sub(r"^(\d+)[a-z]+$", r"\1", key)


def character_label(character: str) -> str:
    """What a font's character is called: Gardiner's number, the character itself, or its Unicode name."""
    name = unicodedata.name(character, "")
    if match := re.fullmatch(r"EGYPTIAN HIEROGLYPH ([A-Z]+)0*(\d+[A-Z]*)", name):
        return match[1].replace("AA", "Aa") + match[2]
    if not name:
        return f"U+{ord(character):04X}"
    return character if name.startswith("CJK") or ord(character) < 0x250 else name


class Lexicon:
    """Finds a catalogue's labels in a corpus."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.size = len(labels)
        self._exact = {label: index for index, label in enumerate(labels)}
        self._by_key: dict[str, list[int]] = defaultdict(list)
        self._by_sign: dict[str, list[int]] = defaultdict(list)
        self._by_number: dict[str, list[int]] = defaultdict(list)
        for index, label in enumerate(labels):
            self._by_key[key := label_key(label)].append(index)
            self._by_sign[sign_key(label)].append(index)
            self._by_number[_without_variant(key)].append(index)
        self._longest = min(8, max(map(len, labels), default=1))
        self._found: dict[str, tuple[int, ...]] = {}

    def find(self, word: str) -> tuple[int, ...]:
        """The labels that `word` may mean: itself, else its other spellings, else its Thompson variants."""
        if word in self._exact:
            return (self._exact[word],)
        if word not in self._found:
            key = label_key(word)
            plain = self._by_key.get(_without_variant(key))
            found = self._by_key.get(key) or self._by_sign.get(sign_key(word)) or plain
            found = found or self._by_number.get(key, [])
            self._found[word] = tuple(found)
        return self._found[word]

    def signs(self, line: str) -> list[tuple[int, ...]]:
        """The labels that each sign of a line may have; none for a lost or uncatalogued sign."""
        if whole := self.find(line.strip()):
            return [whole]
        signs: list[tuple[int, ...]] = []
        for word in unicodedata.normalize("NFC", line).split():
            for part in [word] if self.find(word) else filter(None, _SEPARATORS.split(word)):
                signs += [self.find(part)] if self.find(part) or part.isascii() else self._unspaced(part)
        return signs

    def _unspaced(self, run: str) -> list[tuple[int, ...]]:
        """Chinese is written without spaces: take the longest label at each step."""
        signs, start = [], 0
        while start < len(run):
            length = next((n for n in range(self._longest, 1, -1) if self.find(run[start : start + n])), 1)
            signs.append(self.find(run[start : start + length]))
            start += length
        return signs
