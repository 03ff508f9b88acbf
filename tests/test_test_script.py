"""scripts/test.sh in a newcomer's checkout, with this environment and a server on loopback."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from ctg_tasks.io.downloads import DATA_FILES
from tests.io.test_downloads import server  # noqa: F401  (a fixture)
from tests.models import run

ROOT = Path(__file__).parents[1]
TESTS = """
def test_with_data(upstream): pass
def test_of_accuracy(validation): pass
"""
# The parser and the test of English have tests of their own.
ENVIRONMENT = """
cd "$(dirname "${BASH_SOURCE[0]}")/.."
ctg() { command ctg "$@" --no-parser --metadata ctg_english=false; }
"""


@pytest.mark.slow
@pytest.mark.parametrize("data", ["online", "offline", "beside the checkout"])
def test_it_fetches_what_is_missing_and_says_what_it_left_out(server, upstream, tmp_path, data):  # noqa: F811
    checkout = tmp_path / "checkout"
    for name in ("scripts/test.sh", "tests/conftest.py"):
        (checkout / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, checkout / name)
    (checkout / "scripts/environment.sh").write_text(ENVIRONMENT)
    (checkout / "tests/test_it.py").write_text(TESTS)
    if data == "beside the checkout":
        shutil.copytree(upstream, tmp_path / "shared/data/upstream")
    server.fault = "missing" if data == "offline" else None
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = run(["bash", "scripts/test.sh", "--numprocesses=1"], checkout, CI="", PATH=path)
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("Tests left out: "))
    assert "1 for lack of the validation/" in line
    assert ("1 for lack of the tasks' data" in line) == (data == "offline")
    assert ("1 passed" in done.stdout) == (data != "offline")
    assert len(server.requests) == (0 if data == "beside the checkout" else len(DATA_FILES))
