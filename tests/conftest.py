import gc
import logging
import os
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.io.downloads import DATA_FILES, cache_folder
from ctg_tasks.parsing import pipelines

SMALL = "en_core_web_sm"
FAULTS_OF = "ctg_tasks.scoring.judging.faults_of"
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# Where scripts/test.sh leaves the files that the product downloads.
_SHARED, _DOWNLOADED = SHARED_DATA / "upstream", cache_folder() / "data"
_USUAL = _SHARED if _SHARED.is_dir() else _DOWNLOADED
UPSTREAM = Path(os.environ.get("CTG_DATA_DIR") or _USUAL).expanduser().resolve()

# With torch and lm-eval loaded, each full sweep of the heap takes a good part of a second.
gc.set_threshold(50_000)


def unavailable(what, error=""):
    """Skip a test that lacks something from outside; in CI that is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"It needs {what}. {error}")
    pytest.skip(f"for lack of {what}")


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", ())
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if reasons:
        counts = "; ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        terminalreporter.write_line(f"Tests left out: {counts}.", yellow=True)


@pytest.fixture(scope="session", autouse=True)
def _no_downloads(tmp_path_factory):
    """No test reaches the real data host or touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTG_DATA_DIR", str(UPSTREAM))
        patch.delenv("OPENAI_BASE_URL", raising=False)
        patch.setenv("CTG_DATA_URL", "http://127.0.0.1:9")
        patch.setenv("CTG_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_machine_survey():
    """lm-eval runs `pip list` for every run, which takes longer than a scripted model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Under the mark `without_soundness`, a task takes any usable answer for sound. It is a hook,
    and no fixture, so that it also covers the shared fixtures that the test sets up."""
    with pytest.MonkeyPatch.context() as patch:
        mark = item.get_closest_marker("without_soundness")
        if mark and mark.args != (False,):  # so one test of a marked module can opt back in
            patch.setattr(FAULTS_OF, lambda rows, *_: [row.unusable or "" for row in rows])
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def _small_parser():
    """It stands in for the default, which is forty times as large."""
    load = pipelines._load
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            pipelines, "_load", lambda name: load(SMALL if name == DEFAULT_PARSER else name)
        )
        yield


@pytest.fixture(scope="session")
def upstream():
    """The folder of the files that the product downloads."""
    if not all((UPSTREAM / file.name).exists() for file in DATA_FILES):
        unavailable("the tasks' data, which `ctg setup` downloads")
    return UPSTREAM


@pytest.fixture(scope="session")
def validation():
    """The folder of the public data that the checkers are measured on."""
    for folder in (UPSTREAM.parent / "validation", SHARED_DATA / "validation"):
        if folder.is_dir():
            return folder
    return unavailable("the validation/ folder (see CONTRIBUTING.md)")


@pytest.fixture
def ctg(capsys, monkeypatch):
    """Runs the `ctg` command in this process, and returns its status, output and errors."""
    from ctg_tasks.cli import main

    logger = logging.getLogger("ctg_tasks")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["ctg", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return SimpleNamespace(status=exit_.value.code, **capsys.readouterr()._asdict())

    return run


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a small, randomly initialised Llama with a real chat tokenizer."""
    from tests.models import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny") / "model", seed=0)


@pytest.fixture(scope="session")
def parser():
    """The name of the small parser, which is installed."""
    try:
        pipelines.load_parser(SMALL)
    except CTGError as error:
        unavailable("the small parser, which scripts/test.sh installs", error)
    return SMALL
