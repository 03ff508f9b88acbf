"""Reasoning, token limits and chunks, through real lm-eval back ends and again from saved runs."""

import json

import pytest
from lm_eval.models.huggingface import HFLM
from transformers import AutoModelForCausalLM, AutoTokenizer

from ctg_tasks import check, results
from ctg_tasks.harness.backends.hf import CtgHFLM
from tests.models import saved_responses, saved_results
from tests.scripted import ScriptedLM, evaluate, obeying, save_run, scores

TASK = "ctg_lexical_builtin"
ANSWER = "I took the kettle from the stove and filled a mug on the counter."
THOUGHT = "A kettle on a stove, and a mug on a counter would do."


class OpensReasoning(ScriptedLM):
    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        return f"<|User|>{chat_history[-1]['content']}<|Assistant|><think>\n"


def saying(backend, folder, text, opening="", tokenizer=None, **arguments):
    """A real model and tokenizer, whose output layer is steered to spell out a text."""
    if tokenizer is None:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        tokenizer.add_tokens(["[THINK]", "[/THINK]"], special_tokens=True)
        tokenizer.chat_template = "{{ messages[-1].content }}" + opening
    model = AutoModelForCausalLM.from_pretrained(folder)
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    script, wanted = [*tokenizer.encode(text), tokenizer.eos_token_id], []

    def steer(module, args, kwargs, output):
        """By position, since a loop is read many tokens at a time."""
        positions = kwargs["position_ids"][0]
        if positions[0] == 0:
            wanted[:] = [0] * (len(positions) - 1) + script + script[-1:] * 800
        for back in range(1, 1 + output.logits.shape[1]):
            output.logits[:, -back, wanted[positions[-back]]] = 1e6

    model.register_forward_hook(steer, with_kwargs=True)
    return backend(model, tokenizer=tokenizer, **arguments)


def first_prompt(lm, limit=64):
    options = {"limit": 1, "apply_chat_template": True, "gen_kwargs": {"max_gen_toks": limit}}
    run = evaluate(lm, TASK, **options)
    return scores(run, TASK), run["samples"][TASK][0]


@pytest.mark.parametrize("backend", [HFLM, CtgHFLM])
def test_special_delimiters_are_kept_and_tokens_counted(tiny_model, backend):
    text = f"[THINK]{THOUGHT}[/THINK]{ANSWER}"
    lm = saying(backend, tiny_model, text)
    size = len(lm.tokenizer.encode(text))
    figures, sample = first_prompt(lm)
    assert (sample["resps"], sample["filtered_resps"]) == ([[text]], [ANSWER])
    (only_try,) = sample["ctg_verdict"]["generation"].pop("tries")
    assert 0 < only_try["reasoning_tokens"] < only_try["completion_tokens"] == size
    assert sample["ctg_verdict"]["generation"] == {
        "tokens": size,
        "limit": 64,
        "cut_off": False,
        "estimated": False,
        "in_reasoning": False,
        "degenerate": None,
    }
    figures, _ = first_prompt(lm, limit=16)
    assert (figures["coverage"], figures["invalid_rate"], figures["cut_off_rate"]) == (0, 1, 1)


def test_ctg_hf_knows_of_a_limit_that_fell_on_a_full_stop_even_from_its_cache(tiny_model, tmp_path):
    lm = saying(CtgHFLM, tiny_model, f"{ANSWER} Then I left.")
    limit = len(lm.tokenizer.encode(ANSWER))
    options = {
        "use_cache": str(tmp_path / "cache"),
        "limit": 1,
        "gen_kwargs": {"max_gen_toks": limit},
    }
    for _ in range(2):
        assert scores(evaluate(lm, TASK, **options), TASK)["cut_off_rate"] == 1
        lm.model.forward = None


@pytest.mark.parametrize("backend", [HFLM, CtgHFLM])
@pytest.mark.parametrize("closer", [None, "</think>"])
def test_reasoning_that_the_template_opens_ends_where_it_closes(backend, closer, tiny_model):
    text = f"{THOUGHT} So the plan is set.</think>{ANSWER}"
    lm = saying(backend, tiny_model, text, "<think>\n", think_end_token=closer)
    assert first_prompt(lm)[0]["coverage"] == 1
    figures, sample = first_prompt(lm, limit=17)
    assert (figures["coverage"], sample["ctg_verdict"]["flags"]) == (0, ["unfinished_reasoning"])


def test_the_warning_on_spacing_names_the_tokenizer(tiny_model, caplog):
    lm = saying(HFLM, tiny_model, ANSWER)
    lm.tokenizer.backend_tokenizer.decoder = None
    first_prompt(lm)
    assert "broken spacing, such as 'I Ġtook Ġthe" in caplog.text
    assert f"the tokenizer of {tiny_model}." in caplog.text


@pytest.mark.parametrize("opening", ["<think>", "<think>\n", "[THINK]", "<|channel>thought\n"])
def test_check_reads_the_end_of_the_prompt(opening):
    rule = {"kind": "keywords", "words": ["kettle", "mug"]}
    assert check(rule, ANSWER, prompt=f"Write.{opening}").flags == {"unfinished_reasoning"}
    assert check(rule, ANSWER, prompt=f"Write.{opening}\n\n</think>\n\n").passed


def strip_to_format_1(folder):
    """As the first release saved it: no facts, and reasoning scored as the answer."""
    (path,) = folder.rglob("samples_*.jsonl")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    for row in rows:
        row["coverage"] = row.pop("ctg_verdict")
        del row["coverage"]["generation"], row["coverage"]["cause"]
        row["coverage"].update(passed=True, flags=[])
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize("is_old", [False, True])
def test_rescoring_knows_what_the_prompt_opened(tmp_path, is_old):
    def closes_half(rule, doc):
        return "Hm.</think>" * (len(doc["prompt"]) % 2) + obeying(rule)

    folder = tmp_path / "run"
    run = save_run(folder, OpensReasoning(closes_half), TASK, limit=20, apply_chat_template=True)
    share = sum("</think>" in each for each in saved_responses(folder).values()) / 20
    assert 0 < share == scores(run, TASK)["coverage"] < 1
    if is_old:
        strip_to_format_1(folder)
    for name in ("again", "twice"):
        folder = results.rescore(folder, tmp_path / name)
        figures = scores(saved_results(folder), TASK)
        assert (figures["coverage"], figures["cut_off_rate"]) == pytest.approx((share, 1 - share))


def test_a_list_of_chunks_is_saved_and_scored_as_its_text(tmp_path):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    halves = [{"type": "text", "text": part} for part in (ANSWER[:20], ANSWER[20:])]
    run = save_run(tmp_path, lambda *_: [thought, *halves], TASK, limit=1)
    assert list(saved_responses(tmp_path).values()) == [f"<think>Hm.</think>{ANSWER}"]
    assert scores(run, TASK)["coverage"] == 1


def test_responses_from_elsewhere_may_bring_their_facts(tmp_path):
    rows = [
        {"id": row["id"], "prompt": row["prompt"], "response": ANSWER}
        for row in results.export(TASK, limit=4)
    ]
    rows[0]["response"] = [{"type": "text", "text": ANSWER}]
    rows[1]["finish_reason"] = "length"
    rows[2] |= {"finish_reason": "stop", "response": "I looked at it. It was the"}
    rows[3] |= {"finish_reason": "stop", "prompt": f"<|User|>{rows[3]['prompt']}<think>"}
    path = tmp_path / "responses.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    saved = results.score(TASK, path, tmp_path / "run", partial=True)[TASK]
    again = scores(saved_results(results.rescore(tmp_path / "run")), TASK)
    for name in ("cut_off_rate", "invalid_rate"):
        assert saved[name].value == again[name] == 0.25
