"""The commands of the how-to, as it prints them, on its example suite."""

import csv
import re
import shlex
import shutil
from pathlib import Path

from tests import chat_server

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/how-to/test-your-assistant.md").read_text("utf-8")
SHEET = (ROOT / "examples/support/support.csv").read_text("utf-8")
ROWS = {row["prompt"]: row for row in csv.DictReader(SHEET.splitlines())}


def reply(prompt, settings):
    """NEW_MODEL leaves out the required words."""
    words = ROWS[prompt]["must"].replace(", ", " and the ")
    subject = words if settings["model"] == "MODEL" else "rest"
    return chat_server.completion(f"Thank you for writing. We will tell you about the {subject}.")


def test_the_page_shows_rows_of_the_example():
    shown = re.search(r"(?s)```csv\n(.*?)```", PAGE)[1].splitlines()
    assert all(row.items() <= ROWS[row["prompt"]].items() for row in csv.DictReader(shown))


def test_its_commands_lead_from_the_spreadsheet_to_a_gate(ctg, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/support", tmp_path / "support")
    monkeypatch.chdir(tmp_path)
    with chat_server.serving() as server:
        server.script = reply

        def run(command):
            return ctg(*command, *(["--base-url", server.url] if command[0] == "run" else []))

        commands = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^ctg (.+)", PAGE)]
        listed, baseline, shown, candidate, gate = map(run, commands)
        assert [done.status for done in (listed, baseline, shown, candidate)] == [0, 0, 0, 0]
        assert "scores 100.0%" in baseline.out
        assert all(name in shown.out for name in ("must", "banned", "max_words", "billing"))
        assert (gate.status, "Gate failed" in gate.out) == (1, True)
        system, *turns = next(p.conversation for p, _ in server.asked if "second one" in p)
        assert ('the words "refund", "five days"' in system, len(turns)) == (True, 3)

        reworded = [*commands[1][:-1], "reworded", "--system-instruction", "Be brief."]
        assert run(reworded).status == 0
        assert ctg("compare", "baseline", "reworded", "--fail-on-regression").status == 0
        Path("support/support.csv").write_text(SHEET.replace("obviously", "clearly"))
        assert run([*commands[1][:-1], "changed"]).status == 0
        assert ctg("compare", "baseline", "changed", "--fail-on-regression").status == 2
