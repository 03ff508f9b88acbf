"""`--column`: a few figures, written under a team's own headers."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from statistics import fmean

from ctg_tasks.analysis.columns import WARNINGS, Reading, reader_for
from ctg_tasks.analysis.rows import Leaderboard, Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import or_null, short_hash
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import write_atomically
from ctg_tasks.io.sheet import column_key
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.wording import WORDING
from ctg_tasks.output.board.finding import find_row, new_row
from ctg_tasks.output.board.table import Board, BoardRow, detail, number_in, plain
from ctg_tasks.output.tables import interval_cells
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import RATES, trust_warnings
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.tasks.roles import saved_role

_EMPTY = ("", "-", "–", "—", "?", "n/a", "tbd", "todo")


class ChosenColumns:
    """Such a board says nothing of where its figures came from, so the cache remembers ours.

    Attributes:
        notices: What the user should know of what was written.
    """

    def __init__(self, sheet: Board, rows: list[Row], percent: bool) -> None:
        self._sheet, self._rows, self._percent = sheet, rows, percent
        self._file = cache_folder() / "boards" / f"{short_hash([str(sheet.path)])}.json"
        self._written: dict[str, tuple[float, str, bool]] = {}
        with suppress(OSError, ValueError):
            self._written = json.loads(self._file.read_bytes())
        self.notices: list[str] = []

    def enter(self, columns: Mapping[str, str]) -> None:
        sheet = self._sheet
        for header, name in sorted(columns.items(), key=lambda each: each[1] == WARNINGS):
            if column_key(header) == column_key(sheet.key):
                raise CTGError(f'"{header}" names the models. Give {name} another column.')
            self.notices += [f'Added the column "{header}".'] * (not sheet.has(header))
            if name == WARNINGS:
                self._warnings(header)
            else:
                self._figures(header, name)
        if WARNINGS not in columns.values():
            self.notices += (f"{r.identity.label}: {each}" for r in self._rows for each in r.doubts)

    def remember(self) -> None:
        with suppress(CTGError):
            write_atomically(self._file, json.dumps(self._written).encode())

    def _warnings(self, header: str) -> None:
        for row in reversed(self._rows):
            if place := find_row(self._sheet, row, self._rows):
                if (old := self._sheet.get(place, header)) and "% of the answers in" not in old:
                    remedy = "Give the warnings a column of their own."
                    raise CTGError(f'{self._sheet.path}: "{header}" holds {old!r:.60}. {remedy}')
                self._sheet.set(place, header, " ".join(map(str, row.doubts)))

    def _figures(self, header: str, name: str) -> None:
        sheet, read = self._sheet, reader_for(name, self._rows)
        found = [(row, reading) for row in self._rows if (reading := read(row))]
        unit = sheet.unit_for([header], self._percent) if found[0][1].is_rate else ""
        if len(bases := sorted({reading.basis for _, reading in found})) > 1:
            problem = f"is {bases[0]} for one row and {bases[1]} for another"
            raise CTGError(f"{name} {problem}, which do not compare. Give only like runs.")
        taken: dict[int, tuple[Row, Reading]] = {}
        for row, reading in sorted(found, key=lambda each: len(each[1].departures)):
            if (place := find_row(sheet, row, self._rows)) is None:
                place = new_row(sheet, row)
                self.notices.append(f"Added a row for {sheet.get(place, sheet.key)}.")
            rival, rivals = taken.setdefault(id(place), (row, reading))
            if rival is row:
                self._figure(place, header, row, reading, unit)
            elif len(rivals.departures) == len(reading.departures):
                both = f"{rival.identity.label} and {row.identity.label} both belong in one row"
                raise CTGError(f"{sheet.path}: {both}. Give each a row with that name.")
            else:
                why = "; ".join(reading.departures)
                self.notices.append(f"Left out: {row.identity.label} ({why}).")

    def _figure(self, place: BoardRow, header: str, row: Row, reading: Reading, unit: str) -> None:
        sheet, is_chat = self._sheet, bool(row.identity.chat_template)
        old, new = sheet.get(place, header), sheet.number(or_null(reading.value), unit)
        before, now = number_in(old), number_in(new)
        if not now or (before and before[0] in (now[0], round(now[0], before[1] or 9))):
            return
        reasons = reading.departures + self._contradictions(place, reading)
        is_empty = old.lower() in _EMPTY
        for other in sheet.rows if is_empty else [place]:
            value, basis, was_chat = self._written.get(self._cell(other, header), (None, "", False))
            if value is not None and (number_in(sheet.get(other, header)) or (None,))[0] == value:
                reasons += [f"it is {reading.basis}, not {basis}"] * (basis != reading.basis)
                reasons += ["only one has a chat template"] * (
                    other is place and was_chat != is_chat
                )
        why, who = "; ".join(dict.fromkeys(reasons)), row.identity.label
        if why and not is_empty:
            problem = f'"{header}" of {who} holds {old}, and {new} is not comparable with it: {why}'
            raise CTGError(f"{sheet.path}: {problem}. Clear the cell to replace it.")
        sheet.set(place, header, new)
        self._written[self._cell(place, header)] = now[0], reading.basis, is_chat
        self.notices += [f"{who} may not compare with the other rows: {why}."] * bool(why)

    def _cell(self, place: BoardRow, header: str) -> str:
        names = (self._sheet.key, "step", "revision", "quantization", "chat_template", "conditions")
        return json.dumps([column_key(header), *(self._sheet.get(place, each) for each in names)])

    def _contradictions(self, place: BoardRow, reading: Reading) -> list[str]:
        """What the row's own columns say, if an append without `--column` wrote them."""
        found = []
        for run in reading.runs:
            date, _, digest = stamp_of(run).partition("-")
            entered = self._sheet.get(place, f"{run.task}/run")
            signature = plain(self._sheet.get(place, f"{run.task}/signature"))
            if signature not in ("", run.signature) or not (entered or digest).endswith(digest):
                found.append(f"the row's {run.task} has another signature or other conditions")
            elif entered.partition("-")[0] > date:
                found.append(f"the row has a newer run of {run.task}")
        return found


BOARD_FORMAT = 1
_SCORE, _SCORED, _WARNINGS = "ctg_score", "ctg_score_of", "ctg_warnings"


def enter_every_figure(board: Leaderboard, sheet: Board, percent: bool) -> None:
    if column_key(sheet.key) in ("step", "revision", "quantization"):
        raise CTGError(f'The key "{sheet.key}" names no model. Choose its figures with --column.')
    runs = [run for row in board.rows for run in row.runs.values()]
    rates = {f"{run.task}/{name}" for run in runs for name in run.figures if WORDING[name].is_rate}
    unit = sheet.unit_for([_SCORE, *sorted(rates)], percent)
    for row in board.rows:
        entered = {task: _enter(sheet, run, unit) for task, run in row.runs.items()}
        for task, gain in row.gains.items():
            if (place := entered[task]) and place is entered[row.controls[task]]:
                _fill(sheet, place, interval_cells(f"{task}/gain", gain), unit)
        for place in {id(each): each for each in entered.values() if each}.values():
            _sum_up(sheet, place, row, [task for task in entered if entered[task] is place], unit)


def _sum_up(sheet: Board, place: BoardRow, row: Row, tasks: list[str], unit: str) -> None:
    """From the board's own cells, since its row may also hold tasks of earlier calls."""

    def value(column: str) -> float:
        found = number_in(sheet.get(place, column))
        return found[0] / (100 if unit else 1) if found else float("nan")

    ours = ["/".join(c) for c in row.headlines if c[0] in tasks and row.is_rate(c)]
    is_baseline = all(row.runs[task].is_control for task in tasks)
    names = sorted({*sheet.get(place, _SCORED).split(), *(() if is_baseline else ours)})
    score, old = or_null(fmean(map(value, names))) if names else None, value(_SCORE)
    if score is None or not abs(score - old) < 1.5e-4:
        sheet.set(place, _SCORE, sheet.number(score, unit))
    sheet.set(place, _SCORED, " ".join(names))
    rates = [
        (
            row.runs[task].role if task in row.runs else saved_role(task, {"metrics": [metric]}),
            {each: or_null(value(f"{task}/{each}")) or 0.0 for each in (metric, *RATES)},
        )
        for task, _, metric in (name.partition("/") for name in names)
    ]
    warnings = " ".join(map(str, trust_warnings(rates, row.is_bare)))
    if warnings or sheet.has(_WARNINGS):
        sheet.set(place, _WARNINGS, warnings)


def check_format(sheet: Board) -> None:
    for row in sheet.rows:
        version = plain(sheet.get(row, "ctg_format_version"))
        if version.isdigit() and int(version) > BOARD_FORMAT:
            raise CTGError(f"{sheet.path}: was written by a newer ctg-tasks. Upgrade to change it.")


def _key(sheet: Board, run: TaskRun) -> dict[str, str]:
    who = run.identity
    return {
        sheet.key: who.model,
        "revision": who.revision,
        "step": "" if who.step is None else str(who.step),
        "quantization": who.quantization,
        "chat_template": who.chat_template,
        "conditions": "; ".join(run.departures),
    }


def stamp_of(run: TaskRun) -> str:
    """It starts with a letter, so that a spreadsheet does not take it for a date."""
    date = time.strftime("d%Y%m%dT%H%M%S", time.gmtime(run.date))
    return f"{date}.{int(run.date % 1 * 1000):03}-{run.conditions.digest}"


def _find(sheet: Board, run: TaskRun, key: dict[str, str]) -> BoardRow | None:
    """The run's row. One whose figures for the task do not compare with the run is not it."""
    candidates = []
    for row in sheet.rows:
        name = plain(sheet.get(row, sheet.key))
        if name not in (plain(key[sheet.key]), plain(run.weights)):
            continue
        differing = [each for each in key if detail(sheet.get(row, each)) != detail(key[each])]
        if name != plain(key[sheet.key]):  # its whole path, which has the step
            differing = [each for each in differing if each not in (sheet.key, "step")]
        # A row that the team wrote stands for the plain model, with or without its template.
        if not (sheet.get(row, "ctg_format_version") or sheet.get(row, "chat_template")):
            differing = [name for name in differing if name != "chat_template"]
        basis = sheet.get(row, f"{run.task}/run").partition("-")[2]
        typed_in = not basis and sheet.get(row, f"{run.task}/{run.headline}")
        if not differing and not typed_in:
            candidates.append((basis, row))
    wanted = (run.conditions.digest, "")
    return next((row for each in wanted for basis, row in candidates if basis == each), None)


def _enter(sheet: Board, run: TaskRun, unit: str) -> BoardRow | None:
    """Returns the run's row, or None if that holds a newer run."""
    key, task, stamp = _key(sheet, run), run.task, stamp_of(run)
    row = _find(sheet, run, key) or sheet.add_row()
    entered = sheet.get(row, f"{task}/run")
    if entered > stamp:
        return None
    for column, text in {**key, "ctg_format_version": str(BOARD_FORMAT)}.items():
        if not sheet.get(row, column):
            sheet.set(row, column, text)
    neural = [name for name in NEURAL if name in run.figures]
    if entered and entered != stamp:
        _clear(sheet, row, [f"{task}/{name}" for name in (*METRICS, "gain")])
        _clear(sheet, row, [f"{each}/gain" for each in run.role.control_of])
    # Re-scoring keeps a run's stamp, and may use other neural models.
    before, now = map(split_signature, (sheet.get(row, f"{task}/signature"), run.signature))
    _clear(sheet, row, [f"{task}/{name}" for name in neural if before.get(name) != now[name]])
    for name in dict.fromkeys([run.headline, *run.figures]):
        column, figure = f"{task}/{name}", run.figures[name]
        cells = interval_cells(column, figure)
        cells = cells if name == run.headline else {column: cells[column]}
        _fill(sheet, row, cells, unit if WORDING[name].is_rate else "")
    if neural or entered != stamp:
        sheet.set(row, f"{task}/signature", run.signature)
    sheet.set(row, f"{task}/run", stamp)
    return row


def _clear(sheet: Board, row: BoardRow, figures: list[str]) -> None:
    for column in (name + end for name in figures for end in ("", "_low", "_high")):
        if sheet.has(column):
            sheet.set(row, column, "")


def _fill(sheet: Board, row: BoardRow, cells: dict[str, float | None], unit: str) -> None:
    """A figure that is already there stays as the spreadsheet last formatted it."""
    for column, value in cells.items():
        if not sheet.get(row, column):
            sheet.set(row, column, sheet.number(value, unit))
