"""How each character is set: as ordinary type, in a font of rare signs, or as the sign's picture."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from estampage.exchange import font_files
from estampage.exchange.font_files import CHINESE, LATIN, Font, character_codes, is_private_use
from estampage.messages import listing, tr
from estampage.spelling import sign_key

SIGN_ID = re.compile(r"(?<![0-9A-Za-z])[0-9a-z]{10}(?![0-9A-Za-z])")
"""OBIMD names a sign that has no modern form by ten letters and figures."""
_PLACE_OF_A_PICTURE = "\ufffc\ufffd"
_UNSEEN = ("Cc", "Cf", "Cs", "Mn", "Me")
_TOKEN = re.compile(rf"\{{[^{{}}]{{1,40}}\}}| ?{SIGN_ID.pattern} ?|[^ -~\n\t]")


@dataclass(frozen=True, eq=False)
class SignPicture:
    """A sign within a line of text."""

    label: str
    picture: Image.Image
    font: Font | None = None
    """The font that it was drawn from. A file that can use the font sets the label in it instead."""
    height_mm: float = 0.0
    """By default it is as high as the type."""


Span = str | SignPicture


class Lettering:
    """Chooses the type for one document, and remembers the signs for which there is none.

    `fonts` are files or installed fonts, to be tried first. `picture_of` gives a sign's own picture, dark on
    white.
    """

    def __init__(
        self,
        fonts: Sequence[str | Path] = (),
        picture_of: Callable[[str], Image.Image | None] = lambda _: None,
    ) -> None:
        self._fonts = [font_files.named_font(name) for name in fonts]
        self._picture_of, self._sign_ids = picture_of, set[str]()
        self._settings: dict[str, list[Span]] = {}
        self.stand_ins: dict[str, str] = {}
        """What is printed for each sign that has neither font nor picture."""

    def learn_ids(self, inscriptions: Iterable[str]) -> None:
        """Take the sign ids in some inscriptions for signs, wherever they stand. Call it first.

        Ten letters without a figure may be a word, so they count only right beside a Chinese sign.
        """
        for text in inscriptions:
            for found in SIGN_ID.finditer(text):
                beside = text[: found.start()].rstrip(" ?")[-1:] + text[found.end() :].lstrip(" ?")[:1]
                is_among_signs = any(unicodedata.category(one) in ("Lo", "Co") for one in beside)
                if not found[0].isdigit() and (is_among_signs or not found[0].isalpha()):
                    self._sign_ids.add(found[0])

    def spans(self, text: str) -> list[Span]:
        """Cut a text into stretches of ordinary type, and rare signs."""
        spans: list[Span] = []
        start = 0
        for token in _TOKEN.finditer(text):
            if (setting := self._settings.get(token[0])) is None:
                setting = self._settings[token[0]] = self._choose(token[0])
            if setting != [token[0]]:
                spans += [text[start : token.start()], *setting]
                start = token.end()
        return [span for span in (*spans, text[start:]) if span]

    def prepare(self, texts: Iterable[str]) -> None:
        """Choose the type for some texts now, so that `legend` and `notices` speak of all their signs."""
        for text in texts:
            self.spans(text)

    def legend(self) -> list[str]:
        """Give the sentence that explains the stand-ins to a reader, if there are any."""
        example = next(iter(self.stand_ins.values()), "")
        words = tr(
            "Braces, as in {example}, stand for a sign that could not be set. They hold its usual reading, "
            "or else a running number.",
            example=example,
        )
        return [words] if example else []

    def notices(self) -> list[str]:
        """Give the sentence that tells the author which signs are lacking, and how to supply them."""
        signs = [
            f"{stand_in} = {f'U+{ord(label):04X}' if len(label) == 1 else label}"
            for label, stand_in in self.stand_ins.items()
        ]
        words = tr(
            "No font or picture was found for these signs: {signs}. Name a font that has them, or label "
            "each on a rubbing.",
            signs=listing(signs, 40),
        )
        return [words] if signs else []

    def _choose(self, token: str) -> list[Span]:
        """Set one character, sign id or name in braces."""
        if len(token) == 1:
            return [self._character(token)]
        if (label := token.strip("{} ")) in self._sign_ids:
            return [self._by_picture(label) or self._stand_in(label)]
        if token[0] != "{":
            return [token]
        return [picture] if (picture := self._by_picture(label)) else ["{", *self.spans(token[1:-1]), "}"]

    def _character(self, token: str) -> Span:
        if token.isspace():
            return token if token in "\u00a0\u3000" else " "
        if _is_ordinary(token):
            return token
        if unicodedata.category(token) in _UNSEEN or token in "\ufffe\uffff":
            return ""
        for font in () if token in _PLACE_OF_A_PICTURE else font_files.fonts_having(token, self._fonts):
            if picture := font_files.draw_character(font, token):
                return SignPicture(token, picture, font)
        return self._by_picture(token) or self._stand_in(token)

    def _by_picture(self, label: str) -> SignPicture | None:
        return SignPicture(label, picture) if (picture := self._picture_of(label)) else None

    def _stand_in(self, label: str) -> str:
        if label not in self.stand_ins:
            reading = sign_key(label)
            if reading == label or not all(map(_is_ordinary, reading)):
                reading = tr("sign {number}", number=len(self.stand_ins) + 1)
            self.stand_ins[label] = "{" + reading + "}"
        return self.stand_ins[label]


def _is_ordinary(character: str) -> bool:
    """Tell whether the two shipped text fonts have a character that Word's usual fonts will have too."""
    code = ord(character)
    is_special = is_private_use(character) or unicodedata.category(character) in _UNSEEN[:3]
    if code >= 0xFFFC or 0xFE00 <= code < 0xFE10 or is_special:
        return False
    return code in character_codes(LATIN) or code in character_codes(CHINESE)
