"""Scoring against the usual way, and how it grows with the number and length of responses."""

import gc
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from statistics import fmean, median

import sacrebleu
import spacy

from benchmarks.gaming import STORY
from benchmarks.stub_responses import realistic_responses
from ctg_tasks.constraints.checking import judge
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.settings import Settings
from ctg_tasks.runs.record import SavedTask
from ctg_tasks.scoring.judging import Summary, score_responses, summarise
from ctg_tasks.soundness import Candidate
from ctg_tasks.soundness.english import TextToTest, load_english_test
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import Item
from ctg_tasks.tasks.suite import Suite, load_suite

_WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def suite_of(task: str, english: bool = False) -> Suite:
    return load_suite(Catalog().definitions(task)[0], Settings(english=english))


def score(suite: Suite, items: Sequence[Item], responses: Sequence[str]) -> Summary:
    outcomes = score_responses(items, responses, suite.settings, suite.role.headline)
    summary = summarise(suite.name, outcomes, suite.metrics, suite.settings)
    SavedTask.before_running(suite, "").with_scores(summary)
    return summary


def against_the_usual_way() -> None:
    """With the test of English, and the time that its model takes to load."""
    suite = suite_of("ordered_commongen", english=True)
    responses, summaries = realistic_responses(suite.items), []
    assert len(set(responses)) == 27_648
    ours = seconds(lambda: summaries.append(score(suite, suite.items, responses)))
    groups = list(summaries[0].outcomes.answer_groups.values())
    nlp, reused = spacy.load("en_core_web_sm"), sacrebleu.BLEU(effective_order=True)
    lean, theirs = spacy.load("en_core_web_sm", exclude=["parser", "ner"]), []

    def pbleu(bleu: Callable[[str, list[str]], sacrebleu.metrics.BLEUScore]) -> None:
        means = (fmean(bleu(a, [b]).score for a, b in permutations(group, 2)) for group in groups)
        theirs.append(fmean(means))

    usual = seconds(lambda: [{token.lemma_ for token in nlp(text)} for text in responses])
    usual += seconds(lambda: pbleu(sacrebleu.sentence_bleu))
    tuned = seconds(lambda: [{token.lemma_ for token in doc} for doc in lean.pipe(responses)])
    tuned += seconds(lambda: pbleu(reused.sentence_score))
    print(f"All metrics and errors for 27,648 responses: {ours:.2f} s")
    print(f"  one spaCy call a response, sentence_bleu a pair: {usual:.0f} s, {usual / ours:.0f}x")
    print(
        f"  batched spaCy without its parser, one reused BLEU: {tuned:.0f} s, {tuned / ours:.0f}x"
    )
    gap = abs(summaries[0].estimates["pbleu"].value - theirs[0])
    print(f"  pbleu differs from sacreBLEU's by {gap:.1e}")


def english_against_generation(prompts: int = 24) -> None:
    """The test of English, beside SmolLM2-135M-Instruct's writing a task in batches of 8."""
    import transformers

    writer = transformers.pipeline("text-generation", _WRITER, dtype="float32", device="cpu")
    writer.tokenizer.padding_side = "left"
    test = load_english_test()
    test.passes([TextToTest("The first call loads the dictionaries.")])
    for task, count in (
        ("ordered_commongen", 4 * prompts),
        ("ctg_lexical", prompts),
        ("ctg_insen", 8),
    ):
        suite = suite_of(task, english=True)
        items, written = Chance("speed").sample(suite.items, count), []
        chats = [[{"role": "user", "content": item.prompt}] for item in items]
        options = {"max_new_tokens": suite.limits.chosen, "do_sample": False, "batch_size": 8}
        writing = seconds(lambda: written.extend(writer(chats, **options)))  # noqa: B023
        responses = [row[0]["generated_text"][-1]["content"] for row in written]
        judged = judge([item.constraint for item in items], responses)
        answers = [Candidate.of("", "", *pair, english=True).answer for pair in judged]
        reading = seconds(partial(test.passes, answers))
        print(f"{task}: reading every answer takes {reading / writing:.1%} of writing them")


def growth() -> None:
    ordered, stories = suite_of("ordered_commongen"), suite_of("ctg_insen")
    texts = realistic_responses(ordered.items)

    def number(times: int) -> Callable[[], object]:
        # Copies of the first tenth, as other concept sets, so that the work is alike.
        part = list(zip(ordered.items[:2760], texts, strict=False))
        items = [
            replace(item, id=f"{copy}{item.id}", cluster=f"{copy}{item.cluster}")
            for copy in range(times)
            for item, _ in part
        ]
        responses = [f"{text[:-1]} {copy}." for copy in range(times) for _, text in part]
        return lambda: score(ordered, items, responses)

    def sentence_length(times: int) -> Callable[[], object]:
        clauses = [text.rpartition("\n")[2].rstrip(".") for text in texts[:2400]]
        longer = [", and ".join(clauses[n : n + 2 * times]) + "." for n in range(960)]
        return lambda: score(ordered, ordered.items[:960], longer)

    def story_length(times: int) -> Callable[[], object]:
        longer = ["\n\n".join([STORY] * 4 * times)] * 100
        return lambda: score(stories, stories.items[:100], longer)

    for name, job in (
        ("the responses", number),
        ("a sentence's length", sentence_length),
        ("a story's length", story_length),
    ):
        small, large = job(1), job(10)
        small()  # imports and dictionaries
        # Ten small jobs to each large one, so that a shared core's slow spells hit both alike.
        ratios = [seconds(large) / fmean(seconds(small) for _ in range(10)) for _ in range(5)]
        slower = median(ratios)
        larger = peak_bytes(large) / peak_bytes(small)
        print(f"Ten times {name}: {slower:.1f}x the time, {larger:.1f}x the memory")
