"""`estampage detect`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.sign_options import ORDER_HELP, OrderName, notify
from estampage.cli.terminal import console, errors, progress_bar
from estampage.errors import EstampageError
from estampage.messages import tr


def command(
    images: Annotated[
        list[Path], typer.Argument(metavar="IMAGE...", help=tr("Pictures, PDFs or folders of them."))
    ],
    out: Annotated[
        Path, typer.Option(help=tr("The folder for one STEM.json to a picture."), file_okay=False)
    ],
    order: Annotated[OrderName, typer.Option(help=ORDER_HELP)] = "right-to-left",
    threshold: Annotated[
        float | None,
        typer.Option(min=0.2, max=1, help=tr("The least confidence; lower finds more, and more wrongly.")),
    ] = None,
    dpi: Annotated[
        float | None,
        typer.Option(
            min=30, max=4800, help=tr("The resolution of oracle bones at natural size. It saves time.")
        ),
    ] = None,
    whole_page: Annotated[
        bool, typer.Option("--whole-page", help=tr("Look outside the bone's outline too."))
    ] = False,
) -> None:
    """Box the signs on rubbings, hand copies or photographed walls, in reading order."""
    from estampage.workflows.signs.detect import detect_files

    with progress_bar() as progress:
        results = list(
            detect_files(
                images,
                out,
                order=order,
                threshold=threshold,
                dpi=dpi,
                whole_page=whole_page,
                notify=notify,
                progress=progress,
            )
        )
    faults = [result for result in results if isinstance(result, EstampageError)]
    for fault in faults:
        errors.print(tr("Error: {message}", message=fault))
    if counts := [result for result in results if isinstance(result, int)]:
        console.print(
            tr(
                "Pictures: {pictures:,}. Signs: {signs:,}. The boxes are in {folder}.",
                pictures=len(counts),
                signs=sum(counts),
                folder=out,
            )
        )
    raise typer.Exit(bool(faults))
