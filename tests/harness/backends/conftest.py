import pytest

from tests.chat_server import completion, serving
from tests.harness.backends.test_chat_backend import RIGHT, TASK


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-SECRET")
    with serving() as served:
        served.script = lambda prompt, settings: completion(RIGHT[prompt])
        yield served


@pytest.fixture
def ask(ctg, server):
    return lambda *more: ctg("run", "m", "--base-url", server.url, "--tasks", TASK, *more)
