"""Stock lm-eval finds the tasks however the package was installed."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from ctg_tasks.harness.patches.discovery import BACKENDS, install
from ctg_tasks.tasks.catalog import TASK_CONFIGS
from tests.models import run

ROOT = Path(__file__).parents[2]
FIND = """
from lm_eval.tasks import TaskManager
manager = TaskManager(include_defaults=False)
found = "ctg_quick" in manager.all_tasks
if found:
    import ctg_tasks
    assert len(manager.load(["ctg_quick"])["tasks"]) == 5
print(ctg_tasks.__file__ if found else "not found")
"""


@pytest.fixture
def source(tmp_path):
    for name in ("ctg_tasks", "task_configs"):
        shutil.copytree(ROOT / name, tmp_path / "source" / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


@pytest.fixture
def python(tmp_path):
    """A new environment that borrows this one's libraries, but not its start-up files."""
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "zz_borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return str(tmp_path / "env" / "bin" / "python")


@pytest.mark.parametrize("how", ["wheel", "editable", "git"])
def test_install(how, source, python, tmp_path):
    pip = [python, "-m", "pip"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if how == "wheel":
        run([*pip, "wheel", *offline, source], tmp_path)
        target = list(tmp_path.glob("*.whl"))
    elif how == "git":
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
            run([*git, *step], source)
        target = [f"git+{source.as_uri()}"]
    else:
        target = ["-e", source]
    run([*pip, "install", *offline, "--ignore-installed", *target], tmp_path)
    home = source if how == "editable" else tmp_path / "env"
    assert run([python, "-c", FIND], tmp_path).stdout.startswith(str(home))
    if how == "wheel":
        run([*pip, "uninstall", "-y", "ctg-tasks"], tmp_path)
        assert run([python, "-c", FIND], tmp_path).stdout == "not found\n"


def test_the_hook_can_be_turned_off_and_costs_other_programs_nothing(tmp_path):
    assert run([sys.executable, "-c", FIND], tmp_path, CTG_NO_HOOK="1").stdout == "not found\n"
    code = "import sys; print([name for name in sys.modules if 'ctg' in name or 'lm_eval' in name])"
    assert run([sys.executable, "-c", code], tmp_path).stdout == "['_ctg_tasks_hook']\n"


@pytest.mark.parametrize("order", ["ctg_tasks, lm_eval.tasks", "lm_eval.tasks.manager, ctg_tasks"])
def test_importing_the_package_does_the_hooks_work_where_it_has_not_run(order, python, tmp_path):
    code = f"import sys; assert '_ctg_tasks_hook' not in sys.modules; import {order}\n{FIND}"
    code += "from lm_eval.api.registry import model_registry; assert 'ctg-chat' in model_registry"
    assert run([python, "-c", code], tmp_path, PYTHONPATH=str(ROOT)).stdout.startswith(str(ROOT))


def test_both_back_ends_are_declared_as_entry_points():
    declared = {each.name: each.value for each in entry_points(group="lm_eval.models")}
    assert declared.items() >= BACKENDS.items()


def test_a_broken_install_does_not_break_lm_eval(tmp_path):
    code = "import sys; sys.modules['ctg_tasks'] = None\n" + FIND
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "not found\n"
    assert "could not add its tasks" in done.stderr


@pytest.mark.parametrize(
    ("own_tasks", "expected"), [([], [TASK_CONFIGS, "x"]), (["ctg_insen"], "x")]
)
def test_the_hook_stands_aside_once_lm_eval_finds_the_tasks_itself(own_tasks, expected):
    class Manager:
        def __init__(self, include_path=None, include_defaults=True):
            self.include_path, self.all_tasks, self.task_index = include_path, own_tasks, {}

    install(Manager)
    assert Manager("x").include_path == expected
