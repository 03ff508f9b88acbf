"""Item files whose columns make the rule, and what becomes of their other columns."""

import csv
import json
import re
from datetime import date, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from ctg_tasks import results
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import Settings
from ctg_tasks.extraction.reading import read
from ctg_tasks.io.records import Record
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import own_tags
from ctg_tasks.tasks.own.rows import constraint_of
from ctg_tasks.tasks.own.rule_columns import RULE_COLUMNS, rule_name
from ctg_tasks.tasks.suite import load_suite
from tests.tasks.test_own_suites import rules, write


def sheet(folder, text, name="rows.csv"):
    return write(folder, f"  file: {name}\n", **{name.replace(".", "_"): text})


def suite_of(path):
    return load_suite(Catalog().definitions(str(path))[0], Settings())


RULES = [
    {
        "kind": "all_of",
        "parts": [
            {"kind": "keywords", "words": ["late fee", "$1,000"]},
            {"kind": "forbidden_words", "words": ["café"]},
            {"kind": "word_count", "at_most": 60},
            {"kind": "sentence_count", "at_least": 3},
        ],
    },
    {"kind": "keywords", "words": ["30"]},
]


@pytest.mark.parametrize(
    "text",
    [
        'prompt,must,banned,min_sentences,max_words\nA?,"late fee, $1,000",café,3,60\nB?,30,,,\n',
        "\ufeffOur rules;;;;\r\nPrompt;MUST; Banned ;Min. Sentences;maxWords\r\n"
        'A?;"• late fee\n• $1,000";café;3,0;60.0\r\nB?;30;-;n/a; \r\n;;;;\r\n',
        "prompt\tmust\tbanned\tmin-sentences\tmax words\n"
        "A?\t['late fee', '$1,000']\tcafé\t3\t60\nB?\t30\tNone\n",
        '{"prompt": "A?", "must": ["late fee", "$1,000"], "banned": "café", "min_sentences": 3.0,'
        ' "max_words": "60"}\n{"prompt": "B?", "must": 30.0, "banned": [], "max_words": NaN}',
    ],
)
def test_columns_make_the_rule_however_the_sheet_was_saved(tmp_path, text):
    name = "rows.jsonl" if text.startswith("{") else "rows.csv"
    assert rules(sheet(tmp_path, text, name)) == RULES


def test_a_placeholder_in_brackets_is_an_entry(tmp_path):
    path = sheet(tmp_path, 'prompt,banned\nA?,"[Your Name], [Date]"\n')
    (item,) = suite_of(path).items
    assert item.constraint.words == ("[Your Name]", "[Date]")
    assert not item.constraint.check(
        read("It ships today.\n\nYours,\n[Your Name]", reading="reply")
    )


def test_a_workbook(tmp_path):
    book = Workbook()
    book.active.append(["Prompt", "Must", "Banned", "Min sentences", "Max words"])
    book.active.append(["A?", "late fee\n$1,000", "café", 3.0, 60])
    book.active.append(["B?", 30])
    book.save(tmp_path / "rows.xlsx")
    assert rules(write(tmp_path, "  file: rows.xlsx\n")) == RULES


@pytest.mark.parametrize(
    ("value", "number_format", "word"),
    [
        (0.2, "0%", "20%"),
        (0.075, "0.0%", "7.5%"),
        (9.9, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$9.90"),
        (1250, "[$£-809]#,##0;\\-[$£-809]#,##0", "£1,250"),
        (25, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$25.00"),
        (25, "#,##0\\ [$€-407]", "25 €"),
        (2026, "#,##0", "2026"),
    ],
)
def test_a_workbooks_amount_is_the_word_that_was_typed(tmp_path, value, number_format, word):
    book = Workbook()
    book.active.append(["prompt", "must"])
    book.active.append(["A?", value])
    book.active["B2"].number_format = number_format
    book.save(tmp_path / "rows.xlsx")
    assert rules(write(tmp_path, "  file: rows.xlsx\n"))[0]["words"] == [word]


@pytest.mark.parametrize("value", [date(2026, 5, 3), time(9, 30)])
def test_a_word_that_the_spreadsheet_made_a_date_is_refused(tmp_path, value):
    book = Workbook()
    book.active.append(["prompt", "banned"])
    book.active.append(["A?", value])
    book.save(tmp_path / "rows.xlsx")
    with pytest.raises(CTGError, match=r"row 2.*into the date or time"):
        rules(write(tmp_path, "  file: rows.xlsx\n"))


def test_an_or_that_can_mean_only_one_thing(tmp_path):
    text = 'prompt,must,banned\nA?,`day or night`,"free, cheap, or bargain"\n'
    words = [part["words"] for part in rules(sheet(tmp_path, text))[0]["parts"]]
    assert words == [["day or night"], ["free", "cheap", "bargain"]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.sampled_from(RULE_COLUMNS), min_size=1))
def test_each_column_is_one_rule_that_keeps_its_name(columns):
    cells = {name: "3" if "_" in name and name != "must_any" else name[::-1] for name in columns}
    rule = constraint_of(Record("here", cells)).to_dict()
    parts = rule["parts"] if len(columns) > 1 else [rule]
    assert sorted(map(rule_name, parts)) == sorted(columns)


def test_a_rule_that_no_column_makes_is_named_by_its_kind():
    assert rule_name({"kind": "word_count", "at_least": 2, "at_most": 9}) == "word_count"
    assert rule_name({"kind": "any_of", "parts": [{"kind": "word_order"}]}) == "any_of"


def test_columns_add_to_a_rule_that_is_spelt_out(tmp_path):
    text = "kind,word,sentence,banned,match\nword_in_sentence,cat,2,dog,exact\n"
    (rule,) = rules(sheet(tmp_path, text))
    assert [part["match"] for part in rule["parts"]] == ["exact", "exact"]
    assert list(map(rule_name, rule["parts"])) == ["word_in_sentence", "banned"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("prompt,max_words\nA?,50 words", '"max_words" must be a whole number'),
        ('prompt,max_words\nA?,"1,000"', '"max_words" must be a whole number'),
        ("prompt,max_words\nA?,2.5", '"max_words" must be a whole number'),
        ("prompt,max_words\nA?,0", "Leave it blank for no limit"),
        ("prompt,min_words,max_words\nA?,9,5", '"min_words" is above "max_words"'),
        ("prompt,must,banned\nA?,fee,fee", '"fee" is in both'),
        ("prompt,must,banned\nA?,Fee,fee", '"Fee" is in both'),
        ("prompt,banned\nA?,guarantee or promise", 'alternatives in "banned"'),
        ("prompt,must\nA?,refund / credit", 'alternatives in "must_any"'),
        ('prompt,must\nA?,"refund, credit, or swap"', 'alternatives in "must_any"'),
        ("prompt,must,match\nA?,fee,strict", '"match" must be blank, exact or exact_case'),
        ("prompt,max_words\nTotal,540", "row of totals"),
        ("constraint,match\n{},exact", '"match" has no effect'),
        ("prompt,must,banned\nA?,fee,—", "has no word"),
        ("customer says,must\nWhere is my order?,fee", "has no request"),
        ("prompt,must\nA?,", "has no rule"),
        ("prompt,must\n,fee", "has no request"),
        ("prompt,must,banned\nA?,fee, bill", 'the "must" seems to go on'),
        ("prompt,must,banned\nHi, where is it?,fee", 'the "prompt" seems to go on'),
        ("prompt,maxWords,max_words\nA?,5,6", '"max_words" appears twice'),
    ],
)
def test_a_bad_cell_is_refused_with_its_line(tmp_path, text, problem):
    with pytest.raises(CTGError, match=rf"rows\.csv, line 2.*{re.escape(problem)}"):
        rules(sheet(tmp_path, text))


@pytest.mark.parametrize(
    ("meant", "columns"),
    {
        "messages": "history,Chat History,conversation,mesages,context,previous turns",
        "system": "system_prompt,System Message,sytem,systme",
        "must": "msut,musts,must include,required,keywords,words to use,expected terms",
        "banned": "baned,forbidden,Banned words,must not,must_not_contain,avoid,never say,"
        "Don't mention,do not use,words to avoid",
        "constraint": "starts_with,ends with,regex",
        "max_words": "max_word,maximum words,word limit,max_length",
        "min_sentences": "min_sentence,min_sentances,sentences min",
        "match": "case sensitive,exact",
        "cluster": "clutser",
    }.items(),
)
def test_a_near_miss_names_the_right_column_and_the_way_out(tmp_path, meant, columns):
    for column in columns.split(","):
        with pytest.raises(CTGError, match=f'Did you mean "{meant}"') as error:
            rules(sheet(tmp_path, f"prompt,max_sentences,{column}\nA?,2,x\n"))
        renamed = re.search(r'name it "(.+)"', str(error.value))[1]
        (item,) = suite_of(sheet(tmp_path, f"prompt,max_sentences,{renamed}\nA?,2,x\n")).items
        assert own_tags(item.tags) == {renamed.removeprefix("tag_"): "x"}


@pytest.mark.parametrize("header", ["question,must", "promt,must", "prompt,forbidden"])
def test_a_near_miss_of_the_only_prompt_or_rule_column(tmp_path, header):
    with pytest.raises(CTGError, match=r'Did you mean "(prompt|banned)"'):
        rules(sheet(tmp_path, f"{header}\nA?,fee\n"))


def test_other_columns_are_tags_that_change_neither_ids_nor_signatures(tmp_path):
    names = (
        "topic language notes priority product source customer batch banner channel persona tone "
        "status owner model stream max_score prompt_id message_id question arm template "
        "judged_sentences"
    )
    columns = names.split()
    plain = suite_of(sheet(tmp_path, "prompt,must\nA?,fee\n"))
    text = (
        f'prompt,must,tags,{",".join(columns)},blank\nA?,fee,"vip, new"{",control" * len(columns)}'
    )
    tagged = suite_of(sheet(tmp_path, text))
    (item,) = tagged.items
    assert own_tags(item.tags) == dict.fromkeys(columns, "control") | {"vip": "yes", "new": "yes"}
    assert not item.is_control
    assert (item.id, tagged.items_hash) == (plain.items[0].id, plain.items_hash)


def test_rules_are_filled_in_and_other_braces_stay(tmp_path):
    prompt = 'Reply to {name} as {"a": {"b": 1}} or {{rules}}. {rules}'
    row = {"prompt": prompt, "system": "{0} {rules}", "banned": "{rules}"}
    (exported,) = results.export(str(sheet(tmp_path, json.dumps(row), "rows.jsonl")))
    rule = 'It must not contain the word "{rules}".'
    texts = [message["content"] for message in exported["messages"]]
    assert texts == [f"{{0}} {rule}", prompt.removesuffix("{rules}") + rule]


def test_ctg_check_takes_a_sheet_with_responses(ctg, tmp_path):
    rows = [
        ("must", "must_any", "banned", "match", "max_sentences", "history", "response"),
        ("router", "", "", "", "", "any", "Here's how to reset your router:\n\n1. Unplug it."),
        ("", "", "guarantee", "", "", "", "It ships today.\n\nNote: we guarantee a full refund."),
        ("", "", "leave", "", "", "", "You have two days left to pay."),
        ("", "", "leave", "Exact", "", "", "You have two days left to pay."),
        ("Apple", "", "", "case-sensitive", "", "", "We will send you an apple today."),
        ("", "sorry, apologise", "", "", "1", "", "We apologise for the long wait."),
    ]
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    done = ctg("check", tmp_path / "rows.csv", "--format", "json")
    passed = [verdict["passed"] for verdict in json.loads(done.out)]
    assert (done.status, passed) == (1, [True, False, False, True, False, True])
