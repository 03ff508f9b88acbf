import json
from pathlib import Path

import pytest

from ctg_tasks import check, read
from ctg_tasks.constraints.checking import judge
from ctg_tasks.soundness.degeneracy import degeneracy_of

CASES = Path(__file__).with_name("loop_cases.jsonl").read_text().splitlines()
VERSES = [
    "The miller lost his hat.",
    "A goose ran off with supper.",
    "Rain came through the roof.",
    "Nobody paid for any flour.",
]
A, B, C, D = VERSES
LINE = "And the great wheel went round and round beside the cold and quiet water."


@pytest.mark.parametrize("case", list(map(json.loads, CASES)), ids=lambda case: case["topic"])
@pytest.mark.parametrize("is_opening", [False, True])
def test_drafts_and_refrains_are_no_loops(case, is_opening):
    ((text, verdict),) = judge([case["constraint"]], [case["response"]])
    assert (verdict.passed, degeneracy_of(text, is_opening)) == (case["passed"], case["degenerate"])


@pytest.mark.parametrize(
    ("story", "fault"),
    [
        (" ".join(f"{verse} {LINE}" for verse in VERSES), None),
        (" ".join(f"{LINE} {verse}" for verse in VERSES), None),
        (" ".join(f"{verse[:-1]}, {LINE.lower()}" for verse in VERSES), None),
        (" ".join(f"{verse} Turn, wheel, turn! Grind the yellow corn!" for verse in VERSES), None),
        ("The cat woke. The cat ate a fish. Then the cat sat by another cat. Cats nap.", None),
        (f"{A} {LINE} " * 4, "loop"),
        (" ".join(VERSES * 2), "loop"),
        (" ".join(VERSES * 3), "loop"),
        (" ".join(VERSES + [LINE] * 4), "loop"),
        (" ".join(f"{word}. {LINE}" for word in ("Red", "Blue", "Green", "Gold")), "loop"),
        (" ".join(f"This is part number {n} of it. {LINE}" for n in range(5)), "loop"),
        (f"<think>Easy.</think>{LINE * 5}", "loop"),
        (f"<think>{LINE * 5}</think>{A}", None),
    ],
)
def test_a_refrain_needs_something_new_before_each_return(story, fault):
    assert degeneracy_of(read(story, keywords=["cat"])) == fault


@pytest.mark.parametrize(
    ("sentences", "fault"),
    [
        ([A, B, C, D], None),
        ([A, B, A, C], None),
        ([A, LINE, B, LINE], None),
        (["She loved to play in the park.", "She loved to play with her dog.", C, D], None),
        ([A, A, A, A], "loop"),
        ([A, B, A, B], "loop"),
        ([A, B, C, C], "loop"),
        ([A, "He lost his hat.", C, D], "loop"),
        ([A, B, C, A, B, C], "loop"),
        (["I was not meant to be here.", "I was not meant to survive.", C, D], None),
        (["He does not question.", "He does not wonder.", "He simply eats.", D], None),
        (["No.", "No.", "No.", C], None),
        ([f"The {name} is a good friend." for name in ("cat", "dog", "hen", "cow")], "loop"),
    ],
)
def test_an_opening_shows_a_loop_begin(sentences, fault):
    assert degeneracy_of(read(" ".join(sentences)), is_opening=True) == fault


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("The gramophone, the majestic dungeon, and the handwriting of the dungeon.", "word list"),
        ("Cauldron, the tenant of the sundial, and the lunar night.", "word list"),
        ("The brooch, the carriage, the diplomat, which was the diplomat's trombone.", "word list"),
        ("The florist, the windmill, obtained a palace, the lobby, and the lobby.", "word list"),
        ("The ladle, the abbey, the bugle, the convent, was a symbol.", "word list"),
        ("Diary, innkeeper, and the pendulum, they are a beautiful arrangement.", "word list"),
        ("The monk, the certificate, the cabinet and the tenant, are important.", "word list"),
        ("The dungeon, the misplace, and the gramophone were a mistake.", "word list"),
        ("The twins, the boy and the girl, were late.", None),
        ("At dawn, the next day, they left the abbey.", None),
        ("The young, the wounded, and the old were moved to the abbey.", None),
        ("The florist, the baker, and the mayor met in the lobby.", None),
        ("She packed a ladle, a bugle, and a map of the abbey.", None),
        ("The admiral, a tidy man, rearranged the medals, the maps, and the flags.", None),
        ("A woman in a hat, a coat, and a scarf walking a dog.", None),
        (f"{A} The noise, the dust, the heat. {B}", None),
    ],
)
def test_a_chain_of_noun_phrases_is_a_word_list(answer, fault):
    text = read(answer, one_sentence=True)
    assert (degeneracy_of(text), degeneracy_of(text, english=False)) == (fault, None)


@pytest.mark.parametrize(
    ("sentence", "fault"),
    [
        (
            "The cook rang the bell, the bell woke the cook, the cook rang the bell.",
            "loop",
        ),
        ("The cook rang the bell, and the bell woke the tired guests, who thanked the cook.", ""),
    ],
)
def test_a_sentence_that_goes_round_its_keywords_is_a_loop(sentence, fault):
    rule = {"kind": "ordered_keywords", "words": ["bell", "wake", "cook"]}
    assert check(rule, sentence).fault == fault


@pytest.mark.parametrize(
    ("sentence", "keywords"),
    [
        ("Der Hund fängt den Ball mit dem Maul.", ["Hund", "Ball", "Maul"]),
        ("El perro y el gato y yo vamos a la casa de la abuela de la niña.", ["perro", "gato"]),
        ("Le chat de la dame de la maison de la rue de la gare dort.", ["chat", "dame", "gare"]),
        ("犬が走った。猫が寝た。鳥が鳴いた。", []),
    ],
)
def test_without_english_no_rule_assumes_it(sentence, keywords):
    assert (
        degeneracy_of(read(sentence, keywords=keywords, one_sentence=True), english=False) is None
    )


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("London. Tokyo. Lagos. Rio. The cat had seen them all.", None),
        ("Yes. No. Maybe. The cat could not decide.", None),
        ("2, 3, 5, 7", None),
        ("B", None),
        ("A! B! C! A cat.", "filler"),
        ("b x cat c d z", "filler"),
    ],
)
def test_only_stray_letters_are_filler(answer, fault):
    assert degeneracy_of(read(answer)) == fault


def test_versions_that_corrections_withdrew_are_no_loop():
    versions = (f"{A} {B} {C} The wheel stood {how}." for how in ("still", "idle", "quiet", "so"))
    text = read("\n\nWait, that has 22 words. Revised:\n\n".join(versions))
    assert (text.answer.endswith("so."), len(text.sentences), degeneracy_of(text)) == (
        True,
        4,
        None,
    )
