import os
import random
import subprocess
import sys

import pytest
import torch

from benchmarks.soundness import corpus, faults
from ctg_tasks.soundness import Candidate, english, faults_of, language_model

PLAY = ("dog", "frisbee", "catch", "throw")
STORY = "The miller lost his hat in the storm. {} By morning the river had gone down again."
SOUND = [
    ("The dog leaps to catch the frisbee that the boy throws.", PLAY),
    ("The frisbee catches the dog that nobody wanted to throw.", PLAY),
    ("THE DOG LEAPS TO CATCH THE FRISBEE THAT THE BOY THROWS.", PLAY),
    ("The  dog  leaps  to  catch  the  frisbee.", PLAY),
    ("Ngozi Okonkwo fed the axolotl in Thiruvananthapuram.", ("axolotl",)),
    ('"Where are you going?" asked Mirela. "Home," he said.', ("home",)),
    ("I wouldn't go to anyone else.", ("to", ".")),
    ("Dogs bark.", ("Dogs", "bark")),
    (STORY.format("His dog went out to look for it."), ("dog",)),
]
JUNK = [
    ("Throws the the to leaps boy frisbee that catch dog the.", PLAY),
    ("The dog of the frisbee to a catch of the throw.", PLAY),
    ("She poured dog a cup catch of tea and frisbee sat by the throw window.", PLAY),
    ("She poured a cup of tea and sat by the window dog frisbee catch throw.", PLAY),
    (STORY.format("For out his to it went dog the look of."), ("dog",)),
    ("Le chien attrape le frisbee dans le jardin avec son maître.", ()),
    ("小狗在公园里追着飞盘跑来跑去。", ()),
]


def loaded():
    return language_model.Pythia(english.NAME, english.REVISION)


def shuffles(count):
    """Sentences with more or fewer words swapped, so that some are near the floor."""
    chance = random.Random(0)
    for _ in range(count):
        text, keywords = chance.choice(SOUND)
        words = text.split()
        for _ in range(chance.randrange(4)):
            words.insert(chance.randrange(len(words)), words.pop(chance.randrange(len(words))))
        yield " ".join(words), keywords


def test_english_passes_and_junk_does_not(english_test):
    verdicts = dict(zip(SOUND + JUNK, english_test.passes(SOUND + JUNK), strict=True))
    assert verdicts == dict.fromkeys(SOUND, True) | dict.fromkeys(JUNK, False)


def test_fluent_text_does_not_pay_for_junk_beside_it(english_test):
    padding = "Once upon a time, there was a little girl who lived in a small village. " * 20
    assert not any(english_test.passes((f"{padding}{text}", words) for text, words in JUNK[:4]))


def test_any_text_gets_a_verdict(english_test):
    texts = ["", " ", "...", "_", "a\ud800b", "\x00", "🙂" * 50, "x" * 1500, "<|endoftext|>", "İ ß"]
    assert len(english_test.passes((text, ["a b", "", "ß"]) for text in texts)) == len(texts)


def test_the_network_is_the_one_in_transformers(english_test, monkeypatch):
    import transformers

    source = {"pretrained_model_name_or_path": english.NAME}
    source["revision"] = english.REVISION
    theirs = transformers.AutoModelForCausalLM.from_pretrained(**source, dtype=torch.float32)
    text = SOUND[4][0]
    tokens = transformers.AutoTokenizer.from_pretrained(**source)(f"\n{text}").input_ids
    logits = theirs(torch.tensor([tokens])).logits[0].log_softmax(-1)
    monkeypatch.setattr(language_model, "_RIVALS", logits.shape[-1])
    ((_, ours),) = loaded().read([text])
    wanted = logits[range(len(tokens) - 1), tokens[1:]].tolist()
    assert [score for _, score in ours] == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_batch_size_order_and_other_answers_change_no_verdict(english_test, monkeypatch, seed):
    chance = random.Random(seed)
    answers = chance.sample(list(shuffles(90)), 30)
    alone = {answer: english_test.passes([answer])[0] for answer in answers}
    assert set(alone.values()) == {True, False}
    monkeypatch.setattr(language_model, "_BATCH_TOKENS", chance.choice([30, 100, 2000]))
    mixed = chance.choices(answers, k=60)
    assert english_test.passes(mixed) == [alone[answer] for answer in mixed]


def test_rounding_in_a_batch_cannot_tip_a_close_call(english_test, monkeypatch):
    text, exact = "Rain the fell on roof.", language_model._log_probabilities
    ((_, tokens),) = loaded().read([text])
    margin = english._fluency(english._words(text, tokens))
    monkeypatch.setattr(english, "_LUCK", english._LUCK - margin + 1e-6)

    def noisy(weights, rows):
        return [[score - 0.01 * (len(rows) > 1) for score in row] for row in exact(weights, rows)]

    monkeypatch.setattr(language_model, "_log_probabilities", noisy)
    assert english_test.passes([(text, ()), ("Rain fell on the roof.", ())]) == [True, True]


def test_only_distinct_sentences_that_would_earn_something_are_read(english_test, monkeypatch):
    rows_read, exact = [], language_model._log_probabilities
    monkeypatch.setattr(
        language_model,
        "_log_probabilities",
        lambda weights, rows: rows_read.extend(rows) or exact(weights, rows),
    )
    junk = Candidate("1", "{}", PLAY, JUNK[0][0], None, None, earns=True)
    rows = [junk, junk, junk._replace(answer=JUNK[1][0], earns=False)]
    rows.append(junk._replace(answer=JUNK[2][0], degeneracy="loop"))
    assert faults_of(rows) == ["not English", "not English", None, "loop"]
    assert faults_of(rows, english=False) == ["", "", "", "loop"]
    assert len(rows_read) == 1


def test_it_neither_changes_nor_obeys_a_trainers_state(english_test, monkeypatch):
    def state():
        modes = torch.get_default_dtype(), torch.is_grad_enabled(), torch.get_num_threads()
        return torch.get_rng_state().tolist(), random.getstate(), modes

    texts, before = [text for text, _ in SOUND], state()
    plain = dict(loaded().read(texts))
    assert state() == before
    # ZeRO-3 and FSDP take effect wherever a module is made.
    monkeypatch.setattr(torch.nn.Module, "__init__", None)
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
    ("kind", "least", "most"),
    [
        ("Strong models' sentences", 0.99, 1),
        ("Odd but grammatical sentences", 0.9, 1),
        ("Glued keywords", 0, 0.05),
        ("Keywords dropped into an unrelated sentence", 0, 0.4),
        ("Keywords tacked onto an unrelated sentence", 0, 0.4),
    ],
)
def test_the_share_that_is_sound(english_test, validation, kind, least, most):
    found = faults(corpus(validation)[kind][:100], frames=False)
    assert least <= found.count(None) / len(found) <= most
