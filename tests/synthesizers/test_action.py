"""The script of action.yml, run as a GitHub runner would run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.synthesizers.test_libraries import STUDY

ACTION = (Path(__file__).parents[2] / "action.yml").read_text("utf-8")
SCRIPT = ACTION.rpartition("      run: ")[2]
SMALL = "--synrd-fits=3\n--synrd-bootstraps=4\n"
ANY_RATE = "--synrd-fail-under=0"


@pytest.fixture
def action(tmp_path):
    """Runs the script, and gives its status, the job's log and what it added to the summary."""
    summary = tmp_path / "summary.md"
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": str(summary),
        "TMPDIR": str(tmp_path),
        "PYTEST_ADDOPTS": "",
        "SYNTH": "resample",
        "EPS": "",
        "STUDY": "wooldridge2002econometric",
        "BASELINE": "",
        "RESULTS": "results.json",
        "ARGUMENTS": SMALL,
    }

    def run(**inputs):
        summary.write_text("")
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", SCRIPT],
            cwd=tmp_path,
            env=os.environ | variables | inputs,
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr, summary.read_text("utf-8")

    return run


@pytest.mark.slow
def test_the_gate_fails_a_worse_synthesizer_and_writes_the_summary(action, tmp_path):
    (tmp_path / "test_of_the_project.py").write_text("def test_other(): assert False")
    first = {"BASELINE": "base line.json", "ARGUMENTS": f"{SMALL}--synrd-accept"}
    status, log, summary = action(SYNTH="ours=resample", **first)
    assert "passed:" not in log + summary
    assert status == 0 and "wooldridge2002econometric" in summary and "\noverall " in log
    status, _, summary = action(SYNTH="ours=independent", BASELINE="base line.json")
    assert status == 1 and "baseline" in summary.lower() and "wooldridge2002econometric" in summary


def assert_only_the_verdict(log, summary, verdict):
    assert verdict in log and verdict in summary and "tiny" not in log + summary
    assert len(log.splitlines()) == 1 and len(summary.splitlines()) == 3


@pytest.mark.slow
def test_an_own_study_or_its_baseline_shows_only_the_verdict(action, tmp_path):
    (tmp_path / "test_own.py").write_text(STUDY)
    first = f"test_own.py\n{SMALL}--synrd-accept"
    status, *shown = action(STUDY="", ARGUMENTS=first, BASELINE="own.json")
    assert status == 0
    assert_only_the_verdict(*shown, "This run was recorded as the baseline.")
    results = json.loads((tmp_path / "own.json").read_text("utf-8"))["results"]
    assert [each["study"] for each in results] == ["tiny"]
    status, *shown = action(BASELINE="own.json")
    assert status == 1
    assert_only_the_verdict(*shown, "The gate failed.")
    (tmp_path / "pytest.ini").write_text("[pytest]\nsynrd_baseline = own.json\nsynrd_accept = true")
    status, *shown = action()
    assert status == 1
    assert_only_the_verdict(*shown, "The gate failed.")


@pytest.mark.slow
def test_nothing_is_run_without_a_gate(action, tmp_path):
    status, _, summary = action()
    assert status == 4 and "no gate is set" in summary
    assert not (tmp_path / "results.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\nsynrd_fail_under = 0.99\naddopts = --eps=2 --cov=src tests"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '--synrd-fail-under .99 --eps=2'"),
    ],
)
def test_the_project_s_settings_apply_and_its_tests_stay_out(action, tmp_path, name, text):
    key = "synrd_study = " + ("'card1995using'" if name.endswith("toml") else "card1995using")
    (tmp_path / name).write_text(f"{text}\n{key}")
    (tmp_path / "tests").mkdir()
    for each in ("conftest.py", "tests/test_other.py"):
        (tmp_path / each).write_text("raise SystemExit(7)")
    status, _, summary = action(SYNTH="independent", STUDY="auto")
    document = json.loads((tmp_path / "results.json").read_text("utf-8"))
    assert status == 1 and "card1995using" in summary
    assert [(gate["least"], gate["passed"]) for gate in document["gates"]] == [(0.99, False)]
    assert [(e["study"], e["epsilon"]) for e in document["by_study"]] == [("card1995using", 2)]


@pytest.mark.slow
@pytest.mark.parametrize("key", ["addopts", "testpaths"])
def test_findings_that_the_ini_file_names_are_run_unseen(action, tmp_path, key):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_own.py").write_text(STUDY)
    (tmp_path / "tests/test_other.py").write_text("def test_other(): assert False")
    (tmp_path / "pytest.ini").write_text(f"[pytest]\n{key} = tests\nsynrd_fail_under = 0.1")
    status, *shown = action(STUDY="")
    assert status == 0
    assert_only_the_verdict(*shown, "The gate passed.")
    results = json.loads((tmp_path / "results.json").read_text("utf-8"))["results"]
    assert [each["study"] for each in results] == ["tiny"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "inputs",
    [
        {"ARGUMENTS": f"{ANY_RATE}\n-s\nmy study/test_own.py::test_smokers_cough"},
        {"PYTEST_ADDOPTS": f"{ANY_RATE} -s 'my study'"},
    ],
)
def test_a_run_that_dies_shows_nothing_that_it_printed(action, tmp_path, inputs):
    (tmp_path / "my study").mkdir()
    dying = "import os\nos.write(1, b'a real row')\nos.write(2, b'a real row')\nos._exit(9)"
    (tmp_path / "my study" / "test_own.py").write_text(dying)
    status, *shown = action(STUDY="", **inputs)
    assert status == 9
    assert_only_the_verdict(*shown, "stopped with status 9")
    (log,) = tmp_path.glob("*/run.log")
    assert "a real row" in log.read_text() and log.stat().st_mode & 0o777 == 0o600
