"""No value on real rows is written without noise, and a ledger knows its own releases."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from synrd_pytest import Categorical, Study, SynrdError, verify
from tests.answers.towns import COLUMNS, recording, residents, study_of
from tests.release.surveys import people, released, survey

pytestmark = pytest.mark.release
REAL, OTHER = residents(1500), residents(1500, seed=1)
FEW = ["sex", "works", "town"]


def ask(study, release):
    share = recording(share=lambda table: table.works.mean())
    return verify(study, release=release, eps=1, findings=[share])


def study_with(names, frame=REAL):
    return study_of(frame[names], columns={name: COLUMNS[name] for name in names})


def shuffled(frame):
    rng = np.random.default_rng(0)
    return frame.apply(lambda column: rng.permutation(column.to_numpy()))


@pytest.mark.parametrize(
    ("names", "table"),
    [
        (FEW, REAL.sample(80, random_state=0)),
        (FEW, shuffled(REAL[FEW])),
        (FEW, OTHER),
        (["works", "age", "wage"], OTHER.assign(wage=REAL.wage)),
        (["works", "age", "wage"], REAL.assign(wage=REAL.wage.round(1))),
    ],
    ids=["a sample", "shuffled", "alike for a synthetic table", "one real column", "rounded"],
)
def test_values_are_left_out_for_a_table_that_could_be_real(names, table):
    answers = ask(study_with(names), table)
    assert answers.released.isna().all() and answers.status[0] == "answered"
    assert "`released` is left empty" in answers.attrs["privacy"]


def test_values_are_left_out_for_any_other_table_once_the_ledger_knows_its_releases():
    study = study_with(["works", "age", "wage"])
    assert ask(study, OTHER).released.notna().all()
    released(study, findings=[], rows=60)
    assert ask(study, OTHER).released.isna().all()


def test_a_sample_of_a_column_with_many_common_values_is_left_out():
    frame = residents(20_000).assign(wage=np.arange(20_000) % 200)
    sample = frame.sample(400, random_state=0)
    assert ask(study_with(["works", "wage"], frame), sample).released.isna().all()


def test_shuffled_columns_with_many_values_are_refused():
    names = ["works", "weight", "age"]
    with pytest.raises(SynrdError, match="real rows or columns"):
        ask(study_with(names), shuffled(REAL[names]))


def test_a_release_of_this_ledger_is_accepted_even_with_the_real_counts():
    frame = pd.DataFrame({"works": np.arange(1000) % 10})
    study = Study("exact", data=frame, columns={"works": Categorical(range(10))})
    table = released(study, eps=1e6, findings=[], rows=len(frame))
    assert set(table.value_counts()) == {100}
    assert ask(study, table).released[0] == 4.5


@pytest.mark.parametrize("suffix", ["csv", "parquet", "dta", "sav"])
def test_a_small_release_is_known_in_each_format(tmp_path, suffix):
    study, path = survey(people(300), rules={}), tmp_path / f"public.{suffix}"
    table = released(study, rows=60, output=path)
    assert ask(study, path).released[0] == pytest.approx(table.works.astype(int).mean())


def test_a_release_is_known_in_any_order_but_not_in_part():
    study = study_with(FEW)
    table = released(study, findings=[], rows=60)
    assert ask(study, table[::-1]).released.notna().all()
    assert ask(study, table[1:]).released.isna().all()


@pytest.mark.parametrize("suffix", ["csv", "dta", "sav"])
def test_a_release_is_known_though_its_file_leaves_a_level_empty(tmp_path, suffix):
    frame = pd.DataFrame({"works": [0, 1] * 150, "vote": [1, 2, 9] * 100})
    source, path = tmp_path / "real.sav", tmp_path / f"public.{suffix}"
    pyreadstat.write_sav(frame, source, missing_ranges={"vote": [9]})
    columns = {"works": COLUMNS["works"], "vote": Categorical([1, 2, 9])}
    study = Study("votes", data=source, columns=columns)
    released(study, eps=10, findings=[], rows=60, output=path)
    assert ask(study, path).released.notna().all()
