"""`ctg show`."""

import json

import pytest

from ctg_tasks import results
from tests.scripted import obeying, obeys, save_run, sentence_with

pytestmark = pytest.mark.without_soundness

TASK = "ctg_quick_insen"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Each is right up to its own sentence, and from there on one late."""
    folder = tmp_path_factory.mktemp("show")
    for name, last in (("a", 3), ("b", 5)):

        def script(rule, doc, last=last):
            return obeying(rule, late=int(rule["sentence"] > last)) + " \x1b[31m[bold]Red."

        save_run(folder, script, TASK, model=name)
    return folder / "a", folder / "b"


def test_one_run_has_its_words_marked_and_its_counts(ctg, runs):
    shown = ctg("show", runs[0], "--outcome", "failed", "--text", "the 4TH", "--limit", 1).out
    said = " ".join(shown.split())
    assert "is in sentence 5, not 4" in said
    assert "(5) We noted [[" in said
    assert "\x1b" not in shown
    assert "[31m" in said
    assert "[bold]Red." in said
    assert "Matching prompts: 10. Above are the first 1," in said
    assert "a: 10 failed 10 the word is in another sentence" in said


def test_two_runs_stand_side_by_side(ctg, runs):
    shown = ctg("show", *runs, "--flipped").out
    assert "Matching prompts: 20." in shown
    assert sum(line.startswith("FAIL") and "PASS" in line for line in shown.splitlines()) == 10
    assert max(map(len, shown.splitlines())) <= 80


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ([], 100),
        (["--task", "word in sentence k", "--outcome", "passed"], 50),
        (["--task", "ctg_quick", "--reason", "another sentence"], 50),
        (["--flipped", "--outcome", "failed"], 0),
        (["--limit", 3], 3),
    ],
)
def test_json_has_every_answer_that_matches(ctg, runs, options, count):
    found = json.loads(ctg("show", *runs, *options, "--format", "json").out)
    assert len(found) == count
    for prompt in found:
        assert [answer["model"] for answer in prompt["answers"]] == ["a", "b"]
        assert prompt["answers"][0]["response"].endswith("\x1b[31m[bold]Red.")


def test_mistakes_are_named(ctg, runs):
    for arguments, problem in (
        ([runs[0], "--task", "ctg_quick_insem"], TASK),
        ([runs[0], "--flipped"], "Name both"),
        ([runs[0].parent], "holds 2 models"),
    ):
        done = ctg("show", *arguments)
        assert (done.status, problem in done.err) == (2, True)


def test_on_a_control_task_it_lists_the_flips_that_compare_does(ctg, tmp_path):
    """The order is not asked for there, so only a missing concept is a failure."""
    task = "ordered_commongen_control_builtin"

    def script(rule, doc):
        words = rule["words"][::-1]
        return sentence_with(words[1:] if words == sorted(words) else words)

    save_run(tmp_path / "a", obeys, task, "a", limit=24)
    save_run(tmp_path / "b", script, task, "b", limit=24)
    folders = tmp_path / "a", tmp_path / "b"
    shown = json.loads(ctg("show", *folders, "--flipped", "--format", "json").out)
    assert [flip.id for flip in results.compare(*folders).flips] == [row["id"] for row in shown]
    assert len(shown) == 1
