"""`ctg_tasks.run`, as a program calls it."""

import pytest

import ctg_tasks
from tests.models import saved_responses
from tests.runner.test_run import SHORT

TASK = "ctg_lexical_builtin"
OPTIONS = {"limit": 6, "batch_size": 2, "gen_kwargs": {"max_gen_toks": 6}}


def test_it_gives_the_run_of_the_command(ctg, tiny_model):
    result = ctg_tasks.run(tiny_model, TASK, "program", **OPTIONS)
    assert ctg("run", tiny_model, *SHORT, "-o", "command").status == 0
    assert saved_responses("program") == saved_responses("command")
    (row,) = result.leaderboard().rows
    assert row.runs[TASK].path.samefile(result.paths[str(tiny_model)])
    plan = ctg_tasks.run(tiny_model, TASK, "program", **OPTIONS, dry_run=True)
    assert (plan.cached, plan.paths) == ({str(tiny_model): {TASK: 6}}, {})


def test_a_model_that_fails_raises_once_the_others_have_run(tiny_model):
    with pytest.raises(ctg_tasks.RunError, match=r"Not evaluated: \./nowhere") as raised:
        ctg_tasks.run(["./nowhere", tiny_model], TASK, **OPTIONS)
    result = raised.value.result
    assert (list(result.failures), list(result.paths)) == (["./nowhere"], [str(tiny_model)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"retries": -1}, "retries must be a whole number"),
        ({"retries": 21}, "at most 20"),
        ({"tolerance": 0.1}, "no effect alone"),
        ({"settings": {"seed": 1}}, 'Did you mean "ctg_seed"'),
    ],
)
def test_a_bad_argument_is_refused_before_any_model_is_looked_for(options, message):
    with pytest.raises(ctg_tasks.CTGError, match=message):
        ctg_tasks.run("./nowhere", TASK, **options)
