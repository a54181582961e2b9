"""The examples of `synrd init` follow from the declarations, and only their asserts from rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.cli import main
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.run.loading import LoadedStudy
from tests.files.survey import survey
from tests.scaffold.test_init import checked, empty_folder, init  # noqa: F401


def written_for(frame):
    """The file without its asserts, and what `aim-findings` would be told."""
    Path("test_t.py").unlink(missing_ok=True)
    study, findings = init(frame)
    source = Path("test_t.py").read_text("utf-8").splitlines()
    kept = [line for line in source if not line.startswith("    assert ")]
    return kept, LoadedStudy(study, study.load(), findings).workload


def test_neighbours_whose_strongest_associations_differ_get_the_same_examples():
    rng = np.random.default_rng(0)
    sex, union = rng.integers(2, size=(2, 500))
    age, tenure = rng.integers(8, size=(2, 500))
    half = pd.DataFrame({"sex": sex, "union": union, "age": age, "tenure": tenure})
    half["pay"] = age + tenure + 4 * (sex + union)
    # With its mirror image, the table has ties for the strongest, which one more row decides.
    mirrored = half.set_axis(["union", "sex", "tenure", "age", "pay"], axis=1)
    tied = pd.concat([half, mirrored], ignore_index=True)
    rows = [[1, 0, 7, 0, 20], [0, 1, 0, 7, 20]]
    first, second = (pd.concat([tied, pd.DataFrame([row], columns=list(tied))]) for row in rows)
    strongest = [table.corr().pay.drop("pay").idxmax() for table in (first, second)]
    assert strongest[0] != strongest[1]
    assert written_for(first) == written_for(second) == written_for(tied)


def test_a_table_with_no_association_and_other_shares_gets_the_same_examples():
    rng = np.random.default_rng(0)
    school = rng.integers(8, 19, 2000)
    # The links are close but not exact, or one column would be derived from another.
    sex = np.where(school + rng.integers(2, size=2000) > 9, "f", "m")
    linked = {"sex": sex, "school": school, "hours": 2 * school + rng.integers(3, size=2000)}
    unlinked = {name: rng.permutation(values) for name, values in linked.items()}
    unlinked["sex"] = rng.choice(["f", "m"], 2000, p=[0.1, 0.9])
    source, workload = written_for(linked)
    assert (source, workload) == written_for(unlinked)
    assert sum(line.startswith("@finding") for line in source) == 3


ROWS = np.arange(200)
AWKWARD = {
    "an absent level": {"group": 2},
    "an absent rest": {"group": 1},
    "a level in one row": {"group": np.where(ROWS, 2, 1)},
    "an outcome that one group skips": {"x": np.where(ROWS % 2, ROWS / 7, np.nan)},
    "amounts that never meet": {
        "x": np.where(ROWS < 100, ROWS / 7, np.nan),
        "y": np.where(ROWS < 100, np.nan, ROWS % 9),
    },
    "an amount that is constant beside the other": {
        "x": np.where(ROWS < 100, ROWS / 7, np.nan),
        "y": np.where(ROWS < 100, 3, ROWS % 9),
    },
}


@pytest.mark.parametrize("changes", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_table_gets_every_example_and_each_is_defined(changes):
    frame = pd.DataFrame({"group": 1 + ROWS % 2, "x": ROWS / 7, "y": ROWS % 9} | changes)
    frame.to_stata("t.dta", write_index=False, value_labels={"group": {1: "a", 2: "b"}})
    assert main(["init", "t.dta"]) == 0
    study, findings = checked("test_t.py")
    assert [each.declared.uses for each in findings] == [("group",), ("x", "group"), ("x", "y")]
    constant = study.load().assign(x=1.0, y=1)
    assert [each.undefined for each in observe_all(findings, constant)] == [None] * 3


def test_each_example_can_fail():
    study, findings = init(survey())
    table = study.load()
    other = table.assign(sex=np.where(table.school > 16, "female", "male"), school=-table.school)
    assert [(each.holds, each.undefined) for each in observe_all(findings, other)] == [
        (False, None)
    ] * 3


@pytest.mark.parametrize(
    ("cells", "highest"),
    [
        (pd.date_range("2020-01-01", periods=200), pd.Timestamp("2020-07-31")),
        ([*range(20, 60), 99] * 5, 99),
    ],
)
def test_a_table_with_no_column_that_suits_still_gets_an_example_that_can_fail(cells, highest):
    study, findings = init({"y": 1, "x": cells})
    (seen,) = observe_all(findings, study.load().assign(x=highest))
    assert (seen.holds, seen.undefined) == (False, None)
