import pytest

from ctg_tasks.harness.backends.recording import RecordingHFLM


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def generated(monkeypatch):
    """The model behind each finished answer. A batch beyond `generated.allowed` is interrupted."""

    class Answers(list):
        allowed = 10**9

    seen, generate = Answers(), RecordingHFLM._model_generate

    def counting(self, *args, **kwargs):
        if len(seen) >= seen.allowed:
            raise KeyboardInterrupt
        tokens = generate(self, *args, **kwargs)
        seen.extend(self.pretrained for facts in self._recorder.facts if facts)
        return tokens

    monkeypatch.setattr(RecordingHFLM, "_model_generate", counting)
    return seen
