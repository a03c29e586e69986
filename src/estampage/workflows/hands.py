"""Compare hands: in files, or among the signs of a collection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from estampage.errors import EstampageError
from estampage.hands.study import Question, Study, study
from estampage.progress import Progress, silent
from estampage.workflows.hand_samples import (
    FOLDER_COLUMN,
    Entry,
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
    where = where or {}
    required = [name for name in (question.by, *question.hold_out) if name]
    entries = _entries(Path(source), [*required, *where], question.by or FOLDER_COLUMN)
    entries = select(entries, required, where)
    if unknown:
        if not (by := question.by):
            raise EstampageError("Unknown samples need groups to be placed in: name a column to compare by.")
        entries += [
            replace(entry, cells={**entry.cells, by: ""}) for entry in _entries(Path(unknown), [], "bone")
        ]
    return _answer(entries, question, progress)


def _entries(source: Path, required: Iterable[str], folder_column: str) -> list[Entry]:
    return folder_entries(source, folder_column) if source.is_dir() else table_entries(source, required)


def _answer(entries: Sequence[Entry], question: Question, progress: Progress) -> HandsResult:
    samples, notes = open_samples(entries, question.by, progress)
    try:
        return HandsResult(study(samples, question, progress=progress), notes)
    except EstampageError as error:
        error.args = (" ".join((str(error), *notes)),)  # They may be why there are too few.
        raise
