"""The audit of outputs passes the built-in methods, and flags each one with too little noise.

A fit that crashes fails its test, since a failure that depends on the rows is a leak too.
"""

from dataclasses import replace

import pytest

from benchmarks.audit.planted import Faulty, FixedSetting, LessNoise
from synrd_pytest.audit.auditor import audit
from synrd_pytest.synthesizers.builtin import MODULES
from synrd_pytest.synthesizers.registry import resolve
from tests.methods.subjects import SLOW_TO_FIT


@pytest.mark.parametrize(
    ("name", "fits"),
    [(name, 60) for name in MODULES if name not in SLOW_TO_FIT]
    + [pytest.param(name, 400, marks=pytest.mark.slow) for name in MODULES],
)
def test_a_built_in_method_passes(name, fits):
    record = audit(Faulty(name), 1, fits=fits)
    assert (record["verdict"], record["warnings"]) == ("none found", [])
    assert record["epsilon_reach"] > 1.5


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.slow if n in SLOW_TO_FIT else ()) for n in MODULES]
)
def test_each_method_is_flagged_when_it_spends_a_thousand_times_its_budget(name):
    assert audit(FixedSetting(name, epsilon=1000), 1, fits=40)["verdict"] == "violation"


def test_resampled_rows_are_flagged_if_they_claim_privacy():
    resample = resolve("resample", {})
    resample.about = replace(resample.about, claim="dp", neighbours="add-remove")
    record = audit(resample, 1, fits=40)
    assert record["violations"][0]["test"] == "memorised rows"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("faulty", "test"),
    [(LessNoise("mst", 4), "noise"), (LessNoise("mst", 30, claim="dp"), "claimed epsilon")],
    ids=["a quarter, against the Gaussian claim", "a thirtieth, against the plain claim"],
)
def test_mst_with_too_little_noise_is_flagged(faulty, test):
    violation = audit(faulty, 1)["violations"][0]
    assert violation["test"] == test
    assert violation["likely_bug"] == "the noise is too small for the budget"
