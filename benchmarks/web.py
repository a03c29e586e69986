"""Time the page in Chromium: python benchmarks/web.py DATA [--collection FOLDER].

FOLDER keeps the collection of the real rubbings, with its encoded edges, from one run to the next.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from estampage.collection import Collection, scan_key
from estampage.workflows.joins.search import find_edge_partners, warm_up
from estampage.workflows.scans.add import add
from estampage.workflows.scans.outlines import remember_outlines, scan_outlines

FRAGMENTS, PIECES, EDGES, VERDICTS = 10_000, 30, 12, 24
EDGE_MM = 30

# Gives the time at which `isDone` holds and the frame that shows it has been drawn.
WATCH = """window.drawnWhen = (isDone) => new Promise((resolve) => {
    const tell = () => resolve(performance.now());
    const look = () => (isDone() ? setTimeout(tell) : requestAnimationFrame(look));
    requestAnimationFrame(look);
});
for (const kind of ["keydown", "pointerdown"]) {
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
    command = [sys.executable, "-m", "estampage", "serve", folder, "--port", "0"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with browser.new_context(viewport={"width": 1440, "height": 900}, locale="en-GB") as context:
                context.set_default_timeout(120_000)
                context.add_init_script(WATCH)
                context.request.get(f"{address}api/jobs")
                print(f"The server answered {time.perf_counter() - start:.1f} s after its start.")
                page = context.new_page()
                yield lambda view: (page.goto("about:blank"), page.goto(f"{address}#/{view}"), page)[-1]
        finally:
            server.terminate()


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
        find_edge_partners(collection, scan, (ends / scan.mm_per_px).tolist())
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


def next_candidates(visit) -> list[float]:
    page, times = visit("review?queue=join"), []
    page.locator(".evidence h2").wait_for()
    for key in islice(cycle("rrdra"), VERDICTS):
        time.sleep(0.5)  # A glance.
        page.evaluate(EXPECT_CHANGE, ".evidence h2")
        page.keyboard.press(key)
        times.append(page.evaluate("() => took"))
    return times


def enlarge(collection: Collection) -> None:
    """Repeat the scans under new ids until there are `FRAGMENTS` fragments."""
    real = [(scan, scan_outlines(collection, scan)) for scan in collection.scans()]
    missing = range(1, FRAGMENTS - len(collection.fragments()) + 1)
    copies = [
        (replace(scan, key=scan_key(scan.original, copy=number), fragment=f"合集{number}"), outlined)
        for number, (scan, outlined) in zip(missing, cycle(real), strict=False)
    ]
    collection.put_scans(scan for scan, _ in copies)
    remember_outlines(collection, copies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--collection", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        with Collection(arguments.collection or Path(scratch) / "kept", create=True) as kept:
            if not kept.scans():
                add(kept, arguments.data / "rubbings")
            warm_up(kept)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with Collection(shutil.copytree(kept.folder, Path(scratch) / "real")) as real:
            with served(browser, real.folder) as visit:
                first, *later = (visit("collection").evaluate(FIRST_SCREEN) for _ in range(4))
                edge_searches(visit, real)
                alone, among = (frame_times(visit, real, count) for count in (1, PIECES))
                report(f"A frame while dragging among {PIECES} pieces", among, "that of one piece", alone)
            few, large = (
                f"that of {len(real.fragments()):,}",
                shutil.copytree(real.folder, Path(scratch) / "large"),
            )
            with served(browser, real.folder) as visit:
                verdicts = next_candidates(visit)
        with Collection(large) as collection:
            shutil.rmtree(collection.cache.folder / "scans" / "thumbnails")
            enlarge(collection)
        with served(browser, large) as visit:
            cold, *warm = (visit("collection").evaluate(FIRST_SCREEN) for _ in range(4))
            report(f"First screen of {FRAGMENTS:,} fragments, nothing cached", [cold], few, [first])
            report(f"First screen of {FRAGMENTS:,} fragments, later visits", warm, few, later)
            report(f"Next candidate among {FRAGMENTS:,} fragments", next_candidates(visit), few, verdicts)


if __name__ == "__main__":
    main()
