from playwright.sync_api import expect

from estampage.workflows.texts.edits import set_transcription


def test_classifying_shows_reasons_and_feeds_the_filters(visit, bones):
    set_transcription(bones, "sim002", ["癸卯王卜貞：旬亡畎。王占曰：吉。", "癸丑王卜貞：旬亡畎。"])
    tab = visit(bones, "classify")
    tab.click("Classify")
    card = tab.locator(".classified > li", has_text="sim002")
    expect(card).to_contain_text("Huang group")
    expect(card).to_contain_text("For: the wording")
    assert not tab.unlabelled()

    set_transcription(bones, "sim001", ["癸巳卜，㱿貞：旬亡𡆥。"])
    tab.reload()
    expect(tab.locator(".classified > li", has_text="sim001")).to_contain_text("the diviner in")

    card.get_by_role("link").first.click()
    expect(tab.locator(".panel .answers")).to_contain_text("Huang group")

    tab.get_by_role("link", name="Collection", exact=True).click()
    tab.get_by_label("Script group").select_option(label="Huang group")
    expect(tab.locator(".tiles strong", has_text="sim001")).to_have_count(0)
    expect(tab.locator(".tiles strong", has_text="sim002")).to_have_count(1)
