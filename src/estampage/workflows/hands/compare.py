"""Compare hands: in files, or among the signs of a collection."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from estampage.errors import EstampageError
from estampage.exchange.hands import (
    map_points,
    summary,
    write_hands_json,
    write_hands_report,
    write_hands_table,
)
from estampage.hands.samples import common_signs
from estampage.hands.study import Method, Question, Study, study
from estampage.messages import sentences, tr
from estampage.own_files import DATABASE_NAME
from estampage.progress import Progress, silent
from estampage.workflows.hands.samples import (
    ESTIMATED,
    FOLDER_COLUMN,
    FROM_ESTIMATES,
    MAX_SAMPLES,
    SampleFile,
    Where,
    folder_entries,
    open_samples,
    select,
    table_entries,
    with_estimates,
)

if TYPE_CHECKING:
    from estampage.collection import Collection


@dataclass(frozen=True)
class HandsResult:
    """The answer to a question about hands."""

    study: Study
    notes: tuple[str, ...]
    """Which samples were left out, and why."""
    places: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """From `compare_collection`: the scan key and the sign id of each sample, by its name."""

    def write_table(self, path: Path | str) -> None:
        """Each sample's given and likeliest group, as CSV or xlsx."""
        write_hands_table(Path(path), self.study)

    def write_json(self, path: Path | str) -> None:
        """Every finding."""
        write_hands_json(Path(path), self.study)

    def write_report(self, path: Path | str) -> None:
        """The verdict, the evidence and the map, as one HTML file."""
        write_hands_report(Path(path), self.study, self.notes)


def compare_hands(
    source: Collection | Path | str,
    question: Question,
    *,
    where: Where | None = None,
    unknown: Path | str | None = None,
    progress: Progress = silent,
) -> HandsResult:
    """Study the samples of a table, a folder per group or a collection.

    Those with no value of `question.by`, and all of those in `unknown`, are attributed to the groups.
    """
    where, by, notes = where or {}, question.by, list[str]()
    if unknown and not by:
        raise EstampageError(tr("Unknown samples need groups to be placed in: name a column to compare by."))
    with ExitStack() as stack:
        entries = _entries(source, [*question.columns, *where], by or FOLDER_COLUMN, stack, notes)
        entries = select(with_estimates(entries, [*question.columns, *where], notes), question.columns, where)
        if unknown and by:
            unlabelled = _entries(unknown, [], "bone", stack, notes)
            entries += [replace(entry, cells={**entry.cells, by: ""}) for entry in unlabelled]
        return _answer(entries, question, notes, progress)


def collection_choices(collection: Collection) -> dict[str, dict[str, int]]:
    """The columns by which a collection's signs can be grouped, and how many signs have each value."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in _collection_entries(collection):
        for column, value in entry.cells.items():
            if value:
                counts[column][value] += 1
    return {column: dict(values.most_common()) for column, values in counts.items()}


def compare_collection(
    collection: Collection,
    by: str | None,
    groups: Sequence[str] = (),
    *,
    hold_out: Sequence[str] = (),
    where: Where | None = None,
    method: Method = "strokes",
    progress: Progress = silent,
    **options: Any,
) -> HandsResult:
    """Compare some `groups` of column `by`, or all. Signs with no value there are attributed to them.

    `options` are further fields of `Question`.
    """
    question, notes = Question(by, tuple(hold_out), method, **options), list[str]()
    entries = with_estimates(_collection_entries(collection), [*question.columns, *(where or {})], notes)
    entries = select(entries, question.columns, where or {})
    if by:
        known = [
            entry for entry in select(entries, [], {by: groups} if groups else {}) if entry.cells.get(by)
        ]
        entries = known + _fit_to_attribute([one for one in entries if not one.cells.get(by)], known, notes)
    result = _answer(entries, question, notes, progress)
    return replace(result, places={entry.name: (entry.scan, entry.sign) for entry in entries})


def hands_json(result: HandsResult) -> dict[str, Any]:
    """The findings of `compare_collection` and its map, for a page to draw. Each point names its sign."""
    points = [
        point | dict(zip(("scan", "sign"), result.places[point["file"]], strict=True))
        for point in map_points(result.study)
    ]
    return summary(result.study) | {"notes": result.notes, "points": points}


def _fit_to_attribute(
    unknown: list[SampleFile], known: list[SampleFile], notes: list[str]
) -> list[SampleFile]:
    """One unknown of a rare sign would keep all the references from being set against their usual forms."""
    common = common_signs(entry.cells["sign"] for entry in known)
    comparable = [entry for entry in unknown if len(common) < 2 or entry.cells["sign"] in common]
    if rare := len(unknown) - len(comparable):
        notes.append(tr("Not attributed, since the groups seldom have their sign: {count:,}.", count=rare))
    room = max(0, MAX_SAMPLES - len(known))
    if over := len(comparable[room:]):
        notes.append(tr("Not attributed, since that would pass the limit of samples: {count:,}.", count=over))
    return comparable[:room]


def _entries(
    source: Collection | Path | str,
    required: Iterable[str],
    folder_column: str,
    stack: ExitStack,
    notes: list[str],
) -> list[SampleFile]:
    if not isinstance(source, str | PathLike):
        return _collection_entries(source)
    if ((path := Path(source)) / DATABASE_NAME).is_file():
        from estampage.collection import Collection

        return _collection_entries(stack.enter_context(Collection(path)))
    return (
        folder_entries(path, folder_column, notes) if path.is_dir() else table_entries(path, required, notes)
    )


def _collection_entries(collection: Collection) -> list[SampleFile]:
    """List a collection's signs. Loose files are spared the loading of the store and the readers."""
    from estampage.workflows.hands.collection_signs import collection_entries

    return collection_entries(collection)


def _answer(
    entries: Sequence[SampleFile], question: Question, notes: list[str], progress: Progress
) -> HandsResult:
    samples, left_out = open_samples(entries, question.by, progress)
    if (question.by or "").replace("_", " ").startswith(ESTIMATED):
        notes.append(tr(FROM_ESTIMATES))
    try:
        return HandsResult(study(samples, question, progress=progress), (*notes, *left_out))
    except EstampageError as error:
        error.args = (sentences((str(error), *notes, *left_out)),)  # They may be why there are too few.
        raise
