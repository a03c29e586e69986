"""`estampage demo`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import console, progress_bar
from estampage.messages import tr


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help=tr("Where to leave the collection and report."))
    ] = Path("estampage-demo"),
) -> None:
    """Search a small simulated collection, and write its report."""
    from estampage.workflows.demo import NOTICE, run_demo

    console.print(tr(NOTICE))
    with progress_bar() as progress:
        demo = run_demo(folder, progress=progress)
    console.print(
        tr("Among {fragments} fragments, the search found {found} of the {known} known joins.", **vars(demo))
    )
    console.print(tr("Report: {path}", path=demo.report))
    console.print(
        tr('To work with this collection in your browser: estampage serve "{folder}"', folder=folder)
    )
