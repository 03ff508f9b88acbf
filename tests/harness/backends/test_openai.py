"""The documented OpenAI command, against a compatible server on loopback."""

import os
import re
import shlex
import subprocess
import time
from itertools import cycle
from pathlib import Path

import pytest

from ctg_tasks import results
from ctg_tasks.harness.backends.server import NO_PENALTIES
from tests.chat_server import completion, failure, serving
from tests.models import lm_eval_command, run, saved_results
from tests.scripted import scores, sentence_with

DOCS = Path(__file__).parents[3] / "docs" / "how-to" / "api-or-reasoning-model.md"


def documented_command(url):
    text = re.search(r"lm_eval (--model ctg-chat.*?) --limit 48", DOCS.read_text(), re.DOTALL)
    words = shlex.split(text[1].replace("\\\n", " "))
    words[words.index("--model_args") + 1] += f",base_url={url}"
    return lm_eval_command(*words, "--metadata", '{"ctg_english": false}')


@pytest.mark.parametrize("prompts", [1728, pytest.param(27_648, marks=pytest.mark.slow)])
def test_a_run_survives_errors_null_content_and_being_killed(upstream, tmp_path, prompts):
    items = {item["prompt"]: item for item in results.export("ordered_commongen")[:prompts]}
    flaky = dict(zip(list(items)[::700], cycle([429, 500])))
    failures = len(flaky)
    silent = next(iter(items.values()))["cluster"]

    def script(prompt, settings):
        if prompt in flaky:
            return failure(flaky.pop(prompt), "Try again.")
        words = items[prompt]["id"].partition("/")[0].split("+")
        return completion(None if items[prompt]["cluster"] == silent else sentence_with(words))

    with serving() as server:
        server.script, key = script, {"OPENAI_API_KEY": "sk-test"}
        command, quiet = (
            [*documented_command(server.url), "--limit", str(prompts)],
            subprocess.DEVNULL,
        )
        with subprocess.Popen(command, cwd=tmp_path, env=os.environ | key, stderr=quiet) as first:
            while len(server.asked) < prompts // 3:
                assert first.poll() is None
                time.sleep(0.1)
            first.kill()
        run(command, tmp_path, **key)

    assert len({prompt for prompt, _ in server.asked}) == prompts
    assert not flaky
    answered = [prompt for prompt, _ in server.asked if items[prompt]["cluster"] != silent]
    assert len(answered) - len(set(answered)) - failures < 200  # on their way when it was killed
    sent = {"model": "MODEL", "temperature": 0, "max_tokens": 128, "seed": 1234}
    assert all(
        body == sent | NO_PENALTIES | {"stop": ["<|endoftext|>"]} for _, body in server.asked
    )
    assert server.callers == {("/v1/chat/completions", "Bearer sk-test")}
    got = scores(saved_results(tmp_path), "ordered_commongen")
    empty = sum(item["cluster"] == silent for item in items.values()) / prompts
    assert (got["coverage_with_order"], got["invalid_rate"]) == pytest.approx((1 - empty, empty))
