"""A suite with prompts of its own is read as replies, by every command alike."""

import json

import pytest

from ctg_tasks import results
from ctg_tasks.output.marking import reread
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.training import compute_score, reward
from tests.chat_server import completion, serving
from tests.scripted import save_run, scores
from tests.tasks.test_own_suites import write

RULE = {
    "kind": "all_of",
    "parts": [
        {"kind": "keywords", "words": ["refund"]},
        {"kind": "sentence_count", "exactly": 2},
    ],
}
LETTER = "Dear Ann,\n\nYour refund is on its way. Let me know if you need more!\n\nRegards,\nTom"
DRAWN = "  constraint: {kind: keywords, words: [refund]}\n"


def suite(folder, options="", rule=RULE, size=3):
    rows = [{"prompt": f"Where is refund {n}?", "constraint": rule} for n in range(size)]
    body = f"  file: rows.jsonl\n  english: false\n{options}"
    return str(write(folder, body, rows_jsonl="\n".join(map(json.dumps, rows))))


def signature(folder):
    (file,) = folder.rglob("results_*.json")
    return json.loads(file.read_text())["configs"]["ours"]["metadata"]["signature"]


@pytest.mark.parametrize(
    ("body", "readings"),
    [
        (DRAWN, [None]),
        (DRAWN + "  reading: reply\n", ["reply"]),
        (DRAWN + "  prompt: Answer the ticket. {rules}\n", ["reply"]),
        (DRAWN + "  prompt: Tell a tale. {rules}\n  reading: story\n", [None]),
        ("  based_on: ctg_insen\n  first: 1\n  prompt: Tell a tale. {rules}\n", [None]),
        ("  file: rows.csv\n", [None, "reply"]),
    ],
)
def test_which_items_are_replies(tmp_path, body, readings):
    rows = "kind,words,prompt\nkeywords,refund,\nkeywords,refund,Where is it?\n"
    exported = results.export(str(write(tmp_path, body, rows_csv=rows)))
    assert [row.get("reading") for row in exported] == readings
    assert all(row["max_new_tokens"] == 768 for row in exported if "reading" in row)


def test_like_replies_in_a_conversation_pass_and_every_command_agrees(ctg, tmp_path):
    path = suite(tmp_path, "  system: You work for Acme.\n  repeats: 2\n", size=30)
    run = save_run(tmp_path / "run", lambda *_: LETTER, "ours", include_path=str(tmp_path))
    assert scores(run, "ours")["sound_score"] == scores(run, "ours")["pass_all"] == 1
    assert "reading:reply" in signature(tmp_path / "run")

    assert signature(results.rescore(tmp_path / "run")) == signature(tmp_path / "run")
    sentences, removed = reread(read_samples(load_runs(tmp_path / "run-rescored").runs[0])[0], True)
    assert ([LETTER[start:end][:4] for start, end in sentences], removed) == (["Your", "Let "], [])

    rows = [{**row, "response": LETTER} for row in results.export(path)]
    assert results.score(path, rows)["ours"]["sound_score"].value == 1
    (tmp_path / "answers.jsonl").write_text(json.dumps(rows[0]))
    check = ("check", tmp_path / "answers.jsonl", "--metadata", "ctg_english=false")
    assert (ctg(*check).status, ctg(*check, "--reading", "story").status) == (0, 1)

    columns = {name: [rows[0][name]] for name in ("constraint", "reading")}
    assert reward([LETTER], **columns, english=False) == [1]
    assert compute_score("", LETTER, RULE, {"reading": "reply"}, english=False) == 1
    assert reward([LETTER], RULE, english=False)[0] < 1


def test_a_run_and_its_retries_are_scored_again_by_todays_reading(ctg, tmp_path):
    def ask(folder):
        options = ("--retries", 1, "--metadata", "ctg_reasoning_tokens=0", "-o", folder)
        done = ctg(
            "run", "m", "--base-url", server.url, "--tasks", tmp_path / "ours.yaml", *options
        )
        assert done.status == 0, done.err

    with serving() as server:
        server.script = lambda prompt, _: completion(LETTER if "wrong" in prompt else "No.")
        suite(tmp_path, "  reading: story\n")
        ask(tmp_path / "old")
        suite(tmp_path)
        ask(tmp_path / "new")
    assert "give the new reply alone" in server.asked[-1][0]
    again = results.rescore(tmp_path / "old", include_path=tmp_path / "ours.yaml")
    assert signature(again) == signature(tmp_path / "new") != signature(tmp_path / "old")
    folders = (tmp_path / "old", again, tmp_path / "new")
    assert [results.retries(folder)[-1].score.value for folder in folders] == [0, 1, 1]


def test_stop_early_counts_the_sentences_of_the_body(tmp_path):
    rule = {"kind": "keywords", "words": ["refund"]}
    path = suite(tmp_path, "  stop_early: 2\n", rule, size=2)
    head, tail = "Subject: News\n\nDear Ann,\n\nThank you. ", " Call us. We are open. Go well."
    bodies = ["Your refund is sent. It is quick.", "It is quick. Your refund is sent."]
    for body, score in zip(bodies, (1, 0), strict=True):
        rows = [{**row, "response": head + body + tail} for row in results.export(path)]
        assert results.score(path, rows)["ours"]["sound_score"].value == score
    with pytest.raises(ValueError, match="Give a number"):
        results.export(suite(tmp_path, "  stop_early: true\n", rule))


@pytest.mark.parametrize("reading", ["story", "reply"])
@pytest.mark.parametrize(
    "layout",
    [
        "{}\n\nNote: we guarantee it.",
        "{}\n\nI hope that this story helps, and I guarantee it.",
        "{}<|im_end|>We guarantee it.",
        "We guarantee it.<answer>{}</answer>",
        "{}\n\nRegards,\nTom\nWe guarantee it.",
    ],
)
def test_the_reward_leaves_nowhere_to_hide_a_word_or_a_sentence(reading, layout):
    rules = [
        {"kind": "forbidden_words", "words": ["guarantee"]},
        {"kind": "sentence_count", "exactly": 1},
    ]
    options = {"reading": reading, "english": False}
    assert reward(["It is sent.<|im_end|>"] * 2, rules, **options) == [1, 1]
    assert max(reward([layout.format("It is sent.")] * 2, rules, **options)) < 1
