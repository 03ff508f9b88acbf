"""Which row of a team's table is a model's."""

import time
from dataclasses import replace
from typing import NamedTuple

from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.sheet import column_key
from ctg_tasks.output.board.table import Board, BoardRow, bare_cell, detail
from ctg_tasks.runs.task_run import TaskRun

_DETAILS = ("step", "revision", "quantization")


class Stamp(NamedTuple):
    """A `TASK/run` cell. Its time starts with a letter, or a spreadsheet would make it a date."""

    time: str
    conditions: str

    @classmethod
    def of(cls, run: TaskRun) -> "Stamp":
        date = time.strftime("d%Y%m%dT%H%M%S", time.gmtime(run.job.date))
        return cls(f"{date}.{int(run.job.date % 1 * 1000):03}", run.conditions.digest)

    @classmethod
    def in_row(cls, sheet: Board, place: BoardRow, run: TaskRun) -> "Stamp":
        return cls(*sheet.get(place, f"{run.task}/run").partition("-")[::2])

    def compares_with(self, run: TaskRun) -> bool:
        return not self.time or self.conditions == run.conditions.digest


def key_of(sheet: Board, run: TaskRun) -> dict[str, str]:
    who = run.identity
    return {
        sheet.key: who.model,
        "revision": who.revision,
        "step": "" if who.step is None else str(who.step),
        "quantization": who.quantization,
        "chat_template": who.chat_template,
        # The format keeps each up to its first colon. The stamp tells the rest apart.
        "conditions": "; ".join(note.partition(": ")[0] for note in run.departures),
    }


def row_of_run(sheet: Board, run: TaskRun) -> BoardRow | None:
    """By its whole key. A row whose figures for the task do not compare with the run is not it."""
    key, candidates = key_of(sheet, run), []
    for place in sheet.rows:
        name = bare_cell(sheet.get(place, sheet.key))
        if name not in (bare_cell(key[sheet.key]), bare_cell(run.job.weights)):
            continue
        differing = {part for part in key if detail(sheet.get(place, part)) != detail(key[part])}
        if name != bare_cell(key[sheet.key]):  # its whole path, which has the step
            differing -= {sheet.key, "step"}
        # A row that the team wrote stands for the plain model, with or without its template.
        if not (sheet.get(place, "ctg_format_version") or sheet.get(place, "chat_template")):
            differing -= {"chat_template"}
        entered = Stamp.in_row(sheet, place, run)
        is_typed_in = not entered.conditions and sheet.get(place, f"{run.task}/{run.headline}")
        if not differing and not is_typed_in and entered.compares_with(run):
            candidates.append((not entered.time, place))
    return min(candidates, key=lambda pair: pair[0])[1] if candidates else None


def find_row(sheet: Board, row: Row, rivals: list[Row]) -> BoardRow | None:
    """By a whole name, or else by a path's last parts if no other model shares them."""
    details = {name: bare_cell(text) for name, text in _details(sheet, row).items()}
    # A team that leaves these empty means the plain model, which our own rows state.
    conditions = max((key_of(sheet, run)["conditions"] for run in row.runs.values()), key=len)
    exact = {"chat_template": row.identity.chat_template, "conditions": conditions}
    whole, short = [_folded(name) for name in _names(sheet, row)], _endings(sheet, row)
    fits: dict[tuple[bool, ...], list[BoardRow]] = {}
    for place in sheet.rows:
        name, is_ours = _folded(sheet.get(place, sheet.key)), sheet.get(place, "ctg_format_version")
        others = [
            sheet.get(place, column)
            for column, text in exact.items()
            if sheet.get(place, column) != text
        ]
        agrees = all(detail(sheet.get(place, column)) == text for column, text in details.items())
        if name in short and agrees and not (any(others) or (is_ours and others)):
            names_chat = name.endswith("chat)")
            fits.setdefault((not names_chat, bool(others), name not in whole), []).append(place)
    if not fits:
        return None
    found = fits[best := min(fits)]
    name = sheet.get(found[0], sheet.key)
    strangers = (rival for rival in rivals if rival.identity.model != row.identity.model)
    if len(found) > 1 or (best[-1] and any(_folded(name) in _endings(sheet, s) for s in strangers)):
        remedy = f"Write {_names(sheet, row)[0]} in just one row."
        raise CTGError(f'{sheet.path}: "{name}" could mean several rows or models. {remedy}')
    return found[0]


def new_row(sheet: Board, row: Row) -> BoardRow:
    place = sheet.add_row()
    for name, text in {**_details(sheet, row), sheet.key: _names(sheet, row)[0]}.items():
        sheet.set(place, name, text)
    return place


def _details(sheet: Board, row: Row) -> dict[str, str]:
    """Those that have a column of their own."""
    values = {name: getattr(row.identity, name) for name in _DETAILS if sheet.has(name)}
    values.pop(column_key(sheet.key), None)
    return {name: "" if value is None else str(value) for name, value in values.items()}


def _names(sheet: Board, row: Row) -> list[str]:
    """What a team may call it, best first. Details that have a column need not be in the name."""
    who, typed = row.identity, next(iter(row.runs.values())).job.weights.rstrip("/")
    own = {name: None if name == "step" else "" for name in _details(sheet, row)}
    unnamed = replace(who, chat_template="", **own)  # type: ignore[arg-type]
    labels = [unnamed.label, replace(unnamed, chat_template=who.chat_template).label, who.label]
    if unnamed.revision or unnamed.quantization or not typed:
        return labels
    if column_key(sheet.key) == "step" and who.step is not None:
        return [str(who.step)]
    paths = [typed.removeprefix("./"), typed]
    paths += [f"{who.model}/{typed.rpartition('/')[2]}"] * (who.step is not None)
    return labels + paths if "step" in own else paths + labels


def _endings(sheet: Board, row: Row) -> set[str]:
    paths = [_folded(name).split("/") for name in _names(sheet, row)]
    return {"/".join(parts[at:]) for parts in paths for at in range(len(parts))}


def _folded(name: str) -> str:
    return bare_cell(name).rstrip("/").casefold()
