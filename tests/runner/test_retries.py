"""`ctg run --retries`, on a scripted server and on a real small model."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.ladder import ladder
from benchmarks.ladder_writer import story
from ctg_tasks import results
from tests.chat_server import completion, failure, serving
from tests.models import run, saved_responses, two_processes

PLAIN = "Rain fell all night. The cat hid. Nobody slept. Morning came late. We left."
TASK = "ctg_checkpoint_insen"
OPTIONS = ("--tasks", TASK, "--limit", 6, "--retries", 2)


def asked_for(prompt):
    number, word = re.search(r'the (\d).. sentence .* "(\w+)"', prompt.conversation[0]).groups()
    return int(number), word


def with_word(word, number):
    sentences = PLAIN.split(". ")
    sentences[number - 1] += f" by the {word}"
    return ". ".join(sentences)


def listens(prompt, settings):
    """Always writes the word in sentence 1, until it is told where that is."""
    number, word = asked_for(prompt)
    text = with_word(word, number if "is in sentence 1, not" in prompt else 1)
    return completion(f"<think>A secret plan.</think>{text}")


@pytest.fixture
def server():
    with serving() as server:
        server.script = listens
        yield server


def ask(ctg, server, *options):
    return ctg(
        "run", "m", "--base-url", server.url, "--metadata", "ctg_reasoning_tokens=0", *options
    )


def table(folder="runs"):
    return {(row.turn, row.arm): row for row in results.retries(folder)}


@pytest.mark.without_soundness
def test_the_gain_is_that_of_the_reason_and_only_the_first_turn_is_ranked(ctg, server):
    done = ask(ctg, server, *OPTIONS)
    assert done.status == 0, done.err
    assert {
        key: (row.asked, round(row.score.value, 2), row.tokens) for key, row in table().items()
    } == {
        (1, ""): (6, 0.33, 42),
        (2, "feedback"): (4, 1, 28),
        (2, "control"): (4, 0.33, 28),
        (3, "feedback"): (0, 1, 0),
        (3, "control"): (4, 0.33, 28),
    }
    gain = table()[2, "feedback"].gain
    # Four changed prompts of six could be luck: the sign test gives p = 0.125.
    assert (gain.low, gain.value) == pytest.approx((-0.101, 2 / 3), abs=0.001)
    assert "+66.7 (-10.1 to" in " ".join(done.out.split())
    assert "After 2 retries, it is not clear that feedback helps" in " ".join(done.out.split())
    assert json.loads(ctg("retries", "runs", "--format", "json").out)[1]["gain"]["low"] == gain.low

    told, plain, last = (server.asked[at][0].conversation for at in (6, 10, 14))
    word = asked_for(server.asked[6][0])[1]
    ending = "Try again, and reply with the new story alone."
    assert told[2] == f'That answer is wrong: "{word}" is in sentence 1, not 2. {ending}'
    assert plain == [*told[:2], f"That answer is wrong. {ending}"]
    assert told[1] == with_word(word, 1).removesuffix(" We left.")
    assert last == [*plain, *plain[1:]]

    ask(ctg, server, *OPTIONS[:4], "-o", "plain")
    retried, once = (results.leaderboard(folder) for folder in ("runs", "plain"))
    assert not retried.skipped
    first, plain = (board.rows[0].runs[TASK].record for board in (retried, once))
    assert first.changed(seconds=plain.seconds) == plain
    assert ctg("retries", "plain").status == 2


def test_a_retry_that_mends_one_part_and_breaks_another_is_counted(ctg, server):
    items = {item.prompt: item.constraint.to_dict()["parts"] for item in ladder().items[:4]}

    def script(prompt, settings):
        parts = items[prompt.conversation[0]]
        return completion(story(parts, {len(prompt.conversation) // 2}))

    server.script = script
    ask(ctg, server, "--tasks", "ctg_ladder", "--limit", 4, "--retries", 1)
    row = table()[2, "feedback"]
    assert (row.score.value, row.broke.value) == (1 / 4, 3 / (0 + 1 + 2 + 3))


@pytest.mark.without_soundness
def test_a_stopped_run_keeps_its_turns_and_asks_for_nothing_twice(ctg, server):
    server.script = lambda *asked: failure(401, "No.") if server.asked[14:] else listens(*asked)
    assert ask(ctg, server, *OPTIONS).status == 1
    assert max(table()) == (2, "feedback")
    server.script, before = listens, len(server.asked)
    assert ask(ctg, server, *OPTIONS).status == 0
    assert len(server.asked) - before == 4
    assert table()[3, "control"].asked == 4


@pytest.mark.parametrize(
    "complaint",
    [
        "This model's maximum context length is 2048 tokens.",
        "the request exceeds the available context size, try increasing it",
        "prompt is too long: 201000 tokens > 200000 maximum",
    ],
)
@pytest.mark.without_soundness
def test_a_conversation_that_outgrows_a_server_ends_alone(ctg, server, complaint):
    def script(prompt, settings):
        is_long = len(prompt.conversation) > 1 and asked_for(prompt)[0] == 3
        return failure(400, complaint) if is_long else listens(prompt, settings)

    server.script = script
    assert ask(ctg, server, *OPTIONS).status == 0
    counts = {key: (row.asked, row.outgrown) for key, row in table().items()}
    assert (counts[2, "feedback"], counts[3, "control"]) == ((2, 2), (2, 0))
    assert table()[3, "feedback"].score.value == pytest.approx(4 / 6)


@pytest.mark.parametrize(
    "reply",
    [
        "{feedback}",
        'You are right, "{word}" is missing.',
        'I apologize for leaving out "{word}". Here is the new sentence:\n\nRain fell all night.',
        'Sorry, I forgot the word "{word}". Rain fell all night.',
    ],
)
def test_talk_about_the_feedback_does_not_pass_for_an_answer(ctg, server, tmp_path, reply):
    suite = tmp_path / "one.yaml"
    suite.write_text(
        "task: one\nclass: !function ctg_tasks.harness.SuiteTask\n"
        "suite:\n  constraint: {kind: keywords, words: [{each: [otter, violin]}]}\n"
    )

    def script(prompt, settings):
        word = re.search(r'"(\w+)"', prompt.conversation[0])[1]
        is_first = len(prompt.conversation) == 1
        return completion("We left." if is_first else reply.format(feedback=prompt, word=word))

    server.script = script
    assert ask(ctg, server, "--tasks", suite, "--retries", 1).status == 0
    assert [(row.asked, row.score.value) for row in table().values()] == [(2, 0)] * 3


@pytest.mark.without_soundness
def test_every_turn_is_scored_again(ctg, server):
    def script(prompt, settings):
        number, word = asked_for(prompt)
        opening = "Sure! Here is the story:\n\n" * (len(prompt.conversation) > 1)
        return completion(opening + with_word(word, number if opening else 1))

    server.script = script
    ask(ctg, server, *OPTIONS)
    assert repr(results.retries(results.rescore("runs"))) == repr(results.retries("runs"))
    raw = results.rescore("runs", "raw", settings={"ctg_cleanup": False})
    assert (table()[2, "control"].score.value, table(raw)[2, "control"].score.value) == (1, 1 / 3)

    (path,) = Path("runs").rglob("retries_*")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert f"{path}: is truncated" in ctg("retries", "runs").err
    assert results.leaderboard("runs").rows[0].score.value == pytest.approx(1 / 3)


LOCAL = ("--tasks", "ctg_lexical_builtin,ctg_checkpoint_order", "--limit", 3)
LOCAL += ("--gen-kwargs", "max_gen_toks=6")


def answers(folder):
    paths = sorted(Path(folder).rglob("retries_*"))
    rows = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()[1:]]
    return {(row["doc"]["id"], row["arm"], row["turn"]): row["resps"] for row in rows}


@pytest.mark.slow
def test_a_local_model_resumes_and_goes_on_from_a_finished_run(ctg, tiny_model, generated):
    ctg("run", tiny_model, *LOCAL, "--retries", 2, "-o", "whole")
    assert len(generated) == 6 * 5
    assert [row.task for row in results.retries("whole")][-5:] == ["overall"] * 5
    generated.clear()
    ctg("run", tiny_model, *LOCAL)
    generated.allowed = 15
    assert ctg("run", tiny_model, *LOCAL, "--retries", 2).status
    generated.allowed = 99
    assert ctg("run", tiny_model, *LOCAL, "--retries", 2).status == 0
    assert len(generated) == 6 * 5
    assert (answers("runs"), saved_responses("runs")) == (
        answers("whole"),
        saved_responses("whole"),
    )
    assert len(list(Path("runs").rglob("results_*"))) == 1
    assert "Skipped" in ctg("run", tiny_model, *LOCAL, "--retries", 1).err

    plan = " ".join(ctg("run", tiny_model, *LOCAL, "--retries", 2, "--dry-run").out.split())
    assert re.search(r"at most [\d,]+ 144 ", plan)  # two retries in two arms; the run is cached

    command = two_processes(
        "-m", "ctg_tasks", "run", tiny_model, *LOCAL, "--retries", 2, "-o", "two"
    )
    run(command, ".", ACCELERATE_USE_CPU="true", GLOO_SOCKET_IFNAME="lo")
    assert answers("two") == answers("whole")


def test_a_conversation_that_outgrows_a_local_model_ends_there(ctg, tiny_model):
    done = ctg("run", tiny_model, *LOCAL, "--retries", 3, "--model-args", "max_length=120")
    assert done.status == 0, done.err
    overall = [row for row in results.retries("runs") if row.task == "overall"]
    for arm in ("feedback", "control"):
        own = [row for row in overall if row.arm == arm]
        assert sum(row.outgrown for row in own) == 6
        assert own[0].asked > own[-1].asked == 0
