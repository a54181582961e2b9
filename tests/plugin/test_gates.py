"""Gates, end to end. Missing evidence never passes."""

import pytest

from synrd_pytest.cli import main

BASELINE = "--synrd-baseline=old.json"


@pytest.fixture(scope="module")
def recorded():
    """The bytes of the baseline, which the first test that needs it makes."""
    return bytearray()


@pytest.fixture
def released(project, recorded):
    project.write(study="other")
    if not recorded:
        assert project.run("--synth=resample", json="old.json").ret == 0
        recorded += (project.path / "old.json").read_bytes()
    (project.path / "old.json").write_bytes(recorded)
    return project


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--synrd-fail-under", "--synrd-fail-under-tolerance"])
def test_a_rate_gate_fails_below_its_value_and_says_so_last(project, option):
    assert project.run("--synth=independent", f"{option}=0.5").ret == 0
    result = project.run("--synth=independent", f"{option}=0.51", "-ra")
    assert result.ret == 1
    verdict, reason = result.outlines[-4:-2]
    assert verdict.startswith("GATE FAILED") and "rate is 0.500, below 0.51" in reason
    assert not result.document["gates"][0]["passed"]
    assert result.outlines[-1].strip("= ").startswith("1 failed, 1 passed")


@pytest.mark.slow
def test_the_controls_do_not_count_against_a_gate_on_another_synthesizer(project):
    run = ("--synth=mst,floor=independent,resample", "--eps=10")
    assert project.run(*run, "--synrd-fail-under=0.9").ret == 0
    result = project.run(*run, "--eps=0.001", "--synrd-fail-under=0.9")
    assert {each["synthesizer"] for each in result.document["gates"][0]["failure_details"]} == {
        "mst"
    }


def test_the_ini_file_sets_a_gate_and_the_command_line_beats_it(project):
    project.pytester.makeini("[pytest]\nsynrd_fail_under = 0.9")
    assert project.run("--synth=independent").ret == 1
    assert project.run("--synth=independent", "--synrd-fail-under=0.4").ret == 0
    assert project.run().ret == 0


def test_the_baseline_gate_names_what_got_worse_as_synrd_compare_does(released, capsys):
    assert released.run("--synth=resample", "--synrd-seed=1", BASELINE).ret == 0
    assert main(["compare", "old.json", "out.json"]) == 0
    result = released.run("--synth=independent", BASELINE)
    line = "worse: toy::gap, conclusion rate 1.00 to 0.00"
    assert result.ret == 1 and line in result.text and "worse: toy::age" not in result.text
    capsys.readouterr()
    assert main(["compare", "old.json", "out.json"]) == 1
    assert line in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("test_toy.py", "in the baseline but not in this run: other"),
        ("-k gap", "2 of 4 tests of findings were selected"),
        ("test_toy.py::test_gap test_other.py", "3 of 4 tests of findings were selected"),
        ("-k nothing", "scored no finding"),
        ("--eps=2", "resample at eps 1 is in the baseline but not in this run"),
        ("--synrd-fits=2", "needs at least 3 fits in each run"),
        ("--synrd-delta=1e-5", "--synrd-delta is 1e-09 in the baseline and 1e-05 in this run"),
        ("--synrd-shard=1/2", "it is shard 1 of 2"),
    ],
)
def test_less_than_the_baseline_fails(released, arguments, message):
    result = released.run("--synth=resample", BASELINE, *arguments.split())
    assert result.ret == 1 and message in result.text


@pytest.mark.parametrize("content", [None, "", "<html>", "[]", '{"format": 1}'])
def test_an_unreadable_baseline_stops_the_run_at_once(project, content):
    if content is not None:
        (project.path / "old.json").write_text(content)
    result = project.run("--synth=resample", BASELINE)
    assert result.ret != 0 and "old.json" in result.text and result.document is None


def test_stopping_early_leaves_partial_results(released):
    result = released.run("--synth=independent", "--synrd-strict", "-x")
    assert result.document["partial"] == ["only 1 of 4 tests of findings gave a result"]
    again = released.run("--synth=independent", "--lf", "--synrd-fail-under=0")
    assert again.ret == 1 and "the run is partial" in again.text


@pytest.mark.slow
def test_a_dead_worker_fails_the_gate(released):
    released.pytester.makeconftest(
        """
import os

def pytest_runtest_call(item):
    if item.nodeid.startswith("test_toy.py::test_age") and not os.path.exists("died"):
        open("died", "w").close()
        os._exit(0)
"""
    )
    result = released.run(
        "--synth=resample", "--synrd-fail-under=0", "-n1", "--max-worker-restart=0"
    )
    assert (
        result.ret == 1 and "GATE FAILED" in result.text and "of 4 tests of findings" in result.text
    )


@pytest.mark.parametrize("gate", ["--synrd-fail-under=0", "--synrd-strict"])
def test_no_findings_fails_a_gate(project, gate):
    project.write("def test_plain():\n    assert study")
    result = project.run("--synth=mst", gate)
    assert result.ret == 1 and "scored no finding" in result.text


@pytest.mark.parametrize(
    ("other", "arguments"),
    [
        ("def test_other(): assert False", ()),
        ("def test_other(no_such_fixture): ...", ()),
        ("raise ImportError", ("--continue-on-collection-errors",)),
        ("", ("--synrd-fail-under=0.9",)),
        pytest.param("def test_other(): assert False", ("-n1",), marks=pytest.mark.slow),
    ],
)
def test_a_run_in_which_anything_else_failed_is_not_accepted(project, other, arguments):
    project.run("--synth=resample", json="old.json")
    before = (project.path / "old.json").read_bytes()
    (project.path / "test_other.py").write_text(other)
    result = project.run("--synth=independent", BASELINE, "--synrd-accept", *arguments)
    assert result.ret == 1 and (project.path / "old.json").read_bytes() == before
    assert not result.document["gates"][-1]["passed"]
