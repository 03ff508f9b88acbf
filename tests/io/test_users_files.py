"""Response, item and word files that were once misread."""

import random

import openpyxl
import pytest

from ctg_tasks import CTGError, results
from ctg_tasks.io.files import decode
from ctg_tasks.tasks.own import item_file
from ctg_tasks.tasks.own.word_lists import read_word_list

HEAD = "task: ours\nclass: !function ctg_tasks.harness.SuiteTask\nsuite:\n"


def save_workbook(path, *lines):
    book = openpyxl.Workbook()
    book.active.append(["Notes on another sheet"])
    sheet = book.create_sheet()
    for line in lines:
        sheet.append(line)
    book.save(path)
    return path


@pytest.fixture
def suite(tmp_path):
    header = ["Id", "Kind", "Word", "Sentence"]
    items = [[1, "word_in_sentence", "cat", 2.0], [], [2, "word_in_sentence", "dog", 1]]
    save_workbook(tmp_path / "items.xlsx", ["Our items"], header, *items)
    (tmp_path / "ours.yaml").write_text(HEAD + "  file: items.xlsx")
    return str(tmp_path / "ours.yaml")


def test_items_and_responses_may_be_workbooks(suite, tmp_path):
    lines = [["id", "response"], [1, "Rain fell._x000D_\nA cat, wet, hid."], [2, None]]
    path = save_workbook(tmp_path / "responses.xlsx", *lines)
    assert results.score(suite, path)["ours"]["csr"].value == 0.5
    save_workbook(path, *lines[:2], [2, "=A1"])
    with pytest.raises(CTGError, match=r"row 3: .* has no result"):
        results.score(suite, path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(CTGError, match="no readable workbook"):
        results.score(suite, path)


def test_commas_that_spill_under_a_nameless_column_are_an_error(suite, tmp_path):
    path = tmp_path / "responses.csv"
    path.write_text("id,response,\n1,Rain fell. A cat hid.,\n2,A dog ran.,\n")
    assert results.score(suite, path)["ours"]["csr"].value == 1
    path.write_text("id,response,\n1,Rain fell. A cat hid.,\n2,At last, a dog ran.\n")
    with pytest.raises(CTGError, match=r"line 3: .* Put quotes"):
        results.score(suite, path)


def test_other_ways_to_lose_part_of_a_response_are_errors(suite, tmp_path):
    (path := tmp_path / "r.csv").write_text(
        "id,response,finish_reason\n1,Well,a cat hid\n2,A.,stop"
    )
    with pytest.raises(CTGError, match="is no finish_reason"):
        results.score(suite, path)
    for row, message in (
        ([1, "Well", "a cat hid."], "has more after"),
        ([1, "#NAME?"], "an error"),
    ):
        with pytest.raises(CTGError, match=message):
            results.score(suite, save_workbook(tmp_path / "r.xlsx", ["id", "response"], row))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("w.csv", "word,count\ncat,2\ndog,3\nTotal,5\n"),
        ("w.csv", "word\ncat\nGRAND TOTAL\n\n"),
        ("w.txt", "cat\ndog\nTotal: 2 words\n"),
    ],
)
def test_a_row_of_totals_is_no_word(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(CTGError, match="row of totals"):
        read_word_list(tmp_path / name)


def test_total_can_still_be_a_word(tmp_path):
    (tmp_path / "w.txt").write_text("Total\nsummer\nsum\n")
    assert read_word_list(tmp_path / "w.txt") == ["Total", "summer", "sum"]


def test_too_many_rows_are_refused_without_reading_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(item_file, "MAX_ITEMS", 3)
    (tmp_path / "items.csv").write_text("kind,words\n" + "keywords,cat\n" * 4 + '"never closed')
    (tmp_path / "ours.yaml").write_text(HEAD + "  file: items.csv")
    with pytest.raises(CTGError, match="more rows than the limit of 3"):
        results.export(str(tmp_path / "ours.yaml"))


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [
        ("utf-8", ""),
        ("utf-8", "\ufeff"),
        ("utf-16-le", "\ufeff"),
        ("utf-16-be", "\ufeff"),
    ],
)
def test_the_documented_encodings_read_back_whatever_the_text(encoding, mark):
    chance = random.Random(0)
    odd = "éüñ“”’—…£€½™°" + "猫ж🐈Ġ▁\u200b"
    for size in (1, 3, 8, 40, 400) * 30:
        parts = (chance.choice(odd) + chance.choice(["a", "word ", ",x\n"]) for _ in range(size))
        text = "id\n" + "".join(parts)
        assert decode((mark + text).encode(encoding), "it") == text


@pytest.mark.parametrize(
    "data",
    [
        "id\ncafé “ok”".encode()[:-1],  # cut short
        "id\ncafé".encode() + b" \xff na\xc3\xafve",  # one wrong byte
        "id\ncafé".encode("cp1252"),  # which cannot be told from those
    ],
)
def test_what_is_not_unicode_is_refused_with_its_line(data):
    with pytest.raises(CTGError, match=r"it, line 2: is not valid UTF-8.*Save it as UTF-8"):
        decode(data, "it")
