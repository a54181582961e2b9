"""What a study's declaration tells a method: its breakdowns, and which columns go together."""

import pandas as pd
import pytest

from synrd_pytest import Categorical, Integer, Study, Unit, synthesize
from synrd_pytest.errors import SynrdError
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.methods import mst
from synrd_pytest.options import Settings
from synrd_pytest.run.cell import make_job
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.synthesizers import registry
from tests.release.conftest import user_data  # noqa: F401

COLUMNS = {"works": Categorical([0, 1]), "area": Categorical([1, 2]), "year": Integer(1, 2)}
ROWS = pd.DataFrame(
    {"person": sorted([*range(50)] * 2), "works": 1, "area": 2, "year": [1, 2] * 50}
)


@pytest.fixture
def told(monkeypatch):
    """What each fit of mst was told, now that it asks."""
    calls, real = [], mst.fit

    def fit(codes, sizes, *, accountant, rng, domains, breakdowns=(), together=()):
        calls.append((len(domains), breakdowns, together))
        return real(codes, sizes, accountant=accountant, rng=rng, steps=2)

    monkeypatch.setattr(mst, "fit", fit)
    return calls


@pytest.mark.parametrize(
    ("breakdowns", "cause"),
    [
        ("area", r"as in breakdowns=\['area'\]"),
        (["town"], "'town', which columns= does not declare"),
        (["north"], "name the columns that it is computed from"),
        ([["area", "year"]], "names of single columns"),
    ],
)
def test_a_breakdown_is_a_declared_column(breakdowns, cause):
    derived = {"north": lambda table: table.area == 1}
    with pytest.raises(SynrdError, match=cause):
        Study("s", data=ROWS, columns=COLUMNS, derived=derived, breakdowns=breakdowns)


def test_other_breakdowns_reach_the_fit_and_not_the_cache(told, tmp_path):
    store, method = DrawStore(tmp_path, "run", 10**6), registry.resolve("mst", {})
    for breakdowns in ([], ["area"], ["area"]):
        study = Study("s", data=ROWS, columns=COLUMNS, breakdowns=breakdowns)
        loaded = LoadedStudy(study, study.load())
        job = make_job(loaded, method, loaded.units, Settings(), epsilon=1, fit=0, seed=0)
        store.draw(method, job)
    assert told == [(3, (), ()), (3, (1,), ())]


def test_a_release_of_a_panel_tells_of_each_copy_and_of_each_period(told, tmp_path):
    pytest.importorskip("opendp")
    unit = Unit("person", index="year")
    study = Study("s", data=ROWS, columns=COLUMNS, unit=unit, breakdowns=["area"])
    synthesize(study, synth="mst", eps=1, rows=20, ledger=tmp_path / "ledger.json")
    assert told == [(6, (2, 5), ((1, 2, 0), (4, 5, 3), (4, 1), (5, 2)))]


@pytest.mark.parametrize(("synth", "is_named"), [("moments", True), ("mst", False)])
def test_a_statement_names_the_breakdowns_if_the_method_read_them(synth, is_named, tmp_path):
    pytest.importorskip("opendp")
    study = Study("s", data=ROWS.drop(columns="person"), columns=COLUMNS, breakdowns=["area"])
    table = synthesize(study, synth=synth, eps=1, rows=20, ledger=tmp_path / "ledger.json")
    assert ("breakdowns by `area`" in table.attrs["privacy"]) == is_named
