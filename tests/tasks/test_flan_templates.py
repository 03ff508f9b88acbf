"""`ctg_templates=flan`, on a stand-in of the shape of FLAN's file."""

import hashlib
from dataclasses import replace

import pytest

from ctg_tasks import CTGError, results
from ctg_tasks.io import downloads

STAND_IN = r"""
raise SystemExit("This file must never be run.")
PATTERNS = {
    "other": [(make_one(), "{answer}")],
    "common_gen": [
        ("Items: {concepts}\n\nUse " "them all.", "{target}"),
        ("Items: {concepts}\n\nCan you use them?", "{target}"),
        ("A list: {concepts}\n\nWhat fits?", "{target}"),
        ("Use these: {concepts}", "{target}"),
        ("Use those:\n\n{concepts}", "{target}"),
        ("Join {concepts}", "{target}"),
        ("List the words of {target}", "{concepts}"),
    ],
}
"""


def wordings(task):
    rows = results.export(task, limit=144, settings={"ctg_templates": "flan"})[::24]
    return {row["prompt"].replace(row["id"][:-3].replace("+", ", "), "_") for row in rows}


def test_the_control_is_flans_wording_and_the_task_adds_the_phrase(tmp_path, monkeypatch):
    monkeypatch.setenv("CTG_DATA_DIR", str(tmp_path))
    with pytest.raises(CTGError, match=r"flan_templates\.py is needed"):
        wordings("ordered_commongen_builtin")
    (tmp_path / "flan_templates.py").write_text(STAND_IN)
    with pytest.raises(CTGError, match="SHA-256 differs"):
        wordings("ordered_commongen_builtin")
    digest = hashlib.sha256(STAND_IN.encode()).hexdigest()
    monkeypatch.setattr(
        downloads, "FLAN_TEMPLATES", replace(downloads.FLAN_TEMPLATES, sha256=digest)
    )
    marked = ["Items: _\n\nUse them all*.", "Items: _\n\nCan you use them*?", "Use these*: _"]
    marked += ["A list: _\n\nWhat fits*?", "Use those*:\n\n_", "Join _*"]
    for task, phrase in (("builtin", " in the specified order"), ("control_builtin", "")):
        assert wordings(f"ordered_commongen_{task}") == {
            each.replace("*", phrase) for each in marked
        }
