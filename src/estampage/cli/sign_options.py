"""Options that the commands about signs share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estampage.cli.terminal import errors

CATALOGUE_HELP = "A table with file and label, a folder for each label, a folder of drawings, or a font."
CorpusFile = Annotated[Path | None, typer.Option(help="Transcriptions, one to a line, to re-rank by.")]
NoContext = Annotated[bool, typer.Option("--no-context", help="Rank by shape alone.")]
ModelFile = Annotated[Path | None, typer.Option(help="An encoder from `estampage train signs`.")]
OrderName = Literal["right-to-left", "left-to-right", "paired"]
ORDER_HELP = "How columns follow each other; paired is for Maya."


def notify(message: str) -> None:
    errors.print(f"Warning: {message}")


def corpus_lines(corpus: Path | None, no_context: bool) -> list[str]:
    from estampage.exchange.sign_files import read_corpus

    if corpus and no_context:
        raise typer.BadParameter("Give --corpus or --no-context, not both.")
    return read_corpus(corpus) if corpus else []
