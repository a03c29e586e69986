import re
import subprocess
import sys

import httpx
import pytest
from typer.testing import CliRunner

from estampage.cli.main import app
from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.web import server
from estampage.workflows.light_table.tables import light_tables, save_light_table


def test_the_command_serves_a_new_collection_on_loopback(tmp_path):
    command = [sys.executable, "-m", "estampage", "serve", tmp_path / "new", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = re.search(r"(http://127\.0\.0\.1:\d+/)\?token=\w+", process.stdout.readline())
            with httpx.Client(base_url=printed[1], trust_env=False, timeout=120) as client:
                assert client.get("api/fragments").status_code == 401
                assert "<title>" in client.get(printed[0]).text
                assert client.get("api/fragments").json()["total"] == 0
        finally:
            process.terminate()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "a.jpg").touch()
    with pytest.raises(EstampageError, match="holds other files"):
        server.open_collection(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["a.jpg"]


def test_a_taken_port_is_refused_if_asked_for_and_else_passed_over(monkeypatch):
    with server.listen(0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(EstampageError, match=f"port {port}"):
            server.listen(port)
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listen(None) as other:
            assert other.getsockname()[0] == "127.0.0.1" and other.getsockname()[1] != port


def test_history_and_undo_pass_over_a_light_tables_saves(tmp_path):
    def run(command):
        return CliRunner().invoke(app, [command, str(tmp_path)])

    with Collection(tmp_path, create=True) as collection:
        collection.put_scans([Scan("k", "1", "", "", 300)])
        save_light_table(collection, {"id": "", "version": 0, "name": "trial", "pieces": []})
        assert len(run("history").output.splitlines()) == 1
        assert run("undo").output == "Undone: Add scans\n"
        assert "nothing to undo" in str(run("undo").exception)
        assert light_tables(collection)
