import pytest
from playwright.sync_api import expect

import estampage
from estampage.collection.verdicts import read_verdicts


def test_known_joins_are_posed_cited_tested_and_confirmed_as_seen(visit, searched, tmp_path):
    join = estampage.stored_joins(searched).best(1)[0]
    (tmp_path / "known.txt").write_text(f"{join.a.fragment}+{join.b.fragment} <b>Doe</b> 1999\n")
    estampage.import_known_joins(searched, tmp_path / "known.txt")
    tab = visit(searched, "review?queue=known")
    expect(tab.locator(".sources cite")).to_have_text("<b>Doe</b> 1999")
    expect(tab.get_by_role("button", name="Reject")).to_have_count(0)
    assert not tab.unlabelled()

    tab.click("Test the search")
    expect(tab.locator("dialog")).to_contain_text("The search finds 1 of 1 joins")
    with tab.expect_download():
        tab.click("Save the report", "dialog")
    tab.keys("Escape", "p")
    expect(tab.locator(".evidence")).to_contain_text("Pose 2 of")
    estampage.add_to_set(searched, "elsewhere", join.a.fragment)
    with tab.expect_response("**/known/cards/**"):
        tab.come_back()
    expect(tab.locator(".evidence")).to_contain_text("Pose 2 of")
    tab.keys("a")
    expect(tab.locator(".blank")).to_contain_text("No known join waits")
    [verdict] = read_verdicts(searched)
    searched.undo()
    assert verdict.b_to_a_px == pytest.approx(estampage.known_poses(searched)[0].others[0].b_to_a_px)

    tab.come_back()
    tab.get_by_label("Withdraw this source").click()
    expect(tab.locator(".sources")).to_have_count(0)
