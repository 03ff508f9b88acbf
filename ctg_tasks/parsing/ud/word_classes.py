"""The word classes that the rules name."""

import re

from ctg_tasks.text.patterns import word_set

BE = word_set("be am is are was were been being 's 're 'm s re m ai")
MONTHS = word_set(
    """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec"""
)
TIME_NOUNS = MONTHS | word_set(
    """monday tuesday wednesday thursday friday saturday sunday today tomorrow yesterday tonight
    morning afternoon evening night day week weekend month year time spring summer autumn fall
    winter season am pm a.m. p.m. minute hour days weeks months years times"""
)
TITLES = word_set(
    """mr mrs ms miss dr prof professor sir dame lord lady president senator sen governor gov
    mayor judge captain capt general gen colonel col sergeant sgt rev king queen prince princess
    pope uncle aunt minister secretary chief sheikh chairman ambassador admiral doctor"""
)
SPEECH_VERBS = word_set(
    """say ask add reply write tell explain whisper shout answer note report exclaim declare warn
    cry claim state argue insist announce remark mutter admit suggest recall"""
)
THOUGHT_VERBS = word_set(
    """think believe know guess hope mean suppose wonder realize feel remember find see hear
    understand agree assume wish"""
)
QUESTION_VERBS = word_set(
    """know wonder ask tell see understand decide remember forget guess explain learn find figure
    determine imagine realize care show check discover"""
)
OBJECT_CONTROL_VERBS = word_set(
    """advise allow ask beg cause challenge compel convince use direct enable encourage expect force
    get help inspire instruct intend invite lead like need order permit persuade prefer prompt
    push remind request require teach tell train trust urge want warn"""
)
CONTROL_ADJECTIVES = word_set(
    """able unable willing unwilling ready likely unlikely eager sure certain free bound supposed
    reluctant afraid about due keen determined welcome inclined prepared"""
)
NOUNS_WITH_INFINITIVES = word_set(
    """ability attempt authority capacity chance decision desire effort failure freedom incentive
    intention need obligation opportunity option permission place plan power reason right step
    time way willingness anything nothing something"""
)
ORGANISATION_ENDINGS = word_set(
    """inc corp co ltd llc llp company corporation group association institute university college
    school bank hotel center centre services street st avenue ave road rd drive blvd lane"""
)
ENTRY_ENDINGS = ORGANISATION_ENDINGS | word_set(
    """manager director president analyst assistant specialist counsel engineer consultant
    coordinator secretary officer representative developer professor attorney
    producer executive administrator associate supervisor ceo chairman limited"""
)
CONTACT_KEYS = word_set(
    "phone telephone tel ph mob fax facsimile cell mobile pager email e mail ext office home"
)
INTERJECTION = re.compile(
    r"lol+|lmao|omg|btw|(ha|he){2,}h?|hm+|m{3,}|um+|uh+|a+h+|o+h+|oops|wow|yay|yeah?|yep|yup|nope"
    r"|hey|ugh|geez|jeez|pl[sz]|please|thx|eh|lols|p\.?s\.?|fyi|imo|anyways|aye|alas"
)
EMOTICON = re.compile(r"[:;=]-?[()DPpO/]+|\(-?[:;]|\^_*\^|<3")
QUANTIFIERS = word_set("many most much few several more less enough first last")
MOTION_VERBS = word_set("go come walk run drive fly move jump swim climb ride")
PLACE_ADVERBS = word_set(
    """here there home around away back in out on off up down over inside outside above below
    nearby upstairs downstairs abroad ahead close far"""
)
