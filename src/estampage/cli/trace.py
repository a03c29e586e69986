"""`estampage trace`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estampage.cli.sign_options import notify
from estampage.cli.terminal import console, errors, progress_bar
from estampage.errors import EstampageError
from estampage.messages import tr


def command(
    pictures: Annotated[
        list[Path], typer.Argument(metavar="PICTURE...", help=tr("Pictures, PDFs or folders of them."))
    ],
    out: Annotated[Path, typer.Option(help=tr("The folder for STEM.svg and STEM.png."), file_okay=False)],
    dpi: Annotated[
        float | None, typer.Option(help=tr("The pictures' resolution. By default a believable tag, or 300."))
    ] = None,
    medium: Annotated[
        Literal["rubbing", "copy", "photograph"] | None,
        typer.Option(help=tr("What the pictures are. By default each is judged by its look.")),
    ] = None,
) -> None:
    """Draw hand copies of rubbings: the outline, the signs, the cracks and the sutures."""
    from estampage.workflows.copies.files import trace_each

    drawn = assumed = failed = 0
    with progress_bar() as progress:
        for result in trace_each(pictures, out, dpi=dpi, medium=medium, notify=notify, progress=progress):
            if isinstance(result, EstampageError):
                errors.print(tr("Error: {message}", message=result))
                failed += 1
                continue
            drawn, assumed = drawn + 1, assumed + result.scale_assumed
            for note in result.notes:
                notify(tr("{where}: {reason}", where=result.svg.name, reason=note))
    if drawn:
        console.print(tr("Hand copies: {count:,}. They are in {folder}.", count=drawn, folder=out))
    if assumed:
        console.print(
            tr("For {count:,} of them the scale is only assumed. To set it, give --dpi.", count=assumed)
        )
    raise typer.Exit(bool(failed))
