"""An address's password and token reach its server, and no file or message."""

import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from commands import Workspace, contents
from datasets import data_path

from mixladder.cli.main import main

CONTENT = data_path("sleepstudy.csv").read_bytes()
SIGNED_IN = "Basic " + base64.b64encode(b"me:sesame").decode()


class Guarded(BaseHTTPRequestHandler):
    def do_GET(self):
        allowed = self.headers["Authorization"] == SIGNED_IN and self.path.endswith("?token=sesame")
        self.send_response(200 if allowed else 401)
        self.end_headers()
        self.wfile.write(CONTENT * allowed)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("MIXLADDER_DATA_URL", "")
    with HTTPServer(("127.0.0.1", 0), Guarded) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        work, url = Workspace(tmp_path), f"http://me:sesame@127.0.0.1:{server.server_port}/a.csv?token=sesame"
        work.change(
            data={"url": url, "sha256": hashlib.sha256(CONTENT).hexdigest()},
            sensitivity={"late": {"data": {"keep": "Days > 1"}}},
        )
        yield work
        server.shutdown()


def test_a_run_downloads_with_them_and_keeps_them_nowhere(work):
    said = work.run("--verbose", "results/study/sensitivity/late/data/analysis.parquet")
    files = contents(work.output)
    assert files["sensitivity/late/data/downloads/a.csv"] == CONTENT
    assert {"ingest", "prepare", "report"} <= {
        name.split("/")[1] for name in files if name.startswith("settings/")
    }
    assert [name for name, content in files.items() if b"sesame" in content] == []
    assert "sesame" not in said


def test_a_check_downloads_with_them(work, capsys):
    assert main(["check", str(work.study)]) == 0
    assert "180 rows" in capsys.readouterr().out
