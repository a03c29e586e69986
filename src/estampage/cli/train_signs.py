"""`estampage train signs`."""

from pathlib import Path
from typing import Annotated

import typer

from estampage.cli.sign_options import CATALOGUE_HELP, notify
from estampage.cli.terminal import console, progress_bar


def command(
    catalogue: Annotated[Path, typer.Argument(help=CATALOGUE_HELP)],
    out: Annotated[Path, typer.Option(help="The .onnx file to write.", dir_okay=False)],
    steps: Annotated[int, typer.Option(min=1, help="How many batches of 128 pictures.")] = 600,
    start: Annotated[Path | None, typer.Option(help="An encoder to go on from, not the shipped one.")] = None,
) -> None:
    """Tune the sign encoder on your own catalogue."""
    from estampage.exchange.sign_files import read_catalogue
    from estampage.workflows.signs.tuning import train_signs

    known = read_catalogue(catalogue, notify)
    with progress_bar() as progress:
        tuned = train_signs(known, out, steps=steps, start=start, progress=progress)
    console.print(f"Use the encoder with --model {out}.")
    if tuned.before is None or tuned.after is None:
        console.print("No label has three examples, so none was held out and the gain is not measured.")
        return
    console.print(
        f"Right on {tuned.held_out:,} held-out signs: {tuned.before:.1%} before, {tuned.after:.1%} now."
    )
    if tuned.after <= tuned.before:
        console.print("That is no gain: keep to the encoder that you had.")
