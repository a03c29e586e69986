import json
import re

from playwright.sync_api import expect

from estampage.web.app import STATIC

SLOT = re.compile(r"\{[~#]?\w+\}")


def words(name):
    return json.loads((STATIC.parent / "words" / f"{name}.json").read_text("utf-8"))


def test_every_phrase_has_its_chinese_and_none_is_unused():
    scripts = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.js"))
    assert set(re.findall(r'\bt\(\s*"([^"]+)"', scripts)) == set(words("page"))


def test_the_chinese_uses_no_slot_that_the_english_lacks():
    for english, chinese in words("page").items():
        assert set(SLOT.findall(chinese)) <= set(SLOT.findall(english)), english


def test_the_language_is_chosen_on_the_page(visit, bones):
    tab = visit(bones, f"fragment?scan={bones.scans()[0].key}", "zh-Hans")
    expect(tab.button("改编号")).to_be_visible()
    tab.get_by_label("Language").select_option("zh-Hant")
    expect(tab.locator("header nav")).to_contain_text("拼綴")
    expect(tab.locator("html")).to_have_attribute("lang", "zh-Hant")
