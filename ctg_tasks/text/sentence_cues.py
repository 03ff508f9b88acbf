"""The word lists behind the sentence rules."""

import re

from ctg_tasks.text.patterns import any_of, word_set

# These stand before a name, so the capital that follows says nothing.
TITLES = word_set(
    """mr mrs ms mx dr drs prof st mt ft capt cpt col gen lt sgt cpl pvt maj adm cmdr rev fr sen
    rep gov pres hon det insp supt messrs mme mlle ste atty"""
)
ABBREVIATIONS = word_set(
    """etc inc ltd co corp bros jr sr esq dept univ assn ave blvd rd st ln hwy apt approx est
    misc govt intl al jan feb apr jun jul aug sep sept oct nov dec tue tues thu thur thurs fri
    lb lbs oz ft yd sq hr hrs tsp tbsp calif fla ph.d ext tel attn mt pp vol esp reps mins secs"""
)
NEVER_FINAL = word_set("e.g i.e cf vs viz p.s")
AFTER_A_TIME = re.compile(r"[A-Z][a-z]{2,5}day(?<!Today)|[A-Z]{2,3}T|UTC|Eastern|Central|Pacific")
# Ordinary words too, so they are abbreviations only before a number.
BEFORE_A_NUMBER = word_set("no nos n° fig figs ch sec art eq mar rm ca pg op")
# Ordinary words too, so they are abbreviations only before a small letter.
ALSO_ABBREVIATIONS = word_set("temp in chap fed lit math mil pop ref rev vet fig ex grad sat wed")

# These open a sentence, whatever their case and whatever came before.
OPENING_WORDS = word_set("i he she it we you they his her its our your my their the this there")
# With a capital, these show that a new sentence starts; a name does not.
SENTENCE_STARTERS = word_set(
    """a an the this that these those there here i he she it we you they his her its our your my
    their what who why when where which how whose but and or so yet then now however meanwhile
    suddenly finally later soon still also after afterward afterwards before as at by for from
    in on of to with without if although though because since while once until despite during
    is are was were do does did don doesn didn have has had can could would should let please
    no not yes oh well maybe perhaps some many most all each every everyone everything everybody
    someone something nobody nothing one both such today tomorrow yesterday just even only
    instead together eventually unfortunately fortunately thus therefore thanks thank never"""
)

_SPEECH_VERBS = word_set(
    """said says asked asks replied replies answered answers shouted shouts yelled
    yells cried cries called calls whispered whispers exclaimed exclaims muttered mutters murmured
    murmurs screamed screams added adds demanded demands inquired inquires enquired wondered
    wonders thought thinks gasped gasps snapped snaps growled growls roared roars barked hissed
    bellowed boomed declared declares announced announces responded responds retorted retorts
    continued continues insisted insists pleaded pleads begged begs urged urges warned warns
    ordered commanded suggested suggests offered protested objected agreed admitted explained
    explains remarked remarks observed noted mused muses teased teases joked quipped chirped
    squealed shrieked stammered stuttered sobbed wailed groaned moaned grumbled mumbled blurted
    interrupted interjected repeated echoed questioned queried pressed prompted cheered chimed
    greeted told tells scolded sneered scoffed breathed croaked squeaked sang hollered countered
    proclaimed encouraged challenged ventured piped spat snarled whined complained pondered
    laughed chuckled giggled sighed"""
)
_NAME = r"(?:(?:Mr|Mrs|Ms|Dr|Prof|Capt)\. )?[A-Z][\w'-]{0,30}(?: [A-Z][\w'-]{0,30}){0,2}"
# A capitalised pronoun or article is a new sentence: a tag would have had a small letter.
SPEECH_TAG = re.compile(
    rf"(?!(?:He|She|It|We|You|They|The|An?|His|Her|Their|My|Then|But|And)\b){_NAME}"
    rf" (?:\w{{2,20}}ly |had |would |then )?{any_of(*sorted(_SPEECH_VERBS))}\b"
    r"(?! (?:nothing|no|that|for a|about|of)\b)"
)
