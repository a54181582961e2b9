"""The gates as functions of documents: faulty rows, audits, and verdicts on nothing."""

import pytest

from synrd_pytest import SynrdError
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.gates.single_run import audit_gate, strict_gate
from synrd_pytest.results.merge import merge
from synrd_pytest.results.notices import notice
from tests.results.runs import RULE, audit, kinds, run


def test_more_rows_that_break_a_rule_fail_and_fewer_do_not():
    old, new = run(), run(seed=1)
    assert baseline_gate(old, new)["passed"]
    new["rules"][0]["by_fit"] = [0.1, 0.11, 0.12]
    (failure,) = baseline_gate(old, new)["failure_details"]
    assert failure["kind"] == "faulty rows" and f'"{RULE}" rose from 0% to 11%' in failure["text"]
    assert baseline_gate(new, old)["passed"]


def test_a_rule_that_is_gone_fails_and_a_new_one_is_named():
    with_rule, without = run(), run() | {"rules": []}
    assert kinds(baseline_gate(with_rule, without)["failure_details"]) == ["changed"]
    assert baseline_gate(with_rule, without, allow_changed=True)["passed"]
    added = baseline_gate(without, with_rule)
    assert added["passed"] and any(RULE in note for note in added["notes"])


def test_more_rows_outside_the_domain_fail():
    old, new = run(), run()
    for fit in new["fits"]:
        fit["outside_share"] = 0.02
    (failure,) = baseline_gate(old, new)["failure_details"]
    assert (failure["kind"], failure["studies"]) == ("faulty rows", ["toy"])
    assert baseline_gate(new, new)["passed"]
    # A released baseline has no fidelity, and did not count an adapter's own repairs.
    old["fidelity"] = []
    assert baseline_gate(old, new)["passed"]
    new["settings"] = new["settings"] | {"outside": "drop"}
    assert not baseline_gate(old, new)["passed"]


@pytest.mark.parametrize(
    ("audits", "failures"),
    [
        ([audit(mu=1.05)], []),
        ([audit(mu=0.3)], []),
        ([audit(mu=3.0)], ["less noise"]),
        ([], ["unaudited"]),
        ([audit(verdict="violation")], ["violation"]),
        ([audit(verdict="inconclusive")], ["inconclusive"]),
        ([audit(verdict="error", noise=None)], ["error"]),
        ([audit(verdict="not private", noise=None)], ["not private"]),
        ([audit(noise=None)], ["changed"]),
        ([audit(design=2)], ["changed"]),
    ],
)
def test_the_baseline_gate_needs_an_audit_that_is_no_worse(audits, failures):
    gate = baseline_gate(run() | {"audits": [audit()]}, run() | {"audits": audits})
    assert kinds(gate["failure_details"]) == failures


def test_the_strict_gate_does_not_pass_on_findings_that_count_for_nothing():
    document = run()
    assert strict_gate(document)["passed"]
    for result in document["results"]:
        result["scored"] = False
    assert kinds(strict_gate(document)["failure_details"]) == ["empty"]


def test_a_shard_that_was_killed_at_once_is_called_unfinished():
    killed = run() | {"partial_details": [notice("unfinished", "it had not finished")]}
    with pytest.raises(SynrdError, match=r"1\.json is from a run that did not finish"):
        merge([("1.json", killed)])


@pytest.mark.parametrize("verdict", ["violation", "inconclusive", "error", "not private"])
def test_the_audit_gate_passes_only_where_nothing_was_found(verdict):
    audits = [audit(), audit("mine", verdict)]
    assert kinds(audit_gate(run() | {"audits": audits})["failure_details"]) == [verdict]


def test_a_control_need_not_be_private_unless_nothing_else_was_audited():
    control = audit(verdict="not private")
    assert audit_gate(run() | {"audits": [control, audit("mine")]})["passed"]
    assert not audit_gate(run() | {"audits": [control]})["passed"]


def test_a_baseline_without_the_errors_of_columns_is_gated_on_its_rates():
    old, new = run(bootstraps=25) | {"fidelity": []}, run(bootstraps=25)
    for fit in new["fits"]:
        fit["checks"]["one_way_error"] = 0.5
    assert baseline_gate(old, new)["passed"]
    for result in new["results"]:
        result["per_fit"] = [fit | {"conclusion_rate": 0.0} for fit in result["per_fit"]]
    assert kinds(baseline_gate(old, new)["failure_details"])[0] == "conclusion_rate"


def test_a_level_that_moved_is_not_said_to_have_raised_an_error_that_fell():
    old, new = run(), run()
    for before, after in zip(old["fidelity"], new["fidelity"], strict=True):
        before["columns"]["score"]["error"], after["columns"]["score"]["error"] = 0.3, 0.25
        after["columns"]["score"]["shares"][0] += 0.25
    (failure,) = baseline_gate(old, new)["failure_details"]
    assert "the error of column score in toy went from 30% to 25%" in failure["text"]
