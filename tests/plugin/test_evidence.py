"""A gate passes only on complete evidence, whatever pytest is told."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from synrd_pytest.cli import main
from tests.plugin.project import FINDINGS, SMALL, by_finding, numbers

GATES = ["--synrd-fail-under=0", "--synrd-strict"]
MORE = "@finding(Kind.DESCRIPTIVE)\ndef test_more(table, stat):\n"
SOUND = "    assert stat('age', table.age.mean(), alpha=1) < 30\n"
IN_CLASS = "".join(f"    {line}\n" for line in (MORE + SOUND).splitlines()).replace(
    "(table, stat)", "(self, table, stat)"
)
UNSCORED = {
    "importorskip": ("pytest.importorskip('no_such_module')\n" + FINDINGS, "no_such_module"),
    "importorskip, and the decorator renamed": (
        "pytest.importorskip('absent')\nclaim = finding\n" + FINDINGS.replace("@finding", "@claim"),
        "'absent'",
    ),
    "skipif": (f"@pytest.mark.skipif(True, reason='later')\n{MORE}{SOUND}", "more (later)"),
    "skip inside": (f"{MORE}    pytest.skip('later')", "more (later)"),
    "no cases": (
        f"@pytest.mark.parametrize('x', [])\n{MORE}{SOUND}".replace("t):", "t, x):"),
        "empty",
    ),
    "class name": (f"class Wages:\n{IN_CLASS}", "pytest does not collect it"),
    "not a test": (f"class TestWages:\n    __test__ = False\n{IN_CLASS}", "does not collect it"),
    "no table": (
        "from synrd_pytest import Download\n"
        f"study = Study('other', data=Download('', rows=1), columns=COLUMNS)\n{MORE}{SOUND}",
        "no table yet",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", UNSCORED)
def test_a_finding_that_was_never_scored_fails_every_gate(project, case):
    project.run("--synth=resample", json="old.json")
    body, reason = UNSCORED[case]
    project.write(body, "other")
    measured = project.run("--synth=resample")
    assert measured.ret == 0 and reason in measured.text
    gated = project.run("--synth=resample", *GATES, "--synrd-baseline=old.json")
    assert gated.ret == 1 and len(gated.document["gates"]) == 3
    assert all(reason in gate["failures"][0] for gate in gated.document["gates"])


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n1", marks=pytest.mark.slow)])
def test_a_conftest_that_skips_its_folder_fails_the_gate(project, workers):
    (project.path / "more").mkdir()
    (project.path / "more/conftest.py").write_text("import pytest\npytest.importorskip('absent')")
    project.write(study="other", file="more/test_other.py")
    result = project.run("--synth=resample", GATES[0], workers)
    assert result.ret == 1 and "did not score all of test_other.py" in result.text


def test_a_bundled_study_without_its_table_is_out_of_scope_unless_it_is_named(project):
    result = project.run("--synth=resample", "--synrd-study=synrd", *GATES)
    result.assert_outcomes(passed=2)
    assert "it covers 2 findings in 1 study, and leaves out 8 studies" in result.text
    named = project.run("--synth=resample", "--synrd-study=saw2018cross", *GATES)
    assert named.ret == 1 and "did not score all of saw2018cross: no table yet" in named.text


@pytest.mark.parametrize("option", ["--co", "--fixtures", "--setup-plan", "--fixtures-per-test"])
def test_a_run_that_only_lists_passes_no_gate_and_writes_no_file(project, option):
    result = project.run("--synth=resample", GATES[0], option)
    assert result.ret == 4 and "scores nothing, so no gate can pass" in result.text
    listed = project.run("--synth=resample", option)
    assert (listed.ret, listed.document) == (0, None)


@pytest.mark.parametrize("synthesizer", ["independent", "cmd:false {output}"])
def test_an_xfail_mark_does_not_defeat_the_strict_gate(project, synthesizer):
    project.write("pytestmark = pytest.mark.xfail\n" + FINDINGS)
    result = project.run(f"--synth={synthesizer}", "--synrd-strict")
    assert result.ret == 1 and "toy::gap" in result.document["gates"][0]["failures"][0]


def test_a_timeout_is_an_error_each_time_and_not_an_undefined_table(project):
    # This raises as pytest-timeout does, and the finding rings the alarm in place of hanging.
    project.pytester.makeconftest(
        """
import signal, pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    before = signal.signal(signal.SIGUSR1, lambda *_: pytest.fail("Timeout"))
    try:
        return (yield)
    finally:
        signal.signal(signal.SIGUSR1, before)
"""
    )
    hangs = "    if not table.equals(load()):\n        signal.raise_signal(signal.SIGUSR1)\n"
    second = MORE.replace("more", "again")
    project.write(f"import signal\n{MORE}{hangs}{SOUND}{second}{hangs}{SOUND}{FINDINGS}")
    result = project.run("--synth=resample", GATES[0])
    reasons = {"more": "Timeout", "again": "Timeout", "gap": None, "age": None}
    assert (result.ret, by_finding(result.document, "reason")) == (1, reasons)


def test_merging_keeps_the_gates_of_the_shards(project, capsys):
    for index in (1, 2):
        shard = (f"--synrd-shard={index}/2", "--synrd-strict")
        project.run("--synth=independent,resample", *shard, json=f"{index}.json")
    assert main(["merge", "1.json", "2.json", "--output=all.json"]) == 1
    assert "independent at eps 1: these findings failed: toy::gap" in capsys.readouterr().out


CANNOT_FAIL = """
OTHER = load()

@finding(Kind.DESCRIPTIVE)
def test_reads_real(real, stat):
    assert stat("age", real.age.mean(), alpha=1) < 30

@finding(Kind.DESCRIPTIVE)
def test_reads_a_global(table, stat):
    assert stat("age", OTHER.age.mean(), alpha=1) < 30

@finding(Kind.BETWEEN_CLASS)
def test_returns(gap, stat):
    return stat("gap", gap, alpha=1) > 1

@finding(Kind.BETWEEN_CLASS)
def test_forgets(gap, stat):
    stat("gap", gap, alpha=1) > 1

def above(value, least):
    assert value > least

@finding(Kind.BETWEEN_CLASS)
def test_sound_with_a_helper(gap, stat):
    above(stat("gap", gap, alpha=1), -99)

@finding(Kind.DESCRIPTIVE)
def test_sound_beside_real(table, real, stat):
    oldest = []
    for each in (table, real):
        oldest.append(each.age.max())
    stat("oldest", oldest[0], alpha=0)
    assert oldest[0] <= oldest[1]

@finding(Kind.DESCRIPTIVE)
def test_sound_with_numpy(table, stat):
    np.testing.assert_array_less(stat("age", table.age.mean(), alpha=1), 30)
"""


def test_a_finding_that_cannot_fail_is_an_error_that_says_what_to_change(project):
    project.write(CANNOT_FAIL)
    reasons = by_finding(project.run("--synth=resample").document, "reason")
    assert [reasons.pop(name) for name in list(reasons) if name.startswith("sound")] == [None] * 3
    advice = {
        "reads_real": "Compute them from `table`",
        "reads_a_global": "Compute them from `table`",
        "returns": "write `assert` in place of `return`",
        "forgets": "it asserts nothing",
    }
    assert {name: advice[name] in reason for name, reason in reasons.items()} == dict.fromkeys(
        advice, True
    )


@pytest.mark.slow
def test_optimised_python_is_refused(project):
    command = [sys.executable, "-O", "-m", "pytest", "--synth=resample", *SMALL, GATES[0]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "run without -O" in done.stdout


@pytest.mark.slow
def test_a_suite_needs_the_synthetic_tables_of_each_study_that_is_here(project):
    (project.path / "made/toy").mkdir(parents=True)
    (project.path / "made/toy/one.csv").write_text("group,score,age\n0,3,20\n1,7,21\n")
    run = ("--synth=files:made", "--eps=1", "--synrd-strict", "-k", "toy or meyer1995")
    for choice, is_required in (("--synrd-bundled", False), ("--synrd-study=offline", True)):
        skipped = project.run(*run, choice).document["skipped"]
        assert [s["required"] for s in skipped if s["study"] == "meyer1995workers"] == [is_required]


def test_a_test_that_a_plugin_runs_again_keeps_the_records_of_its_fits(project):
    once = project.run("--synth=resample").document
    project.pytester.makeconftest(
        """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    runtestprotocol(item, nextitem=nextitem)
"""
    )
    assert numbers(project.run("--synth=resample").document) == numbers(once)


def test_help_is_given_beside_a_gate(project):
    assert project.run("--synth=resample", GATES[0], "--help").ret == 0


def test_an_earlier_results_file_is_gone_before_the_first_test(project):
    project.run("--synth=resample", json="old.json")
    project.run("--synth=resample", "--synrd-markdown=out.md")
    project.pytester.makeconftest(
        """
import shutil

def pytest_collection():
    shutil.copy("out.json", "if-killed.json")
    shutil.copy("out.md", "if-killed.md")
"""
    )
    project.run("--synth=resample", "--synrd-markdown=out.md")
    assert main(["compare", "old.json", "if-killed.json"]) == 1
    assert "has not finished" in (project.path / "if-killed.md").read_text()
    assert main(["compare", "old.json", "out.json"]) == 0


@pytest.mark.parametrize("mistake", ["--synth=mts", "no_such_file.py"])
def test_a_mistake_in_the_command_costs_no_earlier_results(project, mistake):
    earlier = project.run("--synth=resample").document
    result = project.run("--synth=resample", mistake)
    assert (result.ret, result.document) == (4, earlier)


def test_a_run_that_scores_nothing_fails_and_is_no_baseline(project):
    (project.path / "test_toy.py").write_text("def test_plain():\n    assert 1 + 1 == 2")
    result = project.run("--synth=mst")
    assert result.ret == 1 and "--synrd-study=offline" in result.text
    assert result.document["partial"] == ["it scored no finding"]
    assert project.run("--synth=mst", "--synrd-baseline=new.json", "--synrd-accept").ret == 1
    assert not (project.path / "new.json").exists()


@pytest.mark.slow
def test_chosen_studies_are_a_whole_run_and_keep_their_names_in_junit(project):
    (project.path / "test_toy.py").unlink()
    chosen = "--synrd-study=wooldridge2002econometric,wooldridge2016arrests"
    result = project.run("--synth=resample", chosen, "--synrd-fail-under=1", "--junitxml=j.xml")
    assert result.document["partial"] == [] and "1 failed" in result.outlines[-1]
    cases = list(ElementTree.parse(project.path / "j.xml").iter("testcase"))
    assert {case.get("classname") for case in cases} == {
        "test_wooldridge2002econometric",
        "test_wooldridge2016arrests",
        "synrd_gates",
    }
    assert "below 1" in cases[-1].find("failure").text


def test_a_file_outside_the_root_keeps_its_name_in_junit(project, tmp_path):
    (project.path / "test_toy.py").rename(elsewhere := tmp_path / "test_toy.py")
    project.run("--synth=resample", f"--rootdir={project.path}", str(elsewhere), "--junitxml=j.xml")
    cases = ElementTree.parse(project.path / "j.xml").iter("testcase")
    assert {case.get("classname") for case in cases} == {"test_toy"}


@pytest.mark.slow
def test_accepting_shows_the_comparison_and_writes_only_a_whole_run(project):
    accept = ("--synrd-baseline=old.json", "--synrd-accept")
    assert project.run("--synth=resample", *accept).ret == 0
    first = project.read("old.json")
    for faulty in (
        ("--synth=independent", "-k", "gap"),
        ("--synth=independent", "--synrd-fits=2"),
        ("--synth=cmd:false {output}",),
    ):
        refused = project.run(*faulty, *accept)
        assert refused.ret == 1 and "Not accepted as the baseline" in refused.text
        assert project.read("old.json") == first
    worse = project.run("--synth=independent", *accept)
    assert worse.ret == 0 and "Accepted: independent at eps 1: the error of the pairs" in worse.text
    assert "▼ toy::gap 1.00 → 0.00" in worse.text
    assert json.dumps(project.read("old.json")["results"]) == json.dumps(worse.document["results"])
    assert project.run("--synth=independent", "--synrd-baseline=old.json").ret == 0
