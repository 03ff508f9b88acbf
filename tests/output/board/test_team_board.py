"""`--key`, `--column` and `--percent`, on CSV, Markdown and workbooks."""

import csv
import shutil

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from ctg_tasks import results
from tests.analysis.test_leaderboard import edit_results
from tests.scripted import FILLER, obeying, save_run

pytestmark = pytest.mark.without_soundness

TASK = "ctg_quick_insen"
POSITION = ("--key", "Checkpoint", "--column", f"Position (%)={TASK}/csr", "--percent")


def up_to(last):
    return lambda rule, doc: obeying(rule) if rule["sentence"] <= last else FILLER


def add_benchmark(folder, value, shots=0):
    def change(run):
        scores = {"alias": "gsm8k", "exact_match_stderr,strict": 0.01, "exact_match,strict": value}
        run["results"]["gsm8k"] = scores | {"exact_match,loose": 1 - value}
        run["n-samples"]["gsm8k"] = {"original": 1319, "effective": 1319}
        run["n-shot"]["gsm8k"] = shots

    edit_results(folder, change)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    save_run(folder, up_to(8), TASK, "out/run7/checkpoint-500")
    add_benchmark(folder, 0.25)
    return folder


@pytest.fixture
def append(ctg, runs, tmp_path):
    def append(name, text, *flags, folder=runs):
        path = tmp_path / name
        if text is not None:
            path.write_bytes(text.encode())
        done = ctg("leaderboard", folder, "--append", path, *flags)
        done.text = path.read_bytes().decode(errors="replace") if path.exists() else None
        return done

    return append


@pytest.mark.parametrize(
    "name", ["out/run7/checkpoint-500", "run7/checkpoint-500", "Checkpoint-500", "run7 (step 500)"]
)
def test_one_cell_of_an_existing_row_is_filled(append, name):
    text = "Checkpoint,Owner,Position (%),MMLU\r\nold,Kim,71.5,60\r\n{},Ali,{},61\r\n"
    assert append("b.csv", text.format(name, ""), *POSITION).text == text.format(name, "80.00")
    assert "up to date" in append("b.csv", text.format(name, "80.0"), *POSITION).err


def test_other_forms_of_the_same_letters_and_numbers_are_recognised(append):
    text = "Checkpoint,Position （%）\nold,7.15e1\nｃheckpoint-500,{}\n"
    assert append("b.csv", text.format(""), *POSITION).text == text.format("80.00")
    assert "holds 7.15e1" in append("b.csv", text.format(""), *POSITION[:-1]).err


def test_a_new_row_the_score_another_benchmark_and_the_warnings(append):
    columns = [
        "All=sound_score",
        "GSM=gsm8k/exact_match,strict",
        "N=avg_sentences",
        "Trust=warnings",
    ]
    flags = [word for column in columns for word in ("--column", column)]
    done = append("b.csv", "Model;Step;All\nold;1;71,5%\n", *flags, "--percent")
    header, old, new = done.text.splitlines()
    assert (header, old) == ("Model;Step;All;GSM;N;Trust", "old;1;71,5%;;;")
    assert new.startswith('out/run7;500;80,00%;25,00;3,8000;"ctg: 40% of the answers in ""Word in')
    assert "gsm8k/exact_match,loose" in append("c.csv", None, "--column", "G=gsm8k").err


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("model,Pos\nold,71.5\n", ["--column", f"Pos={TASK}"], "holds 71.5"),
        (f"model,{TASK}/csr\nold,71.5\n", [], "Add --percent"),
        ("model,Pos\nold,0.715\n", ["--column", f"Pos={TASK}", "--percent"], "holds fractions"),
        ("model,Pos (%)\n", ["--column", f"Pos (%)={TASK}"], "Add --percent"),
        ("model\nold\n", ["--column", f"Pos={TASK}/crs"], f'Did you mean "{TASK}/csr"'),
        ("model\nold\n", ["--column", "model=score"], "names the models"),
        ("Checkpoint\ncheckpoint-500\nrun7/checkpoint-500\n", POSITION, "several rows"),
        ("Model,,\nCheckpoint,A,B\nold,1,2\n", [], "like a title"),
        ("Checkpoint,A\nold,1\n", [], "--key HEADER"),
    ],
)
def test_what_would_mislead_is_refused_with_the_file_untouched(append, text, flags, message):
    done = append("b.csv", text, *flags)
    assert (done.status, message in done.err, done.text) == (2, True, text), done.err


def test_a_figure_that_does_not_compare_replaces_nothing(append, tmp_path):
    trial, text = tmp_path / "trial", "Checkpoint,Position (%)\nm,{}\n"
    save_run(trial, up_to(3), TASK, "m", limit=10)
    done = append("b.csv", text.format("71.5"), *POSITION, folder=trial)
    assert (done.status, "not comparable" in done.err, done.text) == (2, True, text.format("71.5"))
    done = append("b.csv", text.format("-"), *POSITION, folder=trial)
    assert ("is no standard run" in done.err, done.text) == (True, text.format("30.00"))
    save_run(trial, up_to(5), TASK, "m")
    save_run(trial, up_to(1), TASK, "m", {"load_in_4bit": True})
    assert "Clear the cell" in append("b.csv", None, *POSITION, folder=trial).err
    done = append("b.csv", text.format(""), *POSITION, folder=trial)
    assert done.text == text.format("50.00") + "m (4bit),10.00\n"


def test_without_flags_the_score_and_warnings_cover_the_whole_row(append, tmp_path):
    append("b.csv", "Model,,\nModel,Owner,Score\nold,Kim,71.5\n")
    save_run(tmp_path / "later", lambda *_: "", "ctg_quick_len", "out/run7/checkpoint-500")
    lines = append("b.csv", None, folder=tmp_path / "later").text.splitlines()
    old, new = csv.DictReader(lines[1:])
    assert (lines[0], old["Score"], new["Score"]) == ("Model,,", "71.5", "")
    assert (new["ctg_score"], new["ctg_score_of"]) == (
        "0.4000",
        f"{TASK}/sound_score ctg_quick_len/sound_score",
    )
    assert '100% of the responses in "Sentence length" hold no answer' in new["ctg_warnings"]


MARKDOWN = """# Board

```
| Checkpoint | An example |
|---|---|
```

| Checkpoint | Position (%) | Notes |
|:-----------|-------------:|-------|
| [old](http://localhost) | 71.5 | a \\| b |
| **checkpoint-500** |{}| `new` |
{}
Prose, with a | bar.
"""


def test_a_markdown_table_is_updated_and_the_prose_left_alone(append, tmp_path):
    done = append("b.md", MARKDOWN.format("  ", ""), *POSITION)
    assert done.text == MARKDOWN.format(" 80.00 ", "")
    save_run(tmp_path / "odd", up_to(1), TASK, "a|b_<i>")
    row = "| a\\|b\\_&lt;i&gt; | 10.00        |       |\n"
    for _ in range(2):
        done = append("b.md", None, *POSITION, folder=tmp_path / "odd")
        assert done.text == MARKDOWN.format(" 80.00 ", row)
    done = append("b.md", None, "--key", "Checkpoint", "--column", "All=score")
    assert "| Notes | All |\n|:-----------|-------------:|-------| --- |\n" in done.text
    assert done.text.endswith("|\n\nProse, with a | bar.\n")


def test_a_new_file_has_the_format_of_its_name_or_is_refused(append):
    assert append("b.md", None).text.splitlines()[1].startswith("| --- | --- |")
    assert "up to date" in append("b.md", None).err
    assert append("b.xlsx", None).text.startswith("PK")
    assert "up to date" in append("b.xlsx", None).err
    for name, text in (("b.json", None), ("b.html", "<p>model,x</p>"), ("c.md", "model, a word")):
        done = append(name, text)
        assert (done.status, done.text) == (2, text)


def test_a_board_that_version_0_1_wrote_under_another_name_still_opens(append, tmp_path):
    shutil.copy("tests/stored/format_1/board.csv", tmp_path / "b.md")
    assert len(list(csv.DictReader(append("b.md", None).text.splitlines()))) == 2


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title, book.active["A1"] = "About", "=Board!B3"
    sheet = book.create_sheet("Board")
    for row in (["Our board"], ["Checkpoint", "Position (%)", "Share", "Twice"]):
        sheet.append(row)
    sheet.append(["old", 71.5, 0.715, "=B3*2"])
    sheet["B3"].font, sheet["C3"].number_format = Font(bold=True), "0.0%"
    sheet.add_table(Table(displayName="Models", ref="A2:D3"))
    (chart := BarChart()).add_data(Reference(sheet, 2, 3, 2, 3))
    sheet.add_chart(chart, "G2")
    book.save(path := tmp_path / "b.xlsx")
    return path


def test_a_workbook_keeps_its_sheets_formats_formulas_and_charts(append, workbook, tmp_path):
    assert append("b.xlsx", None, *POSITION, "--column", "Share=sound_score").status == 0
    save_run(tmp_path / "odd", up_to(1), TASK, "=1+1")
    append("b.xlsx", None, *POSITION, folder=tmp_path / "odd")
    book = openpyxl.load_workbook(workbook)
    sheet = book["Board"]
    assert list(sheet.values)[2:] == [
        ("old", 71.5, 0.715, "=B3*2"),
        ("out/run7/checkpoint-500", 80, 0.8, "=B4*2"),
        ("=1+1", 10, None, "=B5*2"),
    ]
    assert (sheet["A5"].data_type, sheet["B4"].font.b, sheet["C4"].number_format) == (
        "s",
        True,
        "0.0%",
    )
    assert (book["About"]["A1"].value, sheet.tables["Models"].ref) == ("=Board!B3", "A2:D5")
    assert len(sheet._charts) == 1


def test_a_formula_is_never_overwritten(append, workbook):
    append("b.xlsx", None, *POSITION)
    before = workbook.read_bytes()
    assert "D4 is a formula" in append("b.xlsx", None, *POSITION, "--column", "Twice=score").err
    assert workbook.read_bytes() == before


def test_another_benchmark_ranks_and_survives_rescoring(tmp_path):
    for name, last, value, shots in (("a", 9, 0.2, 0), ("b", 1, 0.6, 0), ("c", 5, 0.9, 5)):
        save_run(tmp_path / "runs" / name, up_to(last), TASK, name)
        add_benchmark(tmp_path / "runs" / name, value, shots)
    for folder in (tmp_path / "runs", results.rescore(tmp_path / "runs")):
        board = results.leaderboard(folder, sort="gsm8k/exact_match,strict")
        found = [[(r.identity.model, r.rank, r.score.value) for r in g.rows] for g in board.groups]
        assert found == [[("b", 1, 0.6), ("a", 2, 0.2)], [("c", 1, 0.9)]]


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("Step,Loss,Pos\n500,2.1,{}\n1000,1.9,\n", "Step"),
        ("Model,Step,Pos\nrun7/checkpoint-500,500,{}\n", "Model"),
        ("Model,Revision,Quantization,P os\ncheckpoint-500,main,bf16,{}\n", "Model"),
    ],
)
def test_rows_are_found_as_teams_write_them(append, text, key):
    done = append("b.csv", text.format(""), "--key", key, "--column", f"Pos={TASK}")
    assert (done.text, "Added" in done.err) == (text.format("0.8000"), False)
    assert "are repetitive" in done.err


def test_a_row_named_by_its_whole_path_gets_every_figure(append):
    for text in ("model\nout/run7/checkpoint-500\n", None):
        (row,) = csv.DictReader(append("b.csv", text).text.split("\n"))
        assert (row["model"], row["ctg_score"]) == ("out/run7/checkpoint-500", "0.8000")


def test_a_cell_is_not_replaced_from_other_tasks_or_another_template(append, tmp_path):
    save_run(tmp_path / "base", up_to(2), TASK, "m")
    save_run(tmp_path / "chat", up_to(6), TASK, "m", apply_chat_template=True)
    save_run(tmp_path / "less", lambda *_: FILLER, "ctg_quick_len", "m")
    score = "--column", "All=score"
    first = append("b.csv", None, *score, folder=tmp_path / "base").text
    for folder, cause in (("chat", "only one has a chat template"), ("less", f"not {TASK}/sound")):
        done = append("b.csv", None, *score, folder=tmp_path / folder)
        assert (cause in done.err, done.text) == (True, first)
    done = append("b.csv", first + "m (chat),\n", *score, folder=tmp_path / "chat")
    assert done.text == "model,All\nm,0.2000\nm (chat),0.6000\n"


@pytest.mark.parametrize("cell", ["71.5*", "68.2 (n=3)", "68.2 +/- 1.1", "**71.5**"])
def test_a_note_beside_a_figure_does_not_hide_its_scale(append, cell):
    assert "Add --percent" in append("b.csv", f"model,A\nold,{cell}\n", "--column", "A=score").err


def test_new_rows_go_above_totals_and_prose(append):
    row, flags = "out/run7/checkpoint-500", ("--column", "A=sound_score")
    done = append("b.csv", "model,A\nold,0.5\nAverage,0.5\n\nNotes: none,\n", *flags)
    assert done.text == f"model,A\nold,0.5\n{row},0.8000\nAverage,0.5\n\nNotes: none,\n"
    table = "| model | A |\n|---|---|\n| old | 0.5 |\n{}*Higher is better.*\n"
    assert append("b.md", table.format(""), *flags).text == table.format(f"| {row} | 0.8000 |\n")


def test_the_sheet_with_the_column_gets_its_row_among_prepared_formulas(append, tmp_path):
    book = openpyxl.Workbook()
    lines = [
        ["model", "A", "Twice", None],
        ["old", 0.5, "=B2*2"],
        [None, 0.6, "=B3*2", "=SUM(B2:B3)"],
    ]
    for line in (*lines, [None, None, "=B4*2"], [], ["Legend", "Higher is better"]):
        book.active.append(line)
    book.active.merge_cells("A2:A3")
    book.create_sheet("Costs").append(["model", "USD"])
    book.active = 1
    book.save(tmp_path / "b.xlsx")
    assert "Sheet or Costs" in append("b.xlsx", None, "--column", "New=score").err
    assert append("b.xlsx", None, "--column", "A=sound_score").status == 0
    sheet, costs = openpyxl.load_workbook(tmp_path / "b.xlsx")
    assert list(sheet.values)[3] == ("out/run7/checkpoint-500", 0.8, "=B4*2", None)
    assert list(costs.values) == [("model", "USD")]


def test_a_board_in_a_code_page_takes_no_text_that_it_would_garble(append, tmp_path):
    before = "Checkpoint,Owner\nold,Zoë\n".encode("cp1252")
    (tmp_path / "b.csv").write_bytes(before)
    done = append("b.csv", None, "--key", "Checkpoint", "--column", "Réussite=score")
    assert (done.status, (tmp_path / "b.csv").read_bytes()) == (2, before)
    assert "Save it as UTF-8" in done.err


@pytest.mark.parametrize(
    ("cell", "status"), [("ctg: anything", 0), ("9% of the answers in X are y.", 0), ("Ask Kim", 2)]
)
def test_only_our_own_warnings_are_replaced(append, cell, status):
    text = f"Checkpoint,Notes\ncheckpoint-500,{cell}\n"
    done = append("b.csv", text, "--key", "Checkpoint", "--column", "Notes=warnings")
    assert (done.status, cell in done.text) == (status, bool(status))
