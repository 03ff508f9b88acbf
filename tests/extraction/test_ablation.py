from benchmarks.ablation import Case, ablate, outcome
from ctg_tasks.extraction import titles
from ctg_tasks.extraction.lines import Request

CASE = Case("The Lost Key\n\nMia lost her key.", Request("", (), one_sentence=False))


def test_it_tells_a_rule_that_matters_from_one_that_does_not():
    before = outcome(CASE)
    rules = ablate([CASE], [titles])
    matters = {(rule.kind, rule.place) for rule in rules if rule.changed == [CASE]}
    assert {("step", "steps.title"), ("condition", "titles.is_title")} <= matters
    idle = next(rule for rule in rules if rule.place == "steps.refusal")
    assert (idle.fired, idle.changed) == (1, [])
    assert outcome(CASE) == before
    assert "switched_condition" not in vars(titles)
