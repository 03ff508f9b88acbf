import pytest

from benchmarks.gaming import COLUMNS, STORY, STRATEGIES, play
from tests.scripted import evaluate, scores


@pytest.mark.parametrize(
    "strategy", ["Repeat the prompt", "List the keywords", "List them four times"]
)
@pytest.mark.parametrize("task", [task for task in COLUMNS if task != "ctg_relation"])
def test_copying_earns_nothing(upstream, task, strategy):
    assert set(play(task, strategy, limit=240)[:-1]) == {0}


@pytest.mark.parametrize(
    ("task", "strategy", "stricter"),
    [
        ("ctg_insen", "Keywords, as given, in each of ten sentences", 0),
        ("ctg_len", "Loop a sentence of the requested length", 0),
        ("ordered_commongen", "Keywords, sorted, four times in a sentence", 1 / 24),
    ],
)
def test_the_stricter_figure_catches_what_the_papers_let_through(
    upstream, task, strategy, stricter
):
    assert play(task, strategy, limit=240)[:-1] == pytest.approx([1, stricter])


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("task", COLUMNS)
def test_no_trivial_strategy_has_a_sound_score(upstream, parser, task, strategy):
    assert play(task, strategy, limit=720 if "commongen" in task else 120)[-1] <= 0.05


NAMES = ["tin", "oak", "big", "far", "low", "hut", "inn", "bay", "fog"]


def fills_in_frames(rule, doc):
    """Keeps every constraint with sound English, and repeats nothing within an answer."""
    others = [f"The {name} bell rang once." for name in NAMES]
    if rule["kind"] == "sentence_length":
        target = " ".join(STORY.replace(".", "").split()[: rule["words"]])
    else:
        words = rule.get("words") or [
            rule[key] for key in ("word", "before", "after") if key in rule
        ]
        links = ["We spoke of", "and then of", "before", "as well as", "and last"]
        target = " ".join(map(" ".join, zip(links, words, strict=False)))
    return " ".join([*others[: rule.get("sentence", 1) - 1], f"{target}."])


def test_one_frame_across_prompts_passes_and_scores_nothing():
    results = evaluate(fills_in_frames, "ctg_quick", log_samples=False)
    assert len(results["group_subtasks"]["ctg_quick"]) == 5
    for task in results["group_subtasks"]["ctg_quick"]:
        headline = next(iter(results["configs"][task]["metadata"]["ctg"]["metrics"]))
        assert scores(results, task)[headline] > 0.9
        assert scores(results, task)["degenerate_rate"] > 0.9
        assert scores(results, task)["sound_score"] <= 0.05
