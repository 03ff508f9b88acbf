"""Scripted models and saved runs whose slices can be worked out by hand."""

import json
import shutil

from tests.scripted import FILLER, obeying, save_run, sentence_with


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


def right_in_the_first(count_of):
    """Of a prompt's samples, the first `count_of(rule)` are right."""
    return lambda rule, doc: obeying(rule) if doc.get("sample", 0) < count_of(rule) else FILLER


def save_samples(folder, model, count_of, samples=4, tasks="ctg_quick_insen", **options):
    script, metadata = right_in_the_first(count_of), {"ctg_samples": samples}
    return save_run(folder, script, tasks, model=model, metadata=metadata, **options)


def fading(rule):
    """Of four samples, all are right in sentences 1 and 2, two in 3 to 5, and none after that."""
    return 4 if rule["sentence"] <= 2 else 2 if rule["sentence"] <= 5 else 0


AWKWARD_TAG = "<b class=planted>&é\x1b[31m"
REPLY = "Dear Ann,\n\nYour refund is coming. {}\n\n1. Open the app.\n2. Tap Orders.\n\nBest,\nSam"


def save_support_suite(folder, model="scripted", system="You are Acme's assistant."):
    """Twelve replies. Rows 0 to 2 use the banned word, and row 11 lacks the required one.

    Rows 0 to 5 are about billing, 6 to 9 about shipping, and the last two have an awkward topic.
    """
    turns = [{"role": "user", "content": "Hello <i>"}, {"role": "assistant", "content": "Hi!"}]
    rows = [
        {
            "id": f"row{n}",
            "prompt": f"Where is refund {n}?",
            "must": "parcel" if n == 11 else "refund",
            "banned": "guarantee",
            "max_words": 200 if n < 2 else None,
            "topic": "billing" if n < 6 else "shipping" if n < 10 else AWKWARD_TAG,
            "notes": f"ticket {n}",
            "messages": turns if n == 0 else None,
        }
        for n in range(12)
    ]
    source = folder / ".suite"
    source.mkdir(exist_ok=True)
    (source / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (source / "support.yaml").write_text(
        "task: support\nclass: !function ctg_tasks.harness.SuiteTask\nmetadata: {version: 1}\n"
        f"suite:\n  file: rows.jsonl\n  system: {system}\n"
    )

    def script(rule, doc):
        promise = "We guarantee it." if int(doc["id"][3:]) < 3 else "It takes two days."
        return REPLY.format(promise)

    return save_run(folder, script, "support", model=model, include_path=str(source))
