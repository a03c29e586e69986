import pytest

from estampage.exchange.tables import read_table
from estampage.workflows.exporting.tables import export_duplicates, export_joins, export_transcriptions
from estampage.workflows.pairs.verdicts import reject_join
from estampage.workflows.signs.edits import add_sign


def cells(path, *columns):
    return [tuple(row[column] for column in columns) for row in read_table(path)]


@pytest.mark.parametrize("name", ["joins.xlsx", "joins.csv"])
def test_joins_stand_by_group_with_who_decided(joined, tmp_path, name):
    reject_join(joined, joined.scans_of("007")[0], joined.scans_of("乙補3283")[0])
    export_joins(joined, tmp_path / name)
    assert cells(tmp_path / name, "join", "group", "a", "verdict", "author", "note") == [
        ("合集2235正+乙補3283", "1", "合集2235", "accepted", "first", "=seam"),
        ("007+乙補3283", "", "007", "rejected", "", ""),
    ]


def test_duplicates_are_written_with_their_relation(link, joined, tmp_path):
    a, b = joined.scans_of("007")[0].key, joined.scans_of("乙補3283")[0].key
    link(joined, a, b, relation="contained")
    export_duplicates(joined, tmp_path / "out.xlsx")
    assert cells(tmp_path / "out.xlsx", "duplicate", "a") == [("007<乙補3283", "007")]


def test_transcriptions_are_in_reading_order(joined, tmp_path):
    for top, label in [(200, "卜"), (150, "貞"), (250, "")]:
        corners = [(120, top), (160, top), (160, top + 40), (120, top + 40)]
        add_sign(joined, joined.scans_of("007")[0], corners, label=label)
    export_transcriptions(joined, tmp_path / "out.xlsx")
    assert cells(tmp_path / "out.xlsx", "id", "transcription", "confirmed") == [("007", "貞 卜 □", "2")]
