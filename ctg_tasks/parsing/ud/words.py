"""The word classes that the rules name."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = _words("be am is are was were been being 's 're 'm s re m ai")
MONTHS = _words(
    """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec"""
)
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
TIME_NOUNS = (
    MONTHS
    | WEEKDAYS
    | _words(
        """today tomorrow yesterday tonight morning afternoon evening night day week weekend month
        year time spring summer autumn fall winter season am pm a.m. p.m. minute hour days weeks
        months years times"""
    )
)
TITLES = _words(
    """mr mrs ms miss dr prof professor sir dame lord lady president senator sen governor gov
    mayor judge captain capt general gen colonel col sergeant sgt rev king queen prince princess
    pope uncle aunt minister secretary chief sheikh chairman ambassador admiral doctor"""
)
SPEECH_VERBS = _words(
    """say ask add reply write tell explain whisper shout answer note report exclaim declare warn
    cry claim state argue insist announce remark mutter admit suggest recall"""
)
THOUGHT_VERBS = _words(
    """think believe know guess hope mean suppose wonder realize feel remember find see hear
    understand agree assume wish"""
)
QUESTION_VERBS = _words(
    """know wonder ask tell see understand decide remember forget guess explain learn find figure
    determine imagine realize care show check discover"""
)
OBJECT_CONTROL_VERBS = _words(
    """advise allow ask beg cause challenge compel convince use direct enable encourage expect force
    get help inspire instruct intend invite lead like need order permit persuade prefer prompt
    push remind request require teach tell train trust urge want warn"""
)
CONTROL_ADJECTIVES = _words(
    """able unable willing unwilling ready likely unlikely eager sure certain free bound supposed
    reluctant afraid about due keen determined welcome inclined prepared"""
)
NOUNS_WITH_INFINITIVES = _words(
    """ability attempt authority capacity chance decision desire effort failure freedom incentive
    intention need obligation opportunity option permission place plan power reason right step
    time way willingness anything nothing something"""
)
ORGANISATION_ENDINGS = _words(
    """inc corp co ltd llc llp company corporation group association institute university college
    school bank hotel center centre services street st avenue ave road rd drive blvd lane"""
)
ENTRY_ENDINGS = ORGANISATION_ENDINGS | _words(
    """manager director president analyst assistant specialist counsel engineer consultant
    coordinator secretary officer representative developer professor attorney
    producer executive administrator associate supervisor ceo chairman limited"""
)
CONTACT_KEYS = _words(
    "phone telephone tel ph mob fax facsimile cell mobile pager email e mail ext office home"
)
INTERJECTION = re.compile(
    r"lol+|lmao|omg|btw|(ha|he){2,}h?|hm+|m{3,}|um+|uh+|a+h+|o+h+|oops|wow|yay|yeah?|yep|yup|nope"
    r"|hey|ugh|geez|jeez|pl[sz]|please|thx|eh|lols|p\.?s\.?|fyi|imo|anyways|aye|alas"
)
EMOTICON = re.compile(r"[:;=]-?[()DPpO/]+|\(-?[:;]|\^_*\^|<3")
QUANTIFIERS = _words("many most much few several more less enough first last")
MOTION_VERBS = _words("go come walk run drive fly move jump swim climb ride")
PLACE_ADVERBS = _words(
    """here there home around away back in out on off up down over inside outside above below
    nearby upstairs downstairs abroad ahead close far"""
)
