"""A team's own engine, rows in memory, and verl's reward."""

import json

import numpy as np
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from ctg_tasks import CTGError, results
from ctg_tasks.training import compute_score, evaluate_function, evaluate_model
from tests.models import saved_responses
from tests.scripted import obeying
from tests.training.tiny import SMALL, TASK

RULE = {"kind": "ordered_keywords", "words": ["dog", "frisbee"]}


def answers(task, **options):
    return {
        row["prompt"]: (row["id"], obeying(json.loads(row["constraint"])))
        for row in results.export(task, **options)
    }


def test_it_returns_and_saves_what_evaluate_model_does(tiny_model, tmp_path):
    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)

    def generate(prompts, max_new_tokens, **options):
        for prompt in prompts:
            ids = tokenizer(prompt, return_tensors="pt").input_ids
            new = model.generate(ids, max_new_tokens=max_new_tokens)[0, ids.shape[1] :]
            yield tokenizer.decode(new, skip_special_tokens=True)

    where = {"step": 3, "name": "mine", **SMALL}
    ours = evaluate_function(
        lambda *given, **options: list(generate(*given, **options)),
        tokenizer=tokenizer,
        output_dir=tmp_path / "function",
        **where,
    )
    theirs = evaluate_model(model, tokenizer, output_dir=tmp_path / "model", **where)
    assert ours == pytest.approx(theirs, nan_ok=True)
    assert saved_responses(tmp_path / "function") == saved_responses(tmp_path / "model")
    (row,) = results.leaderboard(tmp_path).rows
    assert row.identity.label == "mine (step 3, chat)"


@pytest.mark.without_soundness
def test_the_function_gets_plain_prompts_and_its_options_in_batches():
    right, calls = answers(TASK), []

    def generate(prompts, **options):
        calls.append((len(prompts), options))
        return [right[prompts[0]][1], *[""] * (len(prompts) - 1)]

    figures = evaluate_function(generate, TASK, limit=8, batch_size=4, gen_kwargs={"top_k": 1})
    assert figures["ctg_score"] == 0.25
    options = {"max_new_tokens": 128, "temperature": 0, "stop": ["<|endoftext|>"], "top_k": 1}
    assert calls == [(4, options)] * 2


@pytest.mark.parametrize("wrong", ["One text.", ["Too few."], [{"text": "No string."}] * 4, None])
def test_a_wrong_return_value_is_an_error_and_no_score(wrong):
    with pytest.raises(CTGError, match="a list of 4 strings"):
        evaluate_function(lambda prompts, **options: wrong, **SMALL)


@pytest.mark.without_soundness
def test_rows_in_memory_are_scored_like_a_file(tmp_path):
    rows = [{"id": name, "response": answer} for name, answer in answers(TASK).values()]
    rows[0]["response"] = None
    assert results.score(TASK, iter(rows))[TASK]["coverage"].value == 0.99
    with pytest.raises(CTGError, match="model=NAME"):
        results.score(TASK, rows, tmp_path)
    with pytest.raises(CTGError, match="1 id is missing"):
        results.score(TASK, rows[1:])
    results.score(TASK, rows, tmp_path, model="mine")
    assert results.leaderboard(tmp_path).rows[0].score.value == 0.99


def test_verls_reward():
    def score(text, rule=RULE, **extra):
        return compute_score("ctg", text, rule, extra_info=extra)

    assert score("The dog caught a frisbee.") == 1
    assert score("The dog caught a frisbee.", RULE | {"words": np.array(RULE["words"])}) == 1
    assert score("The dog caught a frisbee.", prompt="Write it.\n<think>") == 0
    assert 0 < score("A frisbee hit the dog.") < 1
    with pytest.raises(CTGError, match="ground_truth"):
        score("Hello.", None)
