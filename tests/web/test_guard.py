import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

RENAMING = {"scan": "sim001", "name": "changed"}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"host": "other.example", "origin": "http://other.example"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"},
    ],
)
def test_a_stranger_can_neither_read_nor_change(client, bones, headers):
    assert client.get("/", headers=headers).status_code == 403
    assert client.get("/api/fragments", headers=headers).status_code == 403
    assert client.post("/api/fragments/rename", json=RENAMING, headers=headers).status_code == 403
    assert bones.scans_of("sim001")


@pytest.mark.parametrize("shown", [{}, {"authorization": "Bearer guess"}, {"authorization": "Bearer"}])
def test_another_account_can_neither_read_nor_change(client, server, bones, shown):
    with httpx.Client(base_url=server.address, headers=shown, trust_env=False) as other:
        for path in ("/", "/?token=", "/?token=张", "/api/fragments", "/api/exports/backup.zip"):
            assert other.get(path).status_code == 401
        assert other.post("/api/fragments/rename", json=RENAMING).status_code == 401
    assert bones.scans_of("sim001")


def test_the_token_on_the_browsers_command_line_works_once(client, server):
    opened = f"{server.address}?token={server.access.opening_token}"
    assert [httpx.get(opened, trust_env=False).status_code for _ in range(2)] == [200, 401]


def test_a_tab_keeps_its_change_through_a_restart_until_the_new_address_is_opened(server, visit, bones):
    tab = visit(bones)
    tab.settled()
    expect(tab.page).to_have_url(f"{server.address}#/collection?")
    server.access.cookie = "restarted"
    script = (
        "body => { import('./js/lib/saving.js').then(({ save }) => save('POST', 'fragments/rename', body)) }"
    )
    tab.evaluate(script, RENAMING)
    expect(tab.locator("#away")).to_contain_text("Open the whole address")
    assert bones.scans_of("sim001")
    visit(bones)
    tab.settled()
    assert bones.scans_of("changed")


def test_the_page_itself_can(client, server, bones):
    headers = {"origin": server.address.rstrip("/"), "sec-fetch-site": "same-origin"}
    assert client.post("/api/fragments/rename", json=RENAMING, headers=headers).status_code == 200
    assert bones.history()[0].author == "tester"


def test_a_link_from_elsewhere_opens_only_the_page(client):
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert (
        "frame-ancestors 'none'"
        in client.get("/", headers=headers).raise_for_status().headers["content-security-policy"]
    )
    assert client.get("/api/exports/decisions.json", headers=headers).status_code == 403


def test_another_page_in_the_browser_gets_nothing(amend, server, serve, browser, bones):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()

    script = """async ([address, key]) => {
        await fetch(`${address}api/history/undo`, { method: "POST", mode: "no-cors" }).catch(() => {});
        await fetch(`${address}api/search/duplicates`, { method: "POST", mode: "no-cors" }).catch(() => {});
        const picture = Object.assign(new Image(), { src: `${address}api/scans/${key}/thumbnail` });
        return Promise.allSettled([fetch(`${address}api/fragments`), picture.decode()])
            .then((all) => all.map((one) => one.status));
    }"""
    bench, key = serve(bones), bones.scans()[0].key
    amend(bones, key, side="reverse")
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other, browser.new_page() as page:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        outcomes = page.evaluate(script, [server.address, key])
        other.shutdown()
    assert outcomes == ["rejected", "rejected"]
    assert not bones.history()[0].undone and not bench.jobs.running()


@pytest.mark.parametrize(
    "path", ["/%2e%2e/app.py", "/..%2fapp.py", "/api/exports/..%2fx", "/api/scans/x/picture"]
)
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code in (400, 404)


@pytest.mark.parametrize("name", ["../a.png", "/a.png", "a/../../b.png", "..\\a.png", "a\0.png"])
def test_an_upload_stays_in_its_folder(client, name):
    upload = client.post("/api/uploads").json()
    answer = client.put(f"/api/uploads/{upload}", files={"files": (quote(name, safe=""), b"x")})
    assert "cannot have this name" in answer.json()["error"]


@pytest.mark.parametrize("job", ["uploads/{upload}/add", "scans/{scan}/catalogue"])
def test_an_uploaded_table_cannot_name_other_files(client, serve, bones, simulated, job):
    upload, table = client.post("/api/uploads").json(), f"file,id,label\n{simulated[0] / 'sim001.png'},x,x\n"
    client.put(f"/api/uploads/{upload}", files={"files": ("list.csv", table.encode())})
    path = job.format(upload=upload, scan=bones.scans()[0].key)
    job = serve(bones).jobs.get(client.post(f"/api/{path}", json={"catalogue": upload}).json()["id"])
    job.ended.wait()
    fault = job.error or job.result["failures"][0]
    assert fault.startswith("list.csv") and "not among the files that were chosen" in fault
    assert not bones.scans_of("x")


@pytest.mark.parametrize(
    "body",
    [
        '{"scans": ["KEY"], "dpi": NaN}',
        '{"scans": ["KEY"], "dpi": 0}',
        '{"scans": ["KEY"], "side": "top"}',
        '{"book": "\\ud800"}',
        "{",
        "[]",
    ],
)
def test_bad_input_is_answered_in_words_and_changes_nothing(client, bones, body):
    body = body.replace("KEY", bones.scans()[0].key)
    answer = client.post(
        "/api/fragments/describe", content=body, headers={"content-type": "application/json"}
    )
    assert answer.status_code in (400, 422) and answer.json()["error"]
    assert len(bones.history()) == 1
