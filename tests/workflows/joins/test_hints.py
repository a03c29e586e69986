from estampage.workflows.joins import hints
from estampage.workflows.joins.facts import CollectionFacts
from estampage.workflows.joins.hints import HintedList, TextHints
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.texts.edits import set_transcription


def test_among_many_pieces_hints_last_until_the_list_or_its_own_text_changes(searched, monkeypatch):
    monkeypatch.setattr(hints, "EXACT_HINTS", 0)
    scans = searched.scans()[:3]

    def hinted(scan, date=1):
        prepared = prepare(searched)
        rows, own = prepared.rows, TextHints(searched, prepared, CollectionFacts(searched, prepared))
        (ids,) = own.of_lists([HintedList(scan.key, rows.row_of(scan.key), date)], "")
        return {place for place, one in enumerate(scans) if rows.ids[rows.row_of(one.key)] in ids}

    for scan in scans[:2]:
        set_transcription(searched, scan.key, "貞：婦好娩嘉")
    assert hinted(scans[0]) == {1} and hinted(scans[2]) == set()
    set_transcription(searched, scans[2].key, "貞：婦好娩不其嘉")
    assert (hinted(scans[0]), hinted(scans[2]), hinted(scans[0], date=2)) == ({1}, {0, 1}, {1, 2})
