"""Writing a leaderboard's figures into a team's table: a chosen few, or all under our headers."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ctg_tasks.analysis.ranking import WARNINGS, NamedFigure, reader_for
from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import or_null, short_hash
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import write_atomically
from ctg_tasks.io.sheet import column_key
from ctg_tasks.metrics.catalog import METRICS, NEURAL, SOUND_SCORE
from ctg_tasks.output.board.finding import Stamp, find_row, key_of, new_row, row_of_run
from ctg_tasks.output.board.table import FOOTER, Board, BoardRow, bare_cell, number_in
from ctg_tasks.output.tables import interval_cells
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import overall_value
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.scoring.trust import RATES, TrustWarning, trust_warnings
from ctg_tasks.tasks.catalog import role_by_name

BOARD_FORMAT = 2
_SCORE, _WARNINGS, _VERSION = "ctg_score", "ctg_warnings", "ctg_format_version"
# The score of runs that have no sound_score, which format 1 had under `_SCORE`.
_HEADLINE_SCORE = "ctg_headline_score"
_EMPTY = ("", "-", "–", "—", "?", "n/a", "tbd", "todo")
# In a team's own column, it shows that a text is ours to replace. Release 0.2.0 wrote no mark.
_MARK = "ctg: "
_OUR_WARNINGS = re.compile(rf"{_MARK}|\d+% of the answers in ")


class BoardWriter:
    """A team's own columns say nothing of where a figure came from, so the cache remembers.

    Attributes:
        notices: What the user should know of what was written.
    """

    def __init__(self, sheet: Board, rows: list[Row], percent: bool) -> None:
        for place in sheet.rows:
            version = bare_cell(sheet.get(place, _VERSION))
            if version.isdigit() and int(version) > BOARD_FORMAT:
                problem = "was written by a newer ctg-tasks. Upgrade to change it."
                raise CTGError(f"{sheet.path}: {problem}")
        self._sheet, self._rows, self._percent = sheet, rows, percent
        self._file = cache_folder() / "boards" / f"{short_hash([str(sheet.path)])}.json"
        self._written: dict[str, tuple[float, str, bool]] = {}
        with suppress(OSError, ValueError):
            self._written = json.loads(self._file.read_bytes())
        self.notices: list[str] = []

    def remember(self) -> None:
        with suppress(CTGError):
            write_atomically(self._file, json.dumps(self._written).encode())

    def write_chosen(self, columns: Mapping[str, str]) -> None:
        sheet = self._sheet
        for header, name in sorted(columns.items(), key=lambda pair: pair[1] == WARNINGS):
            if column_key(header) == column_key(sheet.key):
                raise CTGError(f'"{header}" names the models. Give {name} another column.')
            self.notices += [f'Added the column "{header}".'] * (not sheet.has(header))
            if name != WARNINGS:
                self._write_column(header, name)
                continue
            for row in reversed(self._rows):
                if place := find_row(sheet, row, self._rows):
                    self._warn(place, header, row.doubts, _MARK)
        if WARNINGS not in columns.values():
            self.notices += (f"{r.identity.label}: {w}" for r in self._rows for w in r.doubts)

    def write_all(self) -> None:
        sheet = self._sheet
        if column_key(sheet.key) in ("step", "revision", "quantization"):
            remedy = "Choose its figures with --column."
            raise CTGError(f'The key "{sheet.key}" names no model. {remedy}')
        figures = {(t, m) for row in self._rows for t, run in row.runs.items() for m in run.figures}
        rates = sorted(f"{task}/{metric}" for task, metric in figures if METRICS[metric].is_rate)
        unit = sheet.unit_for([_SCORE, _HEADLINE_SCORE, *rates], self._percent)
        for old in sheet.rows:
            if bare_cell(sheet.get(old, _VERSION)) == "1":
                self._upgrade(old, unit)
        for row in self._rows:
            places = {task: self._write_run(run, unit) for task, run in row.runs.items()}
            for task, gain in row.gains.items():
                if (place := places[task]) and place is places[row.controls[task]]:
                    self._fill(place, interval_cells(f"{task}/gain", gain), unit)
            for place in {id(place): place for place in places.values() if place}.values():
                self._sum_up(place, row, [task for task in places if places[task] is place], unit)

    def _upgrade(self, place: BoardRow, unit: str) -> None:
        sheet = self._sheet
        if tasks := sheet.get(place, f"{_SCORE}_of"):
            sheet.set(place, _HEADLINE_SCORE, sheet.number(self._rate(place, _SCORE, unit), unit))
            sheet.set(place, f"{_HEADLINE_SCORE}_of", tasks)
            for header in (_SCORE, f"{_SCORE}_of"):
                sheet.set(place, header, "")
        sheet.set(place, _VERSION, str(BOARD_FORMAT))

    def _rate(self, place: BoardRow, header: str, unit: str) -> float | None:
        found = number_in(self._sheet.get(place, header))
        return found[0] / (100 if unit else 1) if found else None

    def _fill(self, place: BoardRow, cells: Mapping[str, float | None], unit: str) -> None:
        """A figure that is already there stays as the spreadsheet last formatted it."""
        for header, value in cells.items():
            if not self._sheet.get(place, header):
                self._sheet.set(place, header, self._sheet.number(value, unit))

    def _clear(self, place: BoardRow, figures: Iterable[str]) -> None:
        for header in (name + end for name in figures for end in ("", "_low", "_high")):
            if self._sheet.has(header):
                self._sheet.set(place, header, "")

    def _warn(self, place: BoardRow, header: str, warnings: list[TrustWarning], mark: str) -> None:
        old, text = self._sheet.get(place, header), " ".join(map(str, warnings))
        if mark and old and not _OUR_WARNINGS.match(old):
            remedy = "Give the warnings a column of their own."
            raise CTGError(f'{self._sheet.path}: "{header}" holds {old!r:.60}. {remedy}')
        if text or mark or self._sheet.has(header):
            self._sheet.set(place, header, text and mark + text)

    def _write_column(self, header: str, name: str) -> None:
        sheet, read = self._sheet, reader_for(name, self._rows)
        found = [(row, figure) for row in self._rows if (figure := read(row))]
        unit = sheet.unit_for([header], self._percent) if found[0][1].is_rate else ""
        if len(bases := sorted({figure.basis for _, figure in found})) > 1:
            problem = f"is {bases[0]} for one row and {bases[1]} for another"
            raise CTGError(f"{name} {problem}, which do not compare. Give only like runs.")
        taken: dict[int, tuple[Row, NamedFigure]] = {}
        for row, figure in sorted(found, key=lambda pair: len(pair[1].departures)):
            if (place := find_row(sheet, row, self._rows)) is None:
                place = new_row(sheet, row)
                self.notices.append(f"Added a row for {sheet.get(place, sheet.key)}.")
            rival, rivals = taken.setdefault(id(place), (row, figure))
            if rival is row:
                self._replace(place, header, row, figure, unit)
            elif len(rivals.departures) == len(figure.departures):
                both = f"{rival.identity.label} and {row.identity.label} both belong in one row"
                raise CTGError(f"{sheet.path}: {both}. Give each a row with that name.")
            else:
                why = "; ".join(figure.departures)
                self.notices.append(f"Left out: {row.identity.label} ({why}).")

    def _replace(
        self, place: BoardRow, header: str, row: Row, figure: NamedFigure, unit: str
    ) -> None:
        """A cell is not overwritten by a result from other prompts or settings."""
        sheet, is_chat = self._sheet, bool(row.identity.chat_template)
        old, new = sheet.get(place, header), sheet.number(or_null(figure.value), unit)
        before, now = number_in(old), (number_in(new) or [figure.value])[0]
        if new in ("", old) or (before and before[0] in (now, round(now, before[1] or 9))):
            return
        self._check_meaning(header, figure)
        reasons: list[str] = [*figure.departures]
        for run in figure.runs:
            entered = Stamp.in_row(sheet, place, run)
            signature = bare_cell(sheet.get(place, f"{run.task}/signature"))
            if signature not in ("", run.record.signature) or not entered.compares_with(run):
                reasons.append(f"the row's {run.task} has another signature or other conditions")
            elif entered > Stamp.of(run):
                reasons.append(f"the row has a newer run of {run.task}")
        is_empty = old.lower() in _EMPTY
        for other in sheet.rows if is_empty else [place]:
            if written := self._as_written(other, header):
                _, basis, was_chat = written
                reasons += [f"it is {figure.basis}, not {basis}"] * (basis != figure.basis)
                reasons += ["only one has a chat template"] * (
                    other is place and was_chat != is_chat
                )
        why, who = "; ".join(dict.fromkeys(reasons)), row.identity.label
        sheet.set(place, header, new)
        if why and not is_empty:
            problem = f'"{header}" of {who} holds {old}, and {new} is not comparable with it: {why}'
            raise CTGError(f"{sheet.path}: {problem}. Clear the cell to replace it.")
        self._written[self._cell(place, header)] = now, figure.basis, is_chat
        self.notices += [f"{who} may not compare with the other rows: {why}."] * bool(why)

    def _check_meaning(self, header: str, figure: NamedFigure) -> None:
        """Up to 0.2.0, `score` and a task's name stood for the papers' figures."""
        sheet, is_sound = self._sheet, SOUND_SCORE in figure.basis
        models = [row for row in sheet.rows if not FOOTER.match(sheet.get(row, sheet.key))]
        known = {SOUND_SCORE in was[1] for row in models if (was := self._as_written(row, header))}
        has_figures = any(number_in(sheet.get(row, header)) for row in models)
        if (not is_sound) in known or (figure.is_unnamed and has_figures and not known):
            raise CTGError(
                f'{sheet.path}: "{header}" holds figures that may not compare with {figure.basis}, '
                "since junk scores 0 only in sound_score. Use a new column, or name what this one "
                "holds: `headline` or TASK/headline as up to 0.2.0, `sound_score` or "
                "TASK/sound_score."
            )

    def _as_written(self, place: BoardRow, header: str) -> tuple[float, str, bool] | None:
        """A cell's value, basis and use of a chat template, if it is as we left it."""
        written = self._written.get(self._cell(place, header))
        now = number_in(self._sheet.get(place, header))
        return written if written and now and now[0] == written[0] else None

    def _cell(self, place: BoardRow, header: str) -> str:
        names = (self._sheet.key, "step", "revision", "quantization", "chat_template", "conditions")
        return json.dumps([column_key(header), *(self._sheet.get(place, name) for name in names)])

    def _write_run(self, run: TaskRun, unit: str) -> BoardRow | None:
        """Returns the run's row, or None if that holds a newer run."""
        sheet, task, stamp = self._sheet, run.task, Stamp.of(run)
        place = row_of_run(sheet, run) or sheet.add_row()
        if (entered := Stamp.in_row(sheet, place, run)) > stamp:
            return None
        for header, text in {**key_of(sheet, run), _VERSION: str(BOARD_FORMAT)}.items():
            if not sheet.get(place, header):
                sheet.set(place, header, text)
        if entered.time and entered != stamp:
            self._clear(place, (f"{task}/{name}" for name in (*METRICS, "gain")))
            self._clear(place, (f"{other}/gain" for other in run.record.role.control_of))
        # Re-scoring keeps a run's stamp, and may use other neural models.
        neural, signature = [n for n in NEURAL if n in run.figures], run.record.signature
        before, now = map(split_signature, (sheet.get(place, f"{task}/signature"), signature))
        self._clear(place, (f"{task}/{name}" for name in neural if before.get(name) != now[name]))
        main = run.deciding_metric, run.headline
        for name in dict.fromkeys([*main, *run.figures]):
            cells = interval_cells(header := f"{task}/{name}", run.figures[name])
            cells = cells if name in main else {header: cells[header]}
            self._fill(place, cells, unit if METRICS[name].is_rate else "")
        if neural or entered != stamp:
            sheet.set(place, f"{task}/signature", signature)
        sheet.set(place, f"{task}/run", "-".join(stamp))
        return place

    def _sum_up(self, place: BoardRow, row: Row, tasks: list[str], unit: str) -> None:
        """From the board's own cells, since its row may also hold tasks of earlier calls."""
        sheet, header = self._sheet, _HEADLINE_SCORE if row.lacks_sound_score else _SCORE

        def value(*name: str) -> float:
            found = self._rate(place, "/".join(name), unit)
            return math.nan if found is None else found

        ours = ["/".join(c) for c in row.score_columns if c[0] in tasks and row.is_rate(c)]
        is_baseline = all(row.runs[task].is_control for task in tasks)
        names = sorted({*sheet.get(place, f"{header}_of").split(), *(() if is_baseline else ours)})
        columns = [name.partition("/")[::2] for name in names]
        score = or_null(overall_value({c: value(*c) for c in columns})) if columns else None
        if score is None or not abs(score - value(header)) < 1.5e-4:
            sheet.set(place, header, sheet.number(score, unit))
        sheet.set(place, f"{header}_of", " ".join(names))
        rates = [
            (
                row.runs[task].record.role if task in row.runs else role_by_name(task, metric),
                {name: or_null(value(task, name)) or 0.0 for name in (metric, *RATES)},
            )
            for task, metric in columns
        ]
        self._warn(place, _WARNINGS, trust_warnings(rates, row.is_bare), "")
