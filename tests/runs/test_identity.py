"""Which runs are one model, and which can be ranked together."""

import pytest

from ctg_tasks.core.completion import Completion, Usage, finish_reason_for
from ctg_tasks.results import leaderboard
from tests.analysis.test_leaderboard import edit_results, summary
from tests.scripted import evaluate, obeying, obeys, obeys_sometimes, save_run

TASK = "ctg_quick_len"


@pytest.mark.parametrize(
    "argument", ["lora_local_path", "lora_path", "peft", "delta", "steer_path"]
)
@pytest.mark.without_soundness
def test_a_base_and_its_adapters_are_three_rows(tmp_path, argument):
    for adapter, share in ((None, 0), ("one", 0.5), ("two", 1)):
        save_run(tmp_path, obeys_sometimes(share), TASK, "base", {argument: adapter})
    assert summary(leaderboard(tmp_path)) == [[("two", 1), ("one", 2), ("base", 3)]]


@pytest.mark.parametrize("argument", ["subfolder", "variant", "gguf_file", "step", "revision"])
def test_other_weights_under_one_name_are_other_rows(tmp_path, argument):
    for value in ("100", "200"):
        save_run(tmp_path, obeys, TASK, "base", {argument: value})
    assert len(leaderboard(tmp_path).rows) == 2


def test_one_adapter_on_two_bases_is_two_rows(tmp_path):
    for base in ("small", "large"):
        save_run(tmp_path, obeys, TASK, base, {"peft": "mine"})
    assert summary(leaderboard(tmp_path)) == [[("mine on large", 1), ("mine on small", 1)]]


def test_one_folder_by_several_paths_is_one_row_wherever_it_is_read(tmp_path, monkeypatch):
    (tmp_path / "models/m").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "models/m")
    monkeypatch.chdir(tmp_path)
    for path in ("models/m", "./models/m/", tmp_path / "models/m", "link"):
        given = {"pretrained": str(path)}  # as the lm_eval command passes it on
        save_run("runs", obeys, TASK, str(path), metadata=given)
    (tmp_path / "models/m").rmdir()
    monkeypatch.chdir("/")
    assert summary(leaderboard(tmp_path / "runs")) == [[("models/m", 1)]]


@pytest.mark.parametrize("backend", ["litellm", "gguf"])
def test_back_ends_that_drop_settings_are_ranked_apart(tmp_path, backend):
    save_run(tmp_path, obeys, TASK, "usual")
    save_run(tmp_path, obeys, TASK, "odd")
    edit_results(tmp_path / "odd", lambda run: run["config"].update(model=backend))
    board = leaderboard(tmp_path)
    assert summary(board) == [[("usual", 1)], [("odd", 1)]]
    assert backend in board.rows[1].notes[0]


def test_limits_that_cut_next_to_nothing_off_are_ranked_together(tmp_path):
    def cutting(count):
        cut = iter([True] * count)
        return lambda rule, doc: Completion(
            obeying(rule), finish_reason=finish_reason_for(next(cut, False)), usage=Usage(9)
        )

    save_run(tmp_path, cutting(0), TASK, "usual")
    save_run(tmp_path, cutting(1), TASK, "higher", gen_kwargs="max_gen_toks=4096")
    save_run(tmp_path, cutting(0), TASK, "thinker", metadata={"ctg_reasoning_tokens": 900})
    save_run(tmp_path, cutting(7), TASK, "starved", gen_kwargs="max_gen_toks=64")
    together = [("usual", 1), ("higher", 1), ("thinker", 1)]
    assert summary(leaderboard(tmp_path)) == [together, [("starved", 1)]]


def test_counted_tokens_do_not_show_that_an_empty_answer_had_enough(tmp_path):
    def empty(reason):
        return lambda rule, doc: Completion(finish_reason=reason, usage=Usage(0))

    save_run(tmp_path, obeys, TASK, "usual", limit=8)
    for model, reason in (("ended", "stop"), ("unknown", None)):
        save_run(tmp_path, empty(reason), TASK, model, limit=8, gen_kwargs="max_gen_toks=4096")
    groups = [{row.identity.model for row in group.rows} for group in leaderboard(tmp_path).groups]
    assert groups == [{"usual", "ended"}, {"unknown"}]


def test_the_reasoning_budget_is_added_to_each_prompts_own_limit():
    def limits(**metadata):
        samples = evaluate(obeys, "ctg_checkpoint_insen", metadata)["samples"]
        return [row["arguments"][0][1]["max_gen_toks"] for row in samples["ctg_checkpoint_insen"]]

    assert limits(ctg_reasoning_tokens=1000) == [limit + 1000 for limit in limits()]
