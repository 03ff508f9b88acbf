import json
import math
import re

import pytest

from ctg_tasks import results
from tests.scripted import FILLER, ScriptedLM, evaluate, obeys, save_run, scores

HEAD = "task: ours\nclass: !function ctg_tasks.harness.SuiteTask\nsuite:\n"
DRAWN = "  constraint:\n    kind: keywords\n    words: {draw: FILE, size: 2}\n  draws: 6\n"


def write(folder, body, **files):
    for name, data in files.items():
        (folder / name.replace("_", ".")).write_bytes(
            data if isinstance(data, bytes) else data.encode()
        )
    (folder / "ours.yaml").write_text(HEAD + body)
    return folder / "ours.yaml"


def rules(path):
    return [json.loads(row["constraint"]) for row in results.export(str(path))]


def test_a_new_suite_runs_in_lm_eval_and_in_every_command(ctg, tmp_path):
    assert ctg("new", "ours", "--folder", tmp_path / "suites").status == 0
    assert ctg("new", "ours", "--folder", tmp_path / "suites").status == 2
    include = ("--include-path", tmp_path / "suites")
    run = save_run(tmp_path / "run", obeys, "ours", include_path=str(include[1]))
    assert (scores(run, "ours")["csr"], run["n-samples"]["ours"]["effective"]) == (1, 20)
    assert "20 prompts" in ctg("tasks", "ours", *include).out
    assert len(ctg("export", "ours", *include).out.splitlines()) == 20
    assert ctg("rescore", tmp_path / "run").status == 0
    assert ctg("compare", tmp_path / "run", tmp_path / "run-rescored").status == 0
    assert "ours" in ctg("leaderboard", tmp_path / "run").out
    assert ctg("report", tmp_path / "run", "-o", tmp_path / "r.html").status == 0


def test_ranges_choices_and_prompts(tmp_path):
    body = """\
  constraint:
    kind: all_of
    parts:
      - {kind: keyword_frequency, word: {each: [no, "{on}"]}, exactly: {from: 2, to: 6, step: 4}}
      - {kind: sentence_count, at_most: 3}
  prompt: "{{Rule}}: {constraint}"
"""
    rows = results.export(str(write(tmp_path, body)))
    assert [row["cluster"] for row in rows] == ["no", "{on}", "no", "{on}"]
    assert rows[1]["prompt"] == (
        '{Rule}: the word "{on}" must occur exactly 6 times; it must have at most 3 sentences'
    )


@pytest.mark.parametrize(
    "files",
    [
        {"w_txt": "# ours\ncafé\n\nice cream  \nnull\nCafé\n"},
        {"w_txt": "café\r\nice cream\r\nnull".encode()},
        {"w_txt": "cafe\u0301\nice\u00a0cream\nnull"},
        {"w_txt": "café, ice cream, null".encode("utf-16")},
        {"w_csv": "\ufeffOur words;\r\n Word ;Note\r\ncafé;a, b\r\n;\r\nice cream;\r\nnull;\r\n"},
    ],
)
def test_word_lists_as_people_save_them(tmp_path, files):
    path = write(tmp_path, DRAWN.replace("FILE", next(iter(files)).replace("_", ".")), **files)
    assert {word for rule in rules(path) for word in rule["words"]} == {"café", "ice cream", "null"}


ROWS = [
    {"kind": "keywords", "words": ["café", "42"]},
    {"kind": "sentence_length", "sentence": 2, "words": 10},
]


@pytest.mark.parametrize(
    "files",
    [
        {"i_jsonl": "\n".join(json.dumps({"constraint": row}) for row in ROWS)},
        {"i_jsonl": "\ufeff" + "\r\n\r\n".join(json.dumps(row, indent=1) for row in ROWS)},
        {"i_json": json.dumps([{"Constraint": json.dumps(row)} for row in ROWS])},
        {"i_csv": 'kind,words,sentence,owner\nkeywords,"café, 42",,Kim\nsentence_length,10,2,\n'},
        {"i_csv": "T\r\nKIND;Words;Sentence;\r\n;;\r\nKeywords;café|42\r\nsentence_length;10,0;2"},
        {
            "i_tsv": "kind\twords\tsentence\nkeywords\tcafé; 42\nsentence_length\t10\t2".encode(
                "utf-16"
            )
        },
    ],
)
def test_item_files_as_people_save_them(tmp_path, files):
    assert (
        rules(write(tmp_path, f"  file: {next(iter(files)).replace('_', '.')}\n", **files)) == ROWS
    )


LENGTH = "  constraint:\n    kind: sentence_length\n    sentence: 1\n    words: WORDS\n"
BOMB = "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 9)}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("  constraint:\n    kind: keyword\n", 'line 5, suite.constraint.kind.*mean "keywords"'),
        (LENGTH.replace("words:", "wrods:"), 'line 7, suite.constraint.wrods.*mean "words"'),
        (LENGTH.replace("WORDS", "{form: 1, to: 2}"), 'line 7.*mean "from"'),
        (LENGTH.replace("WORDS", "{from: 0, to: 2}"), "line 7.*words.*not 0"),
        (LENGTH.replace("WORDS", "{from: 5, to: 2}"), "line 7.*is empty"),
        (LENGTH.replace("WORDS", "{from: 1, to: 99999999999999999999}"), "limit of 250,000"),
        (LENGTH.replace("WORDS", "3") + "  metrics: [csr_pm]\n", 'line 8.*mean "csr_pm'),
        (LENGTH.replace("WORDS", "3") + "  metrics: [coverage]\n", "not apply to sentence_length"),
        (LENGTH.replace("WORDS", "3") + "  promt: x\n", 'line 8.*mean "prompt"'),
        (LENGTH.replace("WORDS", "3") + "  prompt: '{word}'\n", 'line 8.*mean "words"'),
        (LENGTH.replace("WORDS", "3") + "    words: 4\n", 'line 8: the key "words" appears twice'),
        (DRAWN.replace("FILE", "[a, b]"), "line 7, suite.draws: is more than the 2 possible"),
        (DRAWN.replace("FILE", "wrods.txt"), 'line 6.*cannot be read.*mean "words.txt"'),
        (DRAWN.replace("FILE", "words.txt"), "words.txt, line 2: has 2 entries"),
        ("  constraint: {kind: word_order, before: a, after: words.txt}\n", "{draw: words.txt}"),
        ("  based_on: ctg_len\ngeneration_kwargs: {max_tokens: 0}\n", "line 5.*max_tokens must"),
        ("  file: items.csv\n", 'items.csv, line 3: constraint field "at_mots".*mean "at_most"'),
        ("  file: items.jsonl\n", "items.jsonl, line 2: is not valid JSON"),
        ("  file: items.csv\n  format: 2\n", "newer format"),
        ("  file: items.csv\n  plugins: [broken.py]\n", r"line 5.*ZeroDivisionError.*\(line 2\)"),
        ("  based_on: ctg_lens\n", 'mean "ctg_len"'),
        ("  based_on: ctg_len\n  metrics: [csrr]\n", 'line 5.*mean "csr"'),
        ("  description: x\n", "exactly one way"),
        (BOMB, "200,000 values"),
        ("  file: " + "[" * 5000, "limit of 40"),
    ],
    ids=lambda value: value[:25],
)
def test_a_mistake_is_reported_with_its_place(ctg, tmp_path, body, message):
    files = {
        "words_txt": "a\nb, noun\n",
        "items_csv": "kind,at_least,at_mots\nword_count,1,\nword_count,1,5\n",
        "items_jsonl": json.dumps(ROWS[0]) + '\n{"kind": \n',
        "broken_py": "\n1 / 0",
    }
    done = ctg("tasks", write(tmp_path, body, **files))
    assert done.status == 2
    assert re.search(message, done.err), done.err


def test_lm_eval_reports_mistakes_before_generation(tmp_path, caplog):
    lm = ScriptedLM(obeys)
    write(tmp_path, LENGTH.replace("WORDS", "0"))
    with pytest.raises(ValueError, match=r"ours\.yaml, line 7"):
        evaluate(lm, "ours", include_path=str(tmp_path))
    write(tmp_path, "  description: a: b\n")
    with pytest.raises(KeyError):
        evaluate(lm, "ours", include_path=str(tmp_path))
    assert "ours.yaml, line 4: is not valid YAML" in caplog.text
    assert not lm.requests


PLUGIN = """
from ctg_tasks import Constraint, Verdict

class NoLetter(Constraint):
    kind = "no_letter"
    letter: str

    def describe(self):
        return f"it must not contain the letter {self.letter}"

    def check(self, text):
        assert "crash" not in text.answer
        passed = self.letter not in text.answer
        return Verdict(passed, float(passed), f"{self.letter}: {passed}")
"""
OWN_KIND = "  plugins: [own.py]\n  constraint: {kind: no_letter, letter: {each: [e, x, y, z]}}\n"


def test_a_teams_own_constraint_class(ctg, tmp_path):
    write(tmp_path, OWN_KIND, own_py=PLUGIN)
    run = save_run(tmp_path / "run", lambda *_: FILLER, "ours", include_path=str(tmp_path))
    assert scores(run, "ours")["csr"] == 0.75
    assert "--include-path" in ctg("rescore", tmp_path / "run").err
    rule = '{"kind": "no_letter", "letter": "z"}'
    assert ctg("check", rule, FILLER, "--include-path", tmp_path).status == 0


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("float(passed)", "100 * passed", "score must be from 0 to 1, not 100"),
        ("Verdict(passed", "Verdict(text.words", "passed must be True or False"),
        ("def describe", "def descrbe", r"NoLetter needs a method describe\(\)"),
        ("self.letter not in", "self.leter not in", "leter"),
    ],
)
def test_a_faulty_class_is_refused_before_generation(ctg, tmp_path, right, wrong, message):
    suite = write(tmp_path, OWN_KIND, own_py=PLUGIN.replace(right, wrong))
    check = ("check", '{"kind": "no_letter", "letter": "z"}', FILLER, "--include-path", suite)
    for command in (("tasks", suite), ("export", suite), check):
        done = ctg(*command)
        assert done.status == 2
        assert re.search(message, done.err), done.err


@pytest.mark.without_soundness
def test_a_checker_that_raises_gives_no_score_and_loses_no_generation(tmp_path, caplog):
    def script(rule, doc):
        return "A crash." if rule["letter"] == "x" else FILLER

    write(tmp_path, OWN_KIND, own_py=PLUGIN)
    run = save_run(tmp_path / "run", script, "ours", include_path=str(tmp_path))
    assert math.isnan(scores(run, "ours")["csr"])
    assert "ours has no scores" in caplog.text
    assert results.leaderboard(tmp_path / "run").rows[0].rank is None
    write(tmp_path, OWN_KIND, own_py=PLUGIN.replace("crash", "never"))
    mended = results.rescore(tmp_path / "run", include_path=tmp_path)
    assert results.leaderboard(mended).rows[0].score.value == 0.75


def test_a_neighbour_of_the_same_name_is_never_run_in_a_files_place(ctg, tmp_path):
    path = write(tmp_path, LENGTH.replace("WORDS", "3"))
    (tmp_path / "second.yaml").write_text(path.read_text().replace("3", "4"))
    done = ctg("run", "./nowhere", "--tasks", tmp_path / "second.yaml", "-o", tmp_path / "runs")
    assert (done.status, "is taken by" in done.err) == (2, True)
