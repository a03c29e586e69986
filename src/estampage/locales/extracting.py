"""Finding every template in the Python source, the reports, the page and the commands' help."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

import jinja2
import typer
from babel.messages import Catalog

from estampage.cli.help import commands_under, help_texts
from estampage.cli.main import app

PACKAGE = Path(__file__).parents[1]
PAGE = "web/static"
"""Where the page's own phrases are said to stand."""

MessageId = str | tuple[str, str]
_MARKERS = ("tr", "tr_later", "tr_count", "Message")


def extract() -> Catalog:
    """All templates, each with the files that use it. The language must be English."""
    catalogue = Catalog()
    readers = {"**/*.py": _in_python, "exchange/templates/*": _in_jinja, f"{PAGE}/js/**/*.js": _in_javascript}
    for pattern, read in readers.items():
        for name in sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.glob(pattern)):
            for id_ in read((PACKAGE / name).read_text("utf-8")):
                _add(catalogue, id_, name)
    for command in commands_under(typer.main.get_command(app)):
        for text in help_texts(command):
            _add(catalogue, text, "cli")
    return catalogue


def _add(catalogue: Catalog, id_: MessageId, place: str) -> None:
    english = id_ if isinstance(id_, str) else id_[0]
    if re.fullmatch(r"\{\w+\}", english) is None:
        catalogue.add(id_, locations=[(place, 0)]).flags.clear()


def _in_python(source: str) -> Iterator[MessageId]:
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call) and node.args]
    for call in sorted(calls, key=lambda call: call.lineno):
        name = getattr(call.func, "id", "")
        if name == "tr_count":
            yield from zip(_literals(call.args[0]), _literals(call.args[1]), strict=True)
        elif name in _MARKERS:
            yield from _literals(call.args[0])


def _literals(node: ast.expr) -> list[str]:
    if isinstance(node, ast.IfExp):
        return _literals(node.body) + _literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def _in_jinja(source: str) -> Iterator[MessageId]:
    for call in jinja2.Environment().parse(source).find_all(jinja2.nodes.Call):
        name = getattr(call.node, "name", "")
        if name in _MARKERS and isinstance(first := call.args[0], jinja2.nodes.Const):
            yield (first.value, call.args[1].as_const()) if name == "tr_count" else first.value


def _in_javascript(source: str) -> Iterator[MessageId]:
    for literal in re.findall(r'\bt\(\s*("(?:[^"\\]|\\.)*")', source):
        yield json.loads(literal)
