"""Who joined two fragments, and where that was published."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from estampage.cache import short_hash
from estampage.collection import kinds
from estampage.collection.kinds import Change
from estampage.collection.kinds.pairs import SourceValue
from estampage.collection.log import Decision
from estampage.collection.store import Store
from estampage.joins.groups import connected


class JoinSource(NamedTuple):
    """One credit for a join, as its list gave it. Either part may be empty. It prints as a citation."""

    joined_by: str
    published_in: str

    def __str__(self) -> str:
        is_chinese = not "".join(self).isascii()
        separator = "" if self.published_in.startswith("《") else "，" if is_chinese else ", "
        return separator.join(filter(None, self))


def citing(a: str, b: str, source: JoinSource) -> Change:
    """Make the change that credits the join of two fragments, given by their keys, to a source."""
    a, b = sorted((a, b))
    value = SourceValue(a=a, b=b, joined_by=source.joined_by, published_in=source.published_in)
    return Change(kinds.JOIN_SOURCE, kinds.item_subject(kinds.pair_subject(a, b), short_hash(source)), value)


class JoinSources:
    """The sources of a collection's joins, by the fragments' ids. They outlast every verdict.

    With `around`, some fragments' keys, it reads only what concerns those, and answers only for them.
    """

    def __init__(self, store: Store, around: Iterable[str] | None = None) -> None:
        decisions = store.decisions(kinds.JOIN_SOURCE) if around is None else []
        seen, new = set[str](), set(around or ())
        while new:
            seen |= new
            decisions += (found := store.log.about(store.held_keys(new), [kinds.JOIN_SOURCE]))
            new = set(store.holders(_ends(found)).values()) - seen
        ids = store.ids(_ends(decisions))
        self._links: dict[JoinSource, dict[str, tuple[str, str]]] = defaultdict(dict)
        """For each source, the ids that it joins, by the subjects of the decisions."""
        for one in sorted(decisions, key=lambda one: one.id):
            if (a := ids.get(one.value["a"])) and (b := ids.get(one.value["b"])):
                self._links[JoinSource(one.value["joined_by"], one.value["published_in"])][one.subject] = a, b
        self._chains: dict[str, dict[JoinSource, str]] = defaultdict(dict)
        """For each id and each source that names it, the id that stands for all which that source joins."""
        for source, pairs in self._links.items():
            for id_, chain in connected(pairs.values()).items():
                self._chains[id_][source] = chain

    def between(self, a: str, b: str) -> list[JoinSource]:
        """List the sources that join two fragments, oldest first. One for A+B+C counts for A+C too."""
        of_a, of_b = (self._chains.get(id_, {}) for id_ in (a, b))
        return [source for source, chain in of_a.items() if of_b.get(source) == chain]

    def subjects(self, id_: str, source: JoinSource) -> list[str]:
        """List the subjects of the decisions by which a source joins a fragment to others."""
        chain = self._chains[id_][source]
        return [
            subject for subject, (a, _) in self._links[source].items() if self._chains[a][source] == chain
        ]

    def among(self, ids: Iterable[str]) -> dict[JoinSource, list[list[str]]]:
        """Give each source that joins some of these fragments, with the sets of them that it joins."""
        members: dict[tuple[JoinSource, str], list[str]] = defaultdict(list)
        for id_ in dict.fromkeys(ids):
            for source_and_chain in self._chains.get(id_, {}).items():
                members[source_and_chain].append(id_)
        found = defaultdict(list)
        for (source, _), joined in members.items():
            if len(joined) > 1:
                found[source].append(joined)
        return dict(found)


def _ends(decisions: Iterable[Decision[SourceValue]]) -> list[str]:
    """List the keys of the fragments that some decisions name."""
    return [key for one in decisions for key in (one.value["a"], one.value["b"])]
