"""The `estampage` command."""

import atexit
import gc
import io
import os
import sqlite3
import sys
from importlib import import_module

import typer

from estampage.cli import train_joins, train_signs, undo, verdicts
from estampage.cli.terminal import errors
from estampage.cli.usage import run_translated
from estampage.errors import EstampageError
from estampage.messages import current_language, system_language, tr
from estampage.models import library_error

app = typer.Typer(
    help="Find joins, duplicates, signs and hands in rubbings of ancient inscriptions.",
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


_add("demo serve add list sets merge remove hunt join")
for verdict in (verdicts.accept, verdicts.reject, verdicts.retract):
    app.command()(verdict)
_add("known evaluate groups duplicates duplicate detect trace identify read order signs texts classify hands")
_add("export import check backup restore history")
app.command()(undo.undo)
app.command()(undo.redo)
train = typer.Typer(help="Tune the models on your own material.", no_args_is_help=True)
train.command("joins")(train_joins.command)
train.command("signs")(train_signs.command)
app.add_typer(train, name="train")


def main() -> None:
    """Run a command; report what a user can put right in one line."""
    # The libraries make many lasting objects. Sweeping them would take a third of a short search.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # The work is spread over the cores by scans. The libraries' own threads would only wait for each other.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Not every console can show every id.
    # In the environment, so that every thread and worker process speaks it.
    os.environ["ESTAMPAGE_LANGUAGE"] = os.environ.get("ESTAMPAGE_LANGUAGE") or system_language()
    try:
        if current_language() == "en":
            app(prog_name="estampage")
        else:
            run_translated(app, "estampage")
    except (EstampageError, OSError, sqlite3.DatabaseError, ImportError) as error:
        reason = library_error(error) if isinstance(error, ImportError) else error
        if path := getattr(error, "filename", None):
            errors.print(tr("Error: {path}: {reason}", path=path, reason=reason))
        else:
            errors.print(tr("Error: {reason}", reason=reason))
        sys.exit(1)
