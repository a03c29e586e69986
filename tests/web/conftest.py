"""One server and one browser for all the tests. Each test gives the server a collection of its own."""

import os
import re
import shutil
import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from estampage.collection import Collection
from estampage.web.guard import Access
from estampage.web.server import address_of, listen, make_server
from estampage.web.workbench import Workbench
from estampage.workflows.scans.add import add

PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 90_000))  # The first search compiles its code.


def pytest_collection_modifyitems(items):
    """Playwright keeps an event loop in the main thread, which would trouble any test that came after."""
    items.sort(key=lambda item: "browser" in item.fixturenames)
    for item in items:
        if "browser" in item.fixturenames:  # A test can click sooner than a person could see the page.
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("first"), create=True) as first, listen(0) as listener:
        running = make_server(first, access := Access())
        running.access, running.address = access, address_of(listener, access.token).partition("?")[0]
        thread = threading.Thread(target=running.run, args=[[listener]], daemon=True)
        thread.start()
        yield running
        running.should_exit = True
        thread.join()


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("These tests need chromium on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched.new_context(viewport={"width": 1200, "height": 760}, locale="en-GB")
        launched.close()


@pytest.fixture(scope="session")
def added_folder(simulated, tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("added"), create=True) as collection:
        add(collection, simulated[0] / "catalogue.csv")
    return collection.folder


@pytest.fixture
def bones(added_folder, tmp_path):
    """The simulated scans, not yet searched."""
    with Collection(shutil.copytree(added_folder, tmp_path / "added")) as collection:
        yield collection


@pytest.fixture
def serve(server, tmp_path, monkeypatch):
    """Serve a collection through a connection of its own, so that the test stands for a second program."""
    monkeypatch.setenv("ESTAMPAGE_CACHE", str(tmp_path / "indexes"))
    benches = {}

    def serve(collection):
        if collection.folder not in benches:
            benches[collection.folder] = Workbench(Collection(collection.folder), "tester")
        server.config.app.state.workbench = benches[collection.folder]
        return benches[collection.folder]

    yield serve
    for bench in benches.values():
        bench.close()


@pytest.fixture
def client(server, serve, bones):
    serve(bones)
    headers = {"authorization": f"Bearer {server.access.token}"}
    with httpx.Client(base_url=server.address, headers=headers, trust_env=False, timeout=60) as made:
        yield made


class Tab:
    """A page, with short ways to say what a person does on it."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def button(self, name, within="body"):
        return self.page.locator(within).get_by_role("button", name=name, exact=True)

    def click(self, name, within="main"):
        self.button(name, within).first.click()

    def answer(self, confirm, **typed):
        """Fill in the open dialog by its fields' names, confirm it, and wait for it to close."""
        dialog = self.page.locator("dialog").element_handle()
        for name, value in typed.items():
            control = self.page.locator(f"dialog [name={name}]")
            is_select = control.evaluate("control => control.tagName") == "SELECT"
            control.check() if value is True else (control.select_option if is_select else control.fill)(
                value
            )
        self.click(confirm, "dialog")
        dialog.wait_for_element_state("hidden")

    def told(self, words):
        expect(self.page.locator("#message")).to_contain_text(words)

    def on_screen(self, points):
        """Where points of the first stage are in the window."""
        script = "g => { const m = g.getScreenCTM(); return [[m.a, m.b], [m.c, m.d], [m.e, m.f]] }"
        matrix = np.array(self.page.locator(".stage > svg > g[transform]").first.evaluate(script))
        return np.asarray(points) @ matrix[:2] + matrix[2]

    def drag(self, *points, on_screen=False):
        first, *rest = points if on_screen else self.on_screen(points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=2)
        self.page.mouse.up()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @contextmanager
    def slow_server(self):
        """No change gets through until the block ends. Readings do."""
        held = []
        changes = re.compile(
            r"/api/(verdicts|tables$|history/|fragments/|scans/\w+/(outline|rim|signs/|transcription))"
        )
        self.page.route(
            changes, lambda route: route.continue_() if route.request.method == "GET" else held.append(route)
        )
        yield
        for _ in range(PATIENCE_MS // 20):  # The page may not have sent it yet.
            if held:
                break
            self.page.wait_for_timeout(20)
        assert held
        self.page.route(changes, lambda route: route.continue_())
        for route in held:
            route.continue_()

    @contextmanager
    def server_away(self):
        self.page.route("**/api/**", lambda route: route.abort())
        yield
        if not self.page.is_closed():
            self.page.unroute("**/api/**")

    def settled(self):
        """Wait until the server has every change."""
        self.page.evaluate("import('./js/lib/saving.js').then(({ inTurn }) => inTurn(() => {}))")

    def come_back(self):
        """As from another window, which a browser without a screen never leaves this one for."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def watch(self):
        """Have the tab look for changes by itself. Until then it counts as hidden, and can fall behind."""
        self.page.evaluate("window.isWatched = true")

    def unlabelled(self):
        """The controls that a screen reader could not name."""
        lines = self.page.locator("body").aria_snapshot().splitlines()
        roles = ("button", "link", "textbox", "searchbox", "combobox", "checkbox", "slider", "spinbutton")
        return [
            line for line in lines if line.strip(" -'").startswith(roles) and '"' not in line.split(":")[0]
        ]


@pytest.fixture
def visit(server, serve, browser):
    """Open a view of a collection in a new tab. A script's error, or a request elsewhere, fails the test."""
    pages, faults = [], []

    def visit(collection, view="collection", language="en"):
        serve(collection)
        pages.append(page := browser.new_page())
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: server.address[:-1] in request.url or faults.append(request.url))
        page.add_init_script(
            f"if (!sessionStorage.seen) [sessionStorage.seen, localStorage.language] = [1, '{language}']"
        )
        page.add_init_script("Object.defineProperty(document, 'hidden', { get: () => !window.isWatched })")
        page.on("dialog", lambda leaving: leaving.accept())
        page.goto(f"{server.address}?token={server.access.token}#/{view}")
        return Tab(page)

    yield visit
    for page in pages:
        page.close()
    assert not faults
