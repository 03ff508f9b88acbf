"""The names that the docs show, which users' programs rely on. They are in public_names.json."""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import typer

from ctg_tasks.cli import app
from ctg_tasks.core.settings import Settings
from ctg_tasks.harness.patches.discovery import BACKENDS
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.tasks.catalog import Catalog

ROOT = Path(__file__).parents[1]
PROMISED = json.loads(Path(__file__).with_name("public_names.json").read_text())
OTHER_IMPORTS = {"ctg_tasks.harness": ["SuiteTask"]}


def imports():
    for name in ("ctg_tasks", "ctg_tasks.results", "ctg_tasks.training", *OTHER_IMPORTS):
        module = import_module(name)
        for each in OTHER_IMPORTS.get(name) or module.__all__:
            value = getattr(module, each)
            has_arguments = inspect.isfunction(value) or each in ("CTGCallback", "SenseReward")
            yield (
                f"{name}.{each}",
                list(inspect.signature(value).parameters) if has_arguments else [],
            )


def todays_names():
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("ctg_tasks/**/*.py"))
    commands = typer.main.get_command(app).commands
    return {
        "tasks": sorted(Catalog().files),
        "metrics": sorted(METRICS),
        "settings": [f"ctg_{name}" for name in Settings.model_fields],
        "variables": sorted(set(re.findall(r'environ\.get\("(CTG_\w+)', sources))),
        "back ends": list(BACKENDS),
        **{
            f"ctg {name}": [flag for p in command.params for flag in p.opts + p.secondary_opts]
            for name, command in commands.items()
        },
        **dict(imports()),
    }


def test_every_promised_name_is_there():
    today = todays_names()
    assert PROMISED.keys() <= today.keys()
    lost = {group: set(names.split()) - set(today[group]) for group, names in PROMISED.items()}
    assert not {group: names for group, names in lost.items() if names}


def test_the_docs_import_only_public_names():
    text = "".join(
        path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    )
    shown = re.findall(r"from (ctg_tasks[\w.]*) import (.+)", text)
    names = {f"{module}.{name}" for module, names in shown for name in names.split(", ")}
    assert len(names) > 10
    assert names - PROMISED.keys() == {"ctg_tasks.results"}
