"""`--column`: a few figures, written under a team's own headers."""

from collections.abc import Mapping
from dataclasses import replace

from ctg_tasks.errors import CTGError
from ctg_tasks.files.sheet import column_key
from ctg_tasks.leaderboard.board.every_figure import stamp_of
from ctg_tasks.leaderboard.board.table import Board, BoardRow, number_in, plain
from ctg_tasks.leaderboard.columns import WARNINGS, Reading, reader_for
from ctg_tasks.leaderboard.ranking import Leaderboard
from ctg_tasks.leaderboard.rows import Row
from ctg_tasks.scoring.summary import or_null

_DETAILS = ("step", "revision", "quantization")
_EMPTY = ("", "-", "–", "—", "?", "n/a", "tbd", "todo")


def enter_columns(
    board: Leaderboard, sheet: Board, columns: Mapping[str, str], percent: bool
) -> list[str]:
    """Returns what the user should know of the figures that were written."""
    notices = []
    for header, name in columns.items():
        if column_key(header) == column_key(sheet.key):
            raise CTGError(f'"{header}" names the models. Give {name} another column.')
        if name == WARNINGS:
            continue
        read = reader_for(name, board.rows)
        found = [(row, reading) for row in board.rows if (reading := read(row))]
        unit = sheet.unit_for([header], percent) if found[0][1].is_rate else ""
        if len({reading.columns for _, reading in found}) > 1:
            problem = "rests on other tasks for some rows, so its figures do not compare"
            raise CTGError(f"{name} {problem}. Give only the folders that ran the same tasks.")
        taken: dict[int, tuple[Row, Reading]] = {}
        for row, reading in sorted(found, key=lambda each: len(each[1].departures)):
            place = _find(sheet, row, board.rows) or _new_row(sheet, row)
            rival, rivals = taken.setdefault(id(place), (row, reading))
            if rival is row:
                notices += _enter(sheet, place, header, row, reading, unit)
            elif len(rivals.departures) == len(reading.departures):
                both = f"{rival.identity.label} and {row.identity.label} both belong in one row"
                raise CTGError(f"{sheet.path}: {both}. Give only one's folder or results file.")
            else:
                notices.append(f"Left out: {row.identity.label} ({'; '.join(reading.departures)}).")
    for row in reversed(board.rows):
        for header in (header for header, name in columns.items() if name == WARNINGS):
            if own := _find(sheet, row, board.rows):
                sheet.set(own, header, " ".join(map(str, row.doubts)))
    return list(dict.fromkeys(notices))


def _enter(
    sheet: Board, place: BoardRow, header: str, row: Row, reading: Reading, unit: str
) -> list[str]:
    old, new = sheet.get(place, header), sheet.number(or_null(reading.value), unit)
    before, now = number_in(old), number_in(new)
    if not now or (before and before[1] and round(now[0], before[1]) == before[0]):
        return []
    if before and before[0] == now[0]:
        return []
    reasons = list(reading.departures)
    for run in reading.runs:
        entered, (date, _, digest) = (
            sheet.get(place, f"{run.task}/run"),
            stamp_of(run).partition("-"),
        )
        signature = plain(sheet.get(place, f"{run.task}/signature"))
        if signature not in ("", run.signature) or not (entered or digest).endswith(digest):
            reasons.append(f"the row's {run.task} has another signature or other conditions")
        elif entered.partition("-")[0] > date:
            reasons.append(f"the row has a newer run of {run.task}")
    why, who = "; ".join(dict.fromkeys(reasons)), row.identity.label
    if why and old.lower() not in _EMPTY:
        raise CTGError(
            f'{sheet.path}: "{header}" of {who} holds {old}, and {new} is not comparable with it: '
            f"{why}. Clear the cell to replace it."
        )
    sheet.set(place, header, new)
    return [f"{who} may not compare with the other rows: {why}."] * bool(why)


def _details(row: Row) -> dict[str, str]:
    values = (getattr(row.identity, name) for name in _DETAILS)
    return {name: "" if v is None else str(v) for name, v in zip(_DETAILS, values, strict=True)}


def _names(sheet: Board, row: Row) -> list[str]:
    """What a team may call it, best first. Details that have a column need not be in the name."""
    who, typed = row.identity, next(iter(row.runs.values())).weights.rstrip("/")
    own = {name: None if name == "step" else "" for name in _DETAILS if sheet.has(name)}
    unnamed = replace(who, chat_template="", **own)  # type: ignore[arg-type]
    is_path = typed and not (unnamed.revision or unnamed.quantization or sheet.has("step"))
    names = [typed.removeprefix("./")] * bool(is_path) + [unnamed.label, who.label]
    if is_path and who.step is not None:
        names += [f"{who.model}/{typed.rpartition('/')[2]}", typed]
    return names


def _find(sheet: Board, row: Row, rivals: list[Row]) -> BoardRow | None:
    """By a whole name, or else by a path's last parts if no other model shares them."""

    def endings(each: Row) -> set[str]:
        paths = [plain(name).casefold().split("/") for name in _names(sheet, each)]
        return {"/".join(parts[at:]) for parts in paths for at in range(len(parts))}

    details = {name: text for name, text in _details(row).items() if sheet.has(name)}
    details.pop(column_key(sheet.key), None)
    places = [
        (plain(sheet.get(place, sheet.key)).rstrip("/").casefold(), place)
        for place in sheet.rows
        if all(plain(sheet.get(place, name)) == text for name, text in details.items())
    ]
    whole, short = {plain(name).casefold() for name in _names(sheet, row)}, endings(row)
    found = [each for each in places if each[0] in whole] or [p for p in places if p[0] in short]
    others = (each for each in rivals if each.identity.model != row.identity.model)
    if len(found) > 1 or (
        found and found[0][0] not in whole and any(found[0][0] in endings(o) for o in others)
    ):
        problem = f'"{found[0][0]}" could mean several rows or models'
        raise CTGError(f"{sheet.path}: {problem}. Write {_names(sheet, row)[0]} in just one row.")
    return found[0][1] if found else None


def _new_row(sheet: Board, row: Row) -> BoardRow:
    place = sheet.add_row()
    for name, text in _details(row).items():
        if sheet.has(name):
            sheet.set(place, name, text)
    sheet.set(place, sheet.key, _names(sheet, row)[0])
    return place
