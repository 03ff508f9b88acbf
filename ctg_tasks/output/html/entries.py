"""What the page keeps of each run, and which runs may share a table."""

from collections import Counter
from dataclasses import dataclass, field

from more_itertools import all_unique

from ctg_tasks.analysis.rows import Leaderboard, Row, titles_of_tasks
from ctg_tasks.analysis.slices import Breaking, Collapse, Lengths, Slices
from ctg_tasks.core.notes import Note
from ctg_tasks.core.wording import listed
from ctg_tasks.metrics.catalog import SOUND_SCORE
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.answer_data import Tally
from ctg_tasks.output.html.charts import answers_link, colours_of
from ctg_tasks.output.overview import short_names
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Estimate


class Models:
    """The name and the colour that each row has all through the page."""

    def __init__(self, board: Leaderboard) -> None:
        short = short_names(board.rows)
        uses = Counter(short.values())
        # A model has several rows when its runs do not compare, and each needs its own name.
        self.names = {
            row: f"{short[row]} [group {number}]" if uses[short[row]] > 1 else short[row]
            for number, group in enumerate(board.groups, 1)
            for row in group.rows
        }
        self.has_repeats = any(count > 1 for count in uses.values())
        self.groups = {row: n for n, group in enumerate(board.groups, 1) for row in group.rows}
        in_order = sorted(board.rows, key=lambda row: (self.groups[row], row.identity.sort_key))
        self.colours = colours_of([row.identity for row in in_order])


@dataclass
class Entry:
    """What the page shows of one task of one row. Without samples, `tally` is None. The last six
    fields are set after ranking. `number` is the entry's index among all entries, and `ladders`
    are the row's entries, the short ladder first, if this is one of two that were joined."""

    run: TaskRun
    estimates: dict[str, Estimate]
    slices: dict[str, Slices] = field(default_factory=dict)
    lengths: Lengths | None = None
    collapse: Collapse | None = None
    tally: Tally | None = None
    example: str = ""
    breaking: Breaking | None = None
    curves: dict[str, dict[int, Estimate]] = field(default_factory=dict)  # pass^k and pass@k, by k
    row: Row = field(init=False)
    label: str = field(init=False)
    colour: str = field(init=False)
    number: int = field(init=False)
    is_ranked: bool = field(init=False)  # whether its group is ranked by its task
    ladders: list["Entry"] = field(init=False, default_factory=list, repr=False, compare=False)

    def filters(self, metric: str = "", slice: str = "") -> dict[str, str]:
        """Those that lead from a figure of this run to its answers."""
        shares = self.tally.shares if self.tally else ()
        return cells.filters_behind(metric, shares) | ({"slice": slice} if slice else {})

    def can_show(self, metric: str) -> bool:
        """Whether the page can count this figure's answers. A correlation, say, counts none."""
        return bool(self.tally) and (metric == SOUND_SCORE or bool(self.filters(metric)))

    def link(self, metric: str = "", slice: str = "") -> str:
        return answers_link(model=self.label, task=self.run.task, **self.filters(metric, slice))


@dataclass
class Block:
    """Runs of one task that compare. `variant` counts the task's blocks, or is 0 if it has one.
    `title` is the task's, with the groups of the leaderboard where that tells two blocks apart."""

    entries: list[Entry]
    variant: int
    first_variant: TaskRun
    task_title: str
    title: str

    @property
    def run(self) -> TaskRun:
        """The largest run, which stands for them all. The others may have fewer prompts."""
        return max((entry.run for entry in self.entries), key=lambda run: run.record.size)

    @property
    def key(self) -> str:
        return f"{self.run.task}-{self.variant}" if self.variant else self.run.task

    @property
    def peculiarities(self) -> list[Note]:
        """How these runs depart from the standard, or else from the first variant."""
        conditions = self.run.conditions
        change = conditions.signature_change(self.first_variant.conditions)
        return list(conditions.departures) or ([change] if change else [])

    @property
    def has_partial_credit(self) -> bool:
        kinds = (kind for entry in self.entries if entry.tally for kind in entry.tally.kinds)
        return any(kind.score not in (None, 0, 1) for kind in kinds)

    @property
    def metrics(self) -> list[str]:
        names = dict.fromkeys(name for entry in self.entries for name in entry.run.figures)
        return sorted(names, key=lambda name: name != SOUND_SCORE)


def blocks_of(entries: list[Entry], models: Models) -> list[Block]:
    """Group the entries into blocks, in order of group and task, with control tasks last."""

    def order(entry: Entry) -> tuple[int, bool, str]:
        return models.groups[entry.row], entry.run.is_control, entry.run.task

    tasks: dict[str, dict[object, list[Entry]]] = {}
    for entry in sorted(entries, key=order):
        # The signature adds the models behind the neural metrics to the conditions.
        setup = entry.run.conditions, entry.run.record.signature
        tasks.setdefault(entry.run.task, {}).setdefault(setup, []).append(entry)
    titles, blocks = titles_of_tasks(entry.run for entry in entries), []
    for task, setups in tasks.items():
        first_variant = next(iter(setups.values()))[0].run
        scopes = [_groups_in_words(members, models) for members in setups.values()]
        for number, (members, scope) in enumerate(zip(setups.values(), scopes, strict=True), 1):
            variant = number if len(setups) > 1 else 0
            where = scope if all_unique(scopes) else f"setup {number}"
            title = f"{titles[task]}, {where}" if variant else titles[task]
            blocks.append(Block(members, variant, first_variant, titles[task], title))
    return sorted(blocks, key=lambda block: order(block.entries[0]))


def _groups_in_words(entries: list[Entry], models: Models) -> str:
    numbers = sorted({models.groups[entry.row] for entry in entries})
    return f"{'groups' if numbers[1:] else 'group'} {listed(numbers)}"
