"""No sentence reaches a reader except through the catalogue."""

import ast
import re

from estampage.locales.extracting import PACKAGE

SPEAKERS = {"EstampageError", "BadParameter", "progress", "notify", "print", "error", "Refused"}


def bare_english(source):
    """The lines on which English is raised or shown without a template, or a template is no literal."""

    def spelled_out(node):
        if isinstance(node, ast.Constant):
            return isinstance(node.value, str) and bool(re.search("[A-Za-z][a-z]{2}", node.value))
        if isinstance(node, ast.IfExp):
            return spelled_out(node.body) or spelled_out(node.orelse)
        return isinstance(node, ast.JoinedStr | ast.BinOp) and any(
            map(spelled_out, ast.iter_child_nodes(node))
        )

    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and call.args:
            name, first = getattr(call.func, "id", None) or getattr(call.func, "attr", ""), call.args[0]
            glued = name in ("tr", "tr_count", "tr_later") and isinstance(first, ast.JoinedStr | ast.BinOp)
            if glued or (name in SPEAKERS and spelled_out(first) and "getLogger" not in ast.unparse(call)):
                yield call.lineno


def test_no_sentence_bypasses_the_catalogue():
    wrong = (
        'EstampageError(f"No {x}, sorry")\nprogress("Reading", 0, 1)\ntr(f"{x}")\nprogress(tr("Read"), 0, 1)'
    )
    assert list(bare_english(wrong)) == [1, 2, 3]
    # The recipes that train the shipped models are for developers.
    files = [path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] != "training"]
    assert [f"{path}:{line}" for path in files for line in bare_english(path.read_text("utf-8"))] == []
