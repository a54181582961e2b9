"""A gate that passes takes one line of the terminal, unless it has more to tell."""

from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.gates.single_run import audit_gate
from synrd_pytest.report import sections, terminal
from tests.results.runs import audit, run


def printed(document, *gates):
    summary = sections.summary(document | {"gates": list(gates)})
    return terminal.render(summary).splitlines()


def with_fits(document, rates):
    for result in document["results"]:
        result["per_fit"] = [result["per_fit"][0] | {"conclusion_rate": each} for each in rates]
    return document


def test_each_pass_is_one_line_and_the_record_keeps_the_rest():
    document = with_fits(run(), [1.0] * 20) | {"audits": [audit()]}
    gate = baseline_gate(document, document)
    assert printed(document, audit_gate(document), gate) == [
        "Gate passed: audit (resample at eps 1: none found)",
        "Gate passed: baseline (it covers 2 findings in 1 study)",
    ]
    assert "nothing got significantly worse" in gate["notes"][1]
    assert "could have missed a fall" in gate["notes"][2]


def test_a_pass_that_could_have_missed_a_large_fall_says_so():
    document = with_fits(run(), [0.0, 1.0, 0.0, 1.0, 1.0])
    words = " ".join(printed(document, baseline_gate(document, document))).split()
    assert " ".join(words).startswith("Gate passed") and "could have missed" in " ".join(words)
