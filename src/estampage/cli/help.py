"""`--help` in Chinese. Commands write their docstrings and `help=` in English; they are translated here.

Typer's own pages have English headings, and wrap by counting characters, of which Chinese ones are twice as
wide. Its commands and contexts are Click's or its own, by version, so they are typed `Any`.
"""

import inspect
import re
import shutil
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from estampage.messages import tr, tr_later, translated

WIDEST_PAGE = 100
WIDEST_NAMES = 28

# What Typer and the commands call the things to be typed, in any case.
_PLACEHOLDERS = {
    word: name
    for name, words in {
        tr_later("options"): "options",
        tr_later("command"): "command",
        tr_later("arguments"): "args",
        tr_later("collection"): "collection",
        tr_later("id"): "id fragment",
        tr_later("sign"): "sign",
        tr_later("label"): "label",
        tr_later("sign catalogue"): "catalogue",
        tr_later("queries"): "queries",
        tr_later("boxes"): "boxes",
        tr_later("phrase"): "phrase",
        tr_later("samples"): "samples",
        tr_later("step"): "step",
        tr_later("source"): "source",
        tr_later("picture"): "image",
        tr_later("file"): "file",
        tr_later("folder"): "dir directory",
        tr_later("path"): "path",
        tr_later("name"): "name",
        tr_later("address"): "address",
        tr_later("column"): "column",
        tr_later("value"): "value",
        tr_later("words"): "str text",
        tr_later("whole number"): "int integer",
        tr_later("number"): "float",
    }.items()
    for word in words.split()
}
_REMARKS = {
    "default: ": tr_later("default: "),
    "env var: ": tr_later("environment variable: "),
    "required": tr_later("required"),
}
# A line may break after a word or a Chinese character, but not before closing punctuation.
_UNBROKEN = re.compile(r"[（“「]?(?:[!-~]+|\S)[，。；：、？）”」]*\s*")


def commands_under(command: Any) -> Iterator[Any]:
    """A command and all of its subcommands."""
    yield command
    for one in getattr(command, "commands", {}).values():
        yield from commands_under(one)


def help_texts(command: Any) -> list[str]:
    """All that a command's help needs translated."""
    return _paragraphs(command) + [parameter.help for parameter in command.params if parameter.help]


def usage_line(context: Any) -> str:
    pieces = _in_words(" ".join(context.command.collect_usage_pieces(context)))
    return tr("Usage: {command}", command=f"{context.command_path} {pieces}")


def help_page(context: Any) -> str:
    command = context.command
    shown = [one for one in command.get_params(context) if one.get_help_record(context)]
    sections = {
        tr("Arguments:"): [parameter_row(one, context) for one in shown if one.param_type_name == "argument"],
        tr("Options:"): [parameter_row(one, context) for one in shown if one.param_type_name == "option"],
        tr("Commands:"): [
            (name, translated(_paragraphs(one)[0])) for name, one in getattr(command, "commands", {}).items()
        ],
    }
    blocks = [usage_line(context), *("  " + _wrapped(translated(text), 2) for text in _paragraphs(command))]
    return "\n\n".join(blocks + [f"{title}\n{table(rows)}" for title, rows in sections.items() if rows])


def parameter_row(parameter: Any, context: Any) -> tuple[str, str]:
    """How an option or argument is typed, and what it does, with its default and range."""
    names, english = parameter.get_help_record(context)
    if parameter.name == "help":
        return names, tr("Show this help.")
    remarks = english.removeprefix(parameter.help or "").lstrip(" \\")  # Older Typer escapes the bracket.
    for remark, template in _REMARKS.items():
        remarks = remarks.replace(remark, tr(template))
    if parameter.param_type_name == "argument":
        names = names.split()[0]
    return _in_words(names), translated(parameter.help or "") + remarks


def table(rows: Sequence[tuple[str, str]]) -> str:
    indent = 4 + min(max(cell_len(names) for names, _ in rows), WIDEST_NAMES)
    lines = []
    for names, text in rows:
        gap = indent - 2 - cell_len(names)
        lines.append(f"  {names}" + (" " * gap if gap >= 2 else "\n" + " " * indent) + _wrapped(text, indent))
    return "\n".join(line.rstrip() for line in lines)


def _paragraphs(command: Any) -> list[str]:
    return [" ".join(text.split()) for text in inspect.cleandoc(command.help or "").split("\n\n") if text]


def _in_words(usage: str) -> str:
    """Translate the placeholders. Options' names and their choices are typed as they stand."""
    plain = re.sub(r"(?i) range|list\[(\w+)\]|(?<=\.\.\.\})\.\.\.", lambda found: found[1] or "", usage)
    return re.sub(
        r"(?<![-|\w])[A-Za-z]+(?![-|\w])",
        lambda word: tr(_PLACEHOLDERS.get(word[0].lower(), word[0])),
        plain,
    )


def _wrapped(text: str, indent: int) -> str:
    width = min(shutil.get_terminal_size().columns, WIDEST_PAGE) - 1 - indent
    lines = [""]
    for part in _UNBROKEN.findall(text):
        if lines[-1] and cell_len(lines[-1] + part.rstrip()) > width:
            lines.append("")
        lines[-1] += part
    return ("\n" + " " * indent).join(line.rstrip() for line in lines)
