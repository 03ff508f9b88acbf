"""What retries gained, in the terminal."""

from itertools import groupby
from operator import attrgetter

from ctg_tasks.analysis.retrying import TurnFigures
from ctg_tasks.output.retries import HEADERS, LEGEND, cells_of, verdict
from ctg_tasks.output.terminal import console, plain, table


def show_retries(figures: list[TurnFigures]) -> None:
    out = console()
    headers = [header.replace(" ", "\n", 1) for header in HEADERS]  # to fit 80 columns
    for (model, _, title), group in groupby(figures, attrgetter("model", "task", "title")):
        rows = list(group)
        out.print(plain(f"\n{model.label}: {title}", "bold"))
        out.print(table(headers, map(cells_of, rows)))
        out.print(plain(verdict(rows), "bold"))
    out.print(plain(f"\n{LEGEND}", "dim"))
