"""`estampage backup`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.terminal import CollectionFolder, console, progress_bar
from estampage.messages import tr


def command(
    folder: CollectionFolder,
    out: Annotated[Path, typer.Option(help="The .zip file to write.", dir_okay=False)],
    pictures: Annotated[bool, typer.Option(help="Include the scans' own files.")] = True,
) -> None:
    """Save a whole collection as one file, for `estampage restore`."""
    from estampage.collection import Collection
    from estampage.workflows.scans.backups import back_up

    with Collection(folder) as collection, progress_bar() as progress:
        back_up(collection, out, pictures=pictures, progress=progress)
    console.print(tr("Wrote {path}.", path=out))
