"""Each metric in plain words."""

from typing import NamedTuple


class Wording(NamedTuple):
    title: str
    meaning: str
    is_rate: bool = True


_RELATION = {
    "lc": ("Right relation", "one word depends on the other by the relation asked for"),
    "uc": ("Any relation", "either word depends on the other"),
    "wc": ("Words used", "the two words are used"),
}

WORDING: dict[str, Wording] = {
    "csr": Wording("Success", "The share of answers that keep the constraint."),
    "partial_credit": Wording("Partial credit", "The mean score, in which near misses count."),
    "invalid_rate": Wording("Unusable", "Empty answers, refusals, echoes and endless reasoning."),
    "cut_off_rate": Wording("Cut off", "Answers that the token limit ended."),
    "degenerate_rate": Wording("Degenerate", "Loops, word lists, filler and reused frames."),
    "rejection_rate": Wording("Refused", "The share of answers that are refusals."),
    "coverage": Wording("Keywords used", "The mean share of the keywords that an answer uses."),
    "all_covered": Wording("All keywords", "The share of answers that use every keyword."),
    **{
        f"csr_pm{n}": Wording(f"Within {n}", f"Success, if being {n} off is allowed.")
        for n in (1, 2, 3)
    },
    "csr_only": Wording("Only there", "The word is in the right sentence, and in no other."),
    "csr_any": Wording("Any mention", "Some mention of the first word is before the second."),
    "avg_sentences": Wording("Sentences", "The mean number of sentences in an answer.", False),
    "pearson": Wording("Correlation", "How the length follows the request, from -1 to 1.", False),
    "sentence_missing_rate": Wording("Sentence missing", "The story ends before that sentence."),
    **{name: Wording(title, f"How often {what}.") for name, (title, what) in _RELATION.items()},
    **{
        f"delta_{name}": Wording(f"{title}, gain", f"How much more often {what} once it is named.")
        for name, (title, what) in _RELATION.items()
    },
    "lc_trusted": Wording(
        "Right relation, if reliable", "Leaves out what the parser often misses."
    ),
    "coverage_without_order": Wording("All used", "Every keyword is used, in any order."),
    "coverage_with_order": Wording("All in order", "Every keyword is used, in the given order."),
    "ordered_rate": Wording("In order, if all used", "Counts only answers with every keyword."),
    "first_mention_order": Wording("First mentions in order", "Repeating a word does not help."),
    "all_templates_rate": Wording("In every wording", "Orders that pass under all the templates."),
    "pbleu": Wording("Likeness (BLEU)", "How alike one set's answers are, from 0 to 100.", False),
    "pbleurt": Wording("Likeness (BLEURT)", "How alike one set's answers are in meaning.", False),
    "distinct_2": Wording("Distinct word pairs", "The share of word pairs that are different."),
    "diverse_rate": Wording("Distinct answers", "The share of answers that are different."),
    "perplexity": Wording("Perplexity", "How surprising a language model finds the text.", False),
    "parts_passed": Wording("Constraints kept", "The mean share of a prompt's constraints kept."),
    **{
        f"csr_{n}": Wording(f"Success with {n}", f"Success on prompts with {n} constraints.")
        for n in (2, 3, 4)
    },
    **{
        f"coverage_with_order_{n}": Wording(f"{n} in order", f"Success with {n} keywords.")
        for n in (5, 6, 7, 8)
    },
}
