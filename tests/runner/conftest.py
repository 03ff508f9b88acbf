import pytest

from ctg_tasks.harness.backends.recording import RecordingHFLM


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def generated(monkeypatch):
    """The model behind each finished answer. One beyond `generated.allowed` is interrupted."""

    class Answers(list):
        allowed = 10**9

    seen, generate = Answers(), RecordingHFLM._greedily

    def counting(self, requests):
        for answer in generate(self, requests):
            if len(seen) >= seen.allowed:
                raise KeyboardInterrupt
            seen.append(self.pretrained)
            yield answer

    monkeypatch.setattr(RecordingHFLM, "_greedily", counting)
    return seen
