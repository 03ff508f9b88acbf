import json
from importlib.metadata import version
from pathlib import Path

from ctg_tasks.tasks.catalog import Catalog

RULE = '{"kind": "word_in_sentence", "word": "cat", "sentence": 2}'


def test_tasks_lists_everything_with_no_download(ctg, monkeypatch, tmp_path):
    monkeypatch.setenv("CTG_DATA_DIR", str(tmp_path))
    done = ctg("tasks")
    headings = [line for line in done.out.splitlines() if " prompts, up to " in line]
    assert {line.split()[0] for line in headings} == set(Catalog().files)
    assert f"ordered_commongen  27,648 prompts, up to {27_648 * 128:,} tokens, detects" in done.out
    assert "Needs a download" in done.out
    assert "ctg_structural  1,210 prompts" in done.out
    assert "Generate a sentence with keywords" in done.out
    assert "Whenever I ask for a story" in " ".join(done.out.split())


def test_check_shows_the_verdict_and_the_deciding_words_as_text(ctg):
    done = ctg("check", RULE, "Rain [red]fell\x1b[2J. It was wet. The cats hid.")
    assert done.status == 1
    assert 'FAIL  "cat" is in sentence 3, not 2 (partial credit 0.50)' in done.out
    assert r"Rain [red]fell\x1b[2J. It was wet. The [[cats]] hid." in done.out
    assert ctg("check", RULE, "Rain fell. The cats hid.").status == 0


def test_check_shows_what_was_removed_and_why(ctg):
    response = "<think>Hm.</think>You got it!\n\nRain fell. The cats hid.\n\nWant another version?"
    assert ctg("check", RULE, response).out.splitlines()[-3:] == [
        '  removed (reasoning): "<think>Hm.</think>", as it is reasoning',
        '  removed (lead-in): "You got it!", as it talks to the user before the answer',
        '  removed (note): "Want another version?", as it talks to the user after the answer',
    ]
    (entry,) = json.loads(ctg("check", RULE, response, "--format", "json").out)
    assert entry["answer"] == "Rain fell. The cats hid."
    assert [(each["start"], each["end"]) for each in entry["removed"]][:2] == [(0, 18), (18, 29)]


def test_check_highlights_in_colour_on_a_terminal(ctg, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[7mcats\x1b[0m" in ctg("check", RULE, "Rain fell. The cats hid.").out


def test_check_reads_a_file(ctg, parser):
    path = Path(__file__).parents[1] / "data" / "checker_cases.jsonl"
    expected = [json.loads(line)["passed"] for line in path.read_text().splitlines()]
    assert [v["passed"] for v in json.loads(ctg("check", path, "--format", "json").out)] == expected
    assert f"{sum(expected)} of {len(expected)} passed" in ctg("check", path).out


def test_bad_input_gives_a_message_and_status_2(ctg, tmp_path):
    (tmp_path / "rows.jsonl").write_text(f'{{"constraint": {RULE}, "output": "Hi."}}')
    for arguments, message in [
        ((RULE.replace("2", "0"), "Hi."), '"sentence"'),
        ((RULE,), "Give the response"),
        ((tmp_path / "nothing.jsonl",), "cannot be read"),
        ((tmp_path / "rows.jsonl",), 'line 1: has no "response"'),
    ]:
        done = ctg("check", *arguments)
        assert (done.status, message in done.err) == (2, True)


def test_check_says_when_a_response_is_a_files_name(ctg):
    assert "not the file" in ctg("check", RULE, __file__).err
    assert not ctg("check", RULE, "Go. " * 9999).err


def test_version(ctg):
    assert ctg("--version").out == f"ctg-tasks {version('ctg-tasks')}\n"
