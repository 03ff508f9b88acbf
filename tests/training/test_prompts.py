import json
import re
from collections import Counter

import pytest

from ctg_tasks import CTGError, check_many
from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.constraints.writing import VOCABULARY
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.settings import Settings
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.shipped.stories import ctg_keywords
from ctg_tasks.tasks.suite import load_suite
from ctg_tasks.text.inflections import forms
from ctg_tasks.training import reward, training_prompts

LENGTH_PROMPTS = 142


@pytest.fixture(scope="module")
def rows():
    return training_prompts(2000, answers=True)


def column(rows, name):
    return [row[name] for row in rows]


def forms_of(words):
    return {form for word in words for form in forms(word.lower())}


def test_every_answer_passes_and_nearly_all_read_as_english(rows):
    rules, answers, prompts = (column(rows, n) for n in ("constraint", "completion", "prompt"))
    verdicts = check_many(rules, answers, prompts=prompts)
    assert {(verdict.passed, verdict.flags) for verdict in verdicts} == {(True, frozenset())}
    assert set(reward(answers, rules, prompts=prompts, english=False)) == {1}
    assert sum(reward(answers[:100], rules[:100])) >= 97


def test_varied_wordings_ask_for_the_same_and_share_no_phrase_with_the_tasks(rows):
    def phrases(some):
        texts = (re.findall("[a-z]+", row["prompt"].lower()) for row in some)
        return {tuple(words[at : at + 5]) for words in texts for at in range(len(words) - 4)}

    varied = training_prompts(len(rows), answers=True, varied_wording=True)
    rules, answers, prompts = (column(varied, n) for n in ("constraint", "completion", "prompt"))
    assert (rules, answers) == (column(rows, "constraint"), column(rows, "completion"))
    assert set(reward(answers, rules, prompts=prompts, english=False)) == {1}
    for rule, prompt in zip(map(as_constraint, rules), prompts, strict=True):
        assert all(word in prompt for word in rule.keywords)
    shared = phrases(rows) & phrases(varied)
    assert not [each for each in shared if not set(each) & set(VOCABULARY)]
    assert len({prompt[:12] for prompt in prompts}) > 20


def test_each_word_is_found_in_its_own_answer_and_in_no_other_word():
    rows = training_prompts(10 * len(VOCABULARY), kinds="word_in_sentence", answers=True)
    by_word = {json.loads(row["constraint"])["word"]: row for row in rows}
    assert by_word.keys() == set(VOCABULARY)
    rows = list(by_word.values())
    assert set(reward(column(rows, "completion"), column(rows, "constraint"), english=False)) == {1}
    assert len(forms_of(VOCABULARY)) == sum(len(forms(word)) for word in VOCABULARY)


def test_no_prompt_of_any_seed_can_be_a_benchmark_item(rows, upstream):
    catalog = Catalog()
    shipped = {
        item.constraint
        for definition in catalog.definitions(catalog.files)
        for item in load_suite(definition, Settings()).items
    }
    assert len(shipped) > 10_000
    # A prompt either takes its words from the vocabulary, or is one of the few about a length.
    rules = set(map(as_constraint, column(rows, "constraint")))
    with_words = {rule for rule in rules if rule.keywords}
    assert {word for rule in with_words for word in rule.keywords} <= set(VOCABULARY)
    benchmark_words = {word for rule in shipped for word in rule.keywords} | set(ctg_keywords())
    assert not forms_of(benchmark_words) & forms_of(VOCABULARY)
    assert len(rules - with_words) == LENGTH_PROMPTS
    assert not rules & shipped


def test_a_kind_repeats_only_when_it_has_run_out(rows):
    lengths = column(training_prompts(3 * LENGTH_PROMPTS, kinds=["sentence_length"]), "prompt")
    assert len(set(lengths[:LENGTH_PROMPTS])) == LENGTH_PROMPTS
    assert set(Counter(lengths).values()) == {3}
    kinds = Counter(json.loads(rule)["kind"] for rule in set(column(rows, "constraint")))
    assert sorted(kinds.values()) == [LENGTH_PROMPTS, 400, 400, 400, 400]


def test_the_seed_alone_decides_the_rows(rows):
    assert short_hash(rows) == "8104b83b170e"
    assert training_prompts(20, answers=True) == rows[:20]
    assert column(training_prompts(20), "prompt") == column(rows[:20], "prompt")
    assert not set(column(training_prompts(20, seed=1), "prompt")) & set(
        column(rows[:20], "prompt")
    )


def test_chat_rows_survive_a_dataset(rows):
    from datasets import Dataset

    data = Dataset.from_list(training_prompts(10, chat=True, answers=True))
    assert data[0]["prompt"] == [{"role": "user", "content": rows[0]["prompt"]}]
    assert reward(data["completion"], data["constraint"], prompts=data["prompt"]) == [1] * 10


@pytest.mark.parametrize(
    ("count", "kinds", "message"),
    [(-1, None, "count"), (1e6, None, "count"), (1, "keyword", '"keywords"'), (1, [], "Valid")],
)
def test_bad_arguments_are_named(count, kinds, message):
    with pytest.raises(CTGError, match=message):
        training_prompts(count, kinds=kinds)
