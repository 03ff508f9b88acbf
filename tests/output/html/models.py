"""Scripted models and saved runs whose slices can be worked out by hand."""

import json
import shutil

from tests.scripted import obeying, save_run, sentence_with


def patchy(rule, doc):
    """Right up to sentence 3, then one late. Two words too long, and stops at sentence 5.

    Keeps the order of four concepts if a noun is first, and of more if there are under seven.
    """
    if rule["kind"] == "word_in_sentence":
        return obeying(rule, late=int(rule["sentence"] > 3))
    if rule["kind"] == "sentence_length":
        return obeying(
            {"kind": rule["kind"], "sentence": min(5, rule["sentence"]), "words": rule["words"] + 2}
        )
    words = rule["words"]
    keeps = json.loads(doc["tags"])["pattern"][0] == "N" if len(words) == 4 else len(words) < 7
    return sentence_with(words if keeps else words[::-1])


def obeys_template_2(rule, doc):
    """Writes one sentence, with no concept, in the other templates, and nothing for stories."""
    if rule["kind"] != "ordered_keywords":
        return ""
    return obeying(rule) if json.loads(doc["tags"])["template"] == 2 else "Zebras yodel."


def save_suite(folder, rows, suite="", **options):
    """Runs a team's own task, `ours`. Each row holds its constraint and the model's response."""
    source = folder / ".suite"
    source.mkdir(exist_ok=True)
    rows = {f"row{number}": row for number, row in enumerate(rows)}
    lines = [json.dumps({"id": name, **row, "response": None}) for name, row in rows.items()]
    (source / "rows.jsonl").write_text("\n".join(lines))
    (source / "ours.yaml").write_text(
        "task: ours\nclass: !function ctg_tasks.harness.SuiteTask\nmetadata: {version: 1}\n"
        f"suite:\n  file: rows.jsonl\n  {suite}\n"
    )

    def script(rule, doc):
        return rows[doc["id"]]["response"]

    return save_run(folder, script, "ours", include_path=str(source), **options)


def edit_results(folder, change):
    (path,) = folder.rglob("results_*.json")
    results = json.loads(path.read_text("utf-8"))
    change(results)
    path.write_text(json.dumps(results))


def copy_as(source, target, model):
    shutil.copytree(source, target)
    edit_results(target, lambda results: results.update(model_name=model))
