"""Unquoted commas in a table of responses."""

import csv
import random

import pytest

from ctg_tasks import CTGError
from ctg_tasks.io.records import read_records


def responses(path):
    return [row.fields["response"] for row in read_records(path, {"response"}.issubset, "")]


@pytest.mark.parametrize(
    "text",
    [
        "id,response,notes\n1,A cat hid.,ok\n2,At last, a dog ran.\n",
        "id,response,notes\n1,A cat hid.,\n2,At last, a dog ran.,\n",
        'id,response,notes\n1,"Well, a cat hid.",ok\n2,At last, a dog\n',
        "id,response,notes,owner\n1,A cat hid.,,\n2,Wet, cold, it ran.\n",
        "id,response,notes\n1,A cat hid.,\n2,In the U.S., Tom ran.\n",
        "id,response,notes\n1,A cat hid.,\n2,It cost 1,000 dollars.\n",
        'id,response,notes\n1,A cat hid.,\n2,Tom said, "Run."\n',
        'id,response,notes\n1,A cat hid.,\n2,"Run", she said.\n',
        "id,response,notes\n1,A cat hid.\n2,At last,a dog ran.\n",
        "id,response,notes\n1,A cat hid.,\n2,At last,a dog,\n",
        "id, response, notes\n1, A cat hid., ok\n2, At last, a dog ran.\n",
        "id;response;notes\n1;A cat hid.;\n2;It rained; a dog ran.\n",
        "response,id,notes\nA cat hid.,1,\nAt last, a dog ran.,2\n",
        "id,prompt,response,notes\n1,Use cat.,A cat hid.\n2,Use dog, run.,A dog ran.\n",
    ],
)
def test_an_answer_that_spills_into_a_named_column_is_refused(tmp_path, text):
    (path := tmp_path / "r.csv").write_text(text)
    with pytest.raises(CTGError, match=r"r\.csv, line 3: .* Put quotes"):
        responses(path)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("id,response,notes\n1,A cat hid.\n2,A dog ran.,Looks fine.\n", "A dog ran."),
        ("id,response,notes\n1,A cat hid.\n2,a dog ran,checked\n", "a dog ran"),
        ("id,response,notes\n1,A cat hid.,\n2,A dog ran., checked\n", "A dog ran."),
        ("id,response,notes\n1,a cat,ok,\n2,a dog,it is cut off.,\n", "a dog"),
        ("id, response, notes\n1, a cat, ok\n2, a dog, cut off\n", "a dog"),
        ('id,response,notes\n1,"Wet, it hid.", fine.\n', "Wet, it hid."),
        ('id,response,notes\n1,"At last"," a note."\n', "At last"),
        ("id,response,tokens\n1,It was in 1999,128\n", "It was in 1999"),
    ],
)
def test_typed_files_with_notes_are_read(tmp_path, text, last):
    (path := tmp_path / "r.csv").write_text(text)
    assert responses(path)[-1] == last


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_a_program_wrote_is_read_whole(tmp_path, delimiter, quoting):
    draw = random.Random(0)
    words = ["a", "Cat", "hid.", "well,", "so;", '"Run"', "U.S.", "1,000", "7", "one\ntwo", "ok"]
    rows = [[" ".join(draw.choices(words, k=draw.randrange(5))) for _ in "abc"] for _ in range(999)]
    with (path := tmp_path / "r.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerows([["id", "prompt", "response", "notes"], *([1, *row] for row in rows)])
    assert responses(path) == [row[1] for row in rows]


def test_ctg_check_does_not_judge_half_an_answer(ctg, tmp_path):
    (path := tmp_path / "r.csv").write_text(
        "kind,word,sentence,response,notes\nword_in_sentence,dog,1,At last, a dog ran.\n"
    )
    done = ctg("check", path)
    assert (done.status, "line 2" in done.err) == (2, True)
