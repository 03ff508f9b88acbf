import pytest

from ctg_tasks.extraction.reading import read
from ctg_tasks.text.words import answer_words


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("Don't re-enter, (she) said.", "Don't re-enter she said"),
        ("Cold—very cold–so--cold", "Cold very cold so cold"),
        ("Wait…no... go", "Wait no go"),
        ("He paid $3.50 & left - fast 🐐", "He paid 3.50 left fast"),
        ("A well‑known co\u00adop\u00a0shut", "A well-known coop shut"),
        ("बिल्ली सोती है।", "बिल्ली सोती है"),
    ],
)
def test_words(answer, words):
    text = read(answer)
    assert [word.text for word in text.words] == words.split()
    assert all(text.answer[word.start : word.end] == word.text for word in text.words)
    assert answer_words(text.answer) == words.lower().split()


@pytest.mark.parametrize(
    "marked",
    [
        "Mrs. Ode met Prof. J. R. Lee on Elm St. |They talked.",
        "We left at 6 p.m. |Tom stayed until 9 a.m. Monday.",
        "It is no. 5, e.g. The Crow. |She said no. |Then she left.",
        "They sell pens, ink, etc. |Mia bought some.",
        "So did I. |Tom did not.",
        '"Who is there?" asked Mia. |"Me!" Old Tom quickly replied. |"Go away."',
        '"Stop!" |Mia ran. |"Why?" |He said nothing.',
        '"Stop!" I shouted. |"Never!" |The crow flew.',
        '"I am done." |Mia sighed.',
        '"But I—" |The door slammed. |"Well..." Mia whispered.',
        "He waited... |Then he left... and came back.",
        "It was... Tom.",
        "They asked whether George W. Bush served, and said John F. Stone lied.",
        "Her name began with M. |Snow fell. |We studied Malcolm X. |Questions followed.",
        "I read T. S. Eliot and E. Waters today, and called for young T. Banks at noon.",
        '"We won!" Ana, Raj and Li shouted. |"Really?" Jo and her brother asked.',
        '"Why?" Mia\'s little sister wanted to know. |"Hush!" Mrs. O\'Hara\'s son Tim hissed.',
        '"Mine!" Tom boasted, grinning. |"Is it?" Captain van Dyke, the old pilot, drawled.',
        '"Who?" Ben\'s robot asked. |"Lunch!" |Ben\'s stomach growled.',
        '"Help!" |Mia called the police. |"Where?" Mia asked the guard.',
        '"Hello?" |Nobody answered. |"Hooray!" |Everyone cheered.',
        '"Duck!" |Good call. |"Run!" |Tom and Ida fled.',
        '"LOOK!" BEN SHOUTED. |"Where?" I ask. |"There!" Zoë cut in.',
        '"Oh no!" Mr. J. Lee half-whispered. |"Go!" Tom and I both yelled.',
        '"Wait!" |Mia\'s heart raced. |"Now!" |Tom grinned.',
        "They fell back on Plan B. |Tom agreed.",
        "The spot was marked with a large X. |Pirates dug there.",
        "She got an A. |Mother was proud.",
        "It was 20°C. |Bees flew.",
        "We met at gate C. |Maria was late.",
        "Solve for x. |Tom could not.",
        "No one ran faster than I. |Tom knew it.",
        "He signed it with just K. |Nervously she read on.",
        "The book by J. Baker sold well, and R. Stone praised it.",
        "We met John F. Waters and the poet T. Hughes there.",
        "She read a J. K. Rowling book about Roe v. Wade.",
        "He wrote to A. Smith about J.-P. Sartre.",
        "She won (can you believe it?) and left. |(It rained.) |We slept.",
        "She went home.|Then she slept.",
        "The tide turned.|Crabs hid.|I'm sure of it!|A gull knew.",
        '"We are late."|Nobody moved.|"Why?"Mia asked.',
        "Mr.Lee called java.Lang.Math and wrote to ann.Lee@example.com today.",
        "The well—who dug it?—was dry. |Her dog -- good grief! -- ate it.",
        "That night — was it Monday? — Mia left. |Who knew? |- Nobody did.",
        "Add 3 doz. eggs and a pkg. of yeast. |The avg. was low at Sci. & Tech week.",
        "We went home. |then we slept.",
        "He was made a Sgt. |His mother wept. |Prof. A. Lee and Mr. So came.",
        "See example.com or report.pdf today.",
        "rain fell. |we hid.",
        "What fun!🎉 |We danced.",
        "雨が降った。|猫が隠れた。",
        "Roses are red,\n|Violets are blue\n|And so are you",
        "She gave the key to the\nQueen and left.",
        "After a long and tiring day in the fields she went over to visit\nMia in town.",
        "Mia: hello\n|jo: hi",
    ],
)
@pytest.mark.parametrize("cleanup", [True, False])
def test_sentences(marked, cleanup):
    text = read(marked.replace("|", ""), cleanup=cleanup)
    found = [answer_words(text.answer[start:end]) for start, end in text.sentences]
    assert found == [answer_words(sentence) for sentence in marked.split("|")]


def test_list_items_are_not_rejoined():
    assert len(read("- the crow\n- the key").sentences) == 2


def test_a_marker_left_in_is_no_sentence():
    assert len(read("1. Mia ran.\n2. Jo hid.", cleanup=False).sentences) == 2


def test_words_and_offsets_lead_to_their_sentence():
    text = read("Rain fell. The old cat hid.\n\nIt slept.")
    assert [len(text.words_in(sentence)) for sentence in text.sentences] == [2, 4, 2]
    assert [text.sentence_number(word.start) for word in text.words] == [1, 1, 2, 2, 2, 2, 3, 3]
