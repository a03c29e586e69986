import io
import json
import os
import re
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import BaseRequestHandler, TCPServer
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from estampage.exchange import downloads
from estampage.workflows.scans.add import add
from estampage.workflows.scans.listing import list_scans

REAL_MANIFESTS = Path(__file__).parents[5] / "shared" / "data" / "iiif"


@pytest.fixture
def server(monkeypatch, plain_rubbing):
    """Gives the `answers` set for a path in turn, the last for ever; any other .jpg or .png is a rubbing."""
    mock = SimpleNamespace(answers={}, asked=[], waits=[], refuses="?", info=None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mock.asked.append(self.path)
            answers = mock.answers.get(self.path) or [self.picture()]
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            if answer == "silence":
                return time.sleep(0.5)
            if isinstance(answer, dict):
                answer = 200, {}, json.dumps(answer).encode()
            status, headers, body = answer
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def picture(self):
            if mock.info and self.path.endswith("/info.json"):
                return mock.info
            if self.path.startswith(mock.refuses):
                return 403, {}, b""
            encoded = io.BytesIO()
            plain_rubbing(dpi=100).save(encoded, "JPEG", comment=self.path)
            return (200, {}, encoded.getvalue()) if self.path.endswith((".jpg", ".png")) else (404, {}, b"")

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(downloads, "time", SimpleNamespace(sleep=mock.waits.append, monotonic=time.monotonic))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        mock.url = f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        httpd.shutdown()


def serve_manifest(server, images, **properties):
    """A version 3 manifest with a canvas for each label and image address."""
    canvases = [
        {
            "type": "Canvas",
            "label": {"zh": [label]},
            "width": 3000,
            "items": [{"items": [{"body": {"id": address, "type": "Image"}}]}],
        }
        for label, address in images.items()
    ]
    address = f"{server.url}/manifest"
    manifest = {"id": address, "type": "Manifest", "label": {"en": ["R 007"]}, "items": canvases}
    server.answers["/manifest"] = [manifest | properties]
    return address


def test_two_manifests_with_one_label_are_two_objects(empty, server):
    for number, side in enumerate(("recto", "verso")):
        images = {side: f"{server.url}/{number}.jpg"}
        add(empty, serve_manifest(server, images, id=f"{server.url}/object{number}"))
    assert [(scan.label, scan.id_doubt) for scan in empty.scans()] == [
        ("R 007正", ""),
        ("R 007 (2)反", "taken"),
    ]


def test_a_manifest_gives_sides_rights_and_scale_and_is_fetched_once(empty, server):
    images = {"正": f"{server.url}/a.jpg", "反": f"{server.url}/b.jpg"}
    scale = [{"physicalScale": 0.001, "physicalUnits": "cm"}]
    address = serve_manifest(server, images, service=scale, rights="CC0")
    for _ in range(2):
        assert not add(empty, address).failures
    assert [scan.label for scan in empty.scans()] == ["R 007正", "R 007反"]
    row = list_scans(empty)[0]
    assert (row["dpi_source"], row["rights"], round(row["width_mm"])) == ("manifest", "CC0", 20)
    assert server.asked == ["/manifest", "/a.jpg", "/b.jpg", "/manifest"]
    assert not any(empty.cache.folder.glob("downloads/*"))


def test_a_stopped_download_resumes(empty, server):
    def stop(stage, done, total):
        if (stage, done) == ("Downloading", 1):
            raise KeyboardInterrupt

    address = serve_manifest(server, {"1": f"{server.url}/a.jpg", "2": f"{server.url}/b.jpg"})
    with pytest.raises(KeyboardInterrupt):
        add(empty, address, progress=stop)
    assert len(add(empty, address).added) == 2
    assert server.asked.count("/a.jpg") == 1


def test_passing_faults_are_retried_after_the_time_asked_for(empty, server, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_S", 0.3)
    address = serve_manifest(server, {"1": f"{server.url}/a.jpg"})
    later = formatdate(time.time() + 60, usegmt=True)
    server.answers["/manifest"][:0] = [
        (429, {"Retry-After": "7"}, b""),
        (503, {"Retry-After": later}, b""),
        "silence",
    ]
    assert len(add(empty, address).added) == 1
    assert server.waits == [7, pytest.approx(55, abs=5), 4]


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        ((404, {}, b""), "404", 1),
        ((500, {}, b""), "500", 4),
        ((429, {"Retry-After": "86400"}, b""), "asks to wait", 1),
        ((200, {"Content-Length": "5000"}, b"cut"), "no complete answer", 4),
        ((200, {"Content-Length": str(10**12)}, b""), "over the limit", 1),
        ((200, {}, b"<html>Please log in</html>"), "not a picture", 1),
    ],
)
def test_a_picture_that_cannot_be_had_is_named_and_the_rest_goes_in(empty, server, answer, cause, requests):
    server.answers["/b.jpg"] = [answer]
    summary = add(empty, serve_manifest(server, {"1": f"{server.url}/a.jpg", "2": f"{server.url}/b.jpg"}))
    (failure,) = summary.failures
    assert failure.startswith(f"{server.url}/b.jpg") and cause in failure
    assert (len(summary.added), server.asked.count("/b.jpg")) == (1, requests)


def test_a_manifest_cannot_read_a_local_file(empty, server, save, tmp_path):
    private = save("private.png")
    server.answers["/moved.jpg"] = [(302, {"Location": private.as_uri()}, b"")]
    addresses = [private.as_uri(), str(private), private.name, f"{server.url}/moved.jpg"]
    serve_manifest(server, dict(zip("1234", addresses, strict=True)))
    (tmp_path / "manifest.json").write_text(json.dumps(server.answers["/manifest"][0]))
    server.answers["/all"] = [{"type": "Collection", "items": [{"id": str(tmp_path / "manifest.json")}]}]
    summary = add(empty, [tmp_path / "manifest.json", f"{server.url}/all"])
    assert (len(summary.failures), empty.scans()) == (5, [])


def test_collections_may_nest_loop_and_hold_nonsense(empty, server):
    address = serve_manifest(server, {"1": f"{server.url}/a.jpg"})
    server.answers["/bad"] = [{"type": "Manifest", "items": [7]}]
    server.answers["/outer"] = [{"type": "Collection", "items": [{"id": f"{server.url}/inner"}]}]
    inner = {"collections": [{"@id": f"{server.url}/outer"}], "manifests": [f"{server.url}/bad", address]}
    server.answers["/inner"] = [{"@type": "sc:Collection", **inner}]
    summary = add(empty, f"{server.url}/outer")
    assert [scan.label for scan in summary.added] == ["R 007"]
    assert "/bad: not valid IIIF" in summary.failures[0]


def jpeg(picture):
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=95)
    return [(200, {}, encoded.getvalue())]


def serve_service(server, bodies, *, version=2, **image):
    """A manifest with a canvas for each selector, all on the image service /s, which refuses by default."""
    service = {"id": f"{server.url}/s", "type": f"ImageService{version}"}
    source = {"id": f"{server.url}/small.jpg", "type": "Image", "service": [service], **image}
    address = serve_manifest(server, {str(number): "" for number in range(len(bodies))})
    for canvas, selector in zip(server.answers["/manifest"][0]["items"], bodies, strict=True):
        specific = {"type": "SpecificResource", "source": source, "selector": selector}
        canvas["items"][0]["items"][0]["body"] = specific if selector else source
    server.refuses = "/s/"
    return address


def widths_mm(collection):
    return [round(row["width_mm"]) for row in list_scans(collection)]


@pytest.mark.parametrize("path", ["/s/full/full/0/default.jpg", "/s/full/max/0/default.jpg", "/small.jpg"])
@pytest.mark.parametrize("dpi", [None, 300])
def test_a_picture_that_the_server_shrank_keeps_its_true_size(empty, server, plain_rubbing, path, dpi):
    full = plain_rubbing()
    address = serve_service(server, [None], width=full.width, height=full.height)
    server.answers[path] = jpeg(plain_rubbing(dpi=150))
    for _ in range(2):
        assert any("only at 50% of its full size" in note for note in add(empty, address, dpi=dpi).notes)
        assert widths_mm(empty) == [20]
    assert server.asked.count(path) == 1


@pytest.mark.parametrize("offer", [{"tiles": [{"width": 256, "scaleFactors": [1, 2]}]}, {"maxWidth": 256}])
def test_a_capped_picture_is_joined_from_tiles(empty, server, plain_rubbing, offer):
    full = plain_rubbing()
    address = serve_service(server, [None], version=3)
    server.answers["/s/info.json"] = [
        {"width": full.width, "height": full.height, "profile": "level1"} | offer
    ]
    server.answers["/s/full/max/0/default.jpg"] = jpeg(plain_rubbing(dpi=100))
    for x, y in ((0, 0), (256, 0), (0, 256), (256, 256)):
        tile = full.crop((x, y, min(x + 256, full.width), min(y + 256, full.height)))
        size = f"{tile.width},{tile.height}"
        server.answers[f"/s/{x},{y},{size}/{size}/0/default.jpg"] = jpeg(tile)
    assert not add(empty, address).notes
    with Image.open(empty.original_path(empty.scans()[0].original)) as stored:
        assert np.abs(np.array(stored.convert("L"), int) - np.array(full)).mean() < 1
    assert not any(empty.cache.folder.glob("downloads/*"))


@pytest.mark.parametrize("server_cuts", [True, False])
def test_regions_of_one_image_are_fragments_of_their_own(empty, server, plain_rubbing, server_cuts):
    left, right = plain_rubbing(), plain_rubbing(8)
    sheet = Image.new("L", (2 * right.width, right.height), 255)
    sheet.paste(left, (0, 0))
    sheet.paste(right, (right.width, 0))
    first = f"0,0,{left.width},{left.height}"
    selectors = [
        {"type": "FragmentSelector", "value": f"xywh={first}"},
        {"type": "ImageApiSelector", "region": "pct:50,0,50,100", "rotation": "90"},
    ]
    scale = {"physicalScale": 1 / 300, "physicalUnits": "in"}
    address = serve_service(server, selectors, width=sheet.width, height=sheet.height)
    server.answers["/s/info.json"] = [{"width": sheet.width, "height": sheet.height, "service": scale}]
    if server_cuts:
        server.answers[f"/s/{first}/full/0/default.jpg"] = jpeg(left)
        server.answers["/s/pct:50,0,50,100/full/90/default.jpg"] = jpeg(right.rotate(-90, expand=True))
    else:
        server.answers["/s/full/full/0/default.jpg"] = jpeg(sheet)
    for _ in range(2):
        assert not add(empty, address).failures
        assert widths_mm(empty) == [20, 30]
    assert {(round(scan.dpi), scan.dpi_source) for scan in empty.scans()} == {(300, "manifest")}
    assert not any(empty.cache.folder.glob("downloads/*"))


def test_a_passing_fault_does_not_bring_the_thumbnail_in(empty, server):
    address = serve_service(server, [None])
    server.answers["/s/full/full/0/default.jpg"] = [(503, {}, b"")]
    assert "503" in add(empty, address).failures[0]
    assert "/small.jpg" not in server.asked


@pytest.mark.parametrize(
    ("scheme", "answer"), [("socks4", b""), ("socks5", b"\x05\xff"), ("socks5", b"HTTP")]
)
def test_a_proxy_that_does_not_work_is_named(empty, server, monkeypatch, scheme, answer):
    class Proxy(BaseRequestHandler):
        def handle(self):
            self.request.recv(64)
            self.request.sendall(answer)

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        (failure,) = add(empty, f"{server.url}/manifest").failures
        proxy.shutdown()
    assert "computer's proxy" in failure


@pytest.mark.skipif(not REAL_MANIFESTS.is_dir(), reason="the real manifests are not here")
@pytest.mark.parametrize(
    ("name", "pictures", "rights"),
    [
        ("v2-biblissima-reconstruction", 22, ""),
        ("v2-british-library", 20, "publicdomain/mark"),
        ("v2-ghent", 1, "by-sa/4.0"),
        ("v2-malformed-annotation", 1, ""),
        ("v2-physical-dimensions", 1, ""),
        ("v2-wales-multilingual", 12, "publicdomain/mark"),
        ("v3-collection", 2, ""),
        ("v3-ghent-choices", 1, ""),
        ("v3-missing-image", 3, ""),
        ("v3-museum-kranenburgh", 6, "by/4.0"),
        ("v3-plain-image", 1, ""),
        ("v3-right-to-left", 5, ""),
        ("v3-svg-annotation", 1, ""),
    ],
)
def test_real_manifests(empty, server, name, pictures, rights):
    def local(name):
        text = json.dumps(json.loads((REAL_MANIFESTS / f"{name}.json").read_bytes()))
        return [json.loads(re.sub(r"(?i)https?://", f"{server.url}/", text))]

    server.answers["/manifest"], server.info = local(name), {"width": 118, "height": 157}
    members = "/iiif.io/api/cookbook/recipe/0032-collection/manifest-0"
    server.answers |= {f"{members}1.json": local("v2-ghent"), f"{members}2.json": local("v3-plain-image")}
    summary = add(empty, f"{server.url}/manifest")
    assert (summary.failures, len(empty.fragments())) == ([], pictures)
    assert all(rights in scan.metadata.get("rights", "") for scan in empty.scans())
    assert not any("</" in value for scan in empty.scans() for value in scan.metadata.values())
    if name == "v2-physical-dimensions":
        assert empty.scans()[0].dpi == pytest.approx(118 / 3, abs=0.01)  # 118 pixels show 3 inches
