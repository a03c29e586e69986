"""The `estampage` command."""

import atexit
import gc
import io
import sqlite3
import sys
from importlib import import_module

import typer

from estampage.cli import train_joins, train_signs, undo, verdicts
from estampage.cli.terminal import errors
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.models import library_error

app = typer.Typer(
    help=tr("Find joins, duplicates, signs and hands in rubbings of ancient inscriptions."),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _add(names: str) -> None:
    """Each module has a function `command`, or an `app` of several."""
    for name in names.split():
        module = import_module(f"estampage.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)


_add("demo serve add list remove join")
for verdict in (verdicts.accept, verdicts.reject, verdicts.retract):
    app.command()(verdict)
_add("known groups duplicates duplicate detect identify read order signs texts hands")
_add("export import check history")
app.command()(undo.undo)
app.command()(undo.redo)
train = typer.Typer(help=tr("Tune the models on your own material."), no_args_is_help=True)
train.command("joins")(train_joins.command)
train.command("signs")(train_signs.command)
app.add_typer(train, name="train")


def main() -> None:
    """Run a command; report what a user can put right in one line."""
    # The libraries make many lasting objects. Sweeping them would take a third of a short search.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Not every console can show every id.
    try:
        app(prog_name="estampage")
    except (EstampageError, OSError, sqlite3.DatabaseError) as error:
        errors.print(tr("Error: {reason}", reason=error))
        sys.exit(1)
    except ImportError as error:
        errors.print(tr("Error: {reason}", reason=library_error(error)))
        sys.exit(1)
