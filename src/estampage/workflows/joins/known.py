"""Importing a list of joins that are already known."""

from dataclasses import dataclass, field
from pathlib import Path

from estampage.collection import Collection
from estampage.collection.verdicts import JoinRecord
from estampage.messages import Message, listing, tr, tr_count
from estampage.workflows.pairs.verdicts import record_verdict


@dataclass
class KnownJoins:
    """What came of a list."""

    added: int = 0
    already: int = 0
    unresolved: list[str] = field(default_factory=list)
    """A message for each id that names no fragment here, or more than one."""
    disputed: list[str] = field(default_factory=list)
    """Pairs that were rejected here or confirmed as duplicates. They stay so."""
    passed_over: list[str] = field(default_factory=list)
    """What could have been a join, by its column or a plus or hyphen, but was taken for a remark or pages."""

    def lines(self) -> list[str]:
        """The outcome in words, without the unresolved ids."""
        lines = [
            tr_count(
                "{count:,} join marked as known; {already:,} known already.",
                "{count:,} joins marked as known; {already:,} known already.",
                self.added,
                already=self.already,
            )
        ]
        if self.disputed:
            lines.append(
                tr(
                    "Left as they are, having been rejected or confirmed as duplicates here: {pairs}.",
                    pairs=listing(self.disputed, 100),
                )
            )
        if self.passed_over:
            lines.append(
                tr("Taken for pages, dates or remarks: {cells}.", cells=listing(self.passed_over, 5))
            )
        return lines


def import_known_joins(
    collection: Collection, path: Path | str, *, book: str = "", author: str = ""
) -> KnownJoins:
    """Mark as known the joins in a text file or table, written as `A+B+C`, or `A-B` if they do not touch.

    `book` is the catalogue of bare numbers that nothing else explains. It is one step of the history.
    Raises if the file cannot be read or holds no joins.
    """
    from estampage.exchange.join_lists import read_join_list

    path = Path(path)
    listed = read_join_list(path, lambda name: collection.fragment(name).id, book=book)
    result = KnownJoins(unresolved=listed.unresolved, passed_over=listed.passed_over)
    with collection.step(Message("Import known joins from {name}", {"name": path.name}), author=author):
        standing, written = JoinRecord(collection), set()
        for join in listed.joins:
            status, pair = standing.status(join.a, join.b), frozenset((join.a, join.b))
            if status == "rejected" or standing.are_duplicates(join.a, join.b):
                result.disputed.append(f"{join.a}{'+' if join.touching else '-'}{join.b}")
            elif status in ("accepted", "known") or pair in written:
                result.already += 1
            else:
                a, b = (collection.scans_named(id_)[0] for id_ in (join.a, join.b))
                record_verdict(collection, "known", a, b, touching=join.touching)
                written.add(pair)
    result.added = len(written)
    return result
