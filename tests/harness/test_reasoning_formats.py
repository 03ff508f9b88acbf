"""Reasoning formats, known and not, from a real tokenizer's template to the saved verdict."""

import pytest
from lm_eval.models.huggingface import HFLM
from transformers import AutoTokenizer

from ctg_tasks import results
from ctg_tasks.harness.reasoning_format import unknown_format_of
from ctg_tasks.training import reward
from tests.harness.backends.test_generation_facts import ANSWER, TASK, THOUGHT, first_prompt, saying
from tests.scripted import ScriptedLM, save_run

# Each has its special tokens, and what stands before the reasoning, the answer and the turn's end.
FORMATS = {
    "Kimi K3": (
        "<|open|> <|close|> <|sep|>",
        "<|open|>think<|sep|>",
        "<|close|>think<|sep|><|open|>response<|sep|>",
        "<|close|>response<|sep|><|close|>message<|sep|>",
    ),
    "Muse": (
        "<|message|> <|eom|> <|start|>",
        " to=self<|message|>",
        "<|eom|><|start|>assistant to=user<|message|>",
        "",
    ),
    "Inkling": (
        "<|content_thinking|> <|end_message|> <|message_model|> <|content_text|>",
        "<|content_thinking|>",
        "<|end_message|><|message_model|><|content_text|>",
        "<|end_message|>",
    ),
    "made up": ("<|mull|> <|say|> <|done|>", "<|mull|>\n", "\n<|say|>aloud\n", "<|done|>goodbye"),
}


def template(name, opens):
    _, opening, closing, ending = FORMATS[name]
    return (
        "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}<|im_start|>{% else %}"
        f"{{% if m.thinking %}}{{{{ {opening!r} + m.thinking + {closing!r} }}}}{{% endif %}}"
        f"{{{{ m.content + {ending!r} }}}}{{% endif %}}{{% endfor %}}"
        f"{{% if add_generation_prompt %}}{{{{ {opening if opens else ''!r} }}}}{{% endif %}}"
    )


def tokenizer_of(folder, name, opens=False):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(FORMATS[name][0].split(), special_tokens=True)
    tokenizer.chat_template = template(name, opens)
    return tokenizer


def written(name, opens=False, thought=THOUGHT, answer=ANSWER):
    _, opening, closing, ending = FORMATS[name]
    return f"{'' if opens else opening}{thought}{closing}{answer}{ending}"


@pytest.mark.parametrize(
    ("name", "opens"),
    [*((name, False) for name in FORMATS), ("Kimi K3", True), ("made up", True)],
)
def test_a_local_model_is_scored_on_its_answer_alone(tiny_model, name, opens):
    tokenizer = tokenizer_of(tiny_model, name, opens)
    lm = saying(HFLM, tiny_model, written(name, opens), tokenizer=tokenizer)
    figures, sample = first_prompt(lm)
    assert (sample["filtered_resps"], figures["sound_score"]) == ([ANSWER], 1)
    figures, sample = first_prompt(lm, limit=16)
    assert (sample["ctg_verdict"]["flags"], figures["coverage"]) == (["unfinished_reasoning"], 0)


def test_an_engines_answers_can_be_scored_again_without_the_tokenizer(tiny_model, tmp_path):
    class Engine(ScriptedLM):
        """As vLLM, it has a tokenizer and keeps special tokens."""

        tokenizer = tokenizer_of(tiny_model, "made up")

        def apply_chat_template(self, chat_history, add_generation_prompt=True):
            return self.tokenizer.apply_chat_template(chat_history, tokenize=False)

    lm = Engine(lambda rule, doc: written("made up", answer="I filled a mug."))
    save_run(tmp_path / "runs", lm, TASK, limit=1)
    for folder in (tmp_path / "runs", results.rescore(tmp_path / "runs")):
        (row,) = results.leaderboard(folder).rows
        assert row.runs[TASK].figures["coverage"].value == 1 / 4


@pytest.mark.parametrize("name", FORMATS)
def test_the_reward_does_not_pay_for_reasoning(tiny_model, name):
    tokenizer, good, bad = tokenizer_of(tiny_model, name), "The dog chased a ball.", "It rained."
    ids = [tokenizer.encode(written(name, False, *pair)) for pair in ((good, bad), (bad, good))]
    assert reward(
        tokenizer.batch_decode(ids, skip_special_tokens=True),
        {"kind": "keywords", "words": ["dog", "ball"]},
        prompts=[[{"role": "user", "content": "Use dog and ball."}]] * 2,
        completion_ids=ids,
        processing_class=tokenizer,
    ) == [0, 1]


def test_a_response_template_serves_where_the_chat_template_drops_reasoning(tiny_model):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    assert unknown_format_of(tokenizer) is None
    marks = {"open": "[MULL]", "close": ["[/MULL]", "[END]"]}
    tokenizer.response_template = {"fields": {"thinking": marks, "content": {"close": "[STOP]"}}}
    rewrite = unknown_format_of(tokenizer).as_think_tags
    assert rewrite("Write.", "[MULL]Hm.[/MULL]Rain.[STOP]") == "<think>Hm.</think>Rain."
    assert rewrite("Write.[MULL]\n", "Hm.") == "<think>Hm."
    assert rewrite("Write.", "Rain fell on [MULL].") == "Rain fell on [MULL]."


def test_a_known_format_is_saved_as_it_was_written(tiny_model):
    assert [name for name in FORMATS if unknown_format_of(tokenizer_of(tiny_model, name))] == [
        "made up"
    ]
