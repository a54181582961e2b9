"""The replay test names each planted bug, and passes the many ways to write a sound class."""

import json
import math

import pytest

from synrd_pytest.audit.auditor import audit
from synrd_pytest.audit.bounds import gaussian_mu
from synrd_pytest.audit.fitting import Fitter
from synrd_pytest.audit.repeating import repeat
from synrd_pytest.audit.replay.replaying import describe_spend
from synrd_pytest.audit.replay.spend import Cost, epsilon_of
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.moments.scores import InfluenceQuery
from synrd_pytest.synthesizers.builtin import MODULES
from synrd_pytest.synthesizers.registry import resolve
from tests.audit import trees

QUICK_BUGS = {
    "RealOrder": "the same values in another order",
    "ExactPercentiles": "the output changes in the column column2",
    "DropsSmallLevels": "the output changes",
    "QuantileBins": "the output changes in the column column2",
    "PassesRowsThrough": "the output changes",
    "ScaleFromRows": "the argument scale of call 1, of measure, changes",
    "ScaleKeptFromRows": "call 1, of measure, gives another answer",
    "ObservedCellsOnly": "the private argument of call 1, of measure, changes in size",
    "NoiselessChoice": "of parent, chooses among its scores with no noise",
    "FixedNoiseSeed": "the seed is fixed",
    "ReusedNoise": "call 2, of measure, adds the same noise as call 1",
    "OneDrawForAllCells": "the same noise to different entries",
    "EmptyCellsSpared": "call 1, of measure, alone spends",
    "ClippedNoise": "noise that is bounded",
    "NoNoise": "too little noise or none",
    "ExactMedian": "of median, alone spends",
}
SLOW_BUGS = {
    "ExactSelection": "the output changes",
    "SharpSelection": "the costliest is call 3, of choose",
    "UndividedWhenWide": '"very wide"',
    "SparseWhenLarge": '"large domains"',
    "BudgetSpentTwice": "spend an ε of at least 1.",
    "GaussianOverspent": "spend an ε of at least 1.",
    "OverspentByATenth": "spend an ε of at least 1.0",
    "WrongNeighbours": "spend an ε of at least 1.",
    "IgnoresEpsilon": "at ε = 0.25",
}
BUGS = QUICK_BUGS | SLOW_BUGS
SOUND = ["ClipsAndRounds", "Geometric", "InPlace", "WithLabels", "PermuteAndFlip", "KeepsAccounts"]
SOUND += ["SeedForEachCall", "SecureNoise", "ShufflesItsInput", "Gaussian", "Replacing"]


def slow(names):
    return [pytest.param(name, marks=pytest.mark.slow) for name in names]


def replayed(name, epsilon=1, **declared):
    return audit(trees.InProcess(getattr(trees, name), **declared), epsilon, fits=0)


@pytest.mark.parametrize("name", [*QUICK_BUGS, *slow(SLOW_BUGS)])
def test_a_bug_is_a_violation_that_names_its_call_or_column(name):
    record = replayed(name)
    assert record["verdict"] == record["replay"]["verdict"] == "violation"
    assert BUGS[name] in record["summary"]


@pytest.mark.parametrize("name", ["Tree", *slow(SOUND)])
def test_a_sound_class_passes_with_its_spend_measured_in_under_fifty_fits(name):
    record = json.loads(json.dumps(replayed(name), allow_nan=False))
    assert (record["verdict"], record["replay"]["unmeasured"]) == ("none found", [])
    # At least the 70% that goes to counts, since a neighbour moves one in each table.
    assert 0.65 < record["replay"]["spent"] < 1.05 and record["fits"] < 50
    assert record["summary"] == record["replay"]["summary"]
    assert describe_spend(record["replay"]["spent"]) in record["summary"]


def test_an_estimate_just_above_the_budget_does_not_read_as_an_overspend():
    assert "(102% of ε) is within measuring error" in describe_spend(1.02)
    assert describe_spend(0.85) == "No overspend was found: the noise uses about 85% of ε."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "left_out"), [("PrivateLimits", "median"), ("Normalises", "measure")]
)
def test_noise_of_an_unknown_kind_is_named_and_not_accused(name, left_out):
    record = replayed(name)
    assert record["verdict"] != "violation" and record["replay"]["unmeasured"] == [left_out]
    assert left_out in record["summary"]


@pytest.mark.slow
def test_a_class_that_ignores_its_seed_is_inconclusive():
    record = replayed("Unseeded")
    assert record["verdict"] == "inconclusive" and "follows its seed" in record["summary"]


@pytest.mark.slow
def test_a_claim_with_no_neighbours_may_be_for_either_kind():
    assert replayed("Tree", neighbours=None)["verdict"] == "none found"


def test_a_function_that_is_not_named_is_offered_as_the_cause():
    record = replayed("Tree", noise={f"{trees.__name__}:choose": "scores"})
    assert record["verdict"] == "violation" and "synrd_noise does not name" in record["summary"]


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        ({"mesure": "counts"}, "'mesure', which was not found"),
        ({"nowhere:measure": "counts"}, "No module named 'nowhere'"),
        ({"measure": "values"}, "its arguments are self, counts, scale"),
        ({"synrd_neighbours": "counts"}, "not a Python function"),
    ],
)
def test_a_wrong_name_is_an_error_and_leaves_the_class_as_it_was(noise, message):
    before = trees.choose, trees.Tree.measure
    record = replayed("Tree", noise={f"{trees.__name__}:choose": "scores"} | noise)
    assert record["verdict"] == "error" and message in record["summary"]
    assert (trees.choose, trees.Tree.measure) == before


@pytest.mark.parametrize("noise", [["measure"], {"measure": 1}, "measure"])
def test_a_declaration_of_another_shape_is_refused(noise):
    with pytest.raises(SynrdError, match="synrd_noise must be a dict"):
        trees.InProcess(type("Odd", (trees.Tree,), {"synrd_noise": noise}))


def test_no_fits_are_refused_where_there_is_no_replay():
    with pytest.raises(SynrdError, match="a class with synrd_noise may have 0"):
        replayed("Tree", noise={})


def test_a_saved_violation_is_repeated_by_the_replay_test():
    record = replayed("ScaleFromRows")
    [again] = repeat(record, Fitter(trees.InProcess(trees.ScaleFromRows), record["delta"]))
    assert again.shows_again and record["summary"] in again.sentence


@pytest.mark.parametrize("name", ["independent", *slow(sorted({*MODULES} - {"independent"}))])
def test_a_built_in_method_passes_and_spends_nearly_all_its_budget(name):
    replay = audit(resolve(name, {}), 1, fits=0)["replay"]
    assert (replay["verdict"], replay["unmeasured"]) == ("none found", [])
    assert 0.85 < replay["spent"] < 1.1 and "could not be fitted" not in replay["summary"]


@pytest.mark.slow
def test_the_estimates_of_aim_findings_are_replayed(monkeypatch):
    answer = InfluenceQuery.answer
    monkeypatch.setattr(InfluenceQuery, "answer", lambda *given: 1.5 * answer(*given))
    record = audit(resolve("aim-findings", {}), 1, fits=0)
    assert record["verdict"] == "violation" and "is given a sensitivity of 1" in record["summary"]
    assert Accountant.gaussian.__name__ == "gaussian" and not hasattr(
        Accountant.gaussian, "__wrapped__"
    )


@pytest.mark.parametrize(
    ("costs", "delta", "epsilon"),
    [
        ([Cost("laplace", 0.25, 0)] * 4, 0, 1),
        ([Cost("laplace", 0.25, 0)] * 2 + [Cost("selection", 0.5, 0)], 1e-9, 1),
        ([Cost("gaussian", gaussian_mu(2, 1e-6) / 3, 0)] * 9, 1e-6, 2),
        ([Cost("selection", gaussian_mu(1, 1e-9) / 5, 0)] * 100, 1e-9, 1),
        ([Cost("gaussian", 0.01, 0)], 0, math.inf),
        ([], 1e-9, 0),
    ],
)
def test_costs_add_up_by_the_kindest_sound_accounting(costs, delta, epsilon):
    assert epsilon_of(costs, delta) == pytest.approx(epsilon, rel=1e-3)


def test_many_small_laplace_costs_come_to_less_than_their_sum():
    assert 0.95 < epsilon_of([Cost("laplace", gaussian_mu(1, 1e-9) / 10, 0)] * 100, 1e-9) < 1
