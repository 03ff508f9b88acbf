"""How well `ctg_conversation` measures scripted models that forget at a known rate.

python -m benchmarks.conversation
"""

from collections import defaultdict
from statistics import fmean

from tabulate import tabulate

from benchmarks.ladder_writer import Sentence
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.tasks.shipped.conversations import (
    CHANGED,
    DISTANCES,
    KEPT,
    conversation_items,
    texts,
)

OBEYS, STALE, IGNORES = "keeps the rule in force", "keeps the old rule", "keeps no rule"
# It can keep 80% of the rules. Each turn may make it forget, and it overlooks 25% of the changes.
ABLE, LASTS_A_TURN, OVERLOOKS = 0.8, 0.97, 0.25


def conduct(cluster, tags, draw):
    """What the scripted model does. Its ability goes with the rule, and its memory with each
    prompt. `draw` names the model and the sample."""

    def happens(chance, *about):
        return Chance(draw, cluster, *about).below(10**6) < chance * 10**6

    prompt = tags["request"], tags["distance"]
    if not (happens(ABLE) and happens(LASTS_A_TURN ** tags["distance"], "lasts", *prompt)):
        return IGNORES
    return STALE if tags["fate"] != KEPT and happens(OVERLOOKS, "change", *prompt) else OBEYS


def truth():
    """The scripted model's true figures. Half of the prompts that count have a change."""
    heeds = fmean([1, 1 - OVERLOOKS])
    scores = {n: ABLE * heeds * LASTS_A_TURN**n for n in DISTANCES}
    heeds_again = fmean([1, (1 - OVERLOOKS) ** 2]) / heeds
    stale = ABLE * OVERLOOKS * fmean(LASTS_A_TURN**n for n in DISTANCES)
    return {
        **{f"score_at_{n}": score for n, score in scores.items()},
        **{f"retention_{n}": heeds_again * LASTS_A_TURN**n for n in DISTANCES[1:]},
        "sound_score": fmean(scores.values()),
        "loss_32": scores[0] - scores[32],
        "old_rule_rate": stale,
        "withdrawn_rule_rate": stale,
    }


def story_for(rule, request, does=OBEYS):
    """Write a story from a rule's fields, with no checker. A request always gets the same plot."""
    if rule["kind"] == "changed_rule":
        old, new, *_ = *rule["parts"], {}
        rule = old if does == STALE else new
    kind = None if does == IGNORES else rule.get("kind")
    sentences = [Sentence() for _ in range(rule["exactly"] if kind == "sentence_count" else 7)]
    if kind != "forbidden_words":
        sentences[0].words += [word for word in texts()["subjects"] if f" {word} " in request]
    if kind in ("keyword_frequency", "word_in_sentence"):
        sentences[1].words.append(rule["word"])
    elif kind == "word_at_position":
        setattr(sentences[-1 if rule["position"] == "last" else 0], rule["position"], rule["word"])
    for sentence in sentences:
        sentence.length = sentence.least + 6
    return " ".join(each.written(Chance(request, n)) for n, each in enumerate(sentences))


def coverage(runs):
    """How often each interval holds the truth. Verdicts are made from the conduct, for speed."""
    items, covered = conversation_items(Settings()), defaultdict(list)
    for run in range(runs):
        rows = []
        for item in items:
            does = conduct(item.cluster, item.tags, run)
            verdict = Verdict(does == OBEYS, 0, "", {"old_rule": does == STALE})
            score = float(does == OBEYS) if item.tags["fate"] in (KEPT, CHANGED) else None
            rows.append(Outcome(item.id, item.cluster, item.tags, verdict, "", sound_score=score))
        outcomes = Outcomes(rows)
        for name, true in truth().items():
            estimate = METRICS[name].compute(outcomes)
            low, high = estimate.interval
            covered[name].append((estimate.value, high - low, low <= true <= high))
    return {name: list(map(fmean, zip(*own, strict=True))) for name, own in covered.items()}


if __name__ == "__main__":
    rows = [[name, truth()[name], *found] for name, found in coverage(400).items()]
    headers = ["Metric", "True", "Mean", "Interval's width", "Coverage"]
    print(tabulate(rows, headers, "github", floatfmt=".1%"))
