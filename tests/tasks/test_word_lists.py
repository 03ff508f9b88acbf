"""Word lists as people type or paste them."""

import json
import re

import pytest

from ctg_tasks import results
from ctg_tasks.core.errors import CTGError
from ctg_tasks.tasks.own.word_lists import read_word_list
from tests.tasks.test_own_suites import rules, write

WORDS = ["invoice", "ice cream", "refund", "parcel"]
REAL = ["3D", "24/7", "2.0", "Web 2.0", "e.g.", "C#", "St. Louis", "A. Lincoln", "B. Obama"]
REAL += ["e. coli", "a - b", "10:30", "1,000", "-5", "3.x", "7 Up", "401(k)", "rock 'n'", ".NET"]
REAL += ["Star Wars: A New Hope", "salt and pepper", "o clock", "list", "x-ray", "C++", "1st"]
EACH = "  constraint: {kind: word_in_sentence, word: {each: VALUES}, sentence: 1}\n"


def words_of(tmp_path, text, name="w.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_word_list(tmp_path / name)


def typed(form, words=WORDS):
    """Put each word on a line, after its {n}umber, {l}etter or {r}oman numeral."""
    counters = zip("abcd" * 9, ["i", "ii", "iii", "iv"] * 9, words, strict=False)
    return "".join(
        form.format(n=number, l=letter, L=letter.upper(), r=roman, w=word) + "\n"
        for number, (letter, roman, word) in enumerate(counters, 1)
    )


FORMS = [
    *["{n}. {w}", "{n}) {w}", "({n}) {w}", "[{n}] {w}", "{n}.) {w}", "{n}: {w}", "{n} - {w}"],
    *["{n}.{w}", "{n}){w}", "0{n}. {w}", "1. {w}", "  {n}.\t{w}", "{n}\t{w}", "{n}. **{w}**"],
    *["{l}. {w}", "{l}) {w}", "({l}) {w}", "{L}. {w}", "{L}) {w}", "{r}. {w}", "({r}) {w}"],
    *["- {w}", "* {w}", "+ {w}", "-{w}", "• {w}", "•\t{w}", "•{w}", "o\t{w}", "\uf0b7\t{w}"],
    *["> {w}", "– {w}", "- [ ] {w}", "- [x] {w}", "[ ] {w}", "☐ {w}", "{n}. [x] {w}", "- {n}. {w}"],
    *['"{w}",', "'{w}',", "“{w}”", "‘{w}’", "`{w}`", "**{w}**", "_{w}_", "{w},", "{w};"],
    *['- "{w}"', '"{n}. {w}",', '{n}. "{w}",', "{n}. {w}\n"],
]


@pytest.mark.parametrize("form", [*FORMS, "{w}  # why", "{n}. {w} // why", "{w} <!-- why -->"])
@pytest.mark.parametrize("top", ["", "Words:\n", "# Billing\n\n", "Keywords\n", "Billing\n===\n"])
def test_markers_and_headings_are_no_words(tmp_path, form, top):
    assert words_of(tmp_path, top + typed(form)) == WORDS


@pytest.mark.parametrize("form", FORMS)
def test_markers_in_a_column_are_no_words(tmp_path, form):
    rows = [json.dumps({"word": cell}) for cell in ["Nouns:", *typed(form).split("\n")]]
    assert words_of(tmp_path, "\n".join(rows), "w.jsonl") == WORDS


def test_a_list_pasted_into_one_cell(tmp_path):
    assert words_of(tmp_path, f'word\n"{typed("{n}. {w}")}"\n', "w.csv") == WORDS


@pytest.mark.parametrize(
    "text",
    [
        "```text\ninvoice\nice cream\nrefund\nparcel\n```\n",
        "Billing\n1. invoice\n2. ice cream\n\nPost\n1. refund\n2. parcel",
        "Billing\n- invoice\n- ice cream\n---\nPost\n- refund\n- parcel",
        "Nouns:\ninvoice\nice cream\nMore nouns:\nrefund\nparcel",
        "Nouns\ninvoice\nice cream\n\nVerbs\nrefund\nparcel",
        "**Billing**\ninvoice\nice cream\n**Post**\nrefund\nparcel",
        "[billing]\ninvoice\nice cream\n\n== Post ==\nrefund\nparcel",
        "## Billing\n\n1. invoice\n2. ice cream\n\n## Post\n\n- refund\n- parcel",
        "1. Billing:\n   - invoice\n   - ice cream\n2. Post:\n   - refund\n   - parcel",
        "Our billing words\n\ninvoice\nice cream\nrefund\nparcel",
        "Billing\n\nNouns:\n1. invoice\n2. ice cream\n3. refund\n4. parcel",
        "| word |\n|---|\n| invoice |\n| ice cream |\n| refund |\n| parcel |",
        "Words: invoice, ice cream, refund, and parcel",
        "Keywords\n\ninvoice; ice cream; refund; parcel",
        "1. invoice 2. ice cream 3. refund 4. parcel",
        "(1) invoice, (2) ice cream, (3) refund, (4) parcel",
        "• invoice • ice cream • refund • parcel",
        '"invoice, ice cream, refund, parcel"',
        json.dumps(WORDS),
        json.dumps(WORDS, indent=2),
        f"words = {WORDS}",
    ],
)
def test_layouts_give_the_clean_list(tmp_path, text):
    assert words_of(tmp_path, text) == WORDS


@pytest.mark.parametrize("form", ["{w}", "{n}. {w}", "- {w}", '"{w}",', "{w}\n"])
def test_real_entries_survive(tmp_path, form):
    for first in range(len(REAL)):
        words = REAL[first:] + REAL[:first]
        assert words_of(tmp_path, typed(form, words)) == words


@pytest.mark.parametrize(
    "words",
    [["A. Lincoln", "J. Smith"], ["Paris", "cat", "dog"], ["3 days", "5 days"], ["terms", "fee"]],
)
def test_a_list_that_only_resembles_a_layout_is_kept(tmp_path, words):
    assert words_of(tmp_path, "\n".join(words)) == words


def test_backticks_keep_an_entry_as_it_is(tmp_path):
    words = ["Words", "1. FC Köln", "Note:", "Paris, Texas", "#1 fan", "- x"]
    assert words_of(tmp_path, typed("`{w}`", words)) == words


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat\n1. FC Köln\ndog", "line 2: .*only entry with a number"),
        ("1. cat\ndog\n2. fish", "line 2: .*Mark every entry or none"),
        ("cat\n- dog\n- fish", "line 1: .*Mark every entry or none"),
        ("1. cat\n2. dog\n\nI hope this helps!", "line 4: .*Mark every entry or none"),
        ("A. Lincoln\nB. Obama\nC. Darwin", 'line 1: .*lettered or a name.*"A\\)"'),
        ("1 day\n2 weeks\n3 months", "line 1: .*may be numbered"),
        ("- Pets\n  - cat\n  - dog", "line 1: .*list under it"),
        ("Billing\n\ninvoice\nrefund", "line 1: .*end it with a colon"),
        ("Billing words\ninvoice\nrefund", "line 1: .*end it with a colon"),
        ("word\ninvoice\nrefund", "line 1: .*end it with a colon"),
        ("Pets\ncat\ndog\n\nFood\nrice\nfish", "line 1: .*end it with a colon"),
        ("cat\nNote:\ndog", "line 2: .*blank line above"),
        ("1. cat - a pet\n2. rice - a food", "line 1: .*word and a note"),
        ("cat (noun)\nrun (verb)", "line 1: .*word and a note"),
        ("Pets: cat, dog", "line 1: .*line of its own"),
        ("cat, dog and fish", "line 1: .*comma between"),
        ("cat\n*args", "line 2: .*cannot be found in an answer"),
        ("1. cat\n2. ???", "line 2: .*needs a letter or a digit"),
        ("Words:\n", "has no words"),
    ],
)
def test_what_cannot_be_told_is_refused_before_generation(ctg, tmp_path, text, message):
    done = ctg("tasks", write(tmp_path, EACH.replace("VALUES", "w.txt"), w_txt=text))
    assert done.status == 2
    assert re.search(message, " ".join(done.err.split())), done.err


def test_a_typed_list_gives_the_items_of_a_clean_one(tmp_path):
    files = {"clean_txt": typed("{w}"), "typed_txt": "Words:\n" + typed("{n}. {w}")}
    clean, from_file, inline = (
        results.export(str(write(tmp_path, EACH.replace("VALUES", values), **files)))
        for values in ("clean.txt", "typed.txt", str(typed("{n}. {w}").splitlines()))
    )
    assert clean == from_file == inline


def test_a_numbered_field_in_the_yaml_is_refused(tmp_path):
    with pytest.raises(CTGError, match=r"line 4.*Write only the words"):
        rules(write(tmp_path, "  constraint: {kind: keywords, words: [1. cat, 2. dog]}\n"))


@pytest.mark.parametrize(
    "cell",
    [
        "Words:\n" + typed("{n}. {w}"),
        typed("- {w}"),
        "1. invoice, 2. ice cream, 3. refund, 4. parcel",
        "Keywords: 'invoice', 'ice cream', 'refund', 'parcel',",
        "[invoice|ice cream|refund|parcel]",
        typed("{n}) {w}").splitlines(),
    ],
)
def test_the_words_of_an_item_file(tmp_path, cell):
    rows = [
        {"kind": "keywords", "words": cell},
        {"kind": "word_in_sentence", "word": "2. refund", "sentence": 1},
    ]
    first, second = rules(write(tmp_path, "  file: i.json\n", i_json=json.dumps(rows)))
    assert (first["words"], second["word"]) == (WORDS, "refund")
