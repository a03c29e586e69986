"""Real commands in Chinese, searched for English words."""

import ctypes
import errno
import html
import os
import re
import shlex
import sqlite3
import subprocess
import sys
from types import SimpleNamespace

import docx
import pytest
import typer.main
from rich.cells import cell_len

from estampage.cli.help import commands_under
from estampage.cli.main import app, main
from estampage.messages import speaking, system_language, tr

# What is typed or is a proper name: commands, options and their values, files, ids, units and formats.
AS_TYPED = re.compile(
    r"`.*?`|estampage( [a-z]+){0,2}|--[\w-]+|[<\[][\w|-]+[>\]]|(默认|預設)：\s*[\w-]+"
    r"|[\w/\\.-]*\.[a-z]{3,4}\b|sim\d+"
    r"|\b[A-Z][A-Z_\d]+\b|Estampage|dpi|LabelMe|Krita|Word|Dask|Web Annotations|Bone2Vec",
    re.ASCII,
)


def english_in(text):
    return set(re.findall("[A-Za-z]{3,}", AS_TYPED.sub(" ", text)))


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command line as the `estampage` program does, and gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ESTAMPAGE_LANGUAGE", "zh-Hans")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("gc.set_threshold", lambda _: None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["estampage", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code or 0, "".join(capsys.readouterr())

    return run


def test_a_days_work_shows_no_english(run, searched, simulated, tmp_path):
    from estampage.workflows.joins.queue import stored_joins

    best = stored_joins(searched).best(1)[0]
    pair = f"{best.a.fragment} {best.b.fragment}"
    for line in (
        f"add bones {shlex.quote(str(simulated[0] / 'catalogue.csv'))}",
        "list bones",
        "join bones --report joins.html",
        f"export note bones {pair} --out note.docx",
        f"accept bones {pair}",
        f"export plate bones {pair} --out plate.png --dpi 72",
        "export decisions bones --out decisions.json",
        "import bones decisions.json",
        "undo bones",
        "history bones",
        "check bones",
    ):
        status, said = run(line)
        assert (status, english_in(said)) == (0, set()), said
        assert re.search("[一-鿿]", said)
    report = (tmp_path / "joins.html").read_text("utf-8")
    assert '<html lang="zh-Hans">' in report
    assert english_in(html.unescape(re.sub("(?s)<style>.*?</style>|<.*?>", " ", report))) <= {"bones"}
    assert not english_in(" ".join(one.text for one in docx.Document("note.docx").paragraphs))


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("jion", 2, "没有 jion 这个命令"),
        ("join", 2, "缺少必填项：藏品库"),
        ("join 库 --tpo 1", 2, "是否想用 --top"),
        ("join 库 --top 多", 2, "--top 不能取这个值"),
        ("join 库 --top", 2, "给 --top 的值太少"),
        ("join 我的 藏品", 2, "多出了这些参数：藏品"),
        ("signs find 库", 2, "须给出一个"),
        ("list 库", 1, "库 不是藏品库"),
        ("add 坏.json/库 图.png", 1, "错误："),
        ("add 库 坏.json", 1, "第 1 行第 2 个字符处有误"),
        ("add 库 坏.xlsx", 1, "坏.xlsx"),
        ("add 库 坏.pdf", 1, "坏.pdf"),
    ],
)
def test_mistakes_are_named_in_chinese(run, tmp_path, line, status, words):
    for name, content in {"坏.json": b"{]", "坏.xlsx": b"PK\3\4 no", "坏.pdf": b"%PDF-1.4 no"}.items():
        (tmp_path / name).write_bytes(content)
    got, said = run(line)
    assert got == status and words in said
    assert english_in(said) <= {"jion", "xlsx", "xls", *typer.main.get_command(app).commands}


def test_no_arguments_give_the_help(run):
    assert "命令：" in run("")[1]


def test_all_help_is_chinese_and_fits_the_terminal(monkeypatch):
    from estampage.cli.help import help_page

    monkeypatch.setenv("COLUMNS", "80")
    commands = list(commands_under(typer.main.get_command(app)))
    # Tables' headings, and the names of methods, formats and programs.
    typed = {"file", "label", "fragment", "paired", "hoosc", "isomap", "tsne", "coco", "labelme"}
    typed |= {"Inkscape", "Illustrator"}
    for command in commands:
        with speaking("zh-Hant"):
            page = help_page(command.context_class(command, info_name="estampage"))
        assert english_in(page) <= typed | {one.name for one in commands}, page
        assert max(map(cell_len, page.splitlines()[1:])) < 80, page


def test_errors_of_the_system_are_put_into_chinese(tmp_path):
    (tmp_path / "notes").write_text("no database " * 99)
    with pytest.raises(sqlite3.DatabaseError) as damaged:
        sqlite3.connect(tmp_path / "notes").execute("SELECT * FROM sqlite_master")
    full = OSError(errno.ENOSPC, "No space left on device", "合集.tif")
    causes = (full, damaged.value, OSError(9999, "Rare"), RuntimeError("cannot read 合集"))
    with speaking("zh-Hans"):
        said = [tr("{cause}", cause=cause) for cause in causes]
    assert said == ["磁盘已满", "文件已损坏", "系统错误 9999", "内容或设置有误"]
    assert tr("{cause}", cause=full) == "No space left on device"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such variables")
@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"LANG": "zh_TW.UTF-8"}, "選項："),
        ({"LANG": "en_GB.UTF-8", "LANGUAGE": "zh_CN:en"}, "选项："),
        ({"LANG": "zh_CN.UTF-8", "ESTAMPAGE_LANGUAGE": "en"}, "Options:"),
    ],
)
def test_the_program_follows_the_system_unless_told(variables, words):
    rest = {name: value for name, value in os.environ.items() if not re.search("LANG|^LC_", name)}
    command = [sys.executable, "-X", "utf8", "-m", "estampage", "--help"]
    assert words in subprocess.check_output(command, env=rest | variables, encoding="utf-8")


@pytest.mark.parametrize(("code", "language"), [(0x804, "zh-Hans"), (0xC04, "zh-Hant"), (0x411, "en")])
def test_on_windows_it_is_the_language_of_the_interface(monkeypatch, code, language):
    windll = SimpleNamespace(kernel32=SimpleNamespace(GetUserDefaultUILanguage=lambda: code))
    with monkeypatch.context() as patch:
        patch.setattr(ctypes, "windll", windll, raising=False)
        patch.setattr(sys, "platform", "win32")
        assert system_language() == language
