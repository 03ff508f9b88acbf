"""What a new row does to the references in a formula."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.formula.translate import Translator

from ctg_tasks.output.board.xlsx.references import NewRow, references, rewrite

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
rows, dollar = st.integers(1, 9), st.sampled_from(["", "$"])


@st.composite
def ranges(draw):
    top, bottom = sorted([draw(rows), draw(rows)])
    left, right = sorted(draw(st.sampled_from("ABCD")) for _ in range(2))
    sheet = draw(st.sampled_from(["", "Board!", "'Q1 ''B2'' (x)'!", "Größe!"]))
    start = f"{sheet}{draw(dollar)}{left}{draw(dollar)}{top}"
    return start + draw(st.sampled_from(["", f":{draw(dollar)}{right}{draw(dollar)}{bottom}"]))


@quick
@given(ranges(), rows, rows, st.booleans())
def test_a_range_keeps_its_rows_and_gains_the_new_one_if_it_had_every_model(text, a, b, inserts):
    first, last = sorted([a, b])
    before = list(range(12))
    after = [*before[: last + 1], "new", *before[last + 1 + (not inserts) :]]
    new = NewRow(first, last, {1, 2}, inserts)
    (old,) = references(text)
    (now,) = references(rewrite(text, lambda area: new.updated(area, new.held_all_models(area))))
    had, has = {before[row] for row in old.rows}, {after[row] for row in now.rows}
    has_all = ":" in text and old.start.column <= 2 and had >= {*range(first, last + 1)}
    surrounds = last + 1 in had and (last in had or not inserts)
    assert has - {"new"} == had & {*after}
    assert ("new" in has) == (has_all or surrounds)
    assert (now.prefix, now.columns) == (old.prefix, old.columns)


@quick
@given(st.lists(ranges(), min_size=1, max_size=3))
def test_filling_down_agrees_with_openpyxl(areas):
    formula = f'=LOG10(SUM({",".join(areas)}))&"B2:B3"'
    expected = Translator(formula, "F1").translate_formula("F2")
    assert rewrite(formula, lambda area: area.filled_down()) == expected


@pytest.mark.parametrize(
    ("formula", "found"),
    [
        ('"A1"&Q1_total+LOG10(1E5)+1.5E3+XYZ1+my.B2+B:B', []),
        ("SUM(Models[[#This Row],[Q1]:[Q4]])+Models[B2 '[x']]+'B2'!name", []),
        ("SUM(B2:INDEX(B:B,C1),2:$4)", ["B2", "C1", "2:$4"]),
        ("[1]Board!B2+Jan:Mar!B2+Board!B2:Board!B4", ["[1]Board!B2", "Jan:Mar!B2", "Board!B2:B4"]),
    ],
)
def test_only_references_are_taken_for_references(formula, found):
    assert list(map(str, references(formula))) == found
