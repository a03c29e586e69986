"""The real command, killed, starved of disk or memory, and run twice at once."""

import os
import random
import sqlite3
import struct
import subprocess
import sys
import time
import zipfile
import zlib

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from estampage import reject
from estampage.collection import Collection
from estampage.collection.requests import record_request, requests
from estampage.collection.verdicts import read_verdicts
from estampage.exchange.tables import read_table
from estampage.workflows.scans.add import add
from estampage.workflows.scans.check import check

needs_limits = pytest.mark.skipif(sys.platform != "linux", reason="needs the resource limits of Linux")


def start(*arguments, limit=None, **environment):
    capped = f"import resource; resource.setrlimit(resource.{limit[0]}, ({limit[1]},) * 2); " if limit else ""
    command = [
        sys.executable,
        "-c",
        f"{capped}from estampage.cli.main import main; main()",
        *map(str, arguments),
    ]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    return subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"} | environment, **output)


def finish(process):
    output = process.communicate(timeout=300)[0]
    assert "Traceback" not in output
    return process.returncode, output


def kill_after(process, has_begun, delay_s):
    while process.poll() is None and not has_begun():
        time.sleep(0.005)
    time.sleep(delay_s)
    process.kill()
    process.communicate()


def assert_sound(folder, scans):
    with Collection(folder) as collection:
        assert check(collection).faults == []
        assert [one.step.author for one in read_verdicts(collection)] == ["first"]
        assert len(collection.scans()) in scans


@pytest.fixture
def more(save, tmp_path):
    for number in range(60):
        save(f"more/{number}.png", number / 4, drawn_dpi=150, dpi=(150, 150))
    return tmp_path / "more"


def test_add_survives_being_killed(joined, more):
    moments = random.Random(8)
    for stored in (6, 24, 44):
        process = start("add", joined.folder, more)
        originals = joined.folder / "originals"
        kill_after(
            process, lambda n=stored, o=originals: len(list(o.glob("*/*"))) > n, moments.uniform(0, 0.05)
        )
        assert_sound(joined.folder, range(4, 65))
    add(joined, more)
    assert_sound(joined.folder, [64])


def test_join_survives_being_killed(joined, more, tmp_path):
    add(joined, sorted(more.iterdir())[:12])
    moments = random.Random(8)
    for written in ("scans/join-edges/*/*", "files/join-library/*/codes-*"):
        process = start("join", joined.folder, "--pictures-only")
        kill_after(process, lambda name=written: any(joined.cache.folder.glob(name)), moments.uniform(0, 0.3))
        assert_sound(joined.folder, [16])
    assert finish(start("join", joined.folder, "--pictures-only", "--csv", tmp_path / "joins.csv"))[0] == 0
    assert len(read_table(tmp_path / "joins.csv", ["a", "b"]))


def test_two_adds_at_once_make_no_doubles(joined, more):
    both = [start("add", joined.folder, more) for _ in range(2)]
    assert [finish(process)[0] for process in both] == [0, 0]
    assert_sound(joined.folder, [64])


@needs_limits
def test_a_full_disk_stops_add_with_a_message(joined, more):
    Image.open(more / "59.png").resize((900, 900)).save(more / "large.bmp")
    status, output = finish(start("add", joined.folder, more, limit=("RLIMIT_FSIZE", 500_000)))
    assert (status, output[:6]) == (1, "Error:")
    assert not any(joined.folder.rglob("*.partial"))
    assert_sound(joined.folder, range(4, 65))
    add(joined, more)
    assert_sound(joined.folder, [65])


def test_a_full_database_loses_no_earlier_decision(joined, more):
    joined.database.query("PRAGMA max_page_count = 1")
    with pytest.raises(sqlite3.OperationalError, match="full"):
        add(joined, more)
    with pytest.raises(sqlite3.OperationalError, match="full"):
        reject(joined, "007", "乙補3283", note="x" * 100_000)
    assert_sound(joined.folder, [4])


def test_a_full_database_stops_no_search(joined):
    joined.database.query("PRAGMA max_page_count = 1")
    record_request(joined, "reading", "many", {"scans": "x " * 100_000})
    assert [one["scope"] for one in requests(joined, "reading")] == ["many"]
    assert_sound(joined.folder, [4])


def test_chinese_ids_reach_a_console_that_cannot_show_them(joined):
    status, output = finish(start("list", joined.folder, PYTHONIOENCODING="ascii", PYTHONUTF8="0"))
    assert (status, "\\u5408\\u96c62235" in output) == (0, True)


@needs_limits
def test_files_past_the_limits_are_refused_in_little_memory(tmp_path, save):
    def png_claiming(side):
        header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
        small = save("small.png").read_bytes()
        return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]

    bad = tmp_path / "bad"
    bad.mkdir()
    (bad / "large.png").write_bytes(png_claiming(20_000))
    (bad / "vast.png").write_bytes(png_claiming(1_000_000))
    for name, size, pages in [("wide.pdf", 14_000, 1), ("long.pdf", 100, 10_001)]:
        canvas = Canvas(str(bad / name), pagesize=(size, size))
        for _ in range(pages):
            canvas.showPage()
        canvas.save()
    (bad / "rows.csv").write_text("file\n" + "a\n" * 5_000_000)
    with (bad / "manifest.json").open("wb") as file:
        file.truncate(300_000_000)
    with zipfile.ZipFile(bad / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(210_000_000))

    files = [*bad.iterdir(), save("good.png")]
    status, output = finish(
        start("add", tmp_path / "c", *files, limit=("RLIMIT_DATA", 600_000_000), LOKY_MAX_CPU_COUNT="2")
    )
    assert (status, output.count("over the limit"), "Added 1 scan" in output) == (1, 7, True), output


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe is another error there")
def test_a_table_is_written_though_nobody_reads_what_is_printed(searched, tmp_path):
    with start("join", searched.folder, "--pictures-only", "--csv", tmp_path / "joins.csv") as process:
        process.stdout.close()
    assert process.returncode == 0
    assert (tmp_path / "joins.csv").stat().st_size
