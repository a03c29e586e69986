import re
from urllib.parse import urljoin

import docx
import numpy as np
import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

import estampage
from estampage.collection.outlines import scan_picture
from estampage.collection.verdicts import JoinRecord, read_verdicts
from estampage.workflows.duplicates.stored import requested_method
from estampage.workflows.joins.queue import stored_joins
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans.add import add
from estampage.workflows.texts.edits import set_transcription

TITLE = ".evidence h2"


def title(join):
    return f"{join.a.label} + {join.b.label}"


def test_an_empty_queue_offers_the_search_and_fills(visit, bones):
    tab = visit(bones, "review")
    tab.click("Search for joins", ".blank")
    tab.answer("Search")
    expect(tab.locator(".outlook")).to_contain_text("Likely true: about")
    expect(tab.locator(".reasons .supports").first).to_be_visible()
    expect(tab.locator(TITLE)).to_have_text(title(stored_joins(bones).best(1)[0]))
    assert not tab.unlabelled()


@pytest.fixture
def two_scans(simulated, tmp_path):
    with estampage.Collection(tmp_path / "two", create=True) as collection:
        add(collection, sorted(simulated[0].glob("*.png"))[:2], dpi=200)
        yield collection


def test_duplicates_are_searched_by_dhf(visit, two_scans):
    tab = visit(two_scans, "review")
    tab.click("Search…")
    tab.get_by_label("Search for").select_option("duplicates")
    tab.get_by_role("combobox", name="Method").select_option("dhf")
    tab.get_by_label("Spread the greys").select_option("equalise")
    with tab.expect_response(lambda _: requested_method(two_scans).key.startswith("dhf")):
        tab.answer("Search")
    assert requested_method(two_scans).enhancement == "equalise"


def test_a_queue_that_is_slow_to_come_says_so(visit, searched):
    tab, held = visit(searched), []
    tab.route("**/api/queue/**", lambda route: held.append(route))
    tab.get_by_role("link", name="Review").click()
    expect(tab.locator(".blank")).to_contain_text("Bringing the candidates up to date")
    for route in held:
        route.continue_()
    expect(tab.locator(TITLE)).to_be_visible()
    expect(tab.locator(".blank")).to_have_count(0)


def test_one_key_rejects_defers_or_accepts_and_one_undoes(amend, visit, searched):
    joins = stored_joins(searched).best(3)
    tab = visit(searched, "review")
    with tab.slow_server():
        for join, key in zip(joins, "2da", strict=True):
            expect(tab.locator(TITLE)).to_have_text(title(join))
            expect(tab.locator(".close .piece image")).to_have_count(2)
            tab.get_by_label("Note").press_sequentially(f"<b>{key}</b>")
            tab.keys("Enter", key)
        assert not read_verdicts(searched)
    tab.told(f"Accept {joins[2].a.label}")
    verdicts = read_verdicts(searched)
    assert [(one.status, one.step.note) for one in verdicts] == [
        ("rejected", "Strokes or cracks do not run on. <b>2</b>"),
        ("deferred", "<b>d</b>"),
        ("accepted", "<b>a</b>"),
    ]
    assert np.allclose(verdicts[2].b_to_a_px, joins[2].b_to_a_px)

    amend(searched, joins[0].a.key, book="from the command line")
    tab.keys("u")
    expect(tab.locator(TITLE)).to_have_text(title(joins[2]))
    expect(tab.get_by_label("Note")).to_have_value("<b>a</b>")
    assert [step.undone for step in searched.history(5)] == [False, False, True, False, False]

    tab.click("Deferred")
    expect(tab.locator(".queue span")).to_have_text([title(joins[1])])
    expect(tab.locator(".standing")).to_contain_text("tester<b>d</b>")
    tab.click("Decided")
    expect(tab.locator(".standing")).to_contain_text("<b>2</b>")
    tab.click("Retract")
    expect(tab.get_by_text("Nothing here to review")).to_be_visible()
    tab.told("Retract")
    assert [one.status for one in read_verdicts(searched)] == ["deferred"]


def test_the_seam_of_large_pieces_is_cut_out_at_full_detail(visit, searched, monkeypatch):
    monkeypatch.setattr("estampage.web.candidates.PIECE_PX", 1)
    monkeypatch.setattr("estampage.web.candidates.AROUND_SEAM_MM", 2)
    tab = visit(searched, "review")
    expect(tab.locator(TITLE)).to_be_visible()

    def areas_mm2(part):
        frames = tab.locator(f"{part} .piece image").all()
        return [float(one.get_attribute("width")) * float(one.get_attribute("height")) for one in frames]

    assert 0 < sum(areas_mm2(".close")) < 0.9 * sum(areas_mm2(".wholes"))
    assert tab.request.get(urljoin(tab.url, tab.locator(".close image").first.get_attribute("href"))).ok


def test_a_stale_tab_overwrites_no_verdict_and_keeps_its_note(visit, searched):
    [join] = stored_joins(searched).best(1)
    first, second = visit(searched, "review"), visit(searched, "review")
    for tab in (first, second):
        expect(tab.locator(TITLE)).to_have_text(title(join))
    second.get_by_label("Note").fill("the grain is wrong")
    first.keys("a")
    first.told("Accept")
    second.keys("Enter", "r")
    second.told("changed elsewhere meanwhile")
    expect(second.locator(".standing")).to_contain_text("Accepted")
    expect(second.get_by_label("Note")).to_have_value("the grain is wrong")
    assert JoinRecord(searched).status(join.a.fragment, join.b.fragment) == "accepted"


def test_a_card_shows_the_reverses_the_catalogue_and_the_texts(amend, visit, searched, tmp_path):
    [join] = stored_joins(searched).best(1)
    for scan in (join.a, join.b):
        # Without the strokes, so that the obverses are the better pair.
        turned = Image.fromarray(scan_picture(searched, scan).grey[:, ::-1])
        turned.filter(ImageFilter.MedianFilter(round(scan.dpi / 12) | 1)).save(
            path := tmp_path / f"{scan.key}.png"
        )
        [back] = add(searched, path, dpi=scan.dpi).added
        amend(searched, back.key, side="reverse")
        estampage.merge(searched, [scan.fragment, back.key])
        amend(searched, scan.key, metadata={"組類": "賓組"}, side="obverse")
    set_transcription(searched, join.a.fragment, "癸巳卜…")
    set_transcription(searched, join.b.fragment, "…賓貞旬亡禍")
    tab = visit(searched, f"review?fragment={join.a.fragment}正")
    for scan in (join.a, join.b):
        expect(tab.get_by_label("Other side").get_by_label(f"{scan.fragment}反")).to_be_visible()
    expect(tab.locator(".traits tr")).to_have_text(["Script group賓組賓組"])
    expect(tab.locator(".own")).to_have_text(["癸巳卜…", "…賓貞旬亡禍"])
    expect(tab.locator(".phrase span")).to_have_text(["癸巳卜", "賓貞旬亡禍"])


def test_the_queue_is_filtered_by_any_property_with_classes(amend, visit, searched):
    join = stored_joins(searched).best()[-1]
    amend(searched, join.a.key, metadata={"分期": "武丁", "組類": "典賓B", "部位": "左後甲", "坑位": "櫃3"})
    estampage.find_joins(searched, pictures_only=True)  # Estimates would pass the filters too.
    tab = visit(searched, "review")
    tab.get_by_label("Position").select_option("plastron")
    tab.get_by_label("Script group").select_option(label="Bin group")
    expect(tab.locator(TITLE)).to_contain_text(join.a.label)
    expect(tab.locator(".traits th")).to_have_text(
        ["Period", "Script group", "Material", "Position", "Findspot"]
    )
    tab.get_by_label("Script group").select_option(label="Huang group")
    expect(tab.get_by_text("No pair passes these filters.")).to_be_visible()


def test_the_partners_of_one_fragment_go_on_to_a_note_and_the_light_table(visit, searched):
    tab = visit(searched, f"fragment?scan={searched.fragment('sim003').scans[0].key}")
    tab.click("Find partners")
    expect(tab.locator(TITLE)).to_contain_text("sim003 +")
    name = tab.locator(TITLE).inner_text()
    tab.keys("x")
    with tab.expect_download() as saved:
        tab.answer("Export", form="docx", language="en")
    assert "not yet decided" in docx.Document(saved.value.path()).paragraphs[0].text
    tab.keys("t")
    expect(tab.locator(".laid span")).to_have_text(name.split(" + "))


def test_duplicates_are_overlaid_blinked_deferred_and_confirmed(amend, visit, bones, tmp_path):
    largest = max(bones.scans(), key=lambda scan: scan_picture(bones, scan).grey.size)
    for scan in bones.scans()[3:]:
        amend(bones, scan.key, removed=scan != largest)
    again = Image.fromarray(scan_picture(bones, largest).grey).rotate(
        6, Image.Resampling.BICUBIC, True, fillcolor=235
    )
    again.save(tmp_path / "again.png")
    add(bones, tmp_path / "again.png", dpi=200)
    tab = visit(bones, "review?queue=duplicate")
    tab.click("Search for duplicates", ".blank")
    expect(tab.locator(".evidence")).to_contain_text("The same bone.")
    expect(tab.locator(".overlay image")).to_have_count(2)
    tab.keys("o")
    expect(tab.locator(".overlay image")).to_have_class("both")
    tab.keys("b")
    for shown in ("again", largest.label):
        expect(tab.locator(".hint:visible")).to_have_text(shown)

    tab.keys("d")
    tab.told("Defer")
    tab.click("Deferred")
    expect(tab.button("Defer")).to_be_hidden()
    expect(tab.locator(".queue small")).to_have_text(["Deferred"])
    expect(tab.locator(".standing")).to_contain_text("Deferred")
    expect(tab.locator(".evidence")).to_contain_text("The same bone.")
    [deferred] = JoinRecord(bones).duplicates
    assert (deferred.verified, deferred.relation, len(deferred.b_to_a_px)) == (True, "same", 6)
    with pytest.raises(estampage.EstampageError, match="duplicates of one bone"):
        estampage.export_note(bones, ["again", largest.fragment], tmp_path / "note.docx")
    tab.click("Accept")
    tab.told("Confirm")
    tab.click("Decided")
    expect(tab.locator(".standing")).to_contain_text("Accepted")
    expect(tab.locator(".overlay image")).to_have_count(2)
    assert JoinRecord(bones).are_duplicates("again", largest.fragment)


def test_an_accepted_group_is_shown_and_comes_whole_onto_the_table(visit, searched):
    [join] = stored_joins(searched).best(1)
    accept_join(searched, join.a, join.b, join.b_to_a)
    labels, tab = sorted([join.a.label, join.b.label]), visit(searched, "review?queue=groups")
    tab.locator(".queue button", has_text="Accepted").click()
    expect(tab.locator(TITLE)).to_have_text(" + ".join(labels))
    expect(tab.locator(".seam-list span")).to_have_text([title(join)])
    tab.get_by_role("link", name="Light table").click()
    tab.click(labels[0], ".picker")
    expect(tab.locator(".piece.selected")).to_have_count(2)


def test_a_cancelled_caption_and_a_cancelled_scale_are_forgotten(visit, searched):
    tab = visit(searched, "review")
    expect(tab.locator(".close .piece image")).to_have_count(2)
    caption = tab.locator("dialog textarea")
    tab.keys("x")
    expect(caption).to_have_value(re.compile("sim"))
    caption.fill("cancelled")
    tab.keys("Escape")
    expect(caption).to_have_count(0)
    tab.keys("x")
    expect(caption).to_have_value(re.compile("sim"))
    tab.keys("Escape")
    tab.get_by_role("link", name="Collection").click()
    tab.locator("main input[type=checkbox]").first.check()
    for _ in range(2):
        tab.click("Side, medium, scale")
        expect(tab.locator("dialog [name=dpi]")).to_have_value("")
        tab.locator("dialog [name=dpi]").fill("123")
        tab.keys("Escape")
        expect(tab.locator("dialog")).to_have_count(0)


def test_any_join_can_be_retracted_from_its_group_or_from_the_table(visit, searched, tmp_path):
    [join] = stored_joins(searched).best(1)
    accept_join(searched, join.a, join.b, join.b_to_a)
    other = next(scan for scan in searched.scans() if scan not in (join.a, join.b))
    (tmp_path / "known.txt").write_text(f"{join.a.fragment}+{other.fragment}\n")
    estampage.import_known_joins(searched, tmp_path / "known.txt")
    tab = visit(searched, "review?queue=groups")
    tab.locator(".queue button", has_text="Accepted").click()
    tab.click("Retract", ".seam-list .known")
    expect(tab.locator(".queue button", has_text="Accepted")).not_to_contain_text(other.fragment)
    expect(tab.locator(".seam-list li")).to_have_count(1)
    tab.keys("t")
    tab.click("Retract", ".table .seam-list .accepted")
    expect(tab.locator(".seam-list .retracted")).to_be_visible()
    assert not read_verdicts(searched)


def test_the_queue_keeps_its_place_when_an_accept_settles_the_next_card(visit, searched):
    joins = stored_joins(searched).best(20)
    tab = visit(searched, "review")
    tab.locator(".queue button", has_text=title(joins[2])).click()
    expect(tab.locator(TITLE)).to_have_text(title(joins[2]))
    estampage.accept(searched, joins[3].a.fragment, joins[3].b.fragment, distant=True)
    with tab.expect_response("**/api/cards/**"):
        tab.keys("a")
    expect(tab.locator(".queue button", has_text=title(joins[3]))).to_have_count(0)
    listed = tab.locator(".queue span").all_inner_texts()
    expect(tab.locator(TITLE)).to_have_text(next(title(one) for one in joins[4:] if title(one) in listed))


def test_partners_follow_a_verdict(visit, searched):
    tab = visit(searched, "review?fragment=sim003")
    expect(tab.locator(".close .piece image")).to_have_count(2)
    partner = tab.locator(f"{TITLE} .b").inner_text()
    tab.keys("a")
    expect(tab.locator(".wholes").get_by_label(partner, exact=True).first).to_be_visible()
    expect(tab.locator(TITLE)).not_to_contain_text(partner)
    expect(tab.locator(".wholes > :first-child .piece")).to_have_count(3)


def test_each_list_keeps_its_card(visit, searched):
    joins = stored_joins(searched).best(3)
    tab = visit(searched, "review?queue=join")
    tab.locator(".queue button").nth(1).click()
    expect(tab.locator(TITLE)).to_have_text(title(joins[1]))
    tab.click("Deferred")
    expect(tab.get_by_text("Nothing here to review")).to_be_visible()
    estampage.reject(searched, joins[1].a.fragment, joins[1].b.fragment)
    tab.click("Joins")
    expect(tab.locator(TITLE)).to_have_text(title(joins[2]))
