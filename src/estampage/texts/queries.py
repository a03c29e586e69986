"""Queries of the concordance: phrases with AND, OR and NOT, and the date and diviner of an inscription."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.spelling import sign_key
from estampage.texts.corpus import Corpus, coded_signs
from estampage.texts.formula import BRANCHES, STEMS
from estampage.texts.phrases import Phrase, find_phrase, parse_phrase

LONGEST_QUERY = 200

_WORD = "(?<![A-Za-z0-9])(?i:{})(?![A-Za-z0-9])"
_AND, _OR, _NOT = (_WORD.format(word) for word in ("and|ａｎｄ", "or|ｏｒ", "not|ｎｏｔ"))
_OPERATOR = f"[&＆|]|{_AND}|{_OR}|{_NOT}"
_PLAIN = f"(?!{_OPERATOR})[^()（）]"
# Spaces part no phrases, and brackets with no operator in them are an editor's gloss.
_GRAMMAR = rf"""
?either: both (_OR both)*
?both: factor (_AND factor | negation)*
?factor: PHRASE | negation | _OPEN either _CLOSE
negation: _NOT factor
_AND: /[&＆]|{_AND}/
_OR: /[|]|{_OR}/
_NOT: /{_NOT}/
_OPEN: /[(（]/
_CLOSE: /[)）]/
PHRASE.2: /(?!\s)(?:\{{[^{{}}]*\}}|[(（](?:{_PLAIN})*[)）]|{_PLAIN})+/
%ignore /\s+/
"""


@dataclass(frozen=True)
class Operation:
    """`name` is `both`, `either` or `negation`."""

    name: str
    operands: tuple["Query", ...]


Query = Phrase | Operation
EVERYTHING = Operation("both", ())


@dataclass(frozen=True, eq=False)
class Found:
    """The lines that answer a query."""

    lines: np.ndarray
    """Whether each line of the corpus does."""
    matches: list[np.ndarray]
    """For each phrase that was wanted, in the query's order, its `MATCH`es."""

    def places(self, line: int) -> list[range]:
        """List the runs of a line's signs that match. The first is its keyword."""
        nearest = (own[np.searchsorted(own["line"], line) :][:1] for own in self.matches)
        return [range(one["first"], one["after"]) for own in nearest for one in own if one["line"] == line]


def parse_query(typed: str) -> Query:
    """Read a query. Raises `EstampageError`, with the cause, if it is wrong."""
    from lark import UnexpectedToken

    if len(typed) > LONGEST_QUERY:
        raise EstampageError(tr("A phrase may have {most} characters at most.", most=LONGEST_QUERY))
    if not typed.strip():
        return parse_phrase(typed)
    try:
        return _query_of(_parser().parse(typed))
    except UnexpectedToken as error:
        raise EstampageError(_cause(typed, error.token, error.expected)) from None


def run_query(corpus: Corpus, query: Query) -> Found:
    """Find the searched lines that answer a query."""
    if isinstance(query, Phrase):
        lines, matches = np.zeros(len(corpus.lines), bool), find_phrase(corpus, query)
        lines[matches["line"]] = True
        return Found(lines, [matches])
    operands = [run_query(corpus, one) for one in query.operands]
    searched = corpus.lines["searched"] & (corpus.lines["signs"] > 0)
    if query.name == "negation":
        return Found(searched & ~operands[0].lines, [])
    combine = np.logical_or if query.name == "either" else np.logical_and
    lines = searched & combine.reduce([one.lines for one in operands])
    return Found(lines, [own[lines[own["line"]]] for one in operands for own in one.matches])


def lines_of_date(corpus: Corpus, typed: str) -> np.ndarray:
    """Mark the lines that are dated to a day such as 癸巳, or to any day of a stem or a branch."""
    date = re.fullmatch(f"(?:([{STEMS}])|[?□])?(?:([{BRANCHES}])|[?□])?日?", sign_key("".join(typed.split())))
    if not (date and any(date.groups())):
        raise EstampageError(
            tr("{date} is no date. Give a day such as 癸巳, or one of its signs.", date=typed)
        )
    stem, branch = STEMS.find(date[1] or "?"), BRANCHES.find(date[2] or "?")
    if all(date.groups()) and (stem - branch) % 2:
        raise EstampageError(tr("The cycle of sixty days has no day {date}.", date=typed))
    return ((corpus.lines["stem"] == stem) | (stem < 0)) & ((corpus.lines["branch"] == branch) | (branch < 0))


def lines_of_diviner(corpus: Corpus, typed: str) -> np.ndarray:
    """Mark the lines whose diviner has this name, in any spelling."""
    if len(signs := coded_signs(typed)) != 1 or not signs[0].typed.is_on_bone:
        raise EstampageError(tr("A diviner's name is one sign, such as 賓, not {name}.", name=typed))
    word, named = corpus.variants.words.get(signs[0].code, signs[0].code), corpus.lines["diviner"] >= 0
    names = corpus.words[:, (corpus.first_signs[:-1] + corpus.lines["diviner"])[named]]
    named[named] = (names == word).any(axis=0)
    return named


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, start="either", parser="lalr", lexer="basic")


def _query_of(tree: Any) -> Query:
    if isinstance(tree, str):
        # Brackets around a whole phrase have no sign to gloss, and so only group.
        return parse_phrase(re.sub(r"^[(（]([^()（）]*)[)）]\s*$", r"\1", tree))
    return Operation(str(tree.data), tuple(map(_query_of, tree.children)))


def _cause(typed: str, token: Any, expected: set[str]) -> str:
    """Say why a query cannot go on with a token."""
    at_end, place = token.type == "$END", token.start_pos + 1
    if "PHRASE" in expected:
        if at_end:
            return tr("A phrase is missing at the end of {query}.", query=typed)
        return tr("A phrase is missing before {word}, at character {place}.", word=token.value, place=place)
    if at_end:
        return tr("A bracket in {query} is never closed.", query=typed)
    if token.type == "_CLOSE":
        return tr(
            "The bracket {bracket} at character {place} closes nothing.", bracket=token.value, place=place
        )
    return tr("AND or OR is missing before character {place} of {query}.", place=place, query=typed)
