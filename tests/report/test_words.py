"""Numbers and phrases that the views share."""

import pytest

from synrd_pytest.report import words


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
        "a at eps 1 copies.",
        "b at eps 1 copies.",
        "a at eps e^2 copies.",
        "a at eps 2: no",
        "x",
    ]
    merged = ["a at eps 1, e^2 copies.", "b at eps 1 copies.", "a at eps 2: no", "x"]
    assert words.warnings({"warnings": said}) == merged
