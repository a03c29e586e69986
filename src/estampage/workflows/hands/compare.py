"""Compare hands: in files, or among the signs of a collection."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from estampage.collection import Collection
from estampage.collection.store import DATABASE_NAME
from estampage.errors import EstampageError
from estampage.exchange.hands import map_points, summary
from estampage.hands.study import Method, Question, Study, study
from estampage.progress import Progress, silent
from estampage.workflows.hands.collection_signs import collection_entries
from estampage.workflows.hands.samples import (
    FOLDER_COLUMN,
    SampleFile,
    Where,
    folder_entries,
    open_samples,
    select,
    table_entries,
)


@dataclass(frozen=True)
class HandsResult:
    study: Study
    notes: tuple[str, ...]
    """Which samples were left out, and why."""


def compare_hands(
    source: Path | str,
    question: Question,
    *,
    where: Where | None = None,
    unknown: Path | str | None = None,
    progress: Progress = silent,
) -> HandsResult:
    """Study the samples of a table, a folder per group or a collection.

    Those with no value of `question.by`, and all of those in `unknown`, are attributed to the groups.
    """
    where, by = where or {}, question.by
    if unknown and not by:
        raise EstampageError("Unknown samples need groups to be placed in: name a column to compare by.")
    with ExitStack() as stack:
        entries = _entries(Path(source), [*question.columns, *where], by or FOLDER_COLUMN, stack)
        entries = select(entries, question.columns, where)
        if unknown and by:
            unlabelled = _entries(Path(unknown), [], "bone", stack)
            entries += [replace(entry, cells={**entry.cells, by: ""}) for entry in unlabelled]
        return _answer(entries, question, progress)


def collection_choices(collection: Collection) -> dict[str, dict[str, int]]:
    """The columns by which a collection's signs can be grouped, and how many signs have each value."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in collection_entries(collection):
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
) -> dict[str, Any]:
    """Compare some `groups` of column `by`, or all, and give the findings and the map as JSON values."""
    question = Question(by, tuple(hold_out), method)
    chosen = {by: groups} if by and groups else {}
    entries = select(collection_entries(collection), question.columns, {**(where or {}), **chosen})
    entries = [entry for entry in entries if not by or entry.cells.get(by)]
    result = _answer(entries, question, progress)
    progress("Drawing the map", 0, 1)
    scans = {entry.name: entry.scan for entry in entries}
    points = [point | {"scan": scans[point["file"]]} for point in map_points(result.study)]
    return summary(result.study) | {"notes": result.notes, "points": points}


def _entries(source: Path, required: Iterable[str], folder_column: str, stack: ExitStack) -> list[SampleFile]:
    if (source / DATABASE_NAME).is_file():
        return collection_entries(stack.enter_context(Collection(source)))
    return folder_entries(source, folder_column) if source.is_dir() else table_entries(source, required)


def _answer(entries: Sequence[SampleFile], question: Question, progress: Progress) -> HandsResult:
    samples, notes = open_samples(entries, question.by, progress)
    try:
        return HandsResult(study(samples, question, progress=progress), notes)
    except EstampageError as error:
        error.args = (" ".join((str(error), *notes)),)  # They may be why there are too few.
        raise
