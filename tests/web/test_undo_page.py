"""The header's Undo, and the history."""

import time

from playwright.sync_api import expect

from estampage import Collection, export_decisions, reject, rename
from estampage.workflows.light_table.tables import light_tables
from estampage.workflows.scans import edits

TWO_UNDOS_AT_ONCE = """async () => {
    const told = (window.told = []);
    const added = (change) => [...change.addedNodes].map((node) => node.textContent);
    const note = (changes) => told.push(...changes.flatMap(added));
    new MutationObserver(note).observe(document.querySelector("#message"), { childList: true });
    const { undoButton } = await import("./js/lib/log.js");
    undoButton.click();
    undoButton.click();
}"""


def import_on_page(tab, path):
    tab.click("Import and export", "header")
    with tab.expect_file_chooser() as chooser:
        tab.click("Decisions, LabelMe or COCO", "dialog")
    chooser.value.set_files(path)
    expect(tab.get_by_text("Imported: 2.")).to_be_visible()
    tab.keys("Escape")


def test_undo_takes_back_an_add_and_a_whole_import_after_a_reload(visit, bones, simulated, tmp_path):
    first = bones.scans()[0]
    with Collection(tmp_path / "new", create=True) as collection:
        tab = visit(collection)
        with tab.expect_file_chooser() as chooser:
            tab.click("Add files")
        chooser.value.set_files([simulated[0] / scan.file_name for scan in bones.scans()[:2]])
        tab.answer("Add", dpi="200")
        expect(tab.locator("dialog")).to_contain_text("Added")
        tab.keys("Escape")
        reject(bones, first.fragment, bones.scans()[1].fragment)
        rename(bones, first.fragment, "X")
        export_decisions(bones, tmp_path / "theirs.json")
        import_on_page(tab, tmp_path / "theirs.json")

        tab.reload()
        tab.click("Undo", "header")
        tab.told("Undone: Reject")
        assert [step.undone for step in collection.history() if not step.reverses] == [True, True, False]
        tab.click("Undo", "header")
        tab.told("Undone: Add")
        assert collection.scans() == []
        expect(tab.button("Undo", "header")).to_be_disabled()

        tab.reload()
        for words in ("Redone: Add", "Redone: Reject"):
            tab.click("Redo", "header")
            tab.told(words)
        assert collection.fragment("X").scans[0].key == first.key


def test_the_history_shows_values_and_who_undid_a_step(visit, bones):
    scan = bones.scans()[0]
    edits.describe_scans(bones, [scan], dpi=312, author="An")
    tab = visit(bones)
    tab.click("History", "header")
    expect(tab.locator(".history li").first).to_contain_text(f"{scan.label}, scale: 312 dpi")
    tab.click("Undo", "dialog")
    expect(tab.locator(".history li").first).to_contain_text(f"Undo “Set the dpi of {scan.label}”")
    expect(tab.locator(".history li").first).to_contain_text("tester")
    expect(tab.locator(".history li").first.get_by_role("button")).to_have_count(0)


def test_a_step_s_number_alone_undoes_nothing(client, bones):
    answer = client.post("api/history/undo", json={"steps": [{"id": 1, "uid": "of another history"}]})
    assert (answer.status_code, bones.history()[0].undone) == (400, False)


def test_undo_takes_back_moves_and_edits_in_one_order_from_any_view(visit, bones):
    scan = bones.scans()[0]
    tab = visit(bones, f"fragment?scan={scan.key}")
    tab.route("**/api/edges/prepare", lambda route: route.abort())
    tab.click("Rename")
    tab.answer("Save", text="X")
    tab.click("Put on the light table")
    expect(tab.locator(".piece.selected")).to_have_count(1)
    tab.keys("Shift+ArrowRight", "i")
    expect(tab.get_by_text("Saved", exact=True)).to_be_visible()
    tab.reload()
    expect(tab.locator(".stage.inverted .piece")).to_have_count(1)
    tab.click("Undo", "header")
    expect(tab.locator(".stage.inverted")).to_have_count(0)
    tab.get_by_role("link", name="Collection").click()
    expect(tab.locator(".tiles")).to_be_visible()
    tab.click("Undo", "header")
    tab.told("Undone: Arrange the light table")
    assert [one["pose"] for one in light_tables(bones)[0]["pieces"]] == [[0, 0, 0]]
    tab.locator("#message").get_by_label("Close").click()
    tab.evaluate(TWO_UNDOS_AT_ONCE)
    tab.wait_for_function("() => told.length === 2")
    assert [words.split()[1] for words in tab.evaluate("told")] == ["Arrange", "Rename"]
    assert light_tables(bones)[0]["pieces"] == [] and bones.scan(scan.key).fragment == scan.fragment


def test_undo_stops_an_add_that_is_running_and_leaves_the_edit_before_it(visit, bones, monkeypatch):
    def endless_add(collection, *_, progress, **__):
        rename(collection, "X", "Y")
        while True:
            progress("Adding", 0, 0)
            time.sleep(0.05)

    monkeypatch.setattr("estampage.web.api.files.add", endless_add)
    scan = bones.scans()[0]
    tab = visit(bones, f"fragment?scan={scan.key}")
    tab.click("Rename")
    tab.answer("Save", text="X")
    tab.get_by_role("link", name="Collection").first.click()
    with tab.expect_file_chooser() as chooser:
        tab.click("Add files")
    chooser.value.set_files(bones.original_path(scan.original))
    tab.answer("Add")
    tab.watch()
    expect(tab.get_by_text("Y", exact=True)).to_be_attached()
    tab.click("Undo", "header")
    tab.told("Undone: Rename X")
    assert bones.scan(scan.key).fragment == "X"


def test_no_way_out_of_a_dialog_keeps_what_was_typed(visit, bones):
    scan = bones.scans()[0]
    tab = visit(bones, f"fragment?scan={scan.key}")
    ways_out = (
        lambda: tab.keys("Escape"),
        lambda: tab.click("Cancel", "dialog"),
        lambda: tab.locator("dialog").evaluate("dialog => dialog.close()"),
        lambda: tab.evaluate("location.hash += '&again=1'"),
    )
    for leave in (*ways_out, ways_out[0]):
        tab.click("Rename")
        expect(tab.get_by_label("New id")).to_have_value(scan.fragment)
        tab.get_by_label("New id").fill("cancelled")
        leave()
        expect(tab.locator("dialog")).to_have_count(0)
