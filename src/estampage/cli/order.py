"""`estampage order`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import CsvFile, console, errors, progress_bar
from estampage.messages import tr

PRINTED = 20


def command(
    boxes: Annotated[
        Path,
        typer.Argument(metavar="BOXES", help=tr("A table with fragment, x1, y1, x2, y2 and perhaps label.")),
    ],
    csv: CsvFile = None,
) -> None:
    """Group the boxes of oracle-bone signs into inscriptions, each in reading order."""
    from estampage.workflows.texts.ordering import order_boxes

    with progress_bar() as progress:
        ordered = order_boxes(boxes, progress=progress)
    for note in ordered.notes:
        errors.print(note)
    if csv:
        ordered.write_table(csv)
    for one in ordered.inscriptions[: PRINTED if csv else None]:
        signs = " ".join(row.get("label") or f"#{row.line}" for row in one.rows)
        console.print(f"{one.fragment}  {one.number}  {signs}")
    counts = tr(
        "Fragments: {fragments:,}. Inscriptions: {inscriptions:,}.",
        fragments=len({one.fragment for one in ordered.inscriptions}),
        inscriptions=len(ordered.inscriptions),
    )
    console.print(counts)
