"""Writing every figure into a board, under our own headers. This is `--append` by default.

A stamp records when and how a run was made. A headline is a task's metric as its paper defines it,
`sound_score` is the same with junk scored 0, and a gain is a task's lead over its control task.
"""

import math
from collections.abc import Iterable, Mapping

from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import or_null
from ctg_tasks.io.sheet import column_key
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.metrics.sense import SENSE_METRICS, SENSIBLE_SCORE
from ctg_tasks.output.board.cells import bare_cell, number_in
from ctg_tasks.output.board.comparability import ColumnCheck, ColumnSetups, Setup, Stamp
from ctg_tasks.output.board.model_names import DETAILS, conditions_cell, detail_in
from ctg_tasks.output.board.table import FORMAT_COLUMN, Board, BoardRow, Unit
from ctg_tasks.output.tables import interval_cells
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import overall_value
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.scoring.trust import RATES, trust_warnings
from ctg_tasks.tasks.catalog import role_by_name

BOARD_FORMAT = 2
_SCORE, _WARNINGS = "ctg_score", "ctg_warnings"
# The score of runs that have no sound_score, which format 1 had under `_SCORE`.
_HEADLINE_SCORE = "ctg_headline_score"
_JUDGE = "judge"
_ROUNDING_ERROR = 1.5e-4  # cells have four decimals


class AllFiguresWriter:
    """`results` are the leaderboard's rows. All rates are written in one unit."""

    def __init__(self, board: Board, results: list[Row], percent: bool) -> None:
        if column_key(board.key) in DETAILS:
            remedy = "Choose its figures with --column."
            raise CTGError(f'The key "{board.key}" names no model. {remedy}')
        runs = [run for result in results for run in result.runs.values()]
        rates = {f"{r.task}/{name}" for r in runs for name in r.figures if METRICS[name].is_rate}
        self._unit = board.unit_for([_SCORE, _HEADLINE_SCORE, *sorted(rates)], percent)
        self._board = board
        self._results = results
        self._check = ColumnCheck(board, results)
        # Only these are checked for comparability, since a task's other figures compare if they do.
        self._checked_columns = {f"{run.task}/{run.deciding_metric}" for run in runs}
        self._checked_columns |= {f"{r.task}/{n}" for r in runs for n in NEURAL if n in r.figures}
        self._checked_columns |= {f"{r.task}/{SENSIBLE_SCORE}" for r in runs if r.judgement}

    def write(self) -> None:
        for old_row in self._board.rows:
            if bare_cell(self._board.get(old_row, FORMAT_COLUMN)) == "1":
                self._upgrade_from_format_1(old_row)
        headers = [*sorted(self._checked_columns), _SCORE, _HEADLINE_SCORE]
        before = {header: self._setups(header) for header in headers}
        for result in self._results:
            rows = {task: self._write_run(run) for task, run in result.runs.items()}
            for task, gain in result.gains.items():
                if (row := rows[task]) and row is rows[result.controls[task]]:
                    self._fill_empty(row, interval_cells(f"{task}/gain", gain), self._unit)
            for row in dict.fromkeys(filter(None, rows.values())):
                self._write_overall(row, result, [task for task in rows if rows[task] is row])
        for header in headers:
            self._check.check(header, before[header], self._setups(header))

    def _setups(self, header: str) -> ColumnSetups:
        board, setups = self._board, dict[BoardRow, Setup | None]()
        for row in (row for row in board.rows if number_in(board.get(row, header))):
            if basis := board.get(row, f"{header}_of"):  # an overall score
                setups[row] = Setup(" + ".join(basis.split()))
            elif (stamp := Stamp.in_row(board, row, header.partition("/")[0])).time:
                basis = header
                if header.endswith(f"/{SENSIBLE_SCORE}"):
                    basis += f" ({board.get(row, header.replace(SENSIBLE_SCORE, _JUDGE))})"
                setups[row] = self._check.setup(basis, [stamp], board.get(row, "conditions"))
            elif row not in board.footer:
                setups[row] = None
        return setups

    def _upgrade_from_format_1(self, row: BoardRow) -> None:
        board = self._board
        if tasks := board.get(row, f"{_SCORE}_of"):
            board.set(row, _HEADLINE_SCORE, board.number(self._rate(row, _SCORE), self._unit))
            board.set(row, f"{_HEADLINE_SCORE}_of", tasks)
            board.set(row, _SCORE, "")
            board.set(row, f"{_SCORE}_of", "")
        board.set(row, FORMAT_COLUMN, str(BOARD_FORMAT))

    def _write_run(self, run: TaskRun) -> BoardRow | None:
        """Write one task's figures and return their row, or None if that holds a newer run."""
        board = self._board
        task = run.task
        stamp = Stamp.of(run)
        row = _row_of_run(board, run) or board.add_row()
        if (old_stamp := Stamp.in_row(board, row, task)).recency > stamp.recency:
            return None
        for header, text in {**_key_cells(board, run), FORMAT_COLUMN: str(BOARD_FORMAT)}.items():
            if not board.get(row, header):
                board.set(row, header, text)
        if old_stamp.time and old_stamp.run_cell != stamp.run_cell:
            self._clear(row, (f"{task}/{name}" for name in (*METRICS, "gain", _JUDGE)))
            of_samples = tuple(f"{task}/{name}_" for name in RELIABILITY)
            self._clear(row, (h for h in board.header.cells if bare_cell(h).startswith(of_samples)))
            self._clear(row, (f"{other}/gain" for other in run.record.role.control_of))
        # Clear the figures whose neural model has changed, as re-scoring the same run may do.
        neural = [name for name in NEURAL if name in run.figures]
        old, new = split_signature(old_stamp.signature), split_signature(stamp.signature)
        self._clear(row, (f"{task}/{name}" for name in neural if old.get(name) != new[name]))
        if run.judgement:
            self._write_judge(row, run)
        main_metrics = run.deciding_metric, run.headline
        for name in dict.fromkeys([*main_metrics, *run.figures]):
            # Reliability over another number of samples is another figure, in another column.
            header = f"{task}/{name}" + (f"_{run.record.samples}" if name in RELIABILITY else "")
            cells = interval_cells(header, run.figures[name])
            if name not in (*main_metrics, SENSIBLE_SCORE):
                cells = {header: cells[header]}
            self._fill_empty(row, cells, self._unit if METRICS[name].is_rate else Unit.PLAIN)
        if neural or old_stamp.run_cell != stamp.run_cell:
            board.set(row, f"{task}/signature", run.record.signature)
        board.set(row, f"{task}/run", stamp.run_cell)
        return row

    def _write_judge(self, row: BoardRow, run: TaskRun) -> None:
        """Name the judge, and clear the figures that have changed, as a larger sample's do."""
        self._board.set(row, f"{run.task}/{_JUDGE}", run.judge_label)
        for metric in SENSE_METRICS:
            header, value = f"{run.task}/{metric}", run.figures[metric].value
            if not math.isclose(self._rate(row, header), value, abs_tol=_ROUNDING_ERROR):
                self._clear(row, [header])

    def _write_overall(self, row: BoardRow, result: Row, tasks: list[str]) -> None:
        """Write the row's overall score and warnings, once `tasks` have been written into it.
        Both come from the board's cells, since the row may also hold tasks of earlier calls."""
        board = self._board
        header = _HEADLINE_SCORE if result.lacks_sound_score else _SCORE
        names = set(board.get(row, f"{header}_of").split())
        if not all(result.runs[task].is_control for task in tasks):
            added = (column for column in result.score_columns if column[0] in tasks)
            names |= {"/".join(column) for column in added if result.is_rate(column)}
        values, rates_by_task = {}, []
        for name in sorted(names):
            task, _, metric = name.partition("/")
            values[task, metric] = self._rate(row, name)
            run = result.runs.get(task)
            rates = {n: or_null(self._rate(row, f"{task}/{n}")) or 0.0 for n in (metric, *RATES)}
            rates_by_task.append((run.record.role if run else role_by_name(task, metric), rates))
        score = overall_value(values) if values else math.nan
        if not math.isclose(score, self._rate(row, header), abs_tol=_ROUNDING_ERROR):
            board.set(row, header, board.number(score, self._unit))
        board.set(row, f"{header}_of", " ".join(sorted(names)))
        warnings = trust_warnings(rates_by_task, result.is_bare)
        if warnings or board.has(_WARNINGS):
            board.set(row, _WARNINGS, " ".join(map(str, warnings)))

    def _rate(self, row: BoardRow, header: str) -> float:
        """Read a cell as a rate from 0 to 1, or as NaN if it holds no number."""
        if (number := number_in(self._board.get(row, header))) is None:
            return math.nan
        return number.value if self._unit is Unit.PLAIN else number.value / 100

    def _fill_empty(self, row: BoardRow, cells: Mapping[str, float | None], unit: Unit) -> None:
        """Write only the empty cells, so that a figure keeps the format that a spreadsheet gave."""
        for header, value in cells.items():
            if not self._board.get(row, header):
                self._board.set(row, header, self._board.number(value, unit))

    def _clear(self, row: BoardRow, figures: Iterable[str]) -> None:
        for header in (name + end for name in figures for end in ("", "_low", "_high")):
            if self._board.has(header):
                self._board.set(row, header, "")


def _key_cells(board: Board, run: TaskRun) -> dict[str, str]:
    return {
        board.key: run.identity.model,
        "revision": run.identity.revision,
        "step": "" if run.identity.step is None else str(run.identity.step),
        "quantization": run.identity.quantization,
        "chat_template": run.identity.chat_template,
        "conditions": conditions_cell(run),
    }


def _row_of_run(board: Board, run: TaskRun) -> BoardRow | None:
    """Find the model's row for the run, and prefer one that already has the run's task. Skip a row
    whose figure for that task was typed in, or came from other prompts or settings."""
    key_cells, matching = _key_cells(board, run), {}
    model, path = bare_cell(run.identity.model), bare_cell(run.job.weights)
    for row in board.own_rows:
        name = bare_cell(board.get(row, board.key))
        if name not in (model, path):
            continue
        ignored = set() if name == model else {board.key, "step"}  # the path has the step
        # A row that the team wrote stands for the plain model, with or without its template.
        if not board.get(row, FORMAT_COLUMN) and not board.get(row, "chat_template"):
            ignored.add("chat_template")
        compared = key_cells.keys() - ignored
        is_same = all(detail_in(board.get(row, h)) == detail_in(key_cells[h]) for h in compared)
        stamp = Stamp.in_row(board, row, run.task)
        is_typed_in = not stamp.conditions and board.get(row, f"{run.task}/{run.headline}")
        # Another release's scoring may be replaced only if the row has this metric. A row from
        # before sound_score lacks it, and is kept.
        has_metric = board.get(row, f"{run.task}/{run.deciding_metric}")
        fits = stamp.fits_but_for_scoring(run) if has_metric else stamp.fits(run)
        if is_same and not is_typed_in and fits:
            has_task = stamp.time != ""
            matching[row] = has_task, stamp.fits(run)
    return max(matching, key=lambda row: matching[row], default=None)
