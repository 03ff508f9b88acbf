import pytest

from tests.chat_server import serving
from tests.sense.scripted_judges import judging


@pytest.fixture
def server(upstream, tmp_path, monkeypatch):
    """A judge that is always right, and an empty cache."""
    monkeypatch.setenv("CTG_CACHE_DIR", str(tmp_path / "cache"))
    with serving() as server:
        server.script = judging()
        yield server
