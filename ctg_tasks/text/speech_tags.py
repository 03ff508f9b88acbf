"""Whether the words after a quotation say who spoke it, and so belong to its sentence."""

import re

from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import any_of, word_set
from ctg_tasks.text.sentence_cues import SENTENCE_STARTERS

# Only a speaker does these, and a listener may follow: "Mia asked the guard."
_TELLING = word_set(
    """say ask reply answer tell shout yell whisper exclaim mutter murmur mumble inquire enquire
    respond retort insist plead beg urge warn remind assure reassure implore scold chide admonish
    greet tease taunt command instruct advise inform encourage challenge question interrupt
    stammer stutter blurt quip beseech entreat rebuke reprimand"""
)
# With an object these are deeds: "Mia called the police."
_UTTERING = word_set(
    """cry call scream add demand wonder think gasp snap growl roar bark hiss bellow boom declare
    announce continue order suggest offer protest object agree admit explain remark observe note
    muse joke chirp squeal shriek sob wail groan moan grumble interject repeat echo query press
    prompt cheer chime sneer scoff breathe croak squeak sing holler counter proclaim venture pipe
    spit snarl whine complain ponder laugh chuckle giggle sigh gush enthuse rave marvel exult crow
    boast brag gloat cackle chortle snicker snigger guffaw snort huff puff pant wheeze rasp grunt
    whimper blubber sniffle weep lament howl yelp screech squawk bawl thunder fume rage seethe
    rant splutter sputter babble prattle drawl purr coo croon trill chant intone recite whoop jeer
    mock heckle coax cajole wheedle persist argue reason confess confide concede conclude confirm
    promise vow swear curse state comment report claim assert affirm apologize apologise caution
    correct guess speculate propose probe quiz prod nag gripe grouse fret bleat deadpan mouth
    falter volunteer clarify elaborate accuse lie pray rejoice praise soothe jest reiterate
    relent manage chirrup titter twitter simper bluster bray warble yawn gulp hiccup exhort"""
)
_PHRASAL = re.compile(
    r"(?:want(?:ed|s)? to know|(?:went|goes) on|(?:cuts?|puts?|broke|butted) in|spoke up"
    r"|(?:pointed|points|bursts?|choked) out|(?:shot|fired) back)(?= ?[,.;]| \w+ly\b| as\b|$)"
)
_PERSON = any_of(
    r"(?:grand|step)?(?:mother|father|mom|mum|dad|ma|pa|son|daughter|parent|child|sister|brother)",
    "aunt|uncle|cousin|niece|nephew|wife|husband|twin|(?:boy|girl)?friend|neighbou?r|partner",
    "teacher|coach|boss|assistant|companion|colleague|[a-z]{0,5}mate",
)
_CAPITALISED = r"[A-Z][^\W_]{0,30}(?:[-'](?![sS]\b)[^\W_]{1,30}){0,2}"
_NAME = (
    rf"(?:(?:Mr|Mrs|Ms|Dr|Prof|Capt|Sgt|Lt|[A-Z])\. ){{0,3}}{_CAPITALISED}"
    rf"(?: (?:(?:the|of|van|von|de) )?{_CAPITALISED}){{0,3}}?"
)
_SPEAKER = re.compile(
    any_of(
        rf"(?:{_NAME}, ){{0,3}}{_NAME},? and "
        rf"(?:{_NAME}|(?:the|his|her|their|my)(?: [a-z]+){{1,2}})",
        rf"{_NAME}(?:, (?:the|an?|his|her|their|my|who|\w+'s) [\w' -]{{1,50}},)?",
        rf"{_NAME}'s?(?: [a-z-]+){{0,2}} (?:{_PERSON}s?(?: {_CAPITALISED})?|(?P<thing>[a-z]+))",
    )
    + r"(?: (?:[a-z]+ly|had|would|then|almost|all|both))?"
)
_WORD = re.compile(r" (?:half-)?([A-Za-z]+)\b")
# After these, the verb does not report the quotation: "Tom said nothing."
_NO_SPEECH = re.compile(r" (?:nothing|no|that|for a|about|of)\b")
_OBJECT = re.compile(r" (?:the|an?|his|her|their|its|my|some|it|him|them)\b")
_LONGEST_TAG = 100
_THINKS = r"(?:thought|thinks?|wonder(?:ed|s)?|muse[ds]?|ponder(?:ed|s)?)"
_ONESELF = r"(?:(?:her|him|my|it|your)self|(?:them|our)selves)"
_THOUGHT_TAG = re.compile(
    any_of(
        # A small letter after the mark shows that the sentence goes on.
        rf"(?:he|she|they|we|you|it|(?:the|his|her|my|their)(?: [a-z-]+){{1,2}}) (?:[a-z]+ly )?"
        rf"(?:{_THINKS}|[a-z]+ed|said|told|says|asks|tells)\b",
        rf"{_THINKS} (?:[A-Z]|the |his |her )",
        # A capital does not, so the tag must be whole: "Hana wondered why" is a sentence.
        rf"(?:I|{_NAME}) (?:{_THINKS}(?: to {_ONESELF})?|(?:ask(?:ed|s)?|told|tells?) {_ONESELF})"
        r"(?: [a-z]+ly| again| aloud)?(?:[.,;]| as | while |$)",
    )
)


def is_thought_tag(line: str, start: int) -> bool:
    """Whether the words at `start` say who thought the words before them, which have no quotes."""
    return _THOUGHT_TAG.match(line[start : start + _LONGEST_TAG]) is not None


def is_speech_tag(line: str, start: int) -> bool:
    """Whether a name and a verb of speaking stand at `start`."""
    text = line[start : start + _LONGEST_TAG]
    first = text.partition(" ")[0].rstrip(",")
    # In a tag, a common word would have had a small letter.
    if first != "I" and first.lower() in SENTENCE_STARTERS:
        return False
    return any(_is_verb_of_tag(text, word) for word in _WORD.finditer(text))


def _is_verb_of_tag(text: str, word: re.Match[str]) -> bool:
    """Whether `word` is a verb of speaking, and all of `text` before it names a speaker."""
    verb = word[1].lower()
    lemmas = set(lexicon.lemmas(verb).get("VERB", ()))
    is_phrasal = _PHRASAL.match(text, word.start(1)) is not None
    tells = not lemmas.isdisjoint(_TELLING)
    utters = not lemmas.isdisjoint(_UTTERING) and not _OBJECT.match(text, word.end())
    if not (tells or utters or is_phrasal) or verb.endswith("ing"):
        return False
    speaker = _SPEAKER.fullmatch(text, 0, word.start())
    if not speaker or _NO_SPEECH.match(text, word.end()):
        return False
    if speaker["thing"] and not tells:  # "Mia's stomach growled"
        return False
    # An uninflected verb needs a subject that it agrees with: "I ask", but not "Good call".
    return verb not in lemmas or is_phrasal or bool(re.search(r"^I\b| and | would", speaker[0]))
