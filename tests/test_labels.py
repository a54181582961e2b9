import math

from hypothesis import given
from hypothesis import strategies as st

from synrd_pytest.labels import epsilon_label, parse_epsilons


def test_the_papers_budgets_are_powers_of_e_and_none_is_run_twice():
    assert parse_epsilons("1, PAPER,0.5") == [1, math.exp(-1), math.e, math.exp(2), 0.5]
    assert list(map(epsilon_label, parse_epsilons("paper"))) == ["e^-1", "1", "e", "e^2"]


@given(st.floats(min_value=1e-300, max_value=1e300))
def test_a_label_reads_back_as_its_budget(epsilon):
    assert parse_epsilons(epsilon_label(epsilon)) == [epsilon]
