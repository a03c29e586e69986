"""Make the shipped models for duplicates again."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from estampage.duplicates.polar import PolarMethod
from estampage.imaging.opening import open_picture
from estampage.progress import silent
from estampage.training.duplicates.dhf import export_dhf
from estampage.training.duplicates.encoder import train_encoder
from estampage.training.duplicates.judge import examined_pairs, fit_judge
from estampage.training.duplicates.patches import make_patch_pairs
from estampage.training.duplicates.sources import large_shell_pieces, load_signs, split_rubbings, whole_shells
from estampage.training.joins.datasets import read_bones

app = typer.Typer(help=__doc__, no_args_is_help=True, add_completion=False)
Data = Annotated[
    Path, typer.Argument(help="The folder that holds rubbings/, signs/, joins/ and duplicates/.")
]


@app.command()
def encoder(data: Data, target: Path, steps: int = 1800) -> None:
    """Train the descriptor of keypoints."""
    pairs = make_patch_pairs(2 * split_rubbings(data)[0] + large_shell_pieces(data), load_signs(data))
    train_encoder(pairs, target, steps=steps, progress=silent)
    typer.echo(f"{steps} steps on {len(pairs.turns)} pairs")


@app.command()
def judge(data: Data, target: Path) -> None:
    """Fit the weights of the evidence, with the shipped descriptor."""
    rubbings = [open_picture(path).grey for path in split_rubbings(data)[0][::2]]
    pairs = examined_pairs(
        PolarMethod(), rubbings + whole_shells(read_bones(data).shells, 36), load_signs(data)
    )
    fit_judge(pairs, target)
    typer.echo(f"{len(pairs)} pairs, of which {sum(right for _, right in pairs)} right")


@app.command()
def dhf(
    resnet: Annotated[Path, typer.Argument(help="A ResNet-18's weights, as .npz.")], target: Path
) -> None:
    """Cut DHF's network out of a ResNet-18."""
    export_dhf(dict(np.load(resnet)), target)


if __name__ == "__main__":
    app()
