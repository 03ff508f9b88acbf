"""A leaderboard in few words: short names, who is ahead, and whose score cannot be trusted.

A group holds rows that compare, and its `standing` is those with a score, best first. A row's
doubts are warnings that many of its answers are junk, unusable or cut off.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ctg_tasks.analysis.reference import TRIVIAL
from ctg_tasks.analysis.rows import Group, Leaderboard, Row, titles_of_tasks
from ctg_tasks.core.notes import in_brief, plainly
from ctg_tasks.core.wording import Worded, counted, listed, listed_words, quoted, sentence
from ctg_tasks.io.display import number, printable
from ctg_tasks.metrics.catalog import HELD, METRICS, SOUND_SCORE
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.ladders import tasks_with_own_held
from ctg_tasks.scoring.overall import FORMULA, Column
from ctg_tasks.stats.estimate import Figure

_MOST_NAMED = 3
JUNK_LEGEND = "Junk answers count as 0: no answer, a repetitive one, or one not in English."
TIE_LEGEND = "Models whose ranks overlap are too close to tell apart."
GAIN = "gain from asking"
GAIN_LEGEND = (
    f'The "{GAIN}" is how much more often a constraint is kept when the prompt asks for it than '
    "when it does not."
)


def short_labels(models: Collection[str]) -> dict[str, str]:
    """Each model's name, cut to its last one or two path parts where those are unique."""
    short = {model: model for model in models}
    for depth in (2, 1):
        ends = {model: "/".join(model.split("/")[-depth:]) for model in models}
        uses = Counter(ends.values())
        short |= {model: end for model, end in ends.items() if uses[end] == 1 and end}
    return short


def short_names(rows: Sequence[Row]) -> dict[Row, str]:
    """Each row's short label. It names a chat template only where that tells two rows apart."""
    short = short_labels({row.identity.model for row in rows})
    named = {row: replace(row.identity, model=short[row.identity.model]) for row in rows}
    templates: dict[Identity, set[str]] = {}
    for who in named.values():
        templates.setdefault(replace(who, chat_template=""), set()).add(who.chat_template)

    def name_of(who: Identity) -> str:
        without_template = replace(who, chat_template="")
        used = templates[without_template]
        if len(used - {""}) > 1:
            return f"{who.label} {who.chat_template}".strip()
        return who.label if len(used) > 1 else without_template.label

    return {row: printable(name_of(who)) for row, who in named.items()}


def reference_names(board: Leaderboard) -> dict[Row, str]:
    return short_names([row for group in board.reference for row in group.rows])


def no_reference_hint(board: Leaderboard) -> str:
    """A hint if only trivial baselines are shipped for these tasks, or nothing. Else empty."""
    if any(group.title != TRIVIAL for group in board.reference):
        return ""
    return "No reference model has run these tasks. Run ctg_checkpoint or the papers' tasks."


def task_titles(rows: Sequence[Row]) -> dict[str, str]:
    return titles_of_tasks(run for row in rows for run in row.runs.values())


def column_titles(columns: Sequence[Column], rows: Sequence[Row]) -> dict[Column, str]:
    """Each column's task title, followed by its metric unless the task is ranked by that."""
    titles = task_titles(rows)
    runs = [run for row in rows for run in row.runs.values()]
    # A task is ranked by sound_score if any of its runs has that.
    deciding = {run.task: run.deciding_metric for run in runs if run.lacks_sound_score}
    deciding |= {run.task: run.deciding_metric for run in runs if not run.lacks_sound_score}

    def title(task: str, metric: str) -> str:
        is_ours = task in titles and metric in METRICS  # and not another benchmark's
        what = METRICS[metric].title.lower() if is_ours else metric
        if task in titles and metric == "gain":
            what = GAIN
        of_task = titles.get(task, task)
        return of_task if metric == deciding.get(task) else f"{of_task}: {what}"

    return {column: title(*column) for column in columns}


def columns_of(group: Group, with_headlines: bool = False) -> list[Column]:
    """A table's columns: what the group is ranked by, then its other tasks, then the gains."""
    runs = [run for row in group.rows for run in row.runs.values()]
    tasks = sorted({(run.task, run.deciding_metric) for run in runs})
    tasks += sorted({(run.task, run.headline) for run in runs if with_headlines})
    tasks += sorted({(task, HELD) for row in group.rows for task in tasks_with_own_held(row.runs)})
    gains = {(task, "gain") for row in group.rows for task in row.gains}
    return list(dict.fromkeys([*group.ranked_by, *tasks, *sorted(gains)]))


def has_any(row: Row, columns: Sequence[Column]) -> bool:
    return any(map(row.figure, columns))


def filled_columns(columns: Sequence[Column], group: Group) -> list[Column]:
    return [column for column in columns if any(row.figure(column) for row in group.rows)]


def ranked_by(group: Group) -> str:
    titles = printable(quoted(column_titles(group.ranked_by, group.rows).values()))
    formula = f"{FORMULA} of " if len(group.ranked_by) > 1 else ""
    return f"Ranked by {formula}{titles}" if titles else "Not ranked"


def score_title(group: Group) -> str:
    """The heading over what a group is ranked by: its metric's title, if all tasks share one."""
    titles = {METRICS[name].title if name in METRICS else "" for _, name in group.ranked_by}
    return (titles.pop() if len(titles) == 1 else "") or METRICS[SOUND_SCORE].title


def has_ties(groups: Iterable[Group]) -> bool:
    return any(row.tied_with for group in groups for row in group.rows)


def counts_only_sound_answers(board: Leaderboard) -> bool:
    return any(metric == SOUND_SCORE for _, metric in board.groups[0].ranked_by)


def shown(value: float | None, is_rate: bool = True, signed: bool = False) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{number(100 * value, 1, signed)}%" if is_rate else number(value, 2, signed)


def shown_points(share: float, signed: bool = False) -> str:
    """Format a share as percentage points: 0.031 gives "3.1"."""
    return shown(share, signed=signed).removesuffix("%")


def shown_interval(figure: Figure, is_rate: bool = True) -> str:
    low, high = (shown(bound, is_rate).removesuffix("%") for bound in (figure.low, figure.high))
    says_nothing = math.isnan(figure.low) or (isinstance(figure.low, Worded) and low == high)
    return "" if says_nothing else f"{low} to {high}"


def verdicts(board: Leaderboard, names: Mapping[Row, str]) -> list[str]:
    """A verdict for each group. If there are several, each says what it covers."""
    if len(board.groups) == 1:
        return [verdict_on(board.groups[0], names)]
    return [
        f"In group {number} ({scope_of(group)}): {verdict_on(group, names)}"
        for number, group in enumerate(board.groups, 1)
    ]


def scope_of(group: Group) -> str:
    """What a group's verdict covers, such as "3 models on 5 tasks"."""
    models, titles = counted(len(group.rows), "model"), column_titles(group.ranked_by, group.rows)
    if len(titles) > 2:
        return f"{models} on {len(titles)} tasks"
    return f"{models} on {printable(listed_words(titles.values()))}" if titles else models


def verdict_on(group: Group, names: Mapping[Row, str]) -> str:
    """Says who is ahead and whether that is beyond noise, or gives a lone model's score."""
    if not group.standing:
        return "No model has a score to rank it by."
    first, *others = group.standing
    score, is_rate = first.score, all(map(first.is_rate, group.ranked_by))
    assert score is not None
    if others:
        lead = _lead(group, names, is_rate)
        beaten = [names[row] for row in group.beaten_alone]
        if not beaten:
            return lead
        return f"{lead} {correction_caveat(f'{len(group.standing)} models', some_names(beaten))}"
    low, value, high = (shown(bound, is_rate) for bound in (score.low, score.value, score.high))
    interval = f"95% confidence interval {low} to {high}"
    if math.isnan(score.low):
        interval = "too few different prompts for a confidence interval"
    return f"{names[first]} scores {value} ({interval})."


def _lead(group: Group, names: Mapping[Row, str], is_rate: bool) -> str:
    first, second = group.standing[:2]
    assert first.score is not None
    assert second.score is not None
    gap = abs(first.score.value - second.score.value)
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


def correction_caveat(compared: str, beaten: str) -> str:
    """Explains why a table calls a pair tied that `ctg compare A B` tells apart."""
    return f"Comparing {compared} at once needs a stricter test. One to one, it beats {beaten}."


def some_names(names: Sequence[str]) -> str:
    """List names as "a, b and c", or "a, b and 5 more"."""
    return listed(names, most=_MOST_NAMED if len(names) <= _MOST_NAMED else _MOST_NAMED - 1)


def warnings_of(rows: Sequence[Row], names: Mapping[Row, str]) -> list[tuple[str, Row, str]]:
    """One warning for each kind of doubt and its remedy: the text, the worst row, and the kind."""
    doubts = [(doubt, row) for row in rows for doubt in row.doubts]
    cases: dict[tuple[str, str, str], dict[str, Row]] = {}
    for doubt, row in sorted(doubts, key=lambda pair: -pair[0].share):
        case = f'{doubt.share:.0%} for {names[row]} in "{doubt.title}"'
        cases.setdefault((doubt.kind, doubt.in_general, doubt.remedy), {})[case] = row
    warnings = []
    for (kind, problem, remedy), row_of in cases.items():
        text = f"{problem}: {some_names(list(row_of))}. {remedy}"
        warnings.append((text, next(iter(row_of.values())), kind))
    return warnings


def remarks_of(
    group: Group, names: Mapping[Row, str], in_full: bool = False, tasks: Collection[str] = ()
) -> list[str]:
    """The group's notes as sentences, each once with its rows. With `in_full`, they also name
    their tasks. If `tasks` are given, notes that are only on others are left out."""
    remarks = []
    columns = {row: set(row.score_columns) for row in group.rows}
    of_any = set.union(*columns.values())
    of_all = set.intersection(*columns.values())
    if not group.title and set(group.ranked_by) == of_all and of_all != of_any:
        lacking = some_names([names[row] for row in group.rows if columns[row] != of_any])
        shared = f"{len(of_all)} of the {len(of_any)} tasks"
        remarks.append(f"Ranked on only {shared}, since {lacking} did not run them all.")
    rows_with = dict[str, list[str]]()
    for row in group.rows:
        for remark in remarks_on(row, in_full, tasks):
            rows_with.setdefault(remark, []).append(names[row])
    for remark, who in rows_with.items():
        is_of_all = len(who) == len(group.rows)
        remarks.append(sentence(remark) if is_of_all else f"{some_names(who)}: {remark}.")
    return remarks


def remarks_on(row: Row, in_full: bool = True, tasks: Collection[str] = ()) -> list[str]:
    """One row's notes as clauses, with the options of `remarks_of`."""
    notes = {note: own for note, own in row.remarks.items() if not tasks or {*own} & {*tasks}}
    if not in_full:
        return list(dict.fromkeys(plainly(in_brief(note)) for note in notes))
    titles, remarks = task_titles([row]), []
    for note, own in notes.items():
        where = f"in {listed_words(titles[task] for task in own)}, "
        remarks.append(f"{where if len(own) < len(row.runs) else ''}{plainly(note)}")
    return remarks
