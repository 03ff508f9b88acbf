"""Distinct, realistic responses to Ordered CommonGen, made from real models' saved outputs."""

from collections.abc import Sequence
from itertools import count

from benchmarks.validation import default_folder, records
from ctg_tasks.tasks.item import Item

_WHEN = ("On Monday", "Later", "At noon", "Every day", "Once again", "That evening", "In May")
_WHERE = ("", " in town", " at home", " by the lake", " in Paris", " after school", " outside")


def realistic_responses(items: Sequence[Item]) -> list[str]:
    """Seven LLMs' sentences for each set, told apart by their openings. One in ten is chatty."""
    outputs: dict[str, list[str]] = {}
    for path in sorted((default_folder() / "commongen_lite_outputs").glob("*.jsonl")):
        for row in records(path):
            outputs.setdefault("+".join(sorted(row["concepts"])), []).append(row["output"].strip())
    turns = {cluster: count() for cluster in outputs}
    seen: set[str] = set()
    responses = []
    for number, item in enumerate(items):
        response = ""
        while not response or response in seen:
            turn = next(turns[item.cluster])
            lap, which = divmod(turn, len(outputs[item.cluster]))
            text, (more, when) = outputs[item.cluster][which], divmod(lap + which, len(_WHEN))
            again, where = divmod(more, len(_WHERE))
            opening = _WHEN[when] + _WHERE[where] + ", as ever" * again
            response = f"{opening}, {text[:1].lower()}{text[1:]}"
        seen.add(response)
        responses.append(response if number % 10 else f"Sure! Here is a sentence:\n\n{response}")
    return responses
