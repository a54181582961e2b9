"""What a run prints, and when it prints nothing."""

import os
import pty
import re
import shlex
import subprocess
import sys

import pytest

from synrd_pytest.cli import main
from tests.plugin.project import FINDINGS, SMALL

SHUFFLER = """
import numpy as np

class Shuffler:
    def __init__(self, epsilon, seed, columns):
        assert columns == 2
        self.rng = np.random.default_rng(seed)

    def fit(self, frame):
        self.frame = frame

    def sample(self, rows):
        drawn = self.frame.sample(rows, replace=True, random_state=self.rng)
        return drawn.assign(score=self.rng.uniform(2, 8, rows))
"""


def test_a_project_without_findings_sees_nothing_and_imports_no_numpy(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_light():
            assert "synrd_pytest.plugin" in sys.modules
            assert not {"numpy", "pandas", "scipy"} & set(sys.modules)
        """
    )
    result = pytester.runpytest_subprocess(
        "-q", "-p", "synrd_pytest.plugin", "-p", "no:cacheprovider"
    )
    assert [line.split()[0] for line in result.outlines] == [".", "1"]
    result.assert_outcomes(passed=1)


def test_the_view_has_both_rates_and_the_worst_findings_in_80_columns(project):
    claim = "A very long claim \\x1b[31m " * 9
    project.write(FINDINGS.replace("The second group scores higher.", claim), "study_" + "x" * 60)
    result = project.run("--synth=resample,independent", "--eps=e^-1", "-k", "independent")
    view = result.outlines[
        next(i for i, line in enumerate(result.outlines) if "epistemic" in line) :
    ]
    # The words of a command are never cut, and this one has a long file name.
    assert max(len(line) for line in view[:-1] if "x" * 60 not in line) <= 80
    assert "\x1b" not in "".join(view)
    result.stdout.fnmatch_lines(["At eps e^-1, independent keeps 50% *"])
    # The study's name is too long for a table, so each row is written out.
    overall = ["  overall", "    Conclusion: 0.50 *", "    Tolerance: 0.50 *"]
    result.stdout.fnmatch_lines(overall, consecutive=True)


@pytest.mark.slow
def test_the_plan_command_of_a_finding_runs_as_it_is_printed(project, capsys):
    project.write(FINDINGS)
    project.pytester.makepyfile(shufflers=SHUFFLER)
    project.pytester.syspathinsert()
    project.run("--synth=new=shufflers:Shuffler", "--synrd-option=new.columns=2")
    assert main(["report", "out.json"]) == 0
    printed = re.search(r"^ +synrd (plan (.*\\\n)*.*)", capsys.readouterr().out, re.MULTILINE)
    command = shlex.split(printed[1].replace("\\\n", ""))
    assert command[:3] == ["plan", "test_toy.py", "--finding=gap"]
    assert main([*command, "--fits=2", "--bootstraps=1", "--eps=1", "--rows=1x"]) == 0
    assert "not reached" in capsys.readouterr().out


@pytest.mark.slow
def test_a_terminal_shows_progress_during_a_fit(project):
    # The finding waits until the status has reached the screen, so the test does not race it.
    project.write(
        """
import os, time

@finding(Kind.DESCRIPTIVE)
def test_waits(table, stat):
    for _ in range(1200):
        if os.path.exists("seen"):
            break
        time.sleep(0.05)
    assert stat("seen", os.path.exists("seen") * len(table), alpha=0)
"""
    )
    screen, line = pty.openpty()
    command = [sys.executable, "-m", "pytest", "--synth=mst", *SMALL]
    child = subprocess.Popen(command, stdout=line, env=os.environ | {"TERM": "xterm"})
    os.close(line)
    shown = b""
    while b"passed" not in shown and b"failed" not in shown:
        shown += os.read(screen, 4096)
        if b"synrd: 0 of 3 fits" in shown:
            (project.path / "seen").touch()
    assert child.wait() == 0
    os.close(screen)


def test_collecting_loads_nothing_and_writes_nothing(project):
    project.write("study = Study('toy', data='absent.csv', columns=COLUMNS)\n" + FINDINGS)
    result = project.run(
        "--synth=mst,cmd:echo {input} {output} a,b", "--eps=paper", "--collect-only", "-q"
    )
    assert result.ret == 0 and result.document is None
    result.stdout.fnmatch_lines(
        ["*test_gap[[]mst-eps0.3679]", "*test_age[[]cmd-eps7.389]", "16 tests*"]
    )


def test_the_bundled_studies_stand_in_for_an_empty_folder(project):
    def collected(*arguments):
        return project.run("--synth=mst", "--collect-only", "-q", *arguments).text

    assert "card1995using" not in collected()
    both = collected("--synrd-bundled")
    assert "card1995using" in both and "test_toy" in both
    (project.path / "test_toy.py").unlink()
    assert "card1995using" in collected()
