"""Who joined the pieces and where, as a list of joins says it: in columns, or in words after the join."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from estampage.exchange import headings
from estampage.names import cites_catalogue

NOT_STATED = "–"
"""Stands for an empty part among the lines of a cell that has several sources."""

# As `headings.key` spells them.
_WHO = re.compile(
    r"(最早|首次|原|加)?(缀合|拼合|拼缀|缀|发表|发现|作|著)(者|人)(姓名)?|学者|研究者"
    r"|(re)?joinedby|joiners?|authors?|scholars?|foundby|by|who"
)
_WHERE = re.compile(
    r"(缀合|发表|资料|文献|参考|原)?(出处|来源|文献|刊物|论文|著作|书目|文章|网址|链接)|发表(处|于|情况)?|书名|篇名|期刊"
    r"|出版物|缀合书|sources?|publications?|published(in)?|ref(erences?)?|citation|bibliography|where|title"
    r"|journal|url|link"
)
_DETAIL = re.compile(
    r"(缀合|发表|出版)?(年份?|时间|日期)|(组|则)[号次]?|期号|卷期|pages?|year|date|volume|issue"
)
_COUNTED = re.compile("[組组則则頁页]|期(?=[號号])|page|volume|issue")
_DITTO = re.compile(r"同[上前]|[〃″]|ibid\.?|ditto|idem", re.I)
_NOTHING = re.compile(r"[\W_]*|[无無]|不[详詳]|n/?a|none|unknown", re.I)
_NAMES_BEFORE_TITLE = re.compile(r"([一-鿿]{2,4}(?:[、 ][一-鿿]{2,4})*)[\s,，:：]*(《.+)")
_SEE = re.compile("[见見载載]|收[入录錄]|出自")
_OTHER_NAME = re.compile(
    r"\s*(?:[(\[【〔（]\s*[=＝]?([^()（）\[\]【】〔〕]*)[)\]】〕）]|(?:=>|->|[=＝<>≈≡→⇒])\s*《?[^\W\d]*》?\s*\d+[正反甲乙]?)"
)
_EDGES = " \t,，;；:：、。|—－-#"


class Citation(NamedTuple):
    """Who joined some pieces, and where that was published. Either may be empty."""

    joined_by: str
    published_in: str


class CitationColumns:
    """The columns of a table that say who joined each row's pieces, and where."""

    def __init__(self, header: Sequence[str], *, is_exported: bool = False) -> None:
        """In a table that Estampage exported, `author` and `date` are those of the verdict instead."""
        keys = [
            [] if is_exported and cell not in Citation._fields else re.split("[()/]", cell)
            for cell in map(_plain_heading, header)
        ]
        self._who, self._where, details = (
            [n for n, parts in enumerate(keys) if any(pattern.fullmatch(headings.key(one)) for one in parts)]
            for pattern in (_WHO, _WHERE, _DETAIL)
        )
        self._where += details if self._who or self._where else []
        self.places = {*self._who, *self._where}
        self._above: dict[int, str] = {}
        self._units = {n: found[0] for n in details if (found := _COUNTED.search(_plain_heading(header[n])))}

    def read(self, row: Sequence[str]) -> list[Citation]:
        """Read the next row. Where all its cells have the same number of lines, each line is a source."""
        cells = {n: row[n] for n in self.places if n < len(row) and row[n].strip()}
        cells = {n: self._above.get(n, "") if _DITTO.fullmatch(cell) else cell for n, cell in cells.items()}
        self._above = cells
        lines = {n: cell.strip().splitlines() for n, cell in cells.items()}
        if len(set(map(len, lines.values()))) > 1:
            lines = {n: [" ".join(own)] for n, own in lines.items()}
        found = []
        for texts in zip(*lines.values(), strict=True):
            line = {n: _with_unit(text, self._units.get(n)) for n, text in zip(lines, texts, strict=True)}
            found.append(
                Citation(*(_listed(line.get(n, "") for n in own) for own in (self._who, self._where)))
            )
        return list(filter(any, found))


def citation_cells(citations: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Write some sources as the cells `joined_by` and `published_in`, a line for each, to be read again."""
    columns = {name: [one[place] for one in citations] for place, name in enumerate(Citation._fields)}
    return {name: "\n".join(one or NOT_STATED for one in own) * any(own) for name, own in columns.items()}


def citations_in(parts: Iterable[str]) -> list[Citation]:
    """Read the words beside a join as its source, if they say anything. Names before a title joined it."""
    text = _listed(part.strip(_EDGES) for part in parts)
    if re.fullmatch(r"[(（\[【][^()（）]*[)）\]】]", text):
        text = text[1:-1].strip()
    if not re.search(r"[^\W\d_]", text):
        return []
    named = _NAMES_BEFORE_TITLE.fullmatch(text)
    return [Citation(*named.groups()) if named and not _SEE.search(named[1]) else Citation("", text)]


def words_beside(line: str, chains: Sequence[Sequence[str]]) -> tuple[str, list[str]]:
    """Find in a line, as it was typed, the words before its first chain of names and those after each."""
    # Character for character, so that a place in it is a place in the line.
    plain = "".join(one if len(one := unicodedata.normalize("NFKC", sign)) == 1 else sign for sign in line)
    spans, cursor = [], 0
    for names in chains:
        first, *others = (r"\s*".join(map(_any_dash, _bare(name))) for name in names)
        chain = re.compile(r"(?!\d).*?".join([first, *(rf"[-+‐-―−]\s*{one}" for one in others)]) + r"(?!\d)")
        if not (found := chain.search(plain, cursor)):
            return "", [""] * len(chains)
        spans.append(found.span())
        cursor = found.end()
    ends = [start for start, _ in spans[1:]] + [len(line)]
    after = [_without_other_names(line[start:end]) for (_, start), end in zip(spans, ends, strict=True)]
    before = re.fullmatch(r"(.*)[:：,，\t]\s*", line[: spans[0][0]])
    return before[1] if before else "", after


def _bare(name: str) -> str:
    """Cut a name before any other name that follows it in brackets or after an equals sign."""
    return "".join(re.split(r"(?<=.)[(\[【〔=]", name, maxsplit=1)[0].split())


def _any_dash(sign: str) -> str:
    return "[-‐-―−]" if sign == "-" else re.escape(sign)


def _without_other_names(text: str) -> str:
    """Drop from the start of what follows a chain the other numbers of its last piece, or of the whole."""
    while found := _OTHER_NAME.match(text):
        inside = found[1]
        is_name = inside is None or not re.search(r"[^\d\s正反]", inside) or cites_catalogue(inside)
        if not is_name:
            break
        text = text[found.end() :]
    return text.lstrip(")）")


def _with_unit(cell: str, unit: str | None) -> str:
    """Say what a bare number counts, as its column's heading did: 12 under 組號 is 第12組."""
    if not (unit and re.fullmatch(r"\d+([-–~]\d+)?", number := cell.strip())):
        return cell
    return f"{unit} {number}" if unit.isascii() else f"第{number}{unit}"


def _plain_heading(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower().replace(" ", "_")


def _listed(parts: Iterable[str]) -> str:
    """Put the parts that say something into one line."""
    kept = [" ".join(part.split()) for part in parts if not _NOTHING.fullmatch(part.strip())]
    return (", " if "".join(kept).isascii() else "，").join(kept)
