"""`--wandb_args`, with the real W&B client offline."""

import json

import pytest

from tests.models import lm_eval_command, run


@pytest.mark.slow
def test_the_tables_of_a_group_are_logged_with_their_verdicts(tiny_model, tmp_path):
    command = f"--model ctg-hf --model_args pretrained={tiny_model} --tasks ctg_quick --limit 2"
    command += " --gen_kwargs max_gen_toks=4 --output_path out --log_samples --device cpu"
    homes = {f"WANDB_{name}DIR": str(tmp_path) for name in ("", "CACHE_", "CONFIG_", "DATA_")}
    offline = {"WANDB_MODE": "offline", "WANDB_BASE_URL": "http://127.0.0.1:9"}
    done = run(
        lm_eval_command(*command.split(), "--wandb_args", "project=test"),
        tmp_path,
        WANDB_ERROR_REPORTING="false",
        **homes | offline,
    )
    assert "Logging to W&B failed" not in done.stderr
    paths = tmp_path.glob("wandb/offline-run-*/files/media/table/**/*.table.json")
    tables = {path.name: json.loads(path.read_text()) for path in paths}
    (figures,) = [table for name, table in tables.items() if name.startswith("eval_results")]
    assert {"ctg_quick_len", "ctg_quick_ordered"} <= {row[0] for row in figures["data"]}
    rows = [
        dict(zip(table["columns"], row, strict=True))
        for name, table in tables.items()
        if name.startswith("ctg_quick")
        for row in table["data"]
    ]
    assert len(rows) == 10
    assert all(len(row["ctg_reason"].split()) > 2 for row in rows)
    assert all(0 <= row["sound_score"] <= 1 for row in rows)
