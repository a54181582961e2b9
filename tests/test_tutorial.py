"""The tutorial works as it is written."""

import re
import runpy
import shlex
from pathlib import Path

from synrd_pytest.cli import main

TUTORIAL = Path(__file__).parent.parent / "docs" / "tutorial.md"


def run(pytester, line):
    """Run a command in this process. For pytest, give the number of findings that it ran."""
    program, *arguments = shlex.split(line)
    if program == "python":
        runpy.run_path(*arguments, run_name="__main__")
    elif program == "synrd":
        assert main(arguments) == 0
    else:
        assert program == "pytest"
        result = pytester.runpytest(*arguments)
        assert result.ret == 0
        outcomes = result.parseoutcomes()
        return [outcomes.get("passed", 0) + outcomes.get("xfailed", 0)]
    return []


def test_the_tutorial_ends_in_a_report(pytester):
    findings, counts = pytester.path / "test_survey.py", []
    blocks = re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text("utf-8"), re.DOTALL)
    for language, block in blocks:
        if language == "sh":
            counts += [count for line in block.splitlines() for count in run(pytester, line)]
        elif language == "text":
            assert all(line in findings.read_text("utf-8") for line in block.splitlines())
        elif not findings.exists():
            (pytester.path / "make_survey.py").write_text(block, "utf-8")
        else:
            source = findings.read_text("utf-8").replace(
                "analysis import ", "analysis import ols, "
            )
            findings.write_text(f"{source}\n\n{block}", "utf-8")
    assert counts[:2] == [3, 4]
    assert counts[2] > 4 * 3
    assert "schooling_pays" in (pytester.path / "report.html").read_text("utf-8")
