"""The built-in concept sets, checked with lemminflect's tables and not with our own matcher."""

import json
import re
from importlib.resources import files
from itertools import combinations

from lemminflect import getAllInflections

LINES = (files("ctg_tasks.tasks.shipped") / "builtin" / "concept_sets.jsonl").read_text("utf-8")
SETS = [json.loads(line) for line in LINES.splitlines()]
CONCEPTS = {frozenset(entry["concepts"]) for entry in SETS}


def forms(lemma, upos=None):
    return {lemma}.union(*getAllInflections(lemma, upos).values())


def test_there_are_a_hundred_different_sets_of_four():
    assert len(SETS) == len(CONCEPTS) == 100
    assert {len(concepts) for concepts in CONCEPTS} == {4}
    assert {tuple(entry) for entry in SETS} == {("concepts", "pos", "sentence")}


def test_lines_rotate_through_the_five_compositions():
    compositions = ["".join(sorted(entry["pos"])) for entry in SETS]
    assert compositions == ["NNNN", "NNNV", "NNVV", "NVVV", "VVVV"] * 20


def test_each_concept_is_a_lemma_of_its_part_of_speech():
    unknown = [
        concept
        for entry in SETS
        for concept, letter in zip(entry["concepts"], entry["pos"], strict=True)
        if not getAllInflections(concept, {"N": "NOUN", "V": "VERB"}[letter])
    ]
    assert unknown == []


def test_each_sentence_first_mentions_its_concepts_in_order():
    for entry in SETS:
        words = re.findall(r"[a-z]+", entry["sentence"].lower())
        firsts = [
            next((place for place, word in enumerate(words) if word in forms(concept)), None)
            for concept in entry["concepts"]
        ]
        assert None not in firsts, entry
        assert firsts == sorted(firsts), entry


def test_no_word_can_stand_for_two_concepts_of_a_set():
    for concepts in CONCEPTS:
        for one, other in combinations(concepts, 2):
            assert forms(one).isdisjoint(forms(other)), (one, other)


def test_no_set_is_in_commongen_test_or_lite(upstream):
    lines = (upstream / "commongen.test.src_alpha.txt").read_text("utf-8").splitlines()
    test = {frozenset(line.split()) for line in lines}
    lite = {
        frozenset(concept.rsplit("_", 1)[0] for concept in entry["concept_set"])
        for entry in json.loads((upstream / "gpt-4-0613.json").read_text("utf-8"))
    }
    assert lite & test, "the two files were not read into the same form"
    assert CONCEPTS.isdisjoint(test | lite)


def test_no_set_is_in_commongen_dev(validation):
    lines = (validation / "commongen_dev.jsonl").read_text("utf-8").splitlines()
    dev = {frozenset(json.loads(line)["concepts"]) for line in lines}
    assert len(dev) > 900
    assert CONCEPTS.isdisjoint(dev)
