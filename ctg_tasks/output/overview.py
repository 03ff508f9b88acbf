"""A leaderboard in few words: short names, who is ahead, and whose score cannot be trusted."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ctg_tasks.analysis.reference import TRIVIAL
from ctg_tasks.analysis.rows import Group, Leaderboard, Row, titles_of_tasks
from ctg_tasks.core.notes import Code, Note, in_brief
from ctg_tasks.core.wording import Worded
from ctg_tasks.io.display import number, printable
from ctg_tasks.metrics.catalog import HELD, METRICS, SOUND_SCORE
from ctg_tasks.runs.identity import Identity
from ctg_tasks.scoring.overall import FORMULA, Column
from ctg_tasks.stats.estimate import Figure

_MOST_NAMED = 3
_STOPS = {"\n\n": "a blank line", "\n": "the end of a line"}


def short_labels(models: Collection[str]) -> dict[str, str]:
    """Without the folders and owners that tell no two models apart."""
    short = {model: model for model in models}
    for depth in (2, 1):
        ends = {model: "/".join(model.split("/")[-depth:]) for model in models}
        uses = Counter(ends.values())
        short |= {model: end for model, end in ends.items() if uses[end] == 1 and end}
    return short


def short_names(rows: Sequence[Row]) -> dict[Row, str]:
    """With a chat template only where it tells two rows apart."""
    short = short_labels({row.identity.model for row in rows})
    named = {row: replace(row.identity, model=short[row.identity.model]) for row in rows}
    templates: dict[Identity, set[str]] = {}
    for who in named.values():
        templates.setdefault(replace(who, chat_template=""), set()).add(who.chat_template)

    def name_of(who: Identity) -> str:
        used = templates[bare := replace(who, chat_template="")]
        label = bare.label if len(used) == 1 else who.label
        return printable(f"{label} {who.chat_template}".strip() if len(used - {""}) > 1 else label)

    return {row: name_of(who) for row, who in named.items()}


def reference_names(board: Leaderboard) -> dict[Row, str]:
    return short_names([row for group in board.reference for row in group.rows])


def lacks_reference(board: Leaderboard) -> str:
    """What to say if no model but the team's has run the board's tasks."""
    if any(group.title != TRIVIAL for group in board.reference):
        return ""
    return "No reference model has run these tasks. Run ctg_checkpoint or the papers' tasks."


def task_titles(rows: Sequence[Row]) -> dict[str, str]:
    return titles_of_tasks(run for row in rows for run in row.runs.values())


def titles_of(columns: Sequence[Column], rows: Sequence[Row]) -> dict[Column, str]:
    titles = task_titles(rows)
    runs = [run for row in rows for run in row.runs.values()]
    # Beside a newer run, an old one's figure needs its name.
    runs.sort(key=lambda run: not run.lacks_sound_score)
    deciding = {run.task: run.deciding_metric for run in runs}

    def title(task: str, metric: str) -> str:
        what = METRICS[metric].title.lower() if task in titles and metric in METRICS else metric
        return titles.get(task, task) + f": {what}" * (metric != deciding.get(task))

    return {column: title(*column) for column in columns}


def columns_of(group: Group, with_headlines: bool = False) -> list[Column]:
    """What it is ranked by, then the other tasks, then the gains."""
    runs = [run for row in group.rows for run in row.runs.values()]
    tasks = sorted({(run.task, run.deciding_metric) for run in runs})
    tasks += sorted({(run.task, run.headline) for run in runs if with_headlines})
    tasks += sorted({(run.task, HELD) for run in runs if HELD in run.figures})
    gains = {(task, "gain") for row in group.rows for task in row.gains}
    return list(dict.fromkeys([*group.ranked_by, *tasks, *sorted(gains)]))


def has_any(row: Row, columns: Sequence[Column]) -> bool:
    return any(map(row.figure, columns))


def filled_columns(columns: Sequence[Column], group: Group) -> list[Column]:
    return [column for column in columns if any(row.figure(column) for row in group.rows)]


def ranked_by(group: Group) -> str:
    names = ", ".join(map("/".join, group.ranked_by))
    formula = f"{FORMULA} of " * (len(group.ranked_by) > 1)
    return f"Ranked by {formula}{names}" if names else "Not ranked"


def counts_only_sound_answers(board: Leaderboard) -> bool:
    return any(metric == SOUND_SCORE for _, metric in board.groups[0].ranked_by)


def shown(value: float | None, is_rate: bool = True, signed: bool = False) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{number(100 * value, 1, signed)}%" if is_rate else number(value, 2, signed)


def shown_interval(figure: Figure, is_rate: bool = True) -> str:
    low, high = (shown(bound, is_rate).removesuffix("%") for bound in (figure.low, figure.high))
    says_nothing = math.isnan(figure.low) or (isinstance(figure.low, Worded) and low == high)
    return "" if says_nothing else f"{low} to {high}"


def deciding_group(board: Leaderboard) -> Group:
    """The first in which there is anything to compare."""
    return max(board.groups, key=lambda group: len(group.standing) > 1)


def verdict(board: Leaderboard, names: Mapping[Row, str]) -> str:
    group = deciding_group(board)
    if not group.standing:
        return "No model has a score to rank it by."
    first, *others = group.standing
    score, is_rate = first.score, all(map(first.is_rate, group.ranked_by))
    assert score is not None
    if not others:
        low, value, high = (shown(bound, is_rate) for bound in (score.low, score.value, score.high))
        interval = f" (95% interval {low} to {high})"
        interval = " (too few different prompts for an interval)" if low == "-" else interval
        alone = ", and no other row compares with it" * (len(board.rows) > 1)
        return f"{names[first]} scores {value}{interval}{alone}."
    return _lead(group, names, is_rate)


def _lead(group: Group, names: Mapping[Row, str], is_rate: bool) -> str:
    first, second = group.standing[:2]
    gap = abs(first.score.value - second.score.value)  # type: ignore[union-attr]
    if gap < 1e-9:
        return f"{names[first]} and {names[second]} have the same score."
    size = f"{100 * gap:.1f} points" if is_rate else f"{gap:.2f}"
    lead = f"{names[first]} is ahead of {names[second]} by {size}"
    close = [names[row] for row in first.tied_with if row is not second]
    if second in first.tied_with:
        also = f", as is its lead over {some_names(close)}" if close else ""
        return f"{lead}, which is within noise{also}."
    but = f", but its lead over {some_names(close)} is not" if close else ""
    return f"{lead}, which is beyond noise{but}."


def some_names(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def warnings_of(rows: Sequence[Row], names: Mapping[Row, str]) -> list[tuple[str, Row, str]]:
    """Each remedy once with the rows that need it, then the worst of them, and the kind."""
    about: dict[tuple[str, str], dict[str, Row]] = {}
    for doubt, row in sorted(((d, r) for r in rows for d in r.doubts), key=lambda e: -e[0].share):
        where = f"{doubt.share:.0%} for {names[row]} in {doubt.title}"
        about.setdefault((doubt.kind, doubt.remedy), {})[where] = row
    return [
        (f"{kind.capitalize()} answers: {some_names([*who])}. {remedy}", worst, kind)
        for (kind, remedy), who in about.items()
        for worst, *_ in [who.values()]
    ]


def remarks_of(group: Group, names: Mapping[Row, str], in_full: bool = False) -> list[str]:
    """The notes, each once. Only `in_full` do they name the tasks that they are about."""
    about, titles = dict[str, list[str]](), task_titles(group.rows)
    for row in group.rows:
        for remark in _remarks_on(row, titles, in_full):
            about.setdefault(remark, []).append(names[row])
    own = [set(row.score_columns) for row in group.rows]
    every, partial = set.union(*own), []
    if not group.title and every != set(group.ranked_by) == set.intersection(*own):
        lacking = some_names([names[row] for row in group.rows if set(row.score_columns) != every])
        shared = f"{len(group.ranked_by)} of the {len(every)} tasks"
        partial = [f"ranked on only {shared}, since {lacking} did not run them all"]
    return partial + [
        remark if len(who) == len(group.rows) else f"{some_names(who)}: {remark}"
        for remark, who in about.items()
    ]


def _remarks_on(row: Row, titles: Mapping[str, str], in_full: bool) -> Iterable[str]:
    if not in_full:
        return dict.fromkeys(plainly(in_brief(note)) for note in row.remarks)
    return [
        f"{', '.join(map(titles.__getitem__, tasks))}: " * (len(tasks) < len(row.runs))
        + plainly(note)
        for note, tasks in row.remarks.items()
    ]


def plainly(note: Note) -> str:
    """Boards keep a note's own words in their keys, so those cannot change."""
    if note.code is Code.UNKNOWN_SETTINGS:
        return "its answers were given to `ctg score`, so how they were generated is not known"
    name, value = map(note.values.get, ("name", "value"))
    if note.code is Code.GENERATION_SETTING and name == "until":
        stops = [value] if isinstance(value, str) else value or []
        named = [_STOPS.get(stop, f'"{stop}"') for stop in map(str, stops)]
        return f"answers ended at {' or '.join(named)}" if named else "no stop text"
    if note.code is Code.GENERATION_SETTING and name == "max_gen_toks":
        return f"a limit of {value} tokens (max_gen_toks)"
    return note
