"""Running a command in Chinese: Typer's complaints about a command line are said anew."""

import re
import sys
from typing import Any

import typer

from estampage.cli.help import commands_under, help_page, parameter_row, table, usage_line
from estampage.cli.terminal import errors
from estampage.messages import enumeration, sentences, tr

# Typer exports only this one of its usage errors.
_UsageError = next(kind for kind in typer.BadParameter.__mro__ if kind.__name__ == "UsageError")


def run_translated(app: typer.Typer, name: str) -> None:
    """Like `app()`, with help and usage errors in the current language."""
    root = typer.main.get_command(app)
    for command in commands_under(root):
        command.get_help = help_page
    try:
        sys.exit(root.main(prog_name=name, standalone_mode=False))
    except typer.Abort:
        sys.exit(1)
    except Exception as error:
        if not isinstance(error, _UsageError):
            raise
        errors.print(_complaint(error))
        sys.exit(2)


def _complaint(error: Any) -> str:
    if type(error).__name__ == "NoArgsIsHelpError":
        return help_page(error.ctx)
    lines = [tr("Error: {reason}", reason=_fault(error))]
    if context := error.ctx:
        if parameter := getattr(error, "param", None):
            lines.append(table([parameter_row(parameter, context)]))
        lines += ["", usage_line(context), tr("`{command} --help` says more.", command=context.command_path)]
    return "\n".join(lines)


def _fault(error: Any) -> str:
    kind = type(error).__name__
    if parameter := getattr(error, "param", None):
        name = parameter_row(parameter, error.ctx)[0].split()[0]
        if kind == "MissingParameter":
            return tr("{name} is missing.", name=name)
        return tr("{name} cannot take that value. It takes:", name=name)
    if isinstance(error, typer.BadParameter):  # A command's own, already translated.
        return str(error.message)
    if kind == "NoSuchOption":
        return _unknown(tr("There is no option {name}.", name=error.option_name), error.possibilities)
    if kind == "BadOptionUsage":
        return tr("{name} was given too few or too many values.", name=error.option_name)
    if extra := re.search(r"extra argument\S* \((.*)\)", error.message, re.DOTALL):
        return tr("These arguments are too many: {words}. Quote a name that has spaces.", words=extra[1])
    if names := re.findall("'(.*?)'", error.format_message()):
        return _unknown(tr("There is no command {name}.", name=names[0]), names[1:])
    return tr("The command is incomplete.")


def _unknown(fault: str, near: list[str] | None) -> str:
    return sentences([fault, tr("Did you mean {names}?", names=enumeration(near))]) if near else fault
