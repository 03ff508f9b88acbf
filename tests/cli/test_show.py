"""`ctg show`."""

import json

import pytest

from ctg_tasks import results
from tests.output.html.models import (
    AWKWARD_TAG,
    fading,
    save_samples,
    save_suite,
    save_support_suite,
)
from tests.scripted import obeying, obeys, save_run, sentence_with
from tests.sense.scripted_judges import add_verdicts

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
    assert "a: 10 failed. Among them: repetitive (10) 10 the word is in another sentence" in said


def test_two_runs_stand_side_by_side(ctg, runs):
    shown = ctg("show", *runs, "--flipped").out
    assert "Matching prompts: 20." in shown
    assert sum(line.startswith("FAIL") and "PASS" in line for line in shown.splitlines()) == 10
    assert max(map(len, shown.splitlines())) <= 80


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ([], 100),
        (["--task", "word in a given sentence", "--outcome", "passed"], 50),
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
        ([runs[0], "--unreliable"], "--samples 4"),
        ([runs[0], "--outcome", "senseless"], "ctg judge"),
        ([runs[0], "--tag", "topic"], "No prompt has the tag"),
        ([runs[0], "--scores", "--text", "cat"], "no filter but --task"),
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


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    """The second loses sentence 1 for good, and one sample of sentence 3, which may be chance."""
    folder = tmp_path_factory.mktemp("sampled")
    save_samples(folder, "a", fading)
    save_samples(folder, "b", lambda rule: {1: 0, 3: 1}.get(rule["sentence"], fading(rule)))
    save_run(folder, obeys, TASK, model="b")  # a greedy run in the same folder
    return folder / "a", folder / "b"


def test_the_samples_of_an_unreliable_prompt_stand_side_by_side(ctg, sampled):
    shown = ctg("show", sampled[0], "--unreliable", "--limit", 1).out
    assert "a: 2 of 4 samples right" in shown
    assert any("Sample 3: FAIL" in line and "Sample 4: FAIL" in line for line in shown.splitlines())
    assert "Matching prompts: 30." in shown
    assert "a, in its 120 answers to them: 60 passed, 60 failed" in shown
    both = ctg("show", *sampled, "--unreliable", "--text", "the 3rd").out.splitlines()
    assert sum("Sample 2: PASS" in line and "Sample 2: FAIL" in line for line in both) == 10
    found = json.loads(ctg("show", *sampled, "--unreliable", "--format", "json").out)
    assert len(found) == 30
    numbers = [(answer["model"], answer["sample"]) for answer in found[0]["answers"]]
    assert numbers == [(model, sample) for model in "ab" for sample in range(4)]


def test_sampled_runs_flip_only_beyond_chance(ctg, sampled):
    def flipped(*options):
        done = ctg("show", *options, "--flipped", "--format", "json")
        return sorted(row["id"] for row in json.loads(done.out))

    lost = sorted(flip.id for flip in results.compare(*sampled).flips)
    assert len(lost) == 10
    assert flipped(*sampled) == flipped(*sampled, "--outcome", "failed") == lost
    assert flipped(*sampled[::-1], "--outcome", "failed") == []


def test_a_teams_suite_has_scores_by_rule_and_tag(ctg, tmp_path):
    save_support_suite(tmp_path)
    shown = ctg("show", tmp_path).out
    said = " ".join(shown.split())
    for expected in ("Rule: banned 12 75.0% (", "topic: shipping 4 4 of 4 passed: too few to say"):
        assert expected in said
    assert "[After a system prompt and 2 earlier messages, which --context shows]" in said
    assert ("\x1b" in shown, "Acme" in shown, "notes: ticket 0 1" in said) == (False, False, False)
    assert "[system] You are Acme's assistant." in ctg("show", tmp_path, "--context").out
    scores = json.loads(ctg("show", tmp_path, "--scores", "--format", "json").out)
    figures = {row.get("rule") or row.get("value"): row["score"]["value"] for row in scores}
    assert figures == {
        None: 8 / 12, "banned": 9 / 12, "max_words": 1, "must": 11 / 12,
        "billing": 0.5, "shipping": 1, AWKWARD_TAG: 0.5,
    }  # fmt: skip
    found = json.loads(ctg("show", tmp_path, "--tag", "Topic=shipping", "--format", "json").out)
    assert [row["tags"]["notes"] for row in found] == [f"ticket {n}" for n in range(6, 10)]


@pytest.mark.without_soundness(False)
def test_junk_is_found_and_counted_by_its_kind(ctg, tmp_path):
    responses = {"cat": "A cat hid in the barn.", "hid": "A cat hid. " * 12, "owl": ""}
    rule = {"kind": "word_in_sentence", "sentence": 1}
    rows = [{"constraint": rule | {"word": w}, "response": text} for w, text in responses.items()]
    save_suite(tmp_path, rows)
    counts = "1 passed, 2 failed. Among them: junk (2), no answer (1), repetitive (1)"
    assert counts in " ".join(ctg("show", tmp_path).out.split())
    for outcome, expected in {
        "junk": ["row1", "row2"], "repetitive": ["row1"], "no-answer": ["row2"],
        "unsound": ["row1"], "unusable": ["row2"],
    }.items():  # fmt: skip
        found = json.loads(ctg("show", tmp_path, "--outcome", outcome, "--format", "json").out)
        assert [row["id"] for row in found] == expected
        assert all(outcome in row["answers"][0]["outcomes"] for row in found)


def test_a_judges_figures_and_reasons(ctg, tmp_path):
    save_support_suite(tmp_path)
    add_verdicts(tmp_path, lambda outcome: (outcome.id != "row5", f"Because of {outcome.id}."))
    said = " ".join(ctg("show", tmp_path, "--outcome", "senseless").out.split())
    assert "The judge calls it senseless: Because of row5." in said
    assert "Matching prompts: 1." in said
    scores = " ".join(ctg("show", tmp_path, "--scores").out.split())
    for expected in ("Makes sense 12 87.5% (", "Sensible score 12 58.3% (", "8 answers judged"):
        assert expected in scores
