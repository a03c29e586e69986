import pytest
from playwright.sync_api import expect

import estampage


def members(collection, name):
    return {one.id for one in estampage.working_set(collection, name)}


@pytest.fixture
def hunted(searched, tmp_path):
    """The ids of the best join. They share rare wording, and so does T1, which has no picture."""
    best = estampage.stored_joins(searched).best(1)[0]
    a, b = best.a.fragment, best.b.fragment
    rows = f"id,釋文\n{a},貞：婦好娩嘉。\n{b},貞：婦好娩不其嘉。\nT1,<b>婦好娩\n"
    (tmp_path / "texts.csv").write_text(rows, encoding="utf-8")
    estampage.add(searched, tmp_path / "texts.csv", as_new=True)
    return a, b


def test_the_hunt_shows_one_scale_and_leads_to_a_search_of_the_ticked(visit, searched, hunted):
    a, b = hunted
    tab = visit(searched, f"fragment?scan={a}")
    tab.click("Hunt")
    parallels = tab.get_by_role("region", name="Parallels")
    expect(parallels.locator("li")).to_have_count(2)
    expect(parallels).to_contain_text("<b>")
    expect(tab.get_by_role("region", name="Same script")).to_contain_text("Neither the script group")
    script = (
        "all => all.map(one => one.getBoundingClientRect().width / one.style.getPropertyValue('--width-mm'))"
    )
    scales = tab.locator(".hunt img").evaluate_all(script)
    assert len(scales) > 1 and scales == pytest.approx([scales[0]] * len(scales), rel=0.01)
    assert not tab.unlabelled()
    parallels.get_by_role("button", name="Select all").click()
    tab.click("Try their edges")
    expect(tab.locator(".queue li")).to_have_count(1)
    expect(tab.locator(".queue li")).to_contain_text(b)
    assert members(searched, f"Hunt of {a}") == {b, "T1"}
    tab.go_back()
    tab.click("Complete a half sign")
    expect(tab.button("Half sign")).to_have_attribute("aria-pressed", "true")


def test_lists_become_sets_which_the_collection_shows_and_changes(visit, searched, hunted):
    tab = visit(searched, "texts?kind=phrase&words=婦好")
    tab.click("Save to a set")
    tab.answer("Save", name="births")
    assert members(searched, "births") == {*hunted, "T1"}
    tab.get_by_role("link", name="Collection").click()
    expect(tab.locator(".tiles li")).to_have_count(len(searched.fragments()))  # Texts has this filter too.
    tab.get_by_label("Working set").select_option("births")
    expect(tab.locator(".tiles li")).to_have_count(3)
    tab.get_by_label("Select T1").check()
    tab.click("Take out of the set")
    expect(tab.locator(".tiles li")).to_have_count(2)
    tab.click("Save to a set")
    tab.answer("Save", name="copy")
    tab.click("Rename or delete")
    tab.answer("Save", new_name="pictured")
    expect(tab.get_by_label("Working set")).to_have_value("pictured")
    assert estampage.working_sets(searched) == {"copy": 2, "pictured": 2}
    estampage.delete_set(searched, "pictured")
    tab.come_back()
    expect(tab.locator(".tiles li")).to_have_count(len(searched.fragments()))
