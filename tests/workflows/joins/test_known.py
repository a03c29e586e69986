from estampage.collection.verdicts import JoinRecord
from estampage.workflows.joins.known import import_known_joins


def test_a_distant_join_stays_distant_and_a_page_range_is_no_join(joined, tmp_path):
    (tmp_path / "known.csv").write_text("綴合,頁碼\n乙補3283-007 見第三期,2235-007\n", encoding="utf-8")
    result = import_known_joins(joined, str(tmp_path / "known.csv"), book="合集")
    assert (result.added, result.unresolved, result.passed_over) == (1, [], ["2235-007"])
    assert [one.label for one in JoinRecord(joined).verdicts if one.status == "known"] == ["乙補3283-007"]
