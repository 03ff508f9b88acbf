"""Few-shot examples, through real lm-eval."""

import json
import re
from functools import cache

import pytest

from ctg_tasks import CTGError, Relation, check, read, results
from ctg_tasks.core.settings import Settings
from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.examples import MOST_SHOTS
from ctg_tasks.tasks.suite import load_suite
from tests.models import saved_results
from tests.scripted import ScriptedLM, evaluate, obeys, save_run, scores

LEXICAL = "ctg_lexical_builtin"
SHIPPED = {each.name: each for each in Catalog().definitions(Catalog().files)}
del SHIPPED["ctg_conversation"]  # it takes no examples
OWN = """\
task: ours
class: !function ctg_tasks.harness.SuiteTask
suite:
  based_on: ctg_lexical_builtin
  prompt: "Tell me something with {words}."
  examples:
    - constraint: {kind: keywords, words: [invoice, refund]}
      response: RESPONSE
"""


@cache
def items_of(task):
    return load_suite(SHIPPED[task], Settings(num_fewshot=MOST_SHOTS)).items


def words_of(rule):
    words = (rule.head, rule.tail) if isinstance(rule, Relation) else rule.keywords
    return frozenset(word.lower() for word in words)


def sent(task, script=obeys, **options):
    lm = ScriptedLM(script)
    evaluate(lm, task, limit=1, **options)
    return lm.requests[0].args


def test_every_example_keeps_its_constraint_and_is_in_no_task(upstream, parser):
    # Each of the ladder's prompts has examples of its own, all from the same texts.
    shown = (item for t in SHIPPED for item in items_of(t)[: 36 if "ladder" in t else None])
    examples = {each[:2]: each for item in shown for each in item.examples}
    asked = {words_of(item.constraint) for task in SHIPPED for item in items_of(task)}
    assert len(examples) > 300
    for prompt, answer, rule in examples.values():
        assert check(rule, answer, prompt=prompt).passed, (prompt, answer)
        assert not degeneracy_of(read(answer))
        assert words_of(rule) not in asked - {frozenset()}, prompt


@pytest.mark.parametrize("task", SHIPPED)
def test_examples_are_of_the_kind_and_relation_asked_for(task, upstream):
    for item in items_of(task)[:200]:
        assert len(set(item.examples)) == MOST_SHOTS
        for _, _, rule in item.examples:
            assert rule.kind == item.constraint.kind
            assert getattr(rule, "relation", "") == getattr(item.constraint, "relation", "")


def test_a_base_model_gets_a_pattern_to_go_on_with_and_a_place_to_stop():
    plain, settings = sent(LEXICAL)
    assert ("Task:" in plain, settings["until"]) == (False, ["<|endoftext|>"])
    prompt, settings = sent(LEXICAL, num_fewshot=3)
    assert (prompt.count("\nAnswer: "), settings["until"][-1]) == (3, "\n")
    assert prompt.endswith(f"\n\nTask: {plain}\nAnswer:")
    assert sent("ctg_len", num_fewshot=1)[1]["until"][-1] == "\nTask:"


@pytest.mark.parametrize(("multiturn", "roles"), [(True, "suauau"), (False, "su")])
def test_a_chat_model_gets_turns(multiturn, roles):
    class Chat(ScriptedLM):
        def apply_chat_template(self, chat_history, add_generation_prompt=True):
            return "".join(f"<{turn['role'][0]}>{turn['content']}" for turn in chat_history)

    lm, options = Chat(obeys), {"apply_chat_template": True, "system_instruction": "Be brief."}
    evaluate(lm, LEXICAL, limit=1, num_fewshot=2, fewshot_as_multiturn=multiturn, **options)
    prompt, settings = lm.requests[0].args
    assert ("".join(re.findall(r"<(\w)>", prompt)), settings["until"]) == (roles, ["<|endoftext|>"])


def test_runs_with_other_shots_do_not_compare(tmp_path):
    for shots in (0, 2, 3):
        save_run(tmp_path / str(shots), obeys, LEXICAL, f"m{shots}", num_fewshot=shots, limit=4)
    assert len(results.leaderboard(tmp_path).groups) == 3
    with pytest.raises(CTGError, match="shots 3, not 2"):
        results.compare(tmp_path / "2", tmp_path / "3")


def test_a_copied_example_earns_nothing_even_when_scored_again(tmp_path):
    item = items_of("ctg_len")[0]
    story = item.examples[0].answer
    zero_shot = evaluate(lambda *_: story, "ctg_len")
    assert scores(zero_shot, "ctg_len")["csr"] > 0
    run = save_run(tmp_path / "run", lambda *_: story, "ctg_len", num_fewshot=1)
    for each in (run, saved_results(results.rescore(tmp_path / "run"))):
        assert (scores(each, "ctg_len")["csr"], scores(each, "ctg_len")["invalid_rate"]) == (0, 1)


def test_examples_that_do_not_fit_are_an_error_before_generation(tiny_model):
    lm = CtgHFLM(str(tiny_model), device="cpu", max_length=1000)
    lm.model.register_forward_hook(lambda *_: pytest.fail("It generated."))
    with pytest.raises(CTGError, match=r"do not fit .* 1000\. Lower --num_fewshot"):
        evaluate(lm, "ctg_len", num_fewshot=5, limit=2)
    with pytest.raises(CTGError, match="has 5 examples, not 6"):
        evaluate(lm, "ctg_len", num_fewshot=6, limit=2)


def test_a_suite_may_reword_a_task_and_bring_its_own_examples(tmp_path):
    path = tmp_path / "ours.yaml"
    path.write_text(OWN.replace("RESPONSE", "We sent the invoice before the refund."))
    prompt, _ = sent("ours", num_fewshot=1, include_path=str(tmp_path))
    assert prompt.startswith("Task: Tell me something with invoice, refund.\nAnswer: We sent the")
    assert prompt.count("Tell me something with") == 2
    with pytest.raises(CTGError, match=r"line 6.* has 1, not 2"):
        results.export(str(path), settings={"ctg_num_fewshot": 2})
    path.write_text(OWN.replace("RESPONSE", "We sent the invoice."))
    with pytest.raises(CTGError, match=r"line 8.* fails its own constraint"):
        results.export(str(path), settings={"ctg_num_fewshot": 1})


def test_an_export_with_examples_scores_only_as_what_it_is(ctg, tmp_path):
    lines = ctg("export", LEXICAL, "--num-fewshot", 2).out.splitlines()
    rows = [json.loads(line) for line in lines]
    assert rows[0]["prompt"] == sent(LEXICAL, num_fewshot=2)[0]
    assert (len(rows[0]["messages"]), rows[0]["stop"]) == (5, ["\n"])
    answered = [{**row, "response": obeys(json.loads(row["constraint"]), row)} for row in rows]
    (path := tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, answered)))
    assert ctg("score", LEXICAL, path, "--num-fewshot", 2).status == 0
    for shots in (0, 1, 3):
        assert "another prompt" in ctg("score", LEXICAL, path, "--num-fewshot", shots).err
