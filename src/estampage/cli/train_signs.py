"""`estampage train signs`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.sign_options import CATALOGUE_HELP, notify
from estampage.cli.terminal import console, progress_bar
from estampage.messages import tr


def command(
    catalogue: Annotated[Path, typer.Argument(help=CATALOGUE_HELP)],
    out: Annotated[Path, typer.Option(help=tr("The .onnx file to write."), dir_okay=False)],
    steps: Annotated[int, typer.Option(min=1, help=tr("How many batches of 128 pictures."))] = 600,
    start: Annotated[
        Path | None, typer.Option(help=tr("An encoder to go on from, not the shipped one."))
    ] = None,
) -> None:
    """Tune the sign encoder on your own catalogue."""
    from estampage.exchange.sign_files import read_catalogue
    from estampage.workflows.signs.tuning import train_signs

    known = read_catalogue(catalogue, notify)
    with progress_bar() as progress:
        tuned = train_signs(known, out, steps=steps, start=start, progress=progress)
    console.print(tr("Use the encoder with --model {path}.", path=out))
    if tuned.before is None or tuned.after is None:
        console.print(tr("No label has three examples, so none was held out and the gain is not measured."))
        return
    console.print(
        tr(
            "Right on {count:,} held-out signs: {before:.1%} before, {after:.1%} now.",
            count=tuned.held_out,
            before=tuned.before,
            after=tuned.after,
        )
    )
    if tuned.after <= tuned.before:
        console.print(tr("That is no gain: keep to the encoder that you had."))
