"""`--column`: a few figures, written under a team's own headers."""

import json
from collections.abc import Mapping
from contextlib import suppress

from ctg_tasks.errors import CTGError
from ctg_tasks.files.plain import write_atomically
from ctg_tasks.files.sheet import column_key
from ctg_tasks.leaderboard.board.every_figure import stamp_of
from ctg_tasks.leaderboard.board.finding import find_row, new_row
from ctg_tasks.leaderboard.board.table import Board, BoardRow, number_in, plain
from ctg_tasks.leaderboard.columns import WARNINGS, Reading, reader_for
from ctg_tasks.leaderboard.rows import Row
from ctg_tasks.scoring.summary import or_null
from ctg_tasks.suites.downloads import cache_folder
from ctg_tasks.suites.item import short_hash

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
