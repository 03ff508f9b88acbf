import json

import pytest

from tests.golden.record import CHECKERS, PATH, TASKS, measure, verdicts


@pytest.mark.parametrize("task", TASKS)
def test_items_and_scores_change_only_with_the_tasks_version(task, upstream, parser):
    pinned = json.loads(PATH.read_text())[task]
    remedy = "Raise the task's version, then run `python -m tests.golden.record`."
    assert measure(task) == pytest.approx(pinned, abs=1e-7), remedy


def test_verdicts_change_only_with_the_checkers_version(parser):
    remedy = "Raise CHECKERS_VERSION, then run `python -m tests.golden.record`."
    assert verdicts() == json.loads(PATH.read_text())[CHECKERS], remedy


@pytest.mark.parametrize("task", TASKS)
def test_the_pinned_score_has_both_sound_answers_and_junk_in_it(task):
    pinned = json.loads(PATH.read_text())[task]
    headline = TASKS[task].suite.headline
    assert 0 < pinned["sound_score"] < pinned[headline]
