"""What Every Eval Ever's converter, and lm-eval's W&B logger and Zeno script, take from a run."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytest


def numbers_by_metric(rows):
    found = defaultdict(list)
    for row in rows:
        for name in row["metrics"]:
            assert type(row[name]) is float
            found[name].append(row[name])
    return dict(found)


def check_rows_give_the_figures(folder):
    (path,) = Path(folder).rglob("results_*.json")
    saved = json.loads(path.read_text())
    for task, config in saved["configs"].items():
        samples = path.with_name(path.stem.replace("results", f"samples_{task}") + ".jsonl")
        rows = [json.loads(line) for line in samples.read_bytes().splitlines()]
        columns = [entry["metric"] for entry in config["metric_list"]]
        assert config["output_type"] == "generate_until"
        for row in rows:
            assert row["metrics"] == [name for name in columns[:-1] if row[name] is not None]
            assert row[columns[-1]].startswith(row["ctg_verdict"]["reason"])
            assert row["target"] == row["doc"]["constraint"]
            asked, sent = row["doc"]["prompt"], row["arguments"]["gen_args_0"]["arg_0"]
            assert asked in sent or asked == json.loads(sent)[-1]["content"]
        means = {name: fmean(numbers) for name, numbers in numbers_by_metric(rows).items()}
        assert columns[0] == "sound_score"
        assert "sound_score" in means
        figures = {name: saved["results"][task][f"{name},none"] for name in means}
        assert means == pytest.approx(figures)
