"""The results of searching for duplicates."""

from pathlib import Path

from estampage.collection import Collection
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.pairs import DuplicatePairs
from estampage.workflows.duplicates.reports import write_duplicates_report, write_duplicates_table
from estampage.workflows.duplicates.stored import load_pairs

DOUBTFUL_IN_REPORT = 20


class DuplicateResults(DuplicatePairs):
    """What a search found. Edits and decisions made since are taken into account whenever it is read."""

    def write_table(self, path: Path | str) -> None:
        """The `lists` as CSV or xlsx."""
        write_duplicates_table(Path(path), self.lists())

    def write_report(
        self, path: Path | str, *, count: int | None = None, progress: Progress = silent
    ) -> None:
        """Every verified pair and a few doubtful ones, or the first `count` of those, as one HTML file."""
        write_duplicates_report(
            self.collection, Path(path), self.best_pairs(DOUBTFUL_IN_REPORT)[:count], progress
        )


def stored_duplicates(collection: Collection) -> DuplicateResults | None:
    """The pairs that the searches so far examined, if there were any searches. Nothing is searched."""
    pairs = load_pairs(collection)
    return None if pairs is None else DuplicateResults(collection, pairs)


def verified_duplicates(collection: Collection) -> list[tuple[str, str]]:
    """List the keys of the two fragments of each pair that a search verified, and that nobody rejected."""
    found = stored.best_pairs() if (stored := stored_duplicates(collection)) else []
    return sorted({(one.a.fragment_key, one.b.fragment_key) for one in found})
