"""The figures that docs/accuracy.md claims, on the public data."""

from benchmarks import extraction, keywords, m_ifeval, refusals, sentences, stories
from benchmarks.validation import records
from ctg_tasks.extraction.reading import read
from ctg_tasks.text.matching import TokenIndex

# Each of these was read, and does refuse (model-labelled).
REAL_REFUSALS = {
    "Qwen/Qwen2.5-1.5B-Instruct-GPTQ-Int4:2449",
    "Qwen/Qwen2.5-1.5B-Instruct-GPTQ-Int4:2780",
    "Qwen/Qwen2.5-1.5B-Instruct-GPTQ-Int4:3691",
    "gpt-4o-2024-08-06:2780",
    "gpt-3.5-turbo:701",
    "vicuna-7b:898",
    "vicuna-7b:943",
}


def test_human_sentences_cover_their_concepts(validation):
    human = keywords.human_coverage(validation)
    assert human.sentences == 4018
    assert human.covered >= 4015
    assert human.unusable == 0


def test_coverage_agrees_with_the_published_figures(validation):
    rows = keywords.model_coverage(validation)
    assert len(rows) == 7
    assert all(abs(row.ours - row.published) <= 4 for row in rows)
    assert keywords.rank_correlation(rows) >= 0.95
    assert sum(row.unusable for row in rows) == 0


def test_sentence_boundaries(validation):
    found = sentences.score_ewt(validation / "ud_ewt" / "en_ewt-ud-dev.conllu.gz")
    assert round(found.f1, 3) >= 0.988
    assert sum(sentences.golden_rules(validation).values()) == 48


def test_refusals_are_found(validation):
    result = refusals.xstest(validation, "all")
    assert round(result.precision, 2) >= 0.86
    assert round(result.recall, 2) >= 0.86


def test_no_story_is_taken_for_a_refusal(validation):
    paths = (validation / "longform").glob("*.jsonl")
    assert {name for path in paths for name in refusals.flagged_in(path)[0]} == REAL_REFUSALS


def test_stories_are_extracted_as_they_were_when_labelled(validation):
    tallies = stories.tally(validation)
    assert [now["unread"] for _, now in tallies.values()] == [0, 0]
    assert sum(now["right"] for _, now in tallies.values()) >= 187


def test_unseen_responses_are_read_as_they_were_when_labelled(validation):
    assert stories.unseen_responses(validation) == {"right": 150}


def test_labelled_answers_start_and_end_at_the_right_word(validation):
    result = extraction.labelled(validation)
    assert (result["right"], result["loses text"], result.total()) == (150, 0, 150)


def test_verdicts_mostly_agree_with_m_ifevals(validation):
    counts = m_ifeval.differences(validation)
    assert (counts.total(), counts[m_ifeval.AGREE] >= 644) == (699, True)


def test_real_text_is_hardly_ever_degenerate(validation):
    assert all(
        flagged <= 0.005 * size for flagged, size in extraction.degenerate(validation).values()
    )


def test_the_short_cut_agrees_with_a_full_reading_on_real_sentences(validation):
    paths = list((validation / "commongen_lite_outputs").glob("*.jsonl"))
    assert len(paths) == 7
    for path in paths:
        for record in records(path):
            raw, concepts = record["output"], record["concepts"]
            quick = read(raw, one_sentence=True, keywords=concepts)
            full = read(f"{raw}\t", one_sentence=True, keywords=concepts)  # a tab is not plain
            assert (quick.answer, quick.flags) == (full.answer, full.flags)
            index = TokenIndex(full.answer)
            assert [quick.find(word) for word in concepts] == [
                index.find(word) for word in concepts
            ]
