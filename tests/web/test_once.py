"""A request that arrives twice is one step."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from estampage.collection.verdicts import read_verdicts
from estampage.workflows.light_table.tables import light_tables


def test_repeats_of_a_request_get_its_answer_and_a_new_key_is_a_new_request(client, bones):
    def describe(key):
        asked = {"scans": [bones.scans()[0].key], "dpi": 250}
        return client.post("/api/fragments/describe", json=asked, headers={"idempotency-key": key}).json()

    before = len(bones.history())
    with ThreadPoolExecutor(4) as pool:
        first, *repeats = pool.map(describe, ["one"] * 4)
    assert repeats == [first] * 3 and len(bones.history()) == before + 1
    bones.undo()
    assert describe("one") == first and bones.scans()[0].dpi != 250
    assert describe("two")["step"] != first["step"] and bones.scans()[0].dpi == 250


def lose_first_answer(tab, path, meanwhile=lambda: None):
    def lose(route):
        if route.request.method == "GET" or lost:
            return route.continue_()
        lost.append(route.fetch())
        meanwhile()
        route.abort()

    lost = []
    tab.route(f"**/api/{path}", lose)
    return lost


def test_a_verdict_whose_answer_is_lost_is_made_once_and_not_refused(visit, searched):
    tab = visit(searched, "review")
    expect(tab.locator(".close .piece image")).to_have_count(2)
    lost = lose_first_answer(tab, "verdicts")
    tab.keys("a")
    tab.told("Accept")
    assert lost and len(read_verdicts(searched)) == 1
    expect(tab.locator(".notice.fault")).to_have_count(0)


def test_a_table_whose_save_is_lost_is_not_forked_by_a_later_move(visit, bones):
    tab = visit(bones, "table")
    lost = lose_first_answer(tab, "tables", lambda: tab.get_by_label("Name of the table").fill("later"))
    tab.get_by_label("Name of the table").fill("first")
    expect(tab.locator(".panel small[role=status]")).to_have_text("Saved")
    assert lost and [one["name"] for one in light_tables(bones)] == ["later"]
