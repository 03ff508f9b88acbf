"""The word classes that the rules name."""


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
    pope uncle aunt"""
)
SPEECH_VERBS = _words(
    """say says said saying ask asks asked add adds added reply replies replied write writes wrote
    tell tells told explain explains explained whisper whispers whispered shout shouts shouted
    answer answers answered note notes noted report reports reported exclaim exclaims exclaimed
    declare declares declared warn warns warned cry cries cried"""
)
