"""`estampage detect`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.sign_options import ORDER_HELP, OrderName
from estampage.cli.terminal import console, errors, progress_bar
from estampage.errors import EstampageError


def command(
    images: Annotated[
        list[Path], typer.Argument(metavar="IMAGE...", help="Pictures, PDFs or folders of them.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for one STEM.json to a picture.", file_okay=False)],
    order: Annotated[OrderName, typer.Option(help=ORDER_HELP)] = "right-to-left",
    threshold: Annotated[
        float | None,
        typer.Option(min=0.2, max=1, help="The least confidence; lower finds more, and more wrongly."),
    ] = None,
) -> None:
    """Box the signs on rubbings, hand copies or photographed walls, in reading order."""
    from estampage.signs.detection import THRESHOLD
    from estampage.workflows.signs.detect import detect_files

    with progress_bar() as progress:
        results = list(
            detect_files(images, out, order=order, threshold=threshold or THRESHOLD, progress=progress)
        )
    faults = [result for result in results if isinstance(result, EstampageError)]
    for fault in faults:
        errors.print(f"Error: {fault}")
    if counts := [result for result in results if isinstance(result, int)]:
        console.print(f"Pictures: {len(counts):,}. Signs: {sum(counts):,}. The boxes are in {out}.")
    raise typer.Exit(bool(faults))
