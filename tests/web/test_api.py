"""The server as a door to the collection, without a browser."""

import re
from dataclasses import astuple

import docx
import pytest

from estampage.collection.verdicts import read_verdicts
from estampage.imaging.geometry import Pose
from estampage.messages import current_language
from estampage.web.shapes import stated_token
from estampage.workflows.joins.queue import stored_joins
from estampage.workflows.light_table.tables import light_tables
from estampage.workflows.pairs.verdicts import accept_join, defer_join, reject_join, retract_join
from estampage.workflows.scans.edits import describe_scans, merge
from estampage.workflows.scans.outlines import mark_rim
from estampage.workflows.scans.removing import remove
from estampage.workflows.texts.edits import set_transcription


@pytest.fixture
def api(client, serve, searched):
    serve(searched)
    return client


@pytest.fixture
def join(searched):
    return stored_joins(searched).best(1)[0]


def laid(*posed):
    return [{"scan": scan.key, "pose": astuple(pose), "dpi": scan.dpi} for scan, pose in posed]


def finished(client, started):
    while (job := client.get(f"/api/jobs/{started.json()['id']}").json())["state"] == "running":
        pass
    return job


def test_a_request_and_its_job_speak_the_language_of_the_page(client, serve, bones, monkeypatch):
    monkeypatch.setattr(serve(bones).doubts, "update", lambda progress: current_language())
    for asked, language in (("zh-Hant", "zh-Hant"), ("zh-CN,zh;q=0.9", "zh-Hans"), ("fr", "en")):
        started = client.post("/api/fragments/check", headers={"accept-language": asked})
        assert finished(client, started)["result"] == language


def test_invalid_input_is_explained_in_our_own_words(client, bones):
    answer = client.post("/api/fragments/rename", json={"scan": "sim001", "name": "x" * 301})
    assert answer.json()["error"] == "This text is too long. It may have 300 characters."
    for body in ({"scan": "sim001", "name": "x" * 301}, {"scan": 1}, [], {"scan": "甲", "name": "乙"}):
        answer = client.post("/api/fragments/rename", json=body, headers={"accept-language": "zh-Hans"})
        assert not re.search("[A-Za-z]", answer.json()["error"].replace(str(bones.folder), ""))


def test_a_bad_table_keeps_out_no_picture(client, simulated, bones):
    upload, picture = client.post("/api/uploads").json(), (simulated[0] / "sim001.png").read_bytes()
    files = {
        "new/7.png": picture + b" ",
        "new/bad.xlsx": b"no workbook",
        "new/a.heic": b"?",
        "new/d.json": b"{}",
    }
    client.put(f"/api/uploads/{upload}", files=[("files", file) for file in files.items()])
    report = finished(client, client.post(f"/api/uploads/{upload}/add", json={"dpi": 200}))["result"]
    assert bones.fragment("7") and [line.partition(":")[0] for line in report["failures"]] == ["new/bad.xlsx"]
    assert "a.heic" in report["lines"][-2] and "d.json" in report["lines"][-1]
    assert bones.history()[0].author == "tester"


def test_a_step_names_what_it_replaced_hid_or_left_alone(client, bones):
    first, second = bones.scans()[:2]
    describe_scans(bones, [first], side="reverse", author="Lin")
    mark_rim(bones, second, [[(10, 10), (20, 20)]])
    job = finished(client, client.post("/api/fragments/describe", json={"book": "sim", "side": "obverse"}))
    assert first.fragment in job["result"]["notes"][0]
    answer = client.post("/api/fragments/describe", json={"scans": [first.key], "side": "socket"}).json()
    assert "Lin" in answer["replaced"][0]["words"]
    assert (
        "natural rim" in client.post("/api/fragments/remove", json={"names": [second.key]}).json()["notes"][0]
    )


def test_a_scale_that_was_corrected_elsewhere_is_not_confirmed_away(client, bones):
    shown = client.get("/api/scans/sim001").json()
    asked = {"scans": [shown["key"]], "dpi": shown["dpi"], **shown["stated"]}
    asked["seen"] = client.post("/api/fragments/describe", json=asked | {"side": "obverse"}).json()["seen"]
    assert client.post("/api/fragments/describe", json=asked).is_success
    describe_scans(bones, [bones.scan(shown["key"])], dpi=600)
    assert "changed elsewhere" in client.post("/api/fragments/describe", json=asked).json()["error"]


def test_a_folder_that_is_added_again_brings_back_no_removed_scan(client, simulated, bones):
    remove(bones, "sim001")
    upload = client.post("/api/uploads").json()
    client.put(
        f"/api/uploads/{upload}",
        files={"files": ("scans/sim001.png", (simulated[0] / "sim001.png").read_bytes())},
    )
    report = finished(client, client.post(f"/api/uploads/{upload}/add", json={}))["result"]
    assert not bones.scans_of("sim001") and any("sim001" in line for line in report["lines"])


def test_an_alias_from_another_tab_stays(client, bones):
    for alias in ("first", "second"):
        client.post("/api/fragments/aliases", json={"scan": "sim001", "aliases": [alias], "seen": []})
    assert bones.fragment("sim001").aliases == ("first", "second")


def test_the_queue_is_paged_and_filtered(amend, api, searched, join):
    def titles(**query):
        return [card["title"] for card in api.get("/api/queue/join", params=query).json()["items"]]

    first = api.get("/api/queue/open", params={"count": 3}).json()
    assert first["more"] and titles(count=3) + titles(start=3, count=3) == titles(count=6)
    assert first["further"][0] == api.get("/api/queue/join").json()["items"][3]["probability"]
    assert 0 < len(titles(least=join.probability / 2)) < len(titles())
    amend(searched, join.a.key, metadata={"材質": "龜腹甲", "分期": "第一期"}, book="合集")
    for query in ({"material": "shell"}, {"period": "1"}, {"book": "合"}):
        assert titles(**query) and all(join.a.label in title for title in titles(**query))
    assert not titles(period="2")


def test_a_search_for_partners_leaves_the_queue_as_it_was(api, join):
    before = api.get("/api/queue/open").json()
    partners = finished(api, api.post("/api/search/partners", json={"fragment": join.b.key, "count": 2}))
    assert partners["result"]["more"] and len(partners["result"]["items"]) == 2
    assert api.get("/api/queue/open").json() == before


def test_a_verdict_on_a_card_from_before_a_change_of_scale_is_refused(api, searched):
    card = api.get("/api/queue/join").json()["items"][0]
    describe_scans(searched, [searched.scan(card["a"]["key"])], dpi=400)
    verdict = {name: card[name] for name in ("kind", "b_to_a", "seen")} | {
        end: card[end]["key"] for end in "ab"
    }
    assert (
        "changed elsewhere"
        in api.post("/api/verdicts", json=verdict | {"ruling": "accepted"}).json()["error"]
    )
    assert not read_verdicts(searched)


def test_a_recording_is_refused_after_a_change_of_scale_or_of_the_record(api, searched, join):
    pieces = laid((join.a, Pose()), (join.b, join.b_to_a))
    asked = {
        "pieces": pieces,
        "seen": api.post("/api/arrangements/joins", json={"pieces": pieces}).json()["seen"],
    }
    defer_join(searched, join.a, join.b, note="ask Lin")
    assert "changed elsewhere" in api.post("/api/arrangements/record", json=asked).json()["error"]
    describe_scans(searched, [join.b], dpi=400)
    for path in ("joins", "record"):
        assert "scale of" in api.post(f"/api/arrangements/{path}", json=asked).json()["error"]
    assert [one.status for one in read_verdicts(searched)] == ["deferred"]


def test_a_seam_follows_the_record(api, searched, join):
    def status(shift_mm=0):
        pieces = laid((join.a, Pose()), (join.b, Pose(0, shift_mm, 0) @ join.b_to_a))
        return [
            (one["status"], bool(one["lines"]))
            for one in api.post("/api/arrangements/seams", json={"pieces": pieces}).json()
        ]

    assert status() == [("", True)] and status(500) == []
    accept_join(searched, join.a, join.b, join.b_to_a)
    assert status() == [("accepted", True)] and status(500) == [("moved", False)]
    retract_join(searched, join.a.fragment, join.b.fragment)
    assert status() == [("retracted", True)]
    reject_join(searched, join.a, join.b)
    assert status() == [("rejected", True)]


def test_groups_that_a_duplicate_links_are_one_card(api, link, searched):
    a, b, c, d = searched.scans()[:4]
    accept_join(searched, a, b, Pose(0, 300, 0), touching=False, note="far apart")
    accept_join(searched, c, d, None)
    link(searched, b.key, c.key)
    [card] = [one for one in api.get("/api/queue/groups").json()["items"] if one["status"]]
    assert len(card["pieces"]) == 4 and card["joins"][0]["decided"]["note"] == "far apart"
    assert [re.search(" (.) ", one["title"])[1] for one in card["joins"]] == ["-", "+", "="]


def test_a_table_can_be_saved_twice_but_does_not_return_once_deleted(client, bones):
    table = {"id": "mine", "version": 0, "name": "trial", "pieces": laid((bones.scans()[0], Pose()))}
    first, second = (client.put("/api/tables", json=table).json() for _ in range(2))
    assert second == first | {"stamps": 2 * first["stamps"][1:]}
    assert len(light_tables(bones)) == 1
    client.delete("/api/tables/mine")
    for version in (0, 1):
        assert client.put("/api/tables", json=table | {"version": version}).json()["kind"] == "TableDeleted"
    assert not light_tables(bones)


def test_a_merge_is_refused_if_a_fragment_was_merged_elsewhere_meanwhile(client, serve, bones):
    serve(bones)
    a, b, c = bones.scans()[:3]
    merge(bones, [c.key, b.key])
    asked = {"names": [a.key, b.key], "seen": {one.key: stated_token(one) for one in (a, b)}}
    assert "changed elsewhere" in client.post("/api/fragments/merge", json=asked).text
    assert bones.fragment(a.key).scans == (a,)
    asked = {"scan": b.key, "name": "apart", "seen": stated_token(b)}
    assert "changed elsewhere" in client.post("/api/fragments/split", json=asked).text
    asked["seen"] = stated_token(bones.scan(b.key))
    client.post("/api/fragments/split", json=asked).raise_for_status()
    assert bones.scan(b.key).fragment == "apart"


def test_a_card_the_table_and_the_note_show_one_seam(api, searched, tmp_path):
    card = api.get("/api/queue/join").json()["items"][0]
    for end, text in (("a", "癸巳卜…"), ("b", "…賓貞旬亡禍")):
        set_transcription(searched, card[end]["key"], text)
    [seam] = api.post("/api/arrangements/seams", json={"pieces": card["pieces"]}).json()
    asked = {"pieces": card["pieces"], "upright": True, "language": "en"}
    (tmp_path / "note.docx").write_bytes(api.post("/api/notes", json=asked).content)
    paragraphs = [one.text for one in docx.Document(tmp_path / "note.docx").paragraphs]
    text = "\n".join(paragraphs)
    assert card["measures"] == seam["measures"] and card["measures"][0] in text
    assert len(set(re.findall(r"(?:along|for) (\d+) mm", text + str(card["findings"])))) == 1
    assert "癸巳卜｜賓貞旬亡禍　[AB, by the wording alone]" in text
    assert api.post("/api/plates/preview", json=asked | {"form": "docx"}).json()["caption"] == paragraphs[0]
    alone = asked | {"pieces": card["pieces"][:1], "form": "docx"}
    assert [api.post(path, json=alone).status_code for path in ("/api/plates/preview", "/api/notes")] == [
        400
    ] * 2


def test_a_deferred_card_keeps_its_pose_and_leaves_once_it_is_settled(api, searched, join):
    defer_join(searched, join.a, join.b, pose := Pose(0, 9, 9) @ join.b_to_a)
    [card] = api.get("/api/queue/deferred").json()["items"]
    assert card["b_to_a"] == pytest.approx(astuple(pose)) and "findings" not in card
    third = next(scan for scan in searched.scans() if scan not in (join.a, join.b))
    for scan in (join.a, join.b):
        accept_join(searched, scan, third, None, touching=False)
    assert not api.get("/api/queue/deferred").json()["items"]
