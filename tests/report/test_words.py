"""Numbers and phrases that the views share."""

import math

import pytest

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.report import words
from synrd_pytest.results.notices import notice, sentences


@pytest.mark.parametrize(
    ("value", "alpha", "spelled"),
    [
        (0.07468, 0.007, "0.0747"),
        (26806.2, 3400, "26,806"),
        (1995.437, None, "1,995"),
        (1995.437, 0.05, "1,995.44"),
        (0.99912, 0.0003, "0.9991"),
        (-0.0, 0.1, "0"),
        (3e20, 0, "3e+20"),
    ],
)
def test_a_number_has_the_digits_that_its_alpha_needs(value, alpha, spelled):
    assert words.number(value, alpha) == spelled


def test_warnings_merge_only_where_the_budget_alone_differs():
    said = [
        notice("copies", "it copies.", SynthesizerRun("a", 1)),
        notice("copies", "it copies.", SynthesizerRun("b", 1)),
        notice("copies", "it copies.", SynthesizerRun("a", math.exp(2))),
        notice("other", "no", SynthesizerRun("a", 2)),
        notice("other", "x"),
    ]
    merged = ["a at eps 1, e^2: it copies.", "b at eps 1: it copies.", "a at eps 2: no", "x"]
    assert sentences(said) == merged


def test_only_budgets_are_typeset():
    runs = [SynthesizerRun("mst", each) for each in (math.exp(-1), 1e-7, math.e, math.exp(2))]
    said = [notice("other", "the column at eps 1 has 2^3 levels", run) for run in runs]
    assert sentences(said, words.typeset_budgets) == [
        "mst at ε = e⁻¹, 1e-07, e, e²: the column at eps 1 has 2^3 levels"
    ]
