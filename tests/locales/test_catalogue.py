"""Every template has its Chinese, compiled. After changing one, run `python -m estampage.locales`."""

import gettext
import re
from string import Formatter

import pytest

from estampage.locales.compiling import FOLDER, chinese_of, read_source, source_digest, traditional_speller
from estampage.locales.extracting import PAGE, extract
from estampage.messages import page_phrases, speaking, tr, tr_count


@pytest.fixture(scope="module")
def templates():
    return [message for message in extract() if message.id]


@pytest.fixture(scope="module")
def source():
    return read_source()


def slots(template):
    return {tuple(slot) for _, *slot in Formatter().parse(template) if slot[0] is not None}


def test_every_template_is_translated_and_none_is_left_over(templates, source):
    assert len(templates) > 1000
    assert [one.id for one in templates if not chinese_of(source.get(one.id))] == []
    assert {one.id for one in source if one.id} == {one.id for one in templates}


def test_translations_have_the_slots_of_their_templates(source):
    english = {one.id[-1] if one.pluralizable else one.id: chinese_of(one) for one in source if one.id}
    assert [text for text, chinese in english.items() if chinese and slots(text) != slots(chinese)] == []


def test_chinese_has_its_own_punctuation(source):
    assert [one.id for one in source if one.id and re.search("[一-鿿][,.;:!(]", chinese_of(one))] == []


@pytest.mark.parametrize("language", ["zh-Hans", "zh-Hant"])
def test_the_compiled_files_are_up_to_date(language, source, templates):
    compiled = gettext.translation("estampage", FOLDER, [language.replace("-", "_")])
    assert compiled.info()["project-id-version"] == f"Estampage {source_digest(source)}"
    on_page = [one.id for one in templates if any(place.startswith(PAGE) for place, _ in one.locations)]
    with speaking(language):
        assert page_phrases() == {phrase: compiled.gettext(phrase) for phrase in on_page}


def test_traditional_follows_the_field_and_leaves_slots_alone():
    spell = traditional_speller()
    assert spell("缀合、拓片、释文、组类、干支、丁丑") == "綴合、拓片、釋文、組類、干支、丁丑"
    assert spell("文件夹中的文件，“{name}”列") == "資料夾中的檔案，「{name}」欄"
    with speaking("zh-Hant"):
        assert tr("Read a sign on {scan} as {label}", scan="后1", label="于") == "把 后1 上的一字釋為「于」"
        assert (
            tr_count("In all, {count:,} pair is very likely.", "In all, {count:,} pairs are very likely.", 1)
            == "很可能成立的共 1 對。"
        )
