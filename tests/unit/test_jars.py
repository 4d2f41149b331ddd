import functools
import hashlib
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from pathkb import PathkbError
from pathkb_cypher.local.jars import verified_jars

JAR = b"the real jar"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The jar's file on a mirror of our own."""
    (tmp_path / "mirror/org").mkdir(parents=True)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("PATHKB_MAVEN_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PATHKB_CACHE", str(tmp_path / "cache"))
        yield tmp_path / "mirror/org/a.jar"
        server.shutdown()


@pytest.fixture
def pinned(write):
    return write(f"org/a.jar {hashlib.sha256(JAR).hexdigest()}\n")


@pytest.mark.parametrize("damaged", [JAR[:5], JAR.upper()])
def test_a_damaged_jar_in_the_cache_is_replaced(mirror, pinned, damaged):
    mirror.write_bytes(JAR)
    (cached,) = verified_jars(pinned)
    Path(cached).write_bytes(damaged)
    assert [Path(jar).read_bytes() for jar in verified_jars(pinned)] == [JAR]


def test_a_damaged_download_is_refused_and_not_kept(mirror, pinned, tmp_path):
    mirror.write_bytes(JAR[:5])
    with pytest.raises(PathkbError, match="SHA-256"):
        verified_jars(pinned)
    assert not list((tmp_path / "cache").rglob("*.jar"))


def test_a_failed_download_names_the_setting(mirror, pinned):
    with pytest.raises(PathkbError, match="PATHKB_MAVEN_URL"):
        verified_jars(pinned)
