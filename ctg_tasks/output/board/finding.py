"""Which row of a team's table is a model's."""

from dataclasses import replace

from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.sheet import column_key
from ctg_tasks.output.board.table import Board, BoardRow, detail, plain

_DETAILS = ("step", "revision", "quantization")


def find_row(sheet: Board, row: Row, rivals: list[Row]) -> BoardRow | None:
    """By a whole name, or else by a path's last parts if no other model shares them."""
    details = {name: plain(text) for name, text in _details(sheet, row).items()}
    # A team that leaves these empty means the plain model, which our own rows state.
    exact = {"chat_template": row.identity.chat_template, "conditions": _conditions(row)}
    whole, short = [_folded(name) for name in _names(sheet, row)], _endings(sheet, row)
    fits: dict[tuple[bool, ...], list[BoardRow]] = {}
    for place in sheet.rows:
        name, is_ours = _folded(sheet.get(place, sheet.key)), sheet.get(place, "ctg_format_version")
        others = [
            sheet.get(place, each) for each, text in exact.items() if sheet.get(place, each) != text
        ]
        agrees = all(detail(sheet.get(place, each)) == text for each, text in details.items())
        if name in short and agrees and not (any(others) or (is_ours and others)):
            names_chat = name.endswith("chat)")
            fits.setdefault((not names_chat, bool(others), name not in whole), []).append(place)
    if not fits:
        return None
    found = fits[best := min(fits)]
    name = sheet.get(found[0], sheet.key)
    strangers = (each for each in rivals if each.identity.model != row.identity.model)
    if len(found) > 1 or (best[-1] and any(_folded(name) in _endings(sheet, s) for s in strangers)):
        remedy = f"Write {_names(sheet, row)[0]} in just one row."
        raise CTGError(f'{sheet.path}: "{name}" could mean several rows or models. {remedy}')
    return found[0]


def new_row(sheet: Board, row: Row) -> BoardRow:
    place = sheet.add_row()
    for name, text in {**_details(sheet, row), sheet.key: _names(sheet, row)[0]}.items():
        sheet.set(place, name, text)
    return place


def _conditions(row: Row) -> str:
    return max(("; ".join(run.departures) for run in row.runs.values()), key=len)


def _details(sheet: Board, row: Row) -> dict[str, str]:
    """Those that have a column of their own."""
    values = {name: getattr(row.identity, name) for name in _DETAILS if sheet.has(name)}
    values.pop(column_key(sheet.key), None)
    return {name: "" if value is None else str(value) for name, value in values.items()}


def _names(sheet: Board, row: Row) -> list[str]:
    """What a team may call it, best first. Details that have a column need not be in the name."""
    who, typed = row.identity, next(iter(row.runs.values())).weights.rstrip("/")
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
    return plain(name).rstrip("/").casefold()
