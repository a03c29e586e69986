from playwright.sync_api import expect
from pypdf import PdfReader


def test_a_catalogue_is_printed_from_the_collection(visit, bones):
    tab = visit(bones)
    tab.click("Print a catalogue")
    tab.get_by_label("Set a hand copy beside each rubbing.").uncheck()
    tab.get_by_label("Give the machine's reading where there is no transcription.").uncheck()
    assert not tab.unlabelled()
    with tab.expect_download() as download:
        tab.answer("Export", title="Shells")
    tab.told(f"Fragments: {len(bones.fragments())}.")
    assert download.value.suggested_filename == "Shells.pdf"
    assert "Plate 1" in PdfReader(download.value.path()).pages[3].extract_text()


def test_a_single_piece_is_exported_with_its_copy(visit, bones):
    scan = bones.scans()[0]
    tab = visit(bones, f"fragment?scan={scan.key}")
    tab.click("Export")
    expect(tab.get_by_label("Caption")).to_have_value(scan.label)
    with tab.expect_download() as download:
        tab.answer("Export", copy=True)
    assert "machine tracing" in PdfReader(download.value.path()).pages[0].extract_text()

    tab.click("Export")
    with tab.expect_download() as download:
        tab.answer("Export", form="svg")
    assert download.value.suggested_filename.endswith(".svg")
    assert "Machine tracing, not confirmed" in download.value.path().read_text("utf-8")
