"""The report: one self-contained HTML page about saved runs."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from ctg_tasks.analysis.reference import TRIVIAL, reference_groups
from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.analysis.slices import is_own_tag
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import plainly
from ctg_tasks.core.wording import sentence
from ctg_tasks.io import display
from ctg_tasks.io.files import PathLike, Paths, write_atomically
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output import overview, retries
from ctg_tasks.output.html import cells, charts, reliability, sections
from ctg_tasks.output.html.analysing import read_entries
from ctg_tasks.output.html.answer_data import answers_json
from ctg_tasks.output.html.costs import cost_groups
from ctg_tasks.output.html.entries import Block, Entry, Models, blocks_of
from ctg_tasks.output.html.findings import findings_of
from ctg_tasks.scoring.overall import FORMULA
from ctg_tasks.tasks.shipped.relations import TRUSTED_CEILING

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
    board, models, entries = read_entries(paths, sort)
    board.reference = reference_groups(board)
    write_atomically(page, _render(board, models, entries).encode())
    return board


def _render(board: Leaderboard, models: Models, entries: list[Entry]) -> str:
    import jinja2  # late: `import ctg_tasks.cli` should be quick

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(cells=cells, charts=charts, overview=overview, retries=retries)
    environment.globals.update(metrics=METRICS, formula=FORMULA, trusted_ceiling=TRUSTED_CEILING)
    environment.globals.update(sections=sections, trivial=TRIVIAL, to=charts.answers_link)
    environment.filters.update(plainly=plainly, sentence=sentence, with_code=cells.with_code)
    environment.tests["own_tag"] = is_own_tag
    titles = overview.task_titles(board.rows)
    blocks = blocks_of(entries, models)
    trainings = sections.training_runs(board, entries, models)
    retried = list(sections.retried_jobs(entries))
    breakdowns = {block.key: sections.breakdowns_of(block) for block in blocks}

    def blocks_with(*names: str) -> list[Block]:
        """Those to which one of these analyses applies."""
        return [block for block in blocks if breakdowns[block.key].keys() & names]

    style = _asset("report.css")
    ours = "".join(_asset(f"{name}.js") for name in ("page", "charts", "cards", "answers"))
    scripts = [charts.vega_lite_script(), ours]
    tallies = []
    for entry in entries:
        task = entry.run.task
        labels = {"model": entry.label, "colour": entry.colour, "task": task, "title": titles[task]}
        tallies.append((labels | ({"ranked": "1"} if entry.is_ranked else {}), entry.tally))
    return environment.get_template("report.html.jinja").render(
        format_version=REPORT_FORMAT,
        policy=_security_policy(style, scripts),
        style=style,
        scripts=scripts,
        board=board,
        models=models,
        entry_of={(entry.row, entry.run.task): entry for entry in entries},
        findings=findings_of(board, models, entries, trainings, retried),
        blocks=blocks,
        with_partial_credit=sorted({f'"{b.task_title}"' for b in blocks if b.has_partial_credit}),
        breakdowns=breakdowns,
        blocks_with=blocks_with,
        own=blocks_with("rules", *(n for own in breakdowns.values() for n in own if is_own_tag(n))),
        curves=reliability.all_curves(board, entries, blocks),
        costs=cost_groups(board, models),
        judged=[block for block in blocks if any(entry.run.judgement for entry in block.entries)],
        collapsing=[block for block in blocks if any(entry.collapse for entry in block.entries)],
        retried=sections.retry_tables(retried),
        training=sections.training_plots(trainings, blocks),
        answers=answers_json(tallies),
    )


def _asset(name: str) -> str:
    return (files("ctg_tasks.output.html") / "assets" / name).read_text("utf-8")


def _printable(value: object) -> object:
    """Escape the NULs and lone surrogates in a template's value, which HTML's escaping leaves and
    a page cannot hold. Markup is our own, and stays."""
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return display.printable(value) if is_text else value


def _security_policy(style: str, scripts: list[str]) -> str:
    """A content security policy: only this style and these scripts run, and nothing is fetched."""
    own_style, *own_scripts = (
        f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
        for source in (style, *scripts)
    )
    return (
        f"default-src 'none'; img-src data:; style-src {own_style}; "
        f"script-src {' '.join(own_scripts)}; base-uri 'none'; form-action 'none'"
    )
