import gzip
import hashlib
import io
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from mixladder.data.ingest import fetch
from mixladder.errors import MixladderError

CONTENT = b"y,x,id\n1,2,a\n2,3,a\n4,4,b\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.proof = self.headers["Authorization"]
        self.send_response(404 if "absent" in self.path else 200)
        self.send_header("Content-Length", str(len(CONTENT) + ("cut" in self.path)))
        self.end_headers()
        self.wfile.write(CONTENT)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_study_reads_its_url_and_fetches_it_once(server, prepared):
    data = {"url": f"{server.url}/a%20study.csv?raw=1", "sha256": SHA256}
    for _ in range(2):
        assert prepared(None, data, models={"m": "y ~ x + (1 | id)"}).table["y"].tolist() == [1, 2, 4]
    assert len(server.asked) == 1


def test_a_misspelt_column_of_fetched_data_is_named(server, prepared):
    with pytest.raises(MixladderError, match=r'"idd" is not a column.*Did you mean "id"'):
        prepared(None, {"url": f"{server.url}/a.csv", "sha256": SHA256}, models={"m": "y ~ x + (1 | idd)"})


@pytest.mark.parametrize(
    ("name", "sha256", "message"),
    [("a.csv", "0" * 64, SHA256), ("absent.csv", SHA256, "404"), ("cut.csv", SHA256, "Cannot download")],
)
def test_a_failed_download_leaves_no_file_and_shows_no_secret(
    server, tmp_path, capsys, monkeypatch, name, sha256, message
):
    url = server.url.replace("//", "//me:secret@") + f"/{name}?token=secret"
    monkeypatch.setattr(pooch.get_logger(), "handlers", [logging.StreamHandler(log := io.StringIO())])
    with pytest.raises(MixladderError, match=message) as caught:
        fetch.locate(None, url, sha256, tmp_path)
    assert "secret" not in str(caught.value) + str(capsys.readouterr()) + log.getvalue()
    assert name in log.getvalue()
    assert not list(tmp_path.iterdir())


def test_credentials_reach_the_server_and_no_file(server, tmp_path):
    path = fetch.locate(
        None, server.url.replace("//", "//me:secret@") + "/a.csv?token=secret", SHA256, tmp_path
    )
    assert (server.asked, server.proof) == (["/a.csv?token=secret"], "Basic bWU6c2VjcmV0")
    assert list(tmp_path.iterdir()) == [path] == [tmp_path / "a.csv"]


def test_a_download_past_the_limit_is_refused(server, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "MOST_BYTES", 10)
    with pytest.raises(MixladderError, match="limit"):
        fetch.locate(None, f"{server.url}/a.csv", SHA256, tmp_path)


def test_a_local_file_is_preferred_and_checked_too(server, tmp_path):
    path = tmp_path / "local.csv"
    path.write_bytes(CONTENT)
    assert fetch.locate(str(path), server.url, SHA256, tmp_path) == path
    path.write_bytes(CONTENT + b"5,5,b\n")
    with pytest.raises(MixladderError, match=r"local\.csv is not the file"):
        fetch.locate(str(path), server.url, SHA256, tmp_path)
    assert not server.asked


def test_a_fetched_file_is_read_and_reshaped_as_a_local_one_is(server, prepared, monkeypatch):
    content = gzip.compress(b"My study\nID;y1;y2\na;1,5;2\nb;3;4,5\n")
    monkeypatch.setitem(globals(), "CONTENT", content)
    data = {"url": f"{server.url}/a.csv.gz", "sha256": hashlib.sha256(content).hexdigest()}
    data["wide"] = {"stubs": "y", "time": "t"}
    assert prepared(None, data, models={"m": "y ~ t + (1 | id)"}).table["y"].tolist() == [1.5, 2, 3, 4.5]
