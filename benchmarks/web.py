"""Time the page in Chromium: python benchmarks/web.py DATA [--keep FOLDER] [--build-only].

FOLDER keeps the two collections from one run to the next: a third of the real rubbings, searched for joins,
and the same among 160,000 fragments. Each figure for the large one stands beside that for the small.
"""

import argparse
import shutil
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import commands
import numpy as np
from playwright.sync_api import sync_playwright

from estampage.collection import Change, Collection, kinds, pair_subject, scan_key
from estampage.collection.outlines import remember_outlines, scan_outlines
from estampage.messages import Message
from estampage.parallel import in_blocks
from estampage.workflows.joins.search import find_edge_partners, find_joins
from estampage.workflows.scans.add import add

FRAGMENTS, DECIDED, OUTLINED = 160_000, 20_000, 1000
PIECES, EDGES, VERDICTS, EDITS = 30, 8, 20, 10
QUERIES = ("合集25549", "乙 8079", "黃組", "合集1 宾组", "h9", "nowhere", "7", "龜 賓組 合集15")
GROUPS = ("賓組", "歷組", "黃組", "師組", "何組")
EDGE_MM = 30

# Gives the time at which `isDone` holds and the frame that shows it has been drawn.
WATCH = """window.drawnWhen = (isDone) => new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("Nothing changed.")), 60_000);
    const tell = () => resolve(performance.now());
    const look = () => (isDone() ? setTimeout(tell) : requestAnimationFrame(look));
    requestAnimationFrame(look);
});
for (const kind of ["keydown", "pointerdown", "input"]) {
    addEventListener(kind, (event) => (window.acted = event.timeStamp), true);
}
"""
FIRST_SCREEN = """() => drawnWhen(() => {
    const shown = [...document.querySelectorAll(".tiles img")].filter((one) => one.y < innerHeight);
    return shown.length && shown.every((one) => one.naturalWidth);
})"""
EXPECT_CHANGE = """(selector) => {
    const read = () => document.querySelector(selector)?.outerHTML;
    const before = read();
    window.took = drawnWhen(() => read() && read() !== before).then((at) => at - acted);
}"""
RECORD_FRAMES = """() => {
    const frames = (window.frames_ms = []);
    const note = (at) => (frames.push(at), frames === window.frames_ms && requestAnimationFrame(note));
    requestAnimationFrame(note);
}"""


@contextmanager
def served(browser, folder: Path):
    """A way to open views of a collection, on a server that has just started, in a fresh browser."""
    start, window = time.perf_counter(), {"width": 1440, "height": 900}
    with (
        commands.served(folder) as (address, headers),
        browser.new_context(viewport=window, locale="en-GB") as context,
    ):
        context.set_default_timeout(120_000)
        context.add_init_script(WATCH)
        context.request.get(f"{address}api/jobs", headers=headers)
        print(f"The server answered {time.perf_counter() - start:.1f} s after its start.")
        page = context.new_page()
        yield lambda view: (page.goto("about:blank"), page.goto(f"{address}#/{view}"), page)[-1]


def report(name: str, times_ms, baseline: str, baseline_ms) -> None:
    middle, base = np.median(times_ms), np.median(baseline_ms)
    spread = f"median {middle:.0f} ms, 95% {np.percentile(times_ms, 95):.0f}, worst {max(times_ms):.0f}"
    print(f"{name}: {spread}; {middle / base:.2f} times {baseline} ({base:.0f} ms)", flush=True)


def on_screen(page, selector: str, points) -> np.ndarray:
    script = "one => { const m = one.getScreenCTM(); return [[m.a, m.b], [m.c, m.d], [m.e, m.f]] }"
    matrix = np.array(page.locator(selector).last.evaluate(script))
    return np.asarray(points) @ matrix[:2] + matrix[2]


def edge_searches(visit, collection: Collection) -> None:
    rings = {scan.key: scan_outlines(collection, scan).outlines for scan in collection.scans()}
    roomy = [key for key, found in rings.items() if len(found) == 1 and 400 < found[0].area_mm2 < 4000]
    page, on_page, direct = None, [], []
    for key in np.random.default_rng(0).choice(roomy, EDGES, replace=False):
        ring, scan = rings[key][0].points_mm, collection.scan(key)
        ends = ring[[0, round(EDGE_MM / np.linalg.norm(np.diff(ring, axis=0), axis=1).mean())]]
        view = f"table?name={key}&add={key}"
        page.evaluate("view => (location.hash = `#/${view}`)", view) if page else (page := visit(view))
        page.get_by_role("img", name=scan.label, exact=True).wait_for()
        page.get_by_text("Saved", exact=True).wait_for()
        page.locator(".job").wait_for(state="detached")
        page.keyboard.press("e")
        page.evaluate(EXPECT_CHANGE, ".piece.ghost")
        for end in on_screen(page, ".piece", ends):
            page.mouse.click(*end)
        on_page.append(page.evaluate("() => took"))
        start = time.perf_counter()
        find_edge_partners(collection, scan, (ends / scan.mm_per_px).tolist(), pictures_only=True)
        direct.append(1000 * (time.perf_counter() - start))
    report(f"Edge search among {len(rings):,} scans", on_page, "the search alone", direct)


def frame_times(visit, collection: Collection, count: int) -> np.ndarray:
    scans = collection.scans()[:: len(collection.scans()) // PIECES][:count]
    page = visit(f"table?name=drag&add={','.join(scan.key for scan in scans)}")
    page.get_by_text("Saved", exact=True).wait_for()
    page.locator(".job").wait_for(state="detached")
    start = on_screen(
        page, ".piece", scan_outlines(collection, scans[-1]).outlines[-1].points_mm.mean(axis=0)
    )
    before = page.locator(".piece").last.get_attribute("transform")
    page.mouse.move(*start)
    page.mouse.down()
    page.evaluate(RECORD_FRAMES)
    for corner in ((400, 250), (1000, 250), (1000, 700), (400, 700)):
        page.mouse.move(*corner, steps=45)
    frames = page.evaluate("() => window.frames_ms")
    assert page.locator(".piece").last.get_attribute("transform") != before, "The drag missed the piece."
    page.mouse.up()
    return np.diff(frames)


def timed(page, selector: str, act) -> float:
    """From the last key or click of `act` until the change in an element is drawn."""
    time.sleep(0.5)  # A glance.
    page.evaluate(EXPECT_CHANGE, selector)
    act()
    return page.evaluate("() => took")


def searches(visit) -> list[float]:
    """Each search starts from the whole list, so that the wall changes even where nothing is found."""
    page, times = visit("collection"), []
    for query in QUERIES:
        page.get_by_role("searchbox").fill("")
        page.get_by_text("Fragments:").wait_for()
        times.append(timed(page, ".tiles", partial(page.get_by_role("searchbox").fill, query)))
    return times


def next_candidates(visit) -> list[float]:
    page = visit("review?queue=join")
    page.locator(".evidence h2").wait_for()
    keys = islice(cycle("rrd1a"), VERDICTS)
    times = [timed(page, ".evidence h2", partial(page.keyboard.press, key)) for key in keys]
    page.evaluate("import('./js/lib/saving.js').then(({ inTurn }) => inTurn(() => {}))")
    return times


def edits(visit, key: str) -> list[float]:
    """Renaming a fragment and undoing that, each until the page shows what the server then says."""
    page, times = visit(f"fragment?scan={key}"), []
    for number in range(EDITS // 2):
        page.get_by_role("button", name="Rename").click()
        page.locator("dialog input").fill(f"renamed {number}")
        times += [timed(page, "main h2", partial(page.keyboard.press, key)) for key in ("Enter", "Control+z")]
    return times


def enlarge(collection: Collection) -> None:
    """Repeat the scans under new ids until there are `FRAGMENTS`, and decide `DECIDED` pairs of those."""
    real = collection.scans()
    copies = [
        replace(
            scan,
            key=scan_key(scan.original, copy=number),
            fragment=f"合集{number}" if number < 5000 or number > 6000 else f"屯南{number}",
            fragment_key="",
            aliases=(f"乙{number}",),
            metadata={"組類": GROUPS[number % len(GROUPS)], "材質": "龜腹甲" if number % 3 else "牛肩胛骨"},
        )
        for number, scan in zip(
            range(1, FRAGMENTS - len(collection.fragments()) + 1), cycle(real), strict=False
        )
    ]
    for block in in_blocks(copies, 5000):
        collection.put_scans(block)
    outlines = cycle([scan_outlines(collection, scan) for scan in real])
    remember_outlines(collection, list(zip(copies[:OUTLINED], outlines, strict=False)))
    for number in range(0, DECIDED, 1000):
        with collection.step(Message("Decide")):
            for place in range(number, number + 1000):
                a, b = (f"@{copies[-place * 2 - end].key}" for end in (1, 2))
                value = {"verdict": "rejected" if place % 3 else "known", "a": a, "b": b, "b_to_a": None}
                collection.apply([Change(kinds.JOIN, pair_subject(a, b), value | {"touching": True})])


def build(data: Path, kept: Path) -> None:
    if not (kept / "small").exists():
        with Collection(kept / "draft", create=True) as small:
            add(small, sorted((data / "rubbings").iterdir())[::3])
            find_joins(small, pictures_only=True)
        (kept / "draft").rename(kept / "small")
    if not (kept / "large").exists():
        with Collection(shutil.copytree(kept / "small", kept / "draft")) as large:
            enlarge(large)
        (kept / "draft").rename(kept / "large")


def measure(visit, key: str) -> dict[str, list[float]]:
    first, *later = (visit("collection").evaluate(FIRST_SCREEN) for _ in range(4))
    return {
        "First screen, the very first visit": [first],
        "First screen, later visits": later,
        "Search": searches(visit),
        "Edit": edits(visit, key),
        "Next candidate": next_candidates(visit),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--build-only", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build(arguments.data, kept := arguments.keep or Path(scratch) / "kept")
        if arguments.build_only:
            return
        small, large = (shutil.copytree(kept / name, Path(scratch) / name) for name in ("small", "large"))
        with sync_playwright() as playwright, Collection(small) as real:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            key, few = real.scans()[0].key, f"that among {len(real.fragments()):,}"
            with served(browser, small) as visit:
                baseline = measure(visit, key)
                edge_searches(visit, real)
                alone, among = (frame_times(visit, real, count) for count in (1, PIECES))
                report(f"A frame while dragging among {PIECES} pieces", among, "that of one piece", alone)
            with served(browser, large) as visit:
                for name, times in measure(visit, key).items():
                    report(f"{name}, among {FRAGMENTS:,} fragments", times, few, baseline[name])


if __name__ == "__main__":
    main()
