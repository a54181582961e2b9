"""The hash of the code that a finding reaches."""

from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Integer, Kind, Study, finding
from synrd_pytest.study.definition import code_of
from synrd_pytest.study.findings import Finding

STUDY = Study("ages", data=pd.DataFrame({"age": [1, 2]}), columns={"age": Integer(0, 9)})
CELL = "def young(table):\n    assert all(table.age.mean() < LIMIT for _ in range(2))"


def code_with(**variables):
    exec(CELL, variables)
    return code_of(Finding.of(finding(Kind.DESCRIPTIVE)(variables["young"]), STUDY))


def test_a_variable_that_is_named_like_an_attribute_is_no_part_of_a_finding():
    assert code_with(LIMIT=3) == code_with(LIMIT=3, age=40, mean=2.5)


@pytest.mark.parametrize(
    "hold",
    [float, Decimal, lambda x: {x, "a"}, lambda x: np.array([[x]]), lambda x: SimpleNamespace(x=x)],
)
def test_a_number_counts_in_whatever_holds_it(hold):
    assert code_with(LIMIT=hold(3)) == code_with(LIMIT=hold(3)) != code_with(LIMIT=hold(4))
