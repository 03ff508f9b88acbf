"""Help in writing rules."""


def any_of(*alternatives: str) -> str:
    """A group that matches one of some patterns."""
    return f"(?:{'|'.join(alternatives)})"


def word_set(words: str) -> frozenset[str]:
    """The words of a text, as a set."""
    return frozenset(words.split())
