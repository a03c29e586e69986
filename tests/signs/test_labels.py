import pytest

from estampage.signs.labels import Lexicon, character_label


def spelled(labels, line):
    return ["|".join(labels[i] for i in sign) for sign in Lexicon(labels).signs(line)]


@pytest.mark.parametrize(
    ("labels", "line", "signs"),
    [
        (["貞", "雨"], "贞 ? 雨", ["貞", "", "雨"]),
        (["贞", "卜", "大甲", "大"], "卜，貞：大甲□大", ["卜", "贞", "大甲", "", "大"]),
        (["于", "於"], "於 于", ["於", "于"]),
        (["T0229", "T0683", "130"], "T229.683b:130", ["T0229", "T0683", "130"]),
        (["683a", "683b"], "T683b.683", ["683b", "683a|683b"]),
        (["671", "544", "116"], "T671[544]:116:??", ["671", "544", "116", ""]),
        (["G17", "Aa1", "N35"], "G017-AA1:N35", ["G17", "Aa1", "N35"]),
        (["a", "A"], "A a", ["A", "a"]),
        (["k'u-hul", "ajaw"], "k'u-hul ajaw", ["k'u-hul", "ajaw"]),
    ],
)
def test_a_corpus_meets_the_catalogue_in_any_spelling(labels, line, signs):
    assert spelled(labels, line) == signs


def test_characters_are_named_as_their_field_names_them():
    characters = "\U00013153\U0001340d\U00012000貞\ue001"
    assert [*map(character_label, characters)] == ["G17", "Aa1", "CUNEIFORM SIGN A", "貞", "U+E001"]
