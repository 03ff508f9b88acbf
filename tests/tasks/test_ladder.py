"""`ctg_ladder`: its prompts, and what it measures of models whose skill is known."""

import csv
from collections import Counter

import pytest

from benchmarks.ladder import ladder, misses_of, written_verdicts
from benchmarks.ladder_writer import story
from ctg_tasks import check, results
from ctg_tasks.tasks.shipped.stacks import RUNGS
from tests.scripted import save_run

HELD = "ctg_ladder/constraints_held"


def kept(item, broken=()):
    text = story(item.constraint.to_dict()["parts"], broken)
    return [part.passed for part in check(item.constraint, text, prompt=item.prompt).parts]


@pytest.mark.parametrize("seed", range(3))
def test_every_prompt_can_be_satisfied(seed):
    for item in ladder(seed).items:
        assert kept(item) == [True] * item.tags["constraints"], item.prompt


def test_no_part_follows_from_the_others():
    for item in ladder().items[: 8 * len(RUNGS)]:
        for at in range(size := item.tags["constraints"]):
            assert kept(item, {at}) == [place != at for place in range(size)], item.prompt


def test_only_the_number_changes_from_rung_to_rung():
    items, kinds = ladder().items, {rung: Counter() for rung in RUNGS}
    assert [item.tags["constraints"] for item in items] == [*RUNGS] * 72
    for item in items:
        parts = item.constraint.parts
        kinds[len(parts)].update(part.kind for part in parts)
        assert item.prompt.count(" must ") >= len(parts)
        assert item.prompt.count("\n- ") == len(parts) * (len(parts) > 2)
    assert len(kinds[1]) == 12
    for rung in RUNGS:
        assert kinds[rung] == {kind: count * rung for kind, count in kinds[1].items()}


def test_another_seed_gives_a_private_set():
    one, other = (
        {i.prompt for i in ladder(seed).items if i.tags["constraints"] > 2} for seed in (0, 1)
    )
    assert len(one) == len(other) == 7 * 72
    assert not one & other


def test_examples_keep_their_own_rules_and_have_the_same_wording():
    for item in ladder(num_fewshot=2).items[:18]:
        assert len(item.examples) == 2
        for prompt, answer, rule in item.examples:
            assert check(rule, answer)
            assert prompt.startswith("Write a very short story.")
            assert len({*map(repr, rule.parts)}) == len(rule.parts)


def test_good_stories_on_the_upper_rungs_pass_and_are_sound():
    verdicts = written_verdicts()
    assert [verdict.explanation for verdict in verdicts] == ["every constraint is kept"] * 10
    assert Counter(len(verdict.parts) for verdict in verdicts)[24] == 4


def holding(held):
    items = {item.id: item for item in ladder().items}
    return lambda rule, doc: story(rule["parts"], misses_of(items[doc["id"]], held))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder")
    save_run(folder / "twelve", holding(12), "ctg_ladder", model="twelve")
    for name, held in (("weak", 0.2), ("strong", 300)):
        save_run(folder / name, holding(held), "ctg_ladder", model=name, limit=180)
    return folder


def test_a_known_skill_is_measured(runs):
    figures = results.leaderboard(runs / "twelve").rows[0].runs["ctg_ladder"].figures
    held = figures["constraints_held"]
    assert held.low < 12 < held.high < held.low + 6
    assert held.high - held.low == pytest.approx(3.92 * held.stderr, rel=0.15)
    assert figures["parts_passed"].value == pytest.approx(0.5 ** (1 / 12), abs=0.015)
    assert figures["csr_1"].low < 0.5 ** (1 / 12) < figures["csr_1"].high
    assert figures["csr_24"].low < 0.25 < figures["csr_24"].high


def test_nothing_is_extrapolated_in_any_table(runs, ctg, tmp_path):
    ends = runs / "weak", runs / "strong"
    for options in (
        ("--column", f"held={HELD}"),
        (),
        ("--sort", HELD, "--format", "md"),
    ):
        out = ctg("leaderboard", *ends, *options).out
        assert out.index("over 24") < out.index("under 1")
    (line,) = [x for x in ctg("compare", *ends).out.splitlines() if "under 1" in x]
    assert line.split()[2:] == ["under", "1", "over", "24", "-", "-", "-"]
    board = tmp_path / "board.csv"
    board.write_text("model,held\nweak,\n")
    for _ in range(2):
        assert ctg("leaderboard", *ends, "--append", board, "--column", f"held={HELD}").status == 0
    assert dict(csv.reader(board.read_text().splitlines())) == {
        "model": "held", "weak": "under 1", "strong": "over 24"
    }  # fmt: skip


def test_a_slice_without_every_rung_has_no_such_figure(tmp_path):
    save_run(tmp_path, holding(300), "ctg_ladder", limit=8)
    held = results.leaderboard(tmp_path).rows[0].runs["ctg_ladder"].figures["constraints_held"]
    assert held.value != held.value
