"""`estampage restore`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli import check
from estampage.cli.terminal import CollectionFolder, progress_bar


def command(
    backup: Annotated[Path, typer.Argument(help="The file that `estampage backup` wrote.", dir_okay=False)],
    folder: CollectionFolder,
) -> None:
    """Bring a collection back from a backup, into a new folder or one that has lost its database."""
    from estampage.workflows.scans.backups import restore_backup

    with progress_bar() as progress:
        restore_backup(backup, folder, progress=progress)
    check.command(folder)
