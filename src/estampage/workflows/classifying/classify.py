"""`classify`: every property of every fragment, with its probability and its source."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.messages import enumeration, listing, tr, tr_count
from estampage.progress import Progress, silent
from estampage.properties import PROPERTIES
from estampage.workflows.classifying.answers import CANNOT_TELL, SOURCE_NAMES, Classified, classified
from estampage.workflows.classifying.own_groups import OwnGroups, learn_own_groups
from estampage.workflows.estimates.asking import read_and_estimate
from estampage.workflows.estimates.placed import store_placed
from estampage.workflows.properties import unread_notices


@dataclass(frozen=True, eq=False)
class Classification:
    """Iterating gives each fragment's `Classified`, in order of id."""

    fragments: Mapping[str, Classified]
    """By id."""
    failures: list[tuple[Scan, EstampageError]]
    """The scans that could not be read."""
    own_groups: OwnGroups | None
    """What was learnt from the script groups on record, if there are enough."""
    _collection: Collection

    def __iter__(self) -> Iterator[Classified]:
        return iter(self.fragments.values())

    def __getitem__(self, name: str) -> Classified:
        """Find a fragment by its id or an alias."""
        return self.fragments[self._collection.fragment(name).id]

    @property
    def disputed(self) -> list[Classified]:
        """The fragments with a stated value with which the machine firmly disagrees."""
        return [one for one in self if one.disputes]

    def summary(self) -> list[str]:
        """Say, for each property, how many values came from where. Then add what needs attention."""
        lines = [tr("Fragments: {count:,}.", count=len(self.fragments))]
        for prop in PROPERTIES:
            sources = Counter(one.answers[prop.key].source for one in self)
            if sources.keys() - {CANNOT_TELL} or prop.is_estimated:
                counts = (
                    f"{tr(name)} {sources[key]:,}" for key, name in SOURCE_NAMES.items() if sources[key]
                )
                lines.append(tr("{property}: {counts}.", property=tr(prop.label), counts=enumeration(counts)))
        if disputed := [one.id for one in self.disputed]:
            lines.append(
                tr_count(
                    "The machine firmly disagrees with the record of {count:,} fragment: {ids}.",
                    "The machine firmly disagrees with the records of {count:,} fragments: {ids}.",
                    len(disputed),
                    ids=listing(disputed),
                )
            )
        lines += self.own_groups.sentences() if self.own_groups else []
        return lines + unread_notices(self._collection)

    def write_table(self, path: str | Path) -> None:
        """Write a row for each fragment, as CSV or xlsx."""
        from estampage.workflows.classifying.reports import write_classified_table

        write_classified_table(path, self)

    def write_report(self, path: str | Path) -> None:
        """Write the answers with their reasons and pictures as HTML, the disputed ones first."""
        from estampage.workflows.classifying.reports import write_classified_report

        write_classified_report(path, self._collection, list(self), self.summary())


def classify(collection: Collection, *, scheduler: str = "", progress: Progress = silent) -> Classification:
    """Give each fragment its period, script group, material and position. Unread scans are read first.

    From then on the estimates also count in joins, filters, cards and notes.
    """
    failed = read_and_estimate(collection, scheduler=scheduler, progress=progress)
    failures = [(scan, failed[key]) for key, scan in collection.scans_by_key(failed).items()]
    own_groups = learn_own_groups(collection, progress)
    store_placed(
        collection, list(own_groups.sizes) if own_groups else [], own_groups.placed if own_groups else {}
    )
    return present_classification(collection, own_groups, failures)


def present_classification(
    collection: Collection,
    own_groups: OwnGroups | None = None,
    failures: Sequence[tuple[Scan, EstampageError]] = (),
) -> Classification:
    """Gather the answers as they now stand, after any corrections. Nothing is read or learnt anew."""
    fragments = {one.id: one for one in classified(collection)}
    return Classification(fragments, list(failures), own_groups, collection)
