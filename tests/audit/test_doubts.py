"""With no replay, an audit follows up what it suspects, and never passes on doubt."""

import json

import pytest

from benchmarks.audit.planted import ExactMissing, FixedSetting, Histogram
from synrd_pytest.audit.auditor import audit
from synrd_pytest.audit.fitting import Fitter
from synrd_pytest.audit.pairs import PAIRS
from synrd_pytest.audit.repeating import repeat
from synrd_pytest.errors import FitError
from tests.audit import trees

FOUND_BY = {
    "RealOrder": "order",
    "DropsSmallLevels": "wide",
    "UndividedWhenWide": "wide",
    "ExactPercentiles": "percentiles",
    "QuantileBins": "percentiles",
    "ExactSelection": "ties",
    "SparseWhenLarge": "large domains",
    "IgnoresEpsilon": "ignored epsilon",
}


def unnamed(name, **declared):
    return trees.InProcess(getattr(trees, name), noise={}, **declared)


@pytest.mark.slow
@pytest.mark.parametrize("name", FOUND_BY)
def test_a_bug_that_needs_a_special_table_is_proved_and_shows_again(name):
    record = json.loads(json.dumps(audit(unnamed(name), 1), allow_nan=False))
    assert record["verdict"] == "violation"
    [violation] = record["violations"]
    assert violation["test"] == FOUND_BY[name]
    [again] = repeat(record, Fitter(unnamed(name), record["delta"]))
    assert again.shows_again and again.bound == violation["bound"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "epsilon"), [("NoNoise", 3), ("PassesRowsThrough", 1)])
def test_a_leak_that_the_first_fits_cannot_prove_is_proved_by_further_ones(name, epsilon):
    record = audit(unnamed(name, neighbours=None), epsilon)
    assert record["verdict"] == "violation" and record["violations"][0]["epsilon"] <= 1
    tested = record["violations"][0]["epsilon"]
    assert (f"fitted it at ε = {tested:.3g}," in record["summary"]) == (tested != epsilon)


@pytest.mark.slow
def test_a_fixed_seed_is_called_that_although_the_sampling_varies():
    violations = audit(unnamed("FixedNoiseSeed"), 1)["violations"]
    assert violations and all("fixed seed" in each["likely_bug"] for each in violations)


@pytest.mark.slow
def test_a_sound_class_passes_and_is_told_what_replay_would_add():
    record = audit(unnamed("Tree"), 1)
    assert (record["verdict"], record["warnings"]) == ("none found", [])
    assert "Replay is off" in record["summary"]


@pytest.mark.parametrize(("neighbours", "epsilon"), [(None, 1), ("add-remove", 5)])
def test_few_fits_go_on_at_a_smaller_epsilon(neighbours, epsilon):
    record = audit(ExactMissing(Histogram(), neighbours=neighbours), epsilon, fits=40)
    [violation] = record["violations"]
    assert violation["allowed"] == violation["epsilon"] < epsilon and record["fits"] > 40


def test_a_suspicion_that_cannot_be_followed_up_is_inconclusive():
    class Picky(ExactMissing):
        def draw(self, job):
            if job.epsilon < 5:
                raise FitError("the budget is too small")
            return super().draw(job)

    record = audit(Picky(Histogram()), 5, fits=40)
    assert record["verdict"] == "inconclusive" and "could not go on" in record["summary"]


@pytest.mark.parametrize(("neighbours", "epsilon"), [(None, 1), ("add-remove", 3)])
def test_fits_that_could_not_have_refuted_the_claim_are_inconclusive(neighbours, epsilon):
    record = audit(Histogram(neighbours), epsilon, fits=40)
    assert record["verdict"] == "inconclusive" and "with more fits" in record["summary"]


@pytest.mark.slow
def test_noise_that_only_stops_shrinking_above_some_epsilon_is_sound():
    class Capped(FixedSetting):
        def draw(self, job):
            return super().draw(job) if job.epsilon > 0.25 else self.sound.draw(job)

    assert audit(Capped(Histogram(), epsilon=0.25), 1)["verdict"] == "none found"


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("is_added", [True, False])
def test_the_tables_of_a_pair_differ_in_one_row(name, is_added):
    without, with_canary = (
        PAIRS[name].table(has_canary=each, is_added=is_added).frame() for each in (False, True)
    )
    if is_added:
        place = 0 if PAIRS[name].is_about_order else len(without)
        assert with_canary.drop(place).reset_index(drop=True).equals(without)
    else:
        assert len(without.compare(with_canary)) == 1
