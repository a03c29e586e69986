"""`estampage demo`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import console, progress_bar


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to leave the collection and report.")
    ] = Path("estampage-demo"),
) -> None:
    """Search a small simulated collection, and write its report."""
    from estampage.workflows.demo import NOTICE, run_demo

    console.print(NOTICE)
    with progress_bar() as progress:
        demo = run_demo(folder, progress=progress)
    console.print(
        f"Among {demo.fragments} fragments, the search found {demo.found} of the {demo.known} known joins."
    )
    console.print(f"Report: {demo.report}")
    console.print(f'To work with this collection in your browser: estampage serve "{folder}"')
