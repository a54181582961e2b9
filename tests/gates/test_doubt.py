"""The baseline gate fails where it tested nothing, or where its fits leave a large fault open."""

import pytest

from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.results.assemble import assemble, no_evidence
from tests.results.runs import audit, kinds, run


def with_rates(rates):
    document = run(bootstraps=25)
    for result in document["results"]:
        first = result["per_fit"][0]
        result["per_fit"] = [first | {"conclusion_rate": rate} for rate in rates]
    return document


@pytest.mark.parametrize(
    ("before", "after", "failures"),
    [
        ([0.6, 0.74, 0.88], [0.2, 0.45, 0.7], ["unsettled fall"]),
        ([0.6, 0.74, 0.88], [0.4, 0.58, 0.76], ["unsettled fall"]),
        ([0.6, 0.74, 0.88], [0.56, 0.7, 0.84], []),
        ([0.6, 0.74, 0.88], [0.8, 0.9, 1.0], []),
        ([0.6, 0.7, 0.74, 0.78, 0.88], [0.28, 0.36, 0.45, 0.54, 0.62], ["unsettled fall"]),
        ([0.2, 0.5, 1.0, 1.0, 1.0], [0.0, 0.0, 0.25, 1.0, 1.0], []),
    ],
)
def test_a_large_fall_that_few_fits_cannot_prove_fails(before, after, failures):
    gate = baseline_gate(with_rates(before), with_rates(after))
    assert kinds(gate["failure_details"]) == failures and gate["warning_details"] == []


def test_an_unsettled_fall_names_the_fits_and_the_runs_that_need_them():
    before, after = [0.6, 0.74, 0.88], [0.2, 0.45, 0.7]
    (both,) = baseline_gate(with_rates(before), with_rates(after))["failures"]
    assert both.endswith("baseline (it has 3) and this run (it has 3) again with --synrd-fits=33")
    (one,) = baseline_gate(with_rates(before * 20), with_rates(after))["failures"]
    assert "Make this run (it has 3) again" in one
    settled = baseline_gate(with_rates(before * 11), with_rates(after * 11))
    assert kinds(settled["failure_details"])[0] == "conclusion_rate"


@pytest.mark.parametrize(("repeats", "most"), [(1, "0.24"), (10, "0.05")])
def test_a_pass_says_how_large_a_fall_it_could_have_missed(repeats, most):
    document = with_rates([0.6, 0.74, 0.88] * repeats)
    notes = baseline_gate(document, document)["notes"]
    assert any(f"missed a fall of up to {most} in the overall conclusion" in n for n in notes)


def test_audits_with_no_estimate_of_the_noise_give_no_test_and_fail():
    def audited(**changes):
        source = run("mst")
        parts = {"synthesizers": source["synthesizers"], "audits": [audit("mst", **changes)]}
        return assemble(source["settings"], [no_evidence() | parts])

    assert baseline_gate(audited(), audited())["passed"]
    for old, new in ((audited(noise=None), audited()), (audited(), audited(design=2))):
        gate = baseline_gate(old, new, allow_changed=True)
        assert kinds(gate["failure_details"]) == ["untested"]


def test_tests_of_the_controls_alone_do_not_pass_a_synthesizer():
    gate = baseline_gate(run("resample"), run("resample,mst"))
    assert kinds(gate["failure_details"]) == ["untested"]
    assert baseline_gate(run("mst"), run("resample,mst"))["passed"]


def with_error(error):
    document = run("mst")
    for fit in document["fidelity"]:
        for column in fit["columns"].values():
            column["error"] = error
    return document


def test_an_error_that_fell_fails_only_beyond_its_budget_and_without_an_audit():
    old, better, suspect = with_error(0.1), with_error(0.03), with_error(0.001)
    assert baseline_gate(old, better)["passed"]
    assert kinds(baseline_gate(old, suspect)["failure_details"]) == ["error fell"]
    assert baseline_gate(old, suspect | {"audits": [audit("mst")]})["passed"]
    suspect["synthesizers"][0]["claims_privacy"] = False
    assert baseline_gate(old, suspect)["passed"]


def test_an_error_that_fell_does_not_ask_for_an_audit_that_was_made():
    suspect = with_error(0.001) | {"audits": [audit("mst", "violation")]}
    assert kinds(baseline_gate(with_error(0.1), suspect)["failure_details"]) == ["violation"]


def test_an_audit_may_not_drop_the_replay_test_of_its_baseline():
    replay = {"verdict": "none found", "summary": "", "fits": 38, "spent": 1.0, "unmeasured": []}
    replayed = run() | {"audits": [audit(replay=replay, noise=None)]}
    unnamed = run() | {"audits": [audit(noise=None)]}
    assert kinds(baseline_gate(replayed, unnamed)["failure_details"]) == ["changed"]
    assert baseline_gate(replayed, unnamed, allow_changed=True)["passed"]
    assert baseline_gate(replayed, replayed)["passed"]
    assert baseline_gate(unnamed, replayed)["passed"]
