"""The script of action.yml, run as a GitHub runner would run it."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.synthesizers.test_libraries import STUDY

ACTION = (Path(__file__).parents[2] / "action.yml").read_text("utf-8")
SCRIPT = textwrap.dedent(ACTION.partition("      run: |\n")[2])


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
        "EPS": "1",
        "STUDY": "wooldridge2002econometric",
        "BASELINE": "",
        "RESULTS": "results.json",
        "ARGUMENTS": "--synrd-fits=3\n--synrd-bootstraps=4\n",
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
    status, log, summary = action(SYNTH="ours=resample", RESULTS="base line.json")
    assert status == 0 and "wooldridge2002econometric" in summary and "of conclusions" in log
    status, _, summary = action(SYNTH="ours=independent", BASELINE="base line.json")
    assert status == 1 and "baseline" in summary.lower() and "wooldridge2002econometric" in summary


def assert_only_the_verdict(log, summary, verdict):
    assert verdict in log and verdict in summary and "tiny" not in log + summary
    assert len(log.splitlines()) == 1 and len(summary.splitlines()) == 3


@pytest.mark.slow
def test_an_own_study_or_its_baseline_shows_only_the_verdict(action, tmp_path):
    (tmp_path / "test_own.py").write_text(STUDY)
    status, *shown = action(STUDY="", ARGUMENTS="test_own.py\n--synrd-fits=2", RESULTS="own.json")
    assert status == 0
    assert_only_the_verdict(*shown, "The gate passed.")
    results = json.loads((tmp_path / "own.json").read_text("utf-8"))["results"]
    assert [each["study"] for each in results] == ["tiny"]
    status, *shown = action(BASELINE="own.json")
    assert status == 1
    assert_only_the_verdict(*shown, "The gate failed.")


@pytest.mark.slow
@pytest.mark.parametrize(
    "inputs",
    [
        {"ARGUMENTS": "-s\nmy study/test_own.py::test_smokers_cough"},
        {"PYTEST_ADDOPTS": "-s 'my study'"},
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
