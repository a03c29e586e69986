"""Options that the commands about signs share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from estampage.cli.terminal import errors
from estampage.messages import tr

CATALOGUE_HELP = tr("A table with file and label, a folder for each label, a folder of drawings, or a font.")
CorpusFile = Annotated[Path | None, typer.Option(help=tr("Transcriptions, one to a line, to re-rank by."))]
NoContext = Annotated[bool, typer.Option("--no-context", help=tr("Rank by shape alone."))]
ModelFile = Annotated[Path | None, typer.Option(help=tr("An encoder from `estampage train signs`."))]
OrderName = Literal["right-to-left", "left-to-right", "paired"]
ORDER_HELP = tr("How columns follow each other; paired is for Maya.")

MethodName = Literal["encoder", "hoosc", "isomap"]
METHOD_HELP = tr("How signs are compared.")
Alpha = Annotated[
    float | None,
    typer.Option(min=0, max=1, help=tr("Use the attested-or-not context, with this weight for new pairs.")),
]
Radius = Annotated[float | None, typer.Option(help=tr("hoosc: of the mean distance between pivots."))]
Rings = Annotated[int | None, typer.Option(help=tr("hoosc: 1 or 2."))]
Position = Annotated[bool | None, typer.Option(help=tr("hoosc: append each pivot's position."))]
Words = Annotated[int | None, typer.Option(help=tr("hoosc: the largest vocabulary."))]
Mirror = Annotated[bool | None, typer.Option(help=tr("hoosc, isomap: also try each query's mirror image."))]
Dimensions = Annotated[int | None, typer.Option(help=tr("isomap: of the embedding."))]
Neighbours = Annotated[int | None, typer.Option(help=tr("isomap: link each sign to so many others."))]
Epsilon = Annotated[
    float | None, typer.Option(help=tr("isomap: or link within this share of the distances."))
]
Voters = Annotated[int | None, typer.Option(help=tr("isomap: how many nearest signs vote."))]
LowGrey = Annotated[
    float | None, typer.Option(help=tr("isomap: the paper's a; fainter greys become ground."))
]
HighGrey = Annotated[
    float | None, typer.Option(help=tr("isomap: the paper's b; stronger greys become stroke."))
]
SizePx = Annotated[
    int | None, typer.Option("--size", help=tr("isomap: the side of each picture, in pixels."))
]

_METHOD_OPTIONS = {
    "encoder": ("model",),
    "hoosc": ("radius", "rings", "position", "words", "mirror"),
    "isomap": ("dimensions", "neighbours", "epsilon", "voters", "low_grey", "high_grey", "size_px", "mirror"),
}


def method_options(method: MethodName, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `method` among a command's `parameters`. Another method's are refused."""
    given = {name: value for name, value in parameters.items() if value is not None}
    foreign = given.keys() - set(_METHOD_OPTIONS[method])
    for owner, names in _METHOD_OPTIONS.items():
        if name := next((name for name in names if name in foreign), None):
            option = name.removesuffix("_px").replace("_", "-")
            raise typer.BadParameter(
                tr("--{option} belongs to --method {method}.", option=option, method=owner)
            )
    return {name: given[name] for name in _METHOD_OPTIONS[method] if name in given}


def notify(message: str) -> None:
    errors.print(tr("Warning: {message}", message=message))


def corpus_lines(corpus: Path | None, no_context: bool) -> list[str]:
    from estampage.exchange.sign_files import read_corpus

    if corpus and no_context:
        raise typer.BadParameter(tr("Give --corpus or --no-context, not both."))
    return read_corpus(corpus) if corpus else []
