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

    seen, generate = Answers(), RecordingHFLM._generate_continuously

    def counting(self, *arguments):
        for answer in generate(self, *arguments):
            if len(seen) >= seen.allowed:
                raise KeyboardInterrupt
            seen.append(self.pretrained)
            yield answer

    monkeypatch.setattr(RecordingHFLM, "_generate_continuously", counting)
    return seen
