"""Every view notices what others change, and every list keeps its place."""

from playwright.sync_api import expect

from estampage import rename
from estampage.workflows.scans.add import add


def test_the_stamp_follows_decisions_but_not_questions(client, bones):
    def stamp():
        return client.get("api/stamp").json()

    first, scan = stamp(), bones.scans()[0]
    job = client.post("api/texts/phrase", params={"words": "王"}).json()
    while client.get(f"api/jobs/{job['id']}").json()["state"] == "running":
        pass
    assert stamp() == first
    answer = client.put(f"api/scans/{scan.key}/transcription", json={"lines": ["王"], "seen": []}).json()
    assert answer["stamps"] == [first, stamp()] and stamp() != first
    rename(bones, scan.fragment, "X")
    assert stamp() != answer["stamps"][1]


def test_a_list_follows_another_program_and_keeps_its_place(visit, bones, tmp_path):
    rows = "".join(f"n{number:03},王占曰\n" for number in range(100, 220))
    (tmp_path / "texts.csv").write_text("id,transcription\n" + rows, encoding="utf-8")
    add(bones, tmp_path / "texts.csv")
    for view, name in (("collection?query=n", "n190"), ("texts?words=王占", "n191")):
        tab = visit(bones, view)
        tab.watch()
        item = tab.locator("[data-item]").filter(has=tab.get_by_text(name, exact=True))
        while not item.count():
            tab.locator(".list-end").scroll_into_view_if_needed()
        item.evaluate("item => item.scrollIntoView({ block: 'center' })")
        item.get_by_role("link").first.click()
        expect(tab.locator(".panel h2")).to_have_text(name)
        tab.go_back()
        expect(item).to_be_in_viewport()
        tab.reload()
        tab.watch()
        expect(item).to_be_in_viewport()
        rename(bones, name, f"{name}b")
        expect(tab.get_by_text(f"{name}b", exact=True)).to_be_in_viewport()
