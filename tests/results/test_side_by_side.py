"""`synrd report A.json B.json` joins runs that can be compared, and loses nothing of them."""

import pytest

from synrd_pytest import SynrdError
from synrd_pytest.cli import main
from synrd_pytest.gates.single_run import strict_gate
from synrd_pytest.results.assemble import assemble, no_evidence
from synrd_pytest.results.file import as_json
from synrd_pytest.results.side_by_side import side_by_side
from tests.results.runs import FINDINGS, audit, run


def join(first, second):
    return side_by_side([("a.json", first), ("b.json", second)])


def rates(document):
    return {each["synthesizer"]: each["tolerance_rate"] for each in document["summary"]}


def test_each_run_keeps_its_rates_and_its_gates_and_a_control_is_shown_once():
    first, second = run("mst,resample"), run("independent,resample", seed=1)
    second["gates"] = [strict_gate(second)]
    joined = join(first, second)
    assert rates(joined) == rates(second) | rates(first) and joined["partial"] == []
    assert len(joined["fits"]) == len(joined["fidelity"]) == 3 * 3
    assert [(gate["gate"], gate["passed"]) for gate in joined["gates"]] == [("strict (b)", False)]


def test_two_runs_of_one_synthesizer_are_told_apart_in_every_report(tmp_path):
    first, second = run("mst,resample"), run("mst", seed=1)
    expected = {"mst (a)": rates(first)["mst"], "mst (b)": rates(second)["mst"]}
    assert rates(join(first, second)) == expected | {"resample": rates(first)["resample"]}
    paths = [tmp_path / "a.json", tmp_path / "b.json"]
    for path, document in zip(paths, (first, second), strict=True):
        path.write_text(as_json(document))
    assert main(["report", *map(str, paths), f"--markdown={tmp_path / 'both.md'}"]) == 0
    assert "(b)" in (tmp_path / "both.md").read_text().replace("\\", "")


def test_a_second_audit_of_a_synthesizer_does_not_hide_behind_the_first():
    scored = run("mst", seed=1)
    evidence = no_evidence() | {"synthesizers": scored["synthesizers"]}
    first, second = (
        assemble(scored["settings"] | {"bootstraps": 25}, [evidence | {"audits": [record]}])
        for record in (audit("mst"), audit("mst", "violation"))
    )
    verdicts = {each["synthesizer"]: each["verdict"] for each in join(first, second)["audits"]}
    assert verdicts == {"mst (a)": "none found", "mst (b)": "violation"}
    with_rates = join(second, scored)
    assert (rates(with_rates), with_rates["settings"]) == (rates(scored), scored["settings"])


def test_runs_of_different_findings_are_marked_as_partial():
    (why,) = join(run(), run("mst", findings=FINDINGS[:1]))["partial_details"]
    assert (why["kind"], why["findings"]) == ("selection", ["toy::pay"])


def test_a_released_file_does_not_cost_a_newer_one_its_levels():
    released = run() | {"fidelity": []}
    released["studies"][0]["levels"] = {}
    assert join(released, run("mst", seed=1))["studies"] == run()["studies"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bootstraps": 1}, "they differ in --synrd-bootstraps"),
        ({"most_pay": 40}, "different tables or domains for toy"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(changes, message):
    with pytest.raises(SynrdError, match=message):
        join(run(), run(**changes))


def test_a_finding_with_another_alpha_and_a_file_given_twice_are_refused():
    other = run()
    other["results"][0]["statistics"]["gap"]["alpha"] = 9
    with pytest.raises(SynrdError, match="they differ in toy::gap, as its alpha changed"):
        join(run(), other)
    with pytest.raises(SynrdError, match="given twice"):
        side_by_side([("a.json", run()), ("./a.json", run())])
