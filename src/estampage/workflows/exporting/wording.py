"""How notes and catalogues word a fragment: its keeper, its properties and its numbered inscriptions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from estampage.collection import Fragment
from estampage.exchange.documents import SMALL, Paragraph, Style, TextRun, plain
from estampage.messages import current_language, tr
from estampage.properties import PROPERTIES
from estampage.properties.values import Values, heading_key, in_words
from estampage.texts.splicing import SEAM, spliced_parts
from estampage.texts.transcription import LOST_SIGN, split_inscriptions, split_number
from estampage.workflows.exporting.captions import cited, cited_fragment
from estampage.workflows.texts.groups import JoinedInscription

KEEPER_HEADINGS = (
    *("现藏", "现藏地", "现藏单位", "藏地", "馆藏", "收藏地", "收藏单位"),
    *("collection", "museum", "repository", "holding institution", "current location"),
)


@dataclass(frozen=True)
class NumberedInscription:
    number: int
    text: str


def numbered(typed: Sequence[str]) -> list[NumberedInscription]:
    """Part a transcription into inscriptions. They keep the editor's numbers, if all have one."""
    parts = [split_number(text) for text in split_inscriptions(typed)]
    has_numbers = all(number for number, _ in parts)
    return [
        NumberedInscription(number if has_numbers else place, text)
        for place, (number, text) in enumerate(parts, 1)
    ]


def closed_up(draft: str) -> str:
    """Take the spaces from between the characters of a machine's draft. Labels in letters keep theirs."""
    return re.sub(rf"(?<![0-9A-Za-z]) (?=[^\0-\x7f]|{LOST_SIGN})", "", draft)


def keeper(fragment: Fragment) -> str:
    """Return where a fragment is now kept, as its metadata has it."""
    cells = (cell for heading, cell in fragment.metadata.items() if heading_key(heading) in KEEPER_HEADINGS)
    return " ".join(dict.fromkeys(filter(None, cells)))


def other_numbers(fragment: Fragment) -> list[str]:
    """List a fragment's aliases as they are cited."""
    return [name for name in dict.fromkeys(map(cited, fragment.aliases)) if name != cited_fragment(fragment)]


def property_words(values: Values) -> dict[str, str]:
    """Word every property under its heading. An estimate is marked as one, and has no odds."""
    words = in_words(values)
    if current_language() != "en":  # A book writes 第一期, whether the period was typed so or is a figure.
        words["period"] = re.sub(r"^[1-5](/[1-5])*(?=$|[（附])", _period_in_chinese, words["period"])
    return {tr(prop.label): without_odds(words[prop.name]) for prop in PROPERTIES}


def _period_in_chinese(figures: re.Match[str]) -> str:
    return f"第{figures[0].translate(str.maketrans('12345/', '一二三四五、'))}期"


def without_odds(words: str) -> str:
    """Drop the probability from each estimate in some words, as from `1 (estimated, 80%)`."""
    return re.sub(r"[,，] ?\d+%(?=[)）])", "", words)


def number_run(number: int) -> TextRun:
    """Write the number that hangs before an inscription."""
    return TextRun(f"({number})\t")


def joined_runs(inscription: JoinedInscription, pieces: str) -> list[TextRun]:
    """Set an inscription of a group, and after it the names of its `pieces` and what carries it over."""
    if len(inscription.ids) > 1:
        runs = [
            TextRun(text, marked=completed) for text, completed in spliced_parts(inscription.signs) if text
        ]
    else:
        runs = [
            TextRun(split_number(inscription.text)[1] if inscription.typed else closed_up(inscription.text))
        ]
    if not inscription.by_place:
        pieces = tr("{letters}, by the wording alone", letters=pieces)
    return [*runs, TextRun(f"　[{pieces}]", small=True)]


def credit_paragraphs(credits: Sequence[str], heading: Style) -> list[Paragraph]:
    """Set the pictures' credits, and Estampage's own, under a heading."""
    lines = (*credits, tr("The plates and measurements were made with Estampage."))
    return [plain(tr("Credits"), heading), *(plain(line, SMALL) for line in lines)]


def joined_legend() -> str:
    return tr("{bar} marks the seam. Signs that the join completes are bold and underlined.", bar=SEAM)
