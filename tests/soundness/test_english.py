"""The test of English, with the real model. The texts are model-written."""

import os
import random
import subprocess
import sys
from functools import cache

import pytest
import torch

from benchmarks import soundness_corpus
from benchmarks.soundness import faults, share_sound
from ctg_tasks import check
from ctg_tasks.soundness import Candidate, english, faults_of, fluency, language_model
from ctg_tasks.soundness.english import TextToTest
from ctg_tasks.training import reward

PLAY = ("dog", "frisbee", "catch", "throw")
SOUND = [
    TextToTest("The dog leaps to catch the frisbee that the boy throws.", PLAY),
    TextToTest("The frisbee catches the dog that nobody wanted to throw.", PLAY),
    TextToTest("THE DOG LEAPS TO CATCH THE FRISBEE THAT THE BOY THROWS.", PLAY),
    TextToTest("The  dog  leaps  to  catch  the  frisbee.", PLAY),
    TextToTest("Ngozi Okonkwo fed the axolotl in Thiruvananthapuram.", ("axolotl",)),
    TextToTest('"Where are you going?" asked Mirela. "Home," he said.', ("home",)),
    TextToTest("I wouldn't go to anyone else.", ("to", ".")),
    TextToTest("Dogs bark.", ("Dogs", "bark")),
    TextToTest("A cat sat."),
    TextToTest(
        "Two boys took turns to throw a frisbee for the dog to catch, and it never tired.", PLAY
    ),
]
JUNK = [
    TextToTest("Throws the the to leaps boy frisbee that catch dog the.", PLAY),
    TextToTest("The dog of the frisbee to a catch of the throw.", PLAY),
    TextToTest("She poured dog a cup catch of tea and frisbee sat by the throw window.", PLAY),
    TextToTest("She poured a cup of tea and sat by the window dog frisbee catch throw.", PLAY),
    TextToTest("Throws The The To Leaps Boy Frisbee That Catch Dog The.", PLAY),
    TextToTest("Dog the of a. To frisbee the in. Of throw a the."),
    TextToTest("Le chien attrape le frisbee dans le jardin avec son maître."),
    TextToTest("小狗在公园里追着飞盘跑来跑去。"),
]
STORY = [
    "The miller lost his hat in the storm.",
    "All night the wind tore at the roof, and nobody in the house could sleep.",
    "His dog went out to look for it.",
    "By morning the river had gone down again.",
    "They found the hat in an apple tree, with a robin sitting inside it.",
    "He never wore it again, but he told the story for years.",
]
SALAD = "For out his to it went dog the look of."
DOG_IN_THE_THIRD = [
    {"kind": "word_in_sentence", "word": "dog", "sentence": 3},
    {"kind": "sentence_length", "sentence": 3, "words": 10},
    {"kind": "word_order", "before": "miller", "after": "dog"},
    {"kind": "keyword_frequency", "word": "dog", "exactly": 1},
    {"kind": "word_at_position", "word": "for", "position": "first", "sentence": 3},
]
HAT_IN_THE_FIRST = {"kind": "word_in_sentence", "word": "hat", "sentence": 1}


@cache
def built(corpus, validation):
    return getattr(soundness_corpus, corpus)(validation)


def loaded():
    return language_model.Pythia(english.NAME, english.REVISION)


def shuffles(count):
    """Sentences with more or fewer words swapped, so that some are near the floor."""
    chance = random.Random(0)
    for _ in range(count):
        answer = chance.choice(SOUND)
        words = answer.text.split()
        for _ in range(chance.randrange(4)):
            words.insert(chance.randrange(len(words)), words.pop(chance.randrange(len(words))))
        yield answer._replace(text=" ".join(words))


def test_english_passes_and_junk_does_not(english_test):
    verdicts = dict(zip(SOUND + JUNK, english_test.passes(SOUND + JUNK), strict=True))
    assert verdicts == dict.fromkeys(SOUND, True) | dict.fromkeys(JUNK, False)


@pytest.mark.parametrize("rule", DOG_IN_THE_THIRD, ids=lambda rule: rule["kind"])
@pytest.mark.parametrize("wrapping", ["{}", "<think>Hm…</think>Sure!\r\n\r\n# The Hat\n\n**{}**"])
def test_good_text_does_not_pay_for_junk_in_the_sentence_that_earns(english_test, rule, wrapping):
    story = wrapping.format(" ".join([*STORY[:2], SALAD, *STORY[3:]]))
    both = {"kind": "all_of", "parts": [HAT_IN_THE_FIRST, rule]}
    verdicts = [check(each, story) for each in (rule, both, HAT_IN_THE_FIRST)]
    assert [each.passed for each in verdicts] == [True] * 3
    assert [each.fault for each in verdicts] == ["not English", "not English", ""]


def test_a_story_that_is_largely_junk_fails_whatever_earns(english_test):
    salad = [" ".join(sorted(sentence.lower()[:-1].split())).capitalize() for sentence in STORY]
    verdict = check(HAT_IN_THE_FIRST, " ".join([*STORY[:3], ". ".join(salad[3:]) + "."]))
    assert (verdict.passed, verdict.fault) == (True, "not English")


@pytest.mark.parametrize(
    "fragment",
    [
        "None would turn.",
        "Divorced.",
        '"Run."',
        '"Ain\'t nobody home," Zeke.',
        "Cold iron, colder hands.",
        "Sincerely,\n[Your Name]",
        "Ngozi Okonkwo-Vasquez.",
        "Salt upon the window, rust upon the key,",
    ],
)
def test_a_fragment_is_no_evidence_even_where_it_earns(english_test, fragment):
    story = f"The smart thief had run off with a ring of keys. He tried each one.\n{fragment}"
    word = max(fragment.replace("-", " ").split(), key=len).strip('".,[]')
    rule = {"kind": "keyword_frequency", "word": word, "at_least": 1}
    assert check(rule, story).succeeded
    assert reward([story], rule) == [1]


def test_each_of_many_deciding_sentences_has_the_benefit_of_the_doubt(english_test):
    story = " ".join([*STORY[:2], "Our landing legs splay but hold.", *STORY[3:]])
    parts = [
        {"kind": "word_in_sentence", "word": word, "sentence": number}
        for number, word in enumerate(["hat", "wind", "leg", "river"], 1)
    ]
    assert check({"kind": "all_of", "parts": parts}, story).succeeded
    junk = story.replace(STORY[3], "Down had the morning again by gone river the.")
    assert check({"kind": "all_of", "parts": parts}, junk).fault == "not English"


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ('"Run."', '"Run."'),
        ("[Your Name]", "[Your Name]"),
        ('"WHERE DID I LEAVE THE KEY?"', '"Where did I leave the key?"'),
        ("Ada met Omar in New York.", "Ada met Omar in New York."),
    ],
)
def test_only_a_text_in_capitals_loses_them(text, read_as):
    assert english._in_sentence_case(text) == read_as


def test_an_unusual_sentence_is_saved_by_being_likelier_than_its_shuffles(english_test):
    text = "The water pump failed an hour in."
    ((_, tokens),) = loaded().read([text])
    assert fluency._fluency(fluency._words(text, tokens)) < fluency._PERHAPS_SHUFFLED
    assert english_test.passes([TextToTest(text)]) == [True]


def test_any_text_gets_a_verdict(english_test):
    texts = ["", " ", "...", "_", "a\ud800b", "\x00", "🙂" * 50, "x" * 1500, "<|endoftext|>", "İ ß"]
    for one_sentence in (False, True):
        answers = [TextToTest(text, ("a b", "", "ß"), ((0, 9),), one_sentence) for text in texts]
        assert [type(verdict) for verdict in english_test.passes(answers)] == [bool] * len(texts)


def test_texts_that_share_a_tree_get_the_probabilities_of_plain_transformers(
    english_test, monkeypatch
):
    import transformers

    source = {"pretrained_model_name_or_path": english.NAME, "revision": english.REVISION}
    theirs = transformers.AutoModelForCausalLM.from_pretrained(**source, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
    monkeypatch.setattr(language_model, "_SOFTMAX_VOCABULARY", theirs.config.vocab_size)
    read = dict(loaded().read([*(answer.text for answer in SOUND), "The dog", "The"]))
    assert len(read) == len(SOUND) + 2
    for text, ours in read.items():
        tokens = tokenizer(f"\n{text}").input_ids
        logits = theirs(torch.tensor([tokens])).logits[0].log_softmax(-1)
        wanted = logits[range(len(tokens) - 1), tokens[1:]].tolist()
        assert [score for _, score in ours] == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_batch_size_order_and_other_answers_change_no_verdict(english_test, monkeypatch, seed):
    chance = random.Random(seed)
    answers = chance.sample(list(shuffles(90)), 20)
    alone = {answer: english_test.passes([answer])[0] for answer in answers}
    assert set(alone.values()) == {True, False}
    monkeypatch.setattr(language_model, "_TREE_SIZE", chance.choice([30, 100, 1000]))
    mixed = chance.choices(answers, k=60)
    assert english_test.passes(mixed) == [alone[answer] for answer in mixed]


def test_rounding_in_a_batch_cannot_tip_a_close_call(english_test, monkeypatch):
    text, exact = "Rain fell on the roof of the barn.", language_model._log_probabilities
    ((_, tokens),) = loaded().read([text])
    floor = fluency._fluency(fluency._words(text, tokens)) - 1e-6
    monkeypatch.setattr(fluency, "_SURELY_SHUFFLED", floor)
    monkeypatch.setattr(fluency, "_PERHAPS_SHUFFLED", floor)

    def noisy(network, tree):
        return [score - 0.01 * (len(tree.paths) > 1) for score in exact(network, tree)]

    monkeypatch.setattr(language_model, "_log_probabilities", noisy)
    assert english_test.passes([TextToTest(text), SOUND[0]])[0]


@pytest.fixture
def texts_read(monkeypatch):
    read, exact = [], language_model._log_probabilities

    def recording(network, tree):
        read.extend(tree.paths)
        return exact(network, tree)

    monkeypatch.setattr(language_model, "_log_probabilities", recording)
    return read


def test_only_distinct_sentences_that_would_earn_something_are_read(english_test, texts_read):
    junk = Candidate("1", "{}", JUNK[0], earns=True)
    rows = [junk, junk, junk._replace(answer=JUNK[1], earns=False)]
    rows.append(junk._replace(answer=JUNK[2], degeneracy="loop"))
    assert faults_of(rows) == ["not English", "not English", None, "loop"]
    assert faults_of(rows, english=False) == ["", "", "", "loop"]
    assert texts_read == [JUNK[0].text]


def test_a_long_story_is_only_sampled(english_test, texts_read):
    story = " ".join(f"On day {n}, {sentence.lower()}" for n in range(30) for sentence in STORY)
    assert english_test.passes([TextToTest(story, deciding=((0,),))]) == [True]
    assert len(texts_read) == 1 + english._FIRST_SAMPLE


def test_it_leaves_a_gpu_to_the_model_under_test(monkeypatch):
    """Even to ask how full a GPU is opens a context, which fails while an engine holds it alone."""
    touched = []
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: touched.append(1) or (0, 0))
    texts = [f"We saw {number} birds." for number in range(70)]
    assert (sorted(text for text, _ in loaded().read(texts)), touched) == (sorted(texts), [])


def test_no_verdict_depends_on_how_many_answers_are_tested_at_a_time(english_test, monkeypatch):
    monkeypatch.setattr(english, "_ANSWERS_AT_A_TIME", 3)
    assert english_test.passes([*SOUND, *JUNK]) == [True] * len(SOUND) + [False] * len(JUNK)


def test_it_neither_changes_nor_obeys_a_trainers_state(english_test, monkeypatch):
    def state():
        modes = torch.get_default_dtype(), torch.is_grad_enabled(), torch.get_num_threads()
        return torch.get_rng_state().tolist(), random.getstate(), modes

    texts, before = [answer.text for answer in SOUND], state()
    plain = dict(loaded().read(texts))
    assert state() == before
    # ZeRO-3 and FSDP take effect there. tests/training/sharded.py has the real FSDP.
    monkeypatch.setattr("transformers.PreTrainedModel.from_pretrained", None)
    torch.set_default_dtype(torch.bfloat16)
    try:
        with torch.autocast("cpu"), torch.device("meta"):
            assert dict(loaded().read(texts)) == plain
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("is_cached", [True, False])
def test_without_a_network_it_loads_or_says_what_to_do(english_test, tmp_path, is_cached):
    program = "from ctg_tasks.cli import main; main()"
    offline = {"HF_HUB_OFFLINE": "1"} | ({} if is_cached else {"HF_HUB_CACHE": str(tmp_path)})
    done = subprocess.run(
        [sys.executable, "-c", program, "setup", "--no-data", "--no-parser"],
        capture_output=True,
        text=True,
        env=os.environ | offline,
    )
    assert (f"Ready: {english.english_test_identity()}" in done.stderr) == is_cached
    assert (done.returncode == 2 and "Run `ctg setup`" in done.stderr) != is_cached


@pytest.mark.parametrize(
    ("corpus", "kind", "least", "most"),
    [
        ("whole_stories", "Stories, whole", 0.99, 1),
        ("sentences", "Strong models' sentences", 0.99, 1),
        ("sentences", "Odd but grammatical sentences", 0.94, 1),
        ("sentences", "Model-written answers to our tasks", 1, 1),
        ("spoilt_stories", "A story whose deciding sentence is shuffled", 0, 0.05),
        ("spoilt_sentences", "Glued keywords", 0, 0.05),
        ("spoilt_sentences", "Keywords dropped into an unrelated sentence", 0, 0.25),
        ("spoilt_sentences", "Keywords tacked onto an unrelated sentence", 0, 0.25),
    ],
)
def test_the_share_that_is_sound(english_test, validation, corpus, kind, least, most):
    samples = built(corpus, validation)[kind]
    assert least <= share_sound(faults(samples[:: 1 + len(samples) // 130])) <= most


def test_other_languages_are_sound_without_the_test_of_english(validation):
    corpus = soundness_corpus.other_languages(validation)
    assert share_sound(faults([*corpus["Spanish"], *corpus["French"]], english=False)) >= 0.99
