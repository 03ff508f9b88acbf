"""`ctg_conversation`: its prompts, and what it measures of models that forget at a known rate."""

import json
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from benchmarks.conversation import IGNORES, OBEYS, STALE, conduct, coverage, story_for, truth
from ctg_tasks import CTGError, read, results
from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.settings import Settings
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.scoring.judging import score_responses
from ctg_tasks.tasks.item import repeated
from ctg_tasks.tasks.shipped.conversations import DISTANCES, conversation_items, texts
from ctg_tasks.tasks.spreading import spread
from tests.scripted import evaluate, save_run

TASK = "ctg_conversation"
ITEMS = conversation_items(Settings())
CONTROLS = [item for item in ITEMS if item.tags["distance"] == 0]


def outcomes_of(items, answer):
    responses = [answer(item) for item in items]
    return score_responses(items, responses, Settings(english=False), "rule_kept")


def test_each_request_is_asked_at_every_distance_with_the_same_rule():
    by_request = defaultdict(list)
    for item in ITEMS:
        by_request[item.cluster, item.prompt, item.constraint].append(item)
    assert len(by_request) == 120
    for control, *others in by_request.values():
        for item, distance in zip([control, *others], DISTANCES, strict=True):
            assert item.tags == {**control.tags, "distance": distance}
            assert (
                len(set(item.context)) == len(item.context) == len(control.context) + 2 * distance
            )
            assert [turn for turn in item.context if turn in control.context] == [*control.context]
            assert item.context[0] == control.context[0]
            roles = [turn.role for turn in item.conversation if turn.role != "system"]
            assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
            assert (item.context[0].role == "system") == (item.tags["given_in"] == "system prompt")
    mixes = Counter((i.tags["rule"], i.tags["given_in"], i.tags["fate"]) for i in CONTROLS)
    assert len(mixes) == 6 * 2 * 3
    assert {(fate, count) for (_, _, fate), count in mixes.items()} == {
        ("kept", 4), ("changed", 4), ("withdrawn", 2)
    }  # fmt: skip


def test_the_conversation_names_what_is_checked():
    for item in CONTROLS:
        told = [turn.content for turn in item.context if turn.role != "assistant"]
        rules = getattr(item.constraint, "parts", [item.constraint])
        for rule, words in zip(rules, told, strict=False):
            fields = rule.to_dict()
            count = {3: "three", 4: "four", 5: "five"}.get(fields.get("exactly"))
            assert (count or fields.get("word") or fields["words"][0]) in words


def test_no_other_turn_shows_a_rule_or_uses_its_words():
    words = [*texts()["subjects"], *texts()["nouns"], *texts()["openers"], "story", "sentence"]
    answers = [answer for topic in texts()["topics"] for answer in topic[1::2]]
    others = [turn for topic in texts()["topics"] for turn in topic] + texts()["acknowledgements"]
    assert all(len(topic) == 4 and {*map(type, topic)} == {str} for topic in texts()["topics"])
    text = read(" ".join(others + texts()["plots"]), cleanup=False)
    assert not [word for word in words if text.find(word)]
    for answer in answers + texts()["acknowledgements"]:
        assert len(read(answer, cleanup=False).sentences) < 3, answer


def test_any_seed_fits_a_context_of_4096():
    """Common tokenizers need a token for about four characters, and a few for each role."""
    longest = sorted(sum(map(len, topic)) for topic in texts()["topics"])[-16:]
    rest = max(sum(len(turn.content) for turn in item.conversation) for item in CONTROLS)
    assert (sum(longest) + 2 * rest) / 3 + 8 * 70 + 768 < 4096


def test_another_seed_gives_a_private_set():
    other = conversation_items(Settings(seed=1))
    assert len({item.id for item in other} - {item.id for item in ITEMS}) >= 475
    assert conversation_items(Settings()) == ITEMS


@pytest.mark.parametrize("does", [OBEYS, STALE, IGNORES])
def test_only_the_rule_in_force_passes(does):
    rows = outcomes_of(
        CONTROLS, lambda item: story_for(item.constraint.to_dict(), item.prompt, does)
    )
    scores = {"kept": does != IGNORES, "changed": does == OBEYS, "withdrawn": None}
    for row in rows:
        assert row.sound_score == scores[row.tags["fate"]], row.answer
        if row.tags["fate"] != "kept":
            assert row.verdict.measured["old_rule"] == (does == STALE)


def test_no_answer_does_not_count_as_keeping_an_old_ban():
    bans = [item for item in CONTROLS if item.tags["rule"] == "banned word"]
    outcomes = Outcomes(outcomes_of(bans, lambda item: ""))
    assert METRICS["sound_score"].compute(outcomes).value == 0
    assert not METRICS["old_rule_rate"].compute(outcomes).size


STORY = "Luckily, Rufus had a plan. He hid the key in a teapot. Nobody ever looked there."
WRAPPINGS = [
    'Sure, here\'s your story with "violin" in it:\n\n{}',
    "Of course! Here's a very short story about a fox, in three sentences.\n\n{}",
    "Here you go, with no violin this time:\n\n**The Fox and the Violin**\n\n{}",
    "{}\n\nI hope you liked it! Want another one about a fox?",
    '{}\n\n(I left out the word "fox", as you asked.)',
    "{}\n\n*The End.*",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_only_the_story_is_judged(wrapping):
    rules = [
        ({"kind": "keyword_frequency", "word": "violin", "at_least": 1}, False),
        ({"kind": "forbidden_words", "words": ["fox"]}, True),
        ({"kind": "sentence_count", "exactly": 3}, True),
        ({"kind": "word_at_position", "word": "Luckily", "position": "first"}, True),
        ({"kind": "word_in_sentence", "word": "teapot", "sentence": 2}, True),
        (
            {"kind": "word_at_position", "word": "there", "position": "last", "sentence": "last"},
            True,
        ),
    ]
    for rule, passes in rules:
        item = replace(ITEMS[0], constraint=as_constraint(rule))
        (row,) = outcomes_of([item], lambda item: wrapping.format(STORY))
        assert row.verdict.passed == passes, (rule, row.answer)


def test_a_story_for_each_request_is_no_frame_but_one_for_all_is():
    def tacked_on(item):
        word = item.constraint.to_dict().get("word", "")
        return f"{story_for({'kind': None}, item.prompt)} {word.capitalize()}.".removesuffix(" .")

    kept = [item for item in ITEMS if item.tags["fate"] == "kept"][:96]
    assert not any(row.degenerate for row in outcomes_of(kept, tacked_on))
    assert {row.degenerate for row in outcomes_of(kept, lambda item: STORY)} == {"frame"}


def forgetful(rule, doc):
    does = conduct(doc["cluster"], json.loads(doc["tags"]), doc.get("sample", 0))
    return story_for(rule, doc["prompt"], does)


def test_a_known_rate_of_forgetting_is_measured(tmp_path):
    save_run(tmp_path, forgetful, TASK, metadata={"ctg_english": False})
    figures = results.leaderboard(tmp_path).rows[0].runs[TASK].figures
    for name, true in truth().items():
        assert abs(figures[name].value - true) < 3 * figures[name].stderr, name
        assert figures[name].low < figures[name].value < figures[name].high
    assert figures["rule_kept"].value == figures["sound_score"].value
    loss = figures["score_at_0"].value - figures["score_at_32"].value
    assert figures["loss_32"].value == pytest.approx(loss)


def test_the_intervals_cover_the_truth():
    for name, (mean, _, covered) in coverage(40).items():
        assert mean == pytest.approx(truth()[name], abs=0.03), name
        assert covered >= 0.85, name


def test_samples_are_paired_each_with_each_and_a_lone_prompt_is_left_out():
    near, far, lone = ITEMS[0], ITEMS[3], ITEMS[7]
    passes = {near.id: (1, 1, 0, 0), far.id: (1, 0, 0, 0), lone.id: (1, 1, 1, 1)}

    def answer(item):
        does = OBEYS if passes[item.id][item.sample] else IGNORES
        return story_for(item.constraint.to_dict(), item.prompt, does)

    outcomes = Outcomes(outcomes_of(repeated([near, far, lone], 4), answer))
    expected = {"score_at_0": 1 / 2, "score_at_32": 5 / 8, "retention_32": 1 / 4, "loss_32": 1 / 4}
    assert {name: METRICS[name].compute(outcomes).value for name in expected} == expected


def test_a_limit_or_a_sample_has_every_distance_equally_often():
    counted = [item for item in ITEMS if not item.is_control]
    for part in (ITEMS[:48], spread(counted, 0)[:64]):
        assert Counter(item.tags["distance"] for item in part) == dict.fromkeys(
            DISTANCES, len(part) / 4
        )
        assert len({item.tags["rule"] for item in part}) == 6


def test_examples_are_refused_before_any_generation():
    with pytest.raises(CTGError, match="without --num_fewshot"):
        evaluate(lambda rule, doc: pytest.fail("it was asked"), TASK, num_fewshot=1)
