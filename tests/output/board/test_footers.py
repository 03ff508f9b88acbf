"""A new row goes at the end of the table's own rows, and what stands under them stays as it is."""

import csv

import openpyxl
import pytest

from ctg_tasks.results import append_to_board, leaderboard
from tests.output.board.test_team_board import TASK, up_to
from tests.scripted import save_run

pytestmark = pytest.mark.without_soundness

MODELS = "model,Owner,CTG\nbase-7b,Kim,0.50\nLlama 3,Ali,0.70\n"
FOOTERS = [
    "Mean score,,0.60\n",
    "Overall (2 models),,0.6\nHuman,,0.9\n",
    "Total,,1.2\n",
    "Summe,,1.20\nMittelwert,,0.60\n",
    ",,0.60\nHigher is better,,\n",
    "Confidential\n",
    "* Run in 4 bits\n",
    "Last updated,2026-12-01,\n",
    "Measured in March,3 seeds each\n",
    "https://localhost/wiki\n",
    ",,\nPrompts,411,\n",
    "\nCosts\nRun,GPU,Hours\nbase,A100,12\n",
]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    save_run(folder := tmp_path_factory.mktemp("runs"), up_to(8), TASK, "new")
    return leaderboard(folder)


def appended(board, path, text, columns=("CTG",)):
    path.write_text(text)
    append_to_board(board, path, columns=dict.fromkeys(columns, "sound_score"))
    return path.read_text()


@pytest.mark.parametrize("footer", FOOTERS)
def test_in_every_kind_of_board(board, tmp_path, footer):
    before, after = MODELS + footer, f"{MODELS}new,,0.8000\n{footer}"
    assert appended(board, tmp_path / "b.csv", before) == after
    with_tabs = appended(board, tmp_path / "b.tsv", before.replace(",", "\t"))
    assert with_tabs == after.replace(",", "\t")

    header, *lines = (f"|{line.replace(',', '|')}|\n" for line in before.splitlines())
    written = appended(board, tmp_path / "b.md", "".join([header, "|-|-|-|\n", *lines]))
    *_, new = (top := written.removesuffix("".join(lines[2:]))).splitlines()
    assert (top.count("\n"), new.replace(" ", "")) == (5, "|new||0.8000|")

    book = openpyxl.Workbook()
    for cells in csv.reader(before.splitlines()):
        book.active.append([cell or None for cell in cells])
    book.save(path := tmp_path / "b.xlsx")
    rows = list(openpyxl.load_workbook(path).active.values)
    append_to_board(board, path, columns={"CTG": "sound_score"})
    expected = [*rows[:3], ("new", None, 0.8), *rows[3:]]
    assert list(openpyxl.load_workbook(path).active.values) == expected


@pytest.mark.parametrize(
    "footer",
    [
        "Average,,0.6\n\nNotes: none",
        "Source: runs by Kim, Ali, Zoë, and Bo, on one GPU\n",
        '"Sound" means that junk counts as 0\nAsk Kim\n',
    ],
)
def test_a_footer_keeps_its_bytes_under_new_columns_even_if_it_is_no_csv(board, tmp_path, footer):
    written = appended(board, tmp_path / "b.csv", MODELS + footer, ["CTG", "More"])
    assert written.endswith(f"Llama 3,Ali,0.70,\nnew,,0.8000,0.8000\n{footer}")


@pytest.mark.parametrize(
    "more",
    [
        "Mean-Teacher,Bo,0.1\n",
        "Mistral,Bo,0.70\n",
        "planned-13b,,\nllama3:8b,Bo,TBD\n",
        "\nChat models\nchat-7b,Bo,0.9\n",
    ],
)
def test_further_models_are_no_footer(board, tmp_path, more):
    assert appended(board, tmp_path / "b.csv", MODELS + more) == f"{MODELS}{more}new,,0.8000\n"


def test_a_stale_mean_stays_last_and_a_row_under_it_is_updated(board, tmp_path):
    text = MODELS + "later-1,Bo,0.10\n{}Moyenne,,0.60\n"
    assert appended(board, tmp_path / "b.csv", text.format("")) == text.format("new,,0.8000\n")
    text = MODELS + "Average,,0.6\nnew,,{}\n"
    assert appended(board, tmp_path / "b.csv", text.format("0.1")) == text.format("0.8000")


def test_a_further_table_of_the_same_models_is_left_alone(board, tmp_path):
    text = MODELS + "{}\nmodel,GPU,Hours\nnew,A100,12\n"
    for before in ("", "new,,0.1\n"):
        assert appended(board, tmp_path / "b.csv", text.format(before)) == text.format(
            "new,,0.8000\n"
        )
