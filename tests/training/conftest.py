import json

import pytest


@pytest.fixture
def script(monkeypatch):
    """Replaces generation, so that evaluation n covers the keywords of `plan[n]` of 4 prompts."""
    from ctg_tasks.harness.live.models import LiveLM
    from tests.scripted import FILLER, obeying

    def follow(*plan):
        remaining = list(plan)

        def generate_until(self, requests):
            if isinstance(right := remaining.pop(0), Exception):
                raise right
            answers = [obeying(json.loads(each.doc["constraint"])) for each in requests]
            return answers[:right] + [FILLER] * (len(requests) - right)

        monkeypatch.setattr(LiveLM, "generate_until", generate_until)

    return follow
