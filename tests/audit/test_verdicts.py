"""What an audit says of planted faults, of too few fits and of what it cannot audit."""

import copy
import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.audit.planted import (
    CopiesRareRows,
    DomainFromRows,
    ExactMissing,
    Faulty,
    FixedSetting,
    Histogram,
)
from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.audit.auditor import audit
from synrd_pytest.audit.fitting import Fitter, draw_in_turn
from synrd_pytest.audit.pairs import PAIRS
from synrd_pytest.audit.plan import AuditPlan
from synrd_pytest.audit.repeating import repeat
from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.synthesizers.protocol import Draw
from synrd_pytest.synthesizers.registry import resolve

FAULTS = {
    "levels are read": ("domain", DomainFromRows(Histogram(), Categorical)),
    "ranges are read from": ("domain", DomainFromRows(Histogram(), Integer)),
    "ranges are read": ("domain", DomainFromRows(Histogram(), Continuous)),
    "missing values": ("domain", ExactMissing(Histogram())),
    "rows are copied": ("memorised rows", CopiesRareRows(Histogram())),
    "the same in every fit": ("claimed epsilon", FixedSetting(Histogram(), seed=1)),
}


def never(synthesizer, jobs):
    pytest.fail("nothing should be fitted")


def replay(synthesizer, record, draw_all=draw_in_turn):
    return repeat(record, Fitter(synthesizer, record["delta"], draw_all=draw_all))


@pytest.fixture(scope="module")
def leak():
    """A saved audit of a synthesizer that leaks missing values."""
    return json.loads(json.dumps(audit(ExactMissing(Histogram()), 1, fits=40), allow_nan=False))


@pytest.mark.parametrize("bug", FAULTS)
def test_a_violation_names_its_test_and_the_kind_of_bug(bug):
    test, faulty = FAULTS[bug]
    record = audit(faulty, 1, fits=120 if "ranges" in bug or "levels" in bug else 60)
    first = record["violations"][0]
    assert (record["verdict"], first["test"]) == ("violation", test)
    assert bug in first["likely_bug"] and first["likely_bug"] in record["summary"]
    assert first["bound"] > first["allowed"] == 1 and first["confidence"] > 0.998


def test_the_same_copied_rows_in_every_fit_are_called_copies_and_other_causes_are_named():
    class Echo(Histogram):
        def draw(self, job):
            return Draw("rows", [np.arange(len(job.table))], 0, 0)

    record = audit(Echo(), 1, fits=40)
    first, *others = record["violations"]
    assert first["test"] == "memorised rows" and record["summary"].startswith(first["summary"])
    assert others and all(each["likely_bug"] in record["summary"] for each in others)


@pytest.mark.slow
def test_jittered_copies_are_found_by_a_threshold_from_the_pilot_fits():
    record = audit(CopiesRareRows(Histogram(), jitter=0.05), 1, fits=600)
    assert record["violations"][0]["test"] == "memorised rows"


def test_none_found_says_what_could_be_seen_and_never_private():
    record = audit(Histogram(), 1, fits=40)
    assert (record["verdict"], record["noise"], record["fits"]) == ("none found", None, 40)
    assert f"up to {record['epsilon_reach']:.2f}" in record["summary"]
    assert "noise was not measured" in record["summary"] and "private" not in record["summary"]


def test_an_output_that_ignores_the_rows_and_the_seed_is_no_violation():
    class Constant(Histogram):
        def draw(self, job):
            return Draw("codes", [np.zeros(5, int)] * len(job.schema), 0, 0)

    constant = Constant()
    constant.about = replace(constant.about, claim="gaussian")
    record = audit(constant, 1, fits=200, delta=0)
    assert (record["verdict"], record["noise"]["mu"]) == ("none found", 0)
    assert record["warnings"] == ["The Gaussian claim was not tested, since it needs a δ above 0."]
    json.dumps(record, allow_nan=False)


def test_what_claims_nothing_is_not_fitted():
    record = audit(resolve("resample", {}), 1, draw_all=never)
    assert (record["verdict"], record["fits"]) == ("not private", 0)


def test_files_cannot_be_audited_or_replayed(tmp_path, leak):
    files = resolve(f"files:{tmp_path}", {})
    record = audit(files, 1, draw_all=never)
    assert record["verdict"] == "error" and "made elsewhere" in record["summary"]
    with pytest.raises(SynrdError, match="made elsewhere"):
        replay(files, leak, draw_all=never)


def test_a_failure_on_the_canary_alone_is_an_error_with_a_warning():
    class Fragile(Histogram):
        def draw(self, job):
            if job.table.isna().any(axis=None):
                raise FitError("ValueError: Input contains NaN")
            return super().draw(job)

    record = audit(Fragile(), 1, fits=40)
    assert (record["verdict"], record["fits"]) == ("error", 20)
    assert "Input contains NaN" in record["summary"] and "reveals" in record["warnings"][0]


def test_an_empty_output_is_an_error():
    class Empty(Histogram):
        def draw(self, job):
            return Draw("packed", [np.zeros(0)] * len(job.schema), 0, 0)

    assert "returned no rows" in audit(Empty(), 1, fits=40)["summary"]


@pytest.mark.parametrize("fits", [39, 0, -1, 100.5, True])
def test_too_few_fits_are_refused(fits):
    with pytest.raises(SynrdError, match="at least 40 fits"):
        audit(Histogram(), 1, fits=fits, draw_all=never)


@pytest.mark.parametrize(("epsilon", "delta"), [(0, 0), (np.inf, 0), (np.nan, 0), (1, 1), (1, -1)])
def test_an_impossible_budget_is_refused(epsilon, delta):
    with pytest.raises(SynrdError, match="finite ε"):
        audit(Histogram(), epsilon, delta=delta, draw_all=never)


@pytest.mark.parametrize("fits", [40, 199, 200, 1201])
@pytest.mark.parametrize("epsilon", [1e-4, 1, 1e4])
def test_a_plan_uses_all_its_fits_and_no_seed_twice(fits, epsilon):
    plan = AuditPlan(resolve("mst", {}).about, epsilon, 1e-9, 0, fits)
    batches = dict(plan.batches)
    for name in PAIRS:
        batches |= plan.pair(name, epsilon, plan.fits_of_pairs, "first")
    seeds = [
        (batch.seeds["first"] + index * batch.seeds["step"]) % 2**31
        for batch in batches.values()
        for index in range(batch.seeds["count"])
    ]
    assert len(seeds) == len(set(seeds)) == fits


@pytest.mark.parametrize("neighbours", ["add-remove", "replace", None])
@pytest.mark.parametrize("claim", ["dp", "gaussian"])
def test_the_tables_are_as_many_steps_apart_as_the_bounds_assume(neighbours, claim):
    plan = AuditPlan(Faulty("mst", neighbours=neighbours, claim=claim).about, 1, 1e-9, 0, 1200)

    def steps(*names):
        first, second = (plan.batches[name].table.frame() for name in names)
        if neighbours == "replace":
            return len(first.compare(second))
        assert neighbours or len(first) == len(second)
        counts = [frame.astype(object).fillna(-1).value_counts() for frame in (first, second)]
        return counts[0].sub(counts[1], fill_value=0).abs().sum()

    assert steps("common", "outlier") == steps("common", "rare row") == plan.steps_to("outlier")
    assert steps("low", "nudged") == plan.steps_to("nudged")


def test_all_the_jobs_go_to_draw_all_at_once_with_the_callers_settings():
    calls = []

    def draw_all(synthesizer, jobs):
        calls.append({(job.timeout, job.outside, job.delta) for job in jobs})
        return map(synthesizer.draw, jobs)

    audit(Histogram(), 1, fits=40, delta=1e-5, timeout=7, outside="clip", draw_all=draw_all)
    assert calls == [{(7, "clip", 1e-5)}]


def test_a_saved_violation_shows_again_until_the_bug_is_mended(leak):
    [again] = replay(ExactMissing(Histogram()), leak)
    assert again.shows_again
    assert again.bound == leak["violations"][0]["bound"]
    [mended] = replay(Histogram(), leak)
    assert not mended.shows_again and "does not show again" in mended.sentence
    assert len(json.dumps(leak)) < 3000


def test_a_replay_says_so_if_the_declared_claim_has_changed(leak):
    [same] = replay(ExactMissing(Histogram()), leak)
    [changed] = replay(ExactMissing(Histogram(), neighbours="replace"), leak)
    assert "saved claim" not in same.sentence
    assert 'saved claim ("dp", with add-remove neighbours)' in changed.sentence


def test_a_replay_makes_the_very_fits_that_were_counted():
    faulty, jobs = FixedSetting(Histogram(), epsilon=30), []

    def draw_all(synthesizer, batch):
        jobs.append({(job.seed, job.schema.digest(job.table)) for job in batch})
        return map(synthesizer.draw, batch)

    record = audit(faulty, 1, fits=60, draw_all=draw_all)
    replayed = replay(faulty, record, draw_all=draw_all)
    assert replayed and jobs[1] <= jobs[0]
    assert [each.bound for each in replayed] == [each["bound"] for each in record["violations"]]


def test_a_replay_refuses_another_design_and_a_damaged_record(leak):
    with pytest.raises(SynrdError, match="design 0"):
        replay(Histogram(), leak | {"design": 0}, draw_all=never)
    damaged = copy.deepcopy(leak)
    del damaged["violations"][0]["shared_rows"]
    with pytest.raises(SynrdError, match=r"damaged.*shared_rows"):
        replay(Histogram(), damaged, draw_all=never)


def test_a_method_that_refuses_the_lower_budget_is_still_audited():
    class Picky(Histogram):
        def draw(self, job):
            if job.epsilon < 1:
                raise FitError("the budget is too small")
            return super().draw(job)

    record = audit(Picky(), 1, fits=200)
    assert (record["verdict"], record["fits"]) == ("none found", 182)
    assert record["noise"] and "not checked that ε is used" in record["warnings"][0]
