"""What the commands share: the console, the progress bar and common arguments."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from estampage.messages import tr
from estampage.progress import Progress

if TYPE_CHECKING:
    from estampage.collection import Collection, Step


class _Output(Console):
    def on_broken_pipe(self) -> None:
        """Go on in silence when the reader, such as `head`, has had enough: files may still be due."""
        with suppress(SystemExit):
            super().on_broken_pipe()


# Ids and file names are users' text, never markup.
console = _Output(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

CollectionFolder = Annotated[Path, typer.Argument(metavar="COLLECTION", help="The collection's folder.")]
CsvFile = Annotated[Path | None, typer.Option("--csv", help="Write the results as a table.", dir_okay=False)]
ReportFile = Annotated[Path | None, typer.Option("--report", help="Write an HTML report.", dir_okay=False)]
Author = Annotated[str, typer.Option(envvar="ESTAMPAGE_AUTHOR", help="Who decided, for the log.")]
PoseNumber = Annotated[
    int | None, typer.Option("--pose", metavar="N", help="Which pose to take, where searches disagree.")
]
WorkingSet = Annotated[
    str, typer.Option("--set", metavar="NAME", help="Only the fragments of this working set.")
]
Note = Annotated[str, typer.Option(help="Why, for the log.")]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for each stage, on a terminal only."""
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield report


def print_step(collection: "Collection", step: "Step") -> None:
    """Say what was logged, and name each earlier decision that it replaces."""
    console.print(tr("Done: {step}", step=step.summary))
    for earlier in collection.replaced_by(step):
        console.print(tr("This replaces step {number}: {step}.", number=earlier.id, step=earlier))
