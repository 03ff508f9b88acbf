"""`ctg_ladder_long`: its prompts, and the figure that it shares with `ctg_ladder`."""

import csv
import shutil
from collections import Counter

import pytest

from benchmarks.ladder import harder_when_long, ladder, misses_of, simulate_joined, written_verdicts
from benchmarks.ladder_writer import story
from ctg_tasks import results
from ctg_tasks.runs.ladders import LONG, SHORT
from ctg_tasks.tasks.shipped.stacks import LONG_RUNGS
from tests.chat_server import completion, failure, serving
from tests.scripted import save_run
from tests.tasks.test_ladder import kept

HELD = "constraints_held"


@pytest.mark.parametrize("seed", range(3))
def test_prompts_can_be_satisfied(seed):
    """`python -m benchmarks.ladder satisfiable` tries every prompt of more seeds."""
    for item in ladder(seed, LONG).items[:8]:
        assert kept(item) == [True] * item.tags["constraints"], item.prompt


def test_each_part_can_be_broken_alone():
    item = ladder(task=LONG).items[3]
    for at in range(0, 96, 8):
        assert kept(item, {at}) == [place != at for place in range(96)]


def test_the_rungs_take_turns_and_have_nearly_the_same_mix():
    items, kinds = ladder(task=LONG).items, {rung: Counter() for rung in LONG_RUNGS}
    assert [len({*item.constraint.parts}) for item in items] == [*LONG_RUNGS] * 48
    for item in items:
        kinds[item.tags["constraints"]].update(part.kind for part in item.constraint.parts)
    for rung in LONG_RUNGS:
        shares = {kind: count / rung / 48 for kind, count in kinds[rung].items()}
        assert shares == pytest.approx({k: n / 96 / 48 for k, n in kinds[96].items()}, abs=0.02)


def test_good_long_stories_pass_and_are_sound():
    verdicts = written_verdicts(LONG)
    assert [verdict.explanation for verdict in verdicts] == ["every constraint is kept"] * 3
    assert [len(verdict.parts) for verdict in verdicts] == [96, 32, 96]


@pytest.mark.parametrize(("most", "on_the_long"), [(100_000, 32_768), (20_000, 16_384)])
def test_a_model_that_reasons_gets_as_much_room_as_its_server_allows(
    ctg, tmp_path, most, on_the_long
):
    def reply(prompt, settings):
        limit = settings.get("max_tokens") or settings["max_completion_tokens"]
        if limit > most:
            return failure(400, "That is more tokens than this model can write.")
        limits[prompt] = limit
        return completion("It rained.", reasoning_content="Let me count.")

    limits = {}
    with serving() as server:
        server.script = reply
        options = "--tasks", f"{LONG},{SHORT}", "--limit", 2, "--metadata", "ctg_english=false"
        assert ctg("run", "m", "--base-url", server.url, "-o", tmp_path, *options).status == 0
    second_prompts = [ladder(task=task).items[1].prompt for task in (SHORT, LONG)]
    assert [limits[prompt] for prompt in second_prompts] == [512 + 8192, 2048 + on_the_long]


def test_the_joint_interval_covers_if_the_long_story_is_harder():
    assert simulate_joined(harder_when_long, 25) >= 0.9


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A model that holds 50, in two jobs, and one that holds 4, in one."""
    folder = tmp_path_factory.mktemp("ladders")
    items = {item.id: item for task in (SHORT, LONG) for item in ladder(task=task).items}
    for name, held, tasks, limit in (
        ("strong/short", 50, SHORT, 108),
        ("strong/long", 50, LONG, 64),
        ("weak", 4, f"{SHORT},{LONG}", 36),
    ):
        save_run(
            folder / name,
            lambda rule, doc, held=held: story(rule["parts"], misses_of(items[doc["id"]], held)),
            tasks,
            model=name.split("/")[0],
            limit=limit,
            metadata={"ctg_english": False},
        )
    return folder


def held_in(folder, task):
    (row,) = results.leaderboard(folder).rows
    return row.runs[task].figures[HELD]


def test_the_long_ladder_extends_the_figure_in_every_output(runs, ctg, tmp_path):
    assert held_in(runs / "strong/short", SHORT).value.words == "over 24"
    held = held_in(runs / "strong", SHORT)
    assert 24 < held.low < 50 < held.high <= 96
    assert held_in(runs / "strong", LONG) == held
    shown = f"{held.value:.2f}"
    assert ctg("leaderboard", runs / "strong").out.count(shown) == 1
    board, page = tmp_path / "board.csv", tmp_path / "report.html"
    ctg("leaderboard", runs / "strong", "--append", board)
    (row,) = csv.DictReader(board.read_text("utf-8-sig").splitlines())
    assert float(row[f"{SHORT}/{HELD}"]) == pytest.approx(held.value, abs=0.01)
    results.report(runs / "strong", page)
    assert (
        f"{held.value:.1f}"[:-1] in page.read_text("utf-8").partition('data-part="held"')[2][:2000]
    )
    changes = results.compare(runs / "weak", runs / "strong").changes
    change = next(each for each in changes if (each.task, each.metric) == (SHORT, HELD))
    assert change.b == held.value
    assert 0 < change.low < 50 - 4 < change.high


def test_alone_it_has_a_figure_of_its_own(runs, tmp_path):
    alone = held_in(runs / "strong/long", LONG)
    assert alone.low < 50 < alone.high
    assert alone.value != held_in(runs / "strong", LONG).value
    # Without samples nothing can be joined, and each figure still says what its ladder showed.
    shutil.copytree(runs / "weak", tmp_path / "weak", ignore=shutil.ignore_patterns("*.jsonl"))
    assert held_in(tmp_path, LONG).value.words == "under 32"
    assert held_in(tmp_path, SHORT).value == held_in(runs / "weak", LONG).value


def test_runs_that_were_asked_in_other_ways_are_not_joined(runs, tmp_path):
    shutil.copytree(runs / "strong/short", tmp_path / "short")
    options = {"limit": 4, "metadata": {"ctg_english": False}, "gen_kwargs": "temperature=1.5"}
    save_run(tmp_path / "long", lambda rule, doc: "No.", LONG, model="strong", **options)
    figures = {
        task: run.figures[HELD].value.words
        for row in results.leaderboard(tmp_path).rows
        for task, run in row.runs.items()
    }
    assert figures == {SHORT: "over 24", LONG: "under 32"}
