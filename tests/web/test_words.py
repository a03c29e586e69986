import re

from playwright.sync_api import expect

from estampage.workflows.texts.edits import set_transcription


def english(tab):
    """The Latin words on the page, apart from names and units."""
    words = set(re.findall("[A-Za-z]{2,}", tab.locator("body").inner_text()))
    return words - {"Estampage", "English", "sim", "png", "csv", "catalogue", "mm", "dpi", "tester"}


def test_a_chinese_reader_meets_no_english_not_even_in_a_refusal(visit, searched):
    set_transcription(searched, "sim001", "癸巳卜")
    tab = visit(searched, "fragment?scan=sim001", "zh-Hans")
    tab.click("改编号")
    tab.locator("dialog input").fill("sim002")
    tab.keys("Enter")
    expect(tab.locator("dialog .fault")).to_contain_text("sim002")
    assert not english(tab)
    tab.answer("保存", text="甲")
    tab.told("甲")
    assert not english(tab)
    for view, shown in (
        ("review", ".reasons"),
        ("texts?words=卜", ".hits li"),
        ("signs", ".lines"),
        ("table", ".invitation"),
    ):
        tab.evaluate("view => (location.hash = `#/${view}`)", view)
        expect(tab.locator(shown).first).to_be_visible()
        assert not english(tab), view

    tab.get_by_label("Language").select_option("zh-Hant")
    expect(tab.locator("header nav")).to_contain_text("拼綴")
    expect(tab.locator("html")).to_have_attribute("lang", "zh-Hant")
