"""The adapters: their common part on a stand-in, and each on a release of its library."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.methods.accountant import rho_for
from synrd_pytest.synthesizers.adapters.libraries import ADAPTERS
from synrd_pytest.synthesizers.adapters.libraries.opendp import spendable_rho
from synrd_pytest.synthesizers.adapters.library import check_codes
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import DATED, JOB, all_rows, job, same

STUDY = """
import numpy as np, pandas as pd
from synrd_pytest import Categorical, Kind, Study, finding

def rows():
    smokes = np.arange(2000) % 2
    return pd.DataFrame({"smokes": smokes, "coughs": np.where(np.arange(2000) < 200, 0, smokes)})

columns = {"smokes": Categorical([0, 1]), "coughs": Categorical([0, 1])}
study = Study("tiny", data=rows, columns=columns)

@finding(Kind.PEARSON)
def test_smokers_cough(table, stat):
    "Smokers cough more."
    assert stat("r", table.smokes.corr(table.coughs), alpha=0.2) > 0.5
"""


def leaves_nulls(task):
    """Resamples the real rows, and leaves a cell of every fourth empty."""

    def sample(rows):
        frame = task.frame().sample(rows, replace=True).astype(float)
        frame.iloc[::4, 0] = np.nan
        return frame

    return sample


@pytest.mark.slow
def test_rows_with_a_null_key_are_dropped_replaced_and_counted(monkeypatch):
    changes = {"requirement": "pluggy", "modules": ("pluggy",), "fit": leaves_nulls}
    monkeypatch.setitem(ADAPTERS, "toy", dataclasses.replace(ADAPTERS["opendp-mst"], **changes))
    synthesizer = resolve("toy", {})
    draw = synthesizer.draw(DATED)
    assert draw.outside_share == pytest.approx(0.25, abs=0.01) and draw.cpu_seconds > 0
    assert len(all_rows(draw, DATED).merge(DATED.table.drop_duplicates())) == DATED.rows
    copy = pickle.loads(pickle.dumps(synthesizer))
    assert same(draw, copy.draw(DATED)) and copy.code_here() == synthesizer.code_version()


def test_a_library_without_its_extra_is_refused_before_any_fit(monkeypatch):
    lacking = dataclasses.replace(ADAPTERS["opendp-mst"], modules=("pluggy", "absent_extra"))
    monkeypatch.setitem(ADAPTERS, "toy", lacking)
    with pytest.raises(SynrdError, match=r"toy needs opendp\[mbi\]: name a version"):
        resolve("toy", {})


def test_suppressed_cells_are_filled_from_their_column_and_counted():
    three = job(table_rows=3, bootstraps=1)

    def filled(**changes):
        sample = pd.DataFrame({"region": [1, np.nan, 1], "age": [2, 3, 4], "wage": [0, 1, 2]})
        return check_codes(sample.assign(**changes).to_numpy(float, copy=True), three, "fill")

    rows, notes = filled()
    assert np.array_equal(rows.arrays, [[1, 1, 1], [2, 3, 4], [0, 1, 2]])
    assert rows.outside_share == pytest.approx(1 / 3)
    assert "region: 1 of 3 cells were suppressed" in notes
    with pytest.raises(FitError, match="every value of column 'age' was suppressed"):
        filled(age=np.nan)
    with pytest.raises(FitError, match="column 'wage', row 1: 4 is outside the domain"):
        filled(wage=4)


def test_an_empty_cell_is_a_fault_in_a_library_that_should_leave_none():
    with pytest.raises(FitError, match="a value is missing"):
        check_codes(np.full((JOB.rows, 3), np.nan), JOB, None)


def check_keeps_the_table(name, options, share=0.7):
    """The declared dtypes come back, and so does the link between the two columns.

    `share` of the rows must be combinations that the real table has. By chance 0.375 would be.
    """
    large = dataclasses.replace(
        DATED, table=pd.concat([DATED.table] * 100, ignore_index=True), table_rows=4000
    )
    synthesizer = resolve(name, options)
    draw = synthesizer.draw(large)
    rows = all_rows(draw, large)
    assert len(rows) == large.rows and rows.dtypes.equals(large.table.dtypes)
    assert len(rows.merge(DATED.table.drop_duplicates())) > share * large.rows
    assert synthesizer.about.version.endswith(name.partition("@")[2])
    assert "synrd-pytest" not in synthesizer.about.packages and draw.cpu_seconds > 0
    return synthesizer, large, draw


@pytest.mark.libraries
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("opendp-mst@0.16.0", {}),
        ("opendp-aim@0.16.0", {"rounds": "2", "queries": "2", "method": "sample"}),
        ("dpmm-aim@0.1.9", {"n_iters": "100", "rounds": "4"}),
        ("dpmm-privbayes@0.1.9", {"n_iters": "100"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_release_is_installed_and_keeps_the_table(name, options):
    check_keeps_the_table(name, options)


@pytest.mark.libraries
@pytest.mark.parametrize(
    ("name", "share"),
    [
        pytest.param("datasynthesizer@0.1.13", 0.7, id="datasynthesizer"),
        # A copula holds one correlation, and cannot hold an exact mapping between two columns.
        pytest.param("sdv-copula@2.0.0", 0.5, id="sdv_with_torch"),
    ],
)
def test_a_seeded_library_follows_the_seed(name, share):
    synthesizer, large, draw = check_keeps_the_table(name, {}, share)
    assert same(draw, synthesizer.draw(large))
    other = synthesizer.draw(dataclasses.replace(large, seed=8))
    assert not np.array_equal(np.bincount(draw.arrays[0]), np.bincount(other.arrays[0]))


@pytest.mark.libraries
def test_two_releases_are_compared_in_one_command(pytester):
    pytester.makepyfile(test_tiny=STUDY)
    names = ["dpmm-mst@0.1.8", "dpmm-mst@0.1.9"]
    options = [f"--synrd-option={name}.n_iters=100" for name in names]
    sizes = ["--synrd-fits=1", "--synrd-bootstraps=3"]
    run = pytester.runpytest(f"--synth={','.join(names)}", *options, *sizes, "--synrd-json=r.json")
    assert run.ret == 0
    results = json.loads((pytester.path / "r.json").read_text("utf-8"))["results"]
    assert {each["synthesizer"]: each["verdict"] for each in results} == dict.fromkeys(
        names, "reproduced"
    )


def test_opendp_gets_a_budget_whose_parts_add_up():
    # Release 0.16.0 refuses this budget for 8 columns, and accepts it for 7.
    rho = rho_for(1, 1e-9)
    assert spendable_rho(rho, 6, 0.5, 0.9) == rho
    assert rho * (1 - 1e-6) < spendable_rho(rho, 7, 0.5, 0.9) < rho
