from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

import estampage
from estampage.cli.main import app
from estampage.collection import Collection
from estampage.collection.join_sources import JoinSource, JoinSources
from estampage.collection.verdicts import JoinRecord
from estampage.workflows.exporting.tables import export_joins
from estampage.workflows.joins.known.importing import import_known_joins


def test_a_distant_join_stays_distant_and_a_page_range_is_no_join(joined, tmp_path):
    (tmp_path / "known.csv").write_text("綴合,頁碼\n乙補3283-007 見第三期,2235-007\n", encoding="utf-8")
    result = import_known_joins(joined, str(tmp_path / "known.csv"), book="合集")
    assert (result.added, result.unresolved, result.passed_over) == (1, [], ["2235-007"])
    assert [one.label for one in JoinRecord(joined).verdicts if one.status == "known"] == ["乙補3283-007"]


@pytest.fixture
def listed(tmp_path):
    def take(collection, text):
        (tmp_path / "known.csv").write_text(text, encoding="utf-8")
        return import_known_joins(collection, tmp_path / "known.csv")

    return take


@pytest.fixture
def entries(tmp_path):
    """Makes collections of four fragments that have no scans."""
    (tmp_path / "texts.csv").write_text("id,transcription\nA,王\nB,卜\nC,貞\nD,雨\n", encoding="utf-8")

    def make(name):
        collection = stack.enter_context(Collection(tmp_path / name, create=True))
        estampage.add(collection, tmp_path / "texts.csv")
        return collection

    with ExitStack() as stack:
        yield make


def test_a_join_gathers_sources_and_undo_takes_back_only_the_last(entries, listed):
    bones, both = entries("mine"), [("Doe", "Joins 3"), ("", "Roe 2001")]
    assert listed(bones, "join,author,source\nA+B+C,Doe,Joins 3").cited == 2
    again = listed(bones, "C+A Roe 2001\nC+D")
    assert (again.added, again.already, again.cited) == (1, 1, 1)
    assert JoinSources(bones, [bones.fragment("C").key]).between("C", "A") == both
    assert JoinSources(bones).between("A", "D") == []
    assert JoinSources(bones).among("ACD") == {source: [["A", "C"]] for source in both}
    assert listed(bones, "C+A Roe 2001").cited == 0
    bones.undo()
    assert JoinSources(bones).between("A", "C") == both[:1]


@pytest.mark.parametrize("name", ["joins.csv", "joins.xlsx", "decisions.json"])
def test_sources_reach_a_colleague_who_has_their_own(entries, listed, tmp_path, name):
    mine, theirs, path = entries("mine"), entries("theirs"), tmp_path / name
    listed(mine, "綴合,綴者,出處\nA+B,甲某,\nA+B,,=學報\nC-D,,")
    listed(theirs, "B+A Roe 2001")
    if path.suffix == ".json":
        estampage.export_decisions(mine, path)
        assert not estampage.import_files(theirs, path).conflicts
    else:
        export_joins(mine, path)
        import_known_joins(theirs, path)
    assert JoinSources(theirs).between("A", "B") == [("", "Roe 2001"), ("甲某", ""), ("", "=學報")]
    assert JoinRecord(theirs).written_groups() == ["A+B", "C-D"]


def test_a_known_join_waits_for_its_scans(entries, listed, simulated, tmp_path):
    bones = entries("mine")
    assert listed(bones, "A+B+C\nC+D").unscanned == 3
    estampage.retract_join(bones, "D", "C")
    with pytest.raises(estampage.EstampageError, match="is a join of two pieces"):
        estampage.merge(bones, ["A", "B"])
    pictures = sorted(simulated[0].rglob("*.png")) or sorted(simulated[0].rglob("*.jpg"))
    for id_, picture, verdicts in zip("ACB", pictures, ([], [], ["A+B", "B+C"]), strict=False):
        (tmp_path / "scan.csv").write_text(f"file,id,dpi\n{picture},{id_},200\n", encoding="utf-8")
        assert not estampage.add(bones, tmp_path / "scan.csv").failures
        record = JoinRecord(bones)
        assert [one.label for one in record.verdicts] == verdicts
        assert (record.status("A", "C"), record.written_groups()) == ("known", ["A+B+C"])


def test_a_mistaken_source_leaves_its_whole_chain_and_no_other(entries, listed):
    bones, wrong = entries("mine"), JoinSource("", "Doe 1899")
    listed(bones, "A+B+C Doe 1899\nA+B Roe 2001")
    estampage.withdraw_join_source(bones, "A", "C", wrong)
    assert [estampage.join_sources(bones, "B", other) for other in "AC"] == [[("", "Roe 2001")], []]
    with pytest.raises(estampage.EstampageError, match="is not a source"):
        estampage.withdraw_join_source(bones, "A", "C", wrong)


def test_groups_cite_their_sources_and_evaluate_names_what_has_no_scan(entries, listed):
    bones = entries("mine")
    listed(bones, "A+B+C Doe 1999\nB+C Roe 2001")
    said = [CliRunner().invoke(app, [name, str(bones.folder)]).output for name in ("groups", "evaluate")]
    assert said[0].splitlines() == ["A+B+C", "    Doe 1999", "    Roe 2001 (B, C)"]
    assert said[1] == "Not tested, since a fragment has no scan: 2.\n"
