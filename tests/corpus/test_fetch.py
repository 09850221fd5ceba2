from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from learnersim import LearnersimError
from learnersim.corpus import read_corpus
from learnersim.corpus.fetch import DOWNLOADS, Download, fetch_corpus

SENTENCE = b"1\thello\t_\tINTJ\t_\t_\t0\troot\t_\t_\n"


@pytest.fixture
def served_file(write_file, monkeypatch):
    """The one file of a corpus called `tiny`, on a loopback server."""
    file = write_file("served/a.conllu", SENTENCE)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        base_url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(
            DOWNLOADS, "tiny", Download(base_url, {file.name: sha256(SENTENCE).hexdigest()}, "")
        )
        yield file
        server.shutdown()


def test_fetch_downloads_once_and_preserves_edited_files(served_file, tmp_path):
    directory = fetch_corpus("tiny", tmp_path / "output")
    assert read_corpus(directory)[0].words == ("hello",)
    served_file.unlink()
    assert fetch_corpus("tiny", directory) == directory
    (directory / served_file.name).write_bytes(b"edited")
    with pytest.raises(LearnersimError, match="a different a.conllu"):
        fetch_corpus("tiny", directory)


def test_failed_download_leaves_no_file(served_file, tmp_path):
    served_file.write_bytes(b"changed")
    with pytest.raises(LearnersimError, match="SHA256"):
        fetch_corpus("tiny", tmp_path / "output")
    served_file.unlink()
    with pytest.raises(LearnersimError, match="404"):
        fetch_corpus("tiny", tmp_path / "output")
    assert not list((tmp_path / "output").iterdir())
