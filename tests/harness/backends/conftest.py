from types import SimpleNamespace

import pytest

from tests.batch_server import serving_batches
from tests.chat_server import completion
from tests.harness.backends.test_chat_backend import RIGHT, TASK


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-SECRET")
    # No model has to leave the memory, and a sweep of the heap takes longer than the run.
    monkeypatch.setattr("ctg_tasks.runner.runner.gc", SimpleNamespace(collect=lambda: None))
    with serving_batches() as served:
        served.script = lambda prompt, settings: completion(RIGHT[prompt])
        yield served


@pytest.fixture
def ask(ctg, server):
    return lambda *more: ctg("run", "m", "--base-url", server.url, "--tasks", TASK, *more)
