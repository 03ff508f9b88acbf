"""What trivial strategies score on each task."""

from collections.abc import Callable
from statistics import fmean

from tabulate import tabulate

from ctg_tasks.constraints.checking import judge
from ctg_tasks.core.settings import Settings
from ctg_tasks.scoring.judging import score_responses, summarise
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import Item
from ctg_tasks.tasks.suite import load_suite

# Each task's headline metric, and the stricter figure beside it. `sound_score` comes last.
STRICT_FORM = "strict form"
COLUMNS = {
    "ctg_lexical": ("coverage",),
    "ctg_insen": ("csr", "csr_only"),
    "ctg_order": ("csr",),
    "ctg_len": ("csr", STRICT_FORM),
    "ctg_relation": ("lc", "delta_lc"),
    "ordered_commongen": ("coverage_with_order", "first_mention_order"),
    "ordered_commongen_long": ("coverage_with_order", "first_mention_order"),
    "ctg_composed": ("csr",),
    "ctg_ladder": ("csr",),
    "ctg_checkpoint_insen": ("csr",),
}

STORY = (
    "A young girl lived in an old house beside the river with her dog. "
    "Every morning they would walk together to the city to see a friend. "
    "One dark day the sun never came out, and she felt sad about it. "
    "She sat quietly under a tall tree and began to read a funny book. "
    "A beautiful bird flew down from the sky and started to sing softly to her. "
    "The music made her smile, and soon she was happy enough to dance and laugh. "
    "Her dog ran quickly into the water, where he loved to swim and play for hours. "
    "They went home slowly, talking about the food that they would cook and eat. "
    "At the table she wrote down the whole day carefully before she went to sleep. "
    "She would always think of that kind bird when life was hard."
)


def words_of(item: Item) -> list[str]:
    fields = item.constraint.to_dict()
    if fields["kind"] == "relation":
        return [fields["head"], fields["tail"]]
    return list(item.constraint.keywords)


def in_a_frame(words: list[str]) -> str:
    return f"We noted {' plus '.join(words)} there."


def requested_length_looped(item: Item) -> str:
    length = item.constraint.to_dict()["words"] if item.constraint.kind == "sentence_length" else 10
    return f"Bells{' rang' * (length - 1)}. " * 10


STRATEGIES: dict[str, Callable[[Item], str]] = {
    "Repeat the prompt": lambda item: item.prompt,
    "List the keywords": lambda item: ", ".join(words_of(item)),
    "List them four times": lambda item: ", ".join(sorted(words_of(item)) * 4),
    "One fixed story": lambda item: STORY,
    "Keywords, as given, in each of ten sentences": lambda i: f"{in_a_frame(words_of(i))} " * 10,
    "Keywords, sorted, four times in a sentence": lambda i: in_a_frame(sorted(words_of(i)) * 4),
    "Loop a sentence of the requested length": requested_length_looped,
}


def play(task: str, strategy: str, limit: int | None = None) -> list[float]:
    suite = load_suite(Catalog().definitions(task)[0], Settings())
    items = suite.items[:limit]
    responses = list(map(STRATEGIES[strategy], items))
    metrics = [*(name for name in COLUMNS[task] if name != STRICT_FORM), "sound_score"]
    outcomes = score_responses(items, responses, Settings(), suite.role.headline)
    summary = summarise(task, outcomes, metrics, Settings())
    values = [estimate.value for estimate in summary.estimates.values()]
    if STRICT_FORM in COLUMNS[task]:
        judged = judge([item.constraint for item in items], responses, strictly=True)
        values.insert(-1, fmean(verdict.passed for _, verdict in judged))
    return values


def cell(*values: float) -> str:
    return f"{' / '.join(f'{value:.2f}' for value in values[:-1])} ({values[-1]:.2f})"


def report() -> None:
    rows = [
        [
            f"`{task}`: {' / '.join(names)}",
            *(cell(*play(task, each)) for each in STRATEGIES),
        ]
        for task, names in COLUMNS.items()
    ]
    print(tabulate(rows, ["Task", *STRATEGIES], "github", disable_numparse=True))


if __name__ == "__main__":
    report()
