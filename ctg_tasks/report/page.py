"""`report`: from saved runs to the written page."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from ctg_tasks.errors import CTGError
from ctg_tasks.files import display
from ctg_tasks.files.plain import write_atomically
from ctg_tasks.leaderboard.ranking import Leaderboard, leaderboard
from ctg_tasks.leaderboard.tables import RANK_LEGEND, grids
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.report import cells, charts, failures, sections
from ctg_tasks.report.entries import Entry, blocks_of, read_entries
from ctg_tasks.report.training import training_plots
from ctg_tasks.runs.store import PathLike, Paths
from ctg_tasks.suites.relations import TRUSTED_CEILING

REPORT_FORMAT = 1


def report(paths: Paths, output: PathLike, *, sort: str | None = None) -> Leaderboard:
    """Write one HTML page about the runs in lm-eval's output folders.

    Args:
        paths: Folders or results files.
        output: The page to write. An existing .html file is replaced in one step.
        sort: What to rank by, as for `leaderboard`.

    Returns:
        The page's leaderboard. Its `skipped` names each file that could not be used.
    """
    page = Path(output)
    is_other_file = page.exists() and page.suffix.lower() not in (".html", ".htm")
    if page.is_dir() or is_other_file or page.suffix.lower() in (".json", ".jsonl"):
        problem = "is a folder" if page.is_dir() else "could replace a saved run or a board"
        raise CTGError(f"{page}: {problem}. Name the page to write, such as report.html.")
    board = leaderboard(paths, sort=sort)
    write_atomically(page, _render(board, read_entries(board)).encode())
    return board


def _render(board: Leaderboard, entries: list[Entry]) -> str:
    import jinja2  # late: `import ctg_tasks.cli` should be quick

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        cells=cells, markers=charts.MARKER_GLYPHS, metrics=METRICS, trusted_ceiling=TRUSTED_CEILING
    )
    style, script = _asset("report.css"), _asset("report.js")
    blocks = blocks_of(entries)
    return environment.get_template("report.html.jinja").render(
        format_version=REPORT_FORMAT,
        policy=_security_policy(style, script),
        style=style,
        script=script,
        board=board,
        grids=grids(board),
        rank_legend=RANK_LEGEND,
        blocks=blocks,
        breakdowns=sections.breakdowns(blocks),
        length_plots=sections.length_plots(blocks),
        collapsing=[block for block in blocks if any(each.collapse for each in block.entries)],
        training=training_plots(board, blocks),
        failures=failures.as_json([(e.number, e.label, e.run.task, e.failures) for e in entries]),
    )


def _asset(name: str) -> str:
    return (files("ctg_tasks.report") / "assets" / name).read_text("utf-8")


def _visible(value: object) -> object:
    """Escaping leaves NULs and lone surrogates, which a page cannot hold. Markup is ours."""
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return display.printable(value) if is_text else value


def _security_policy(style: str, script: str) -> str:
    """Only the page's own style and script run, and nothing can be fetched."""
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        for source in (style, script)
    )
    return (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style_hash}'; "
        f"script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'"
    )
