"""The guide to the audit works as it is written, and prints what it shows."""

import re
import shlex
import sys
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[2] / "docs/guide/audit-privacy.md"
PROGRAMS = {
    "synrd": ["-c", "import sys; from synrd_pytest.cli import main; sys.exit(main())"],
    "pytest": ["-m", "pytest"],
}


@pytest.mark.slow
def test_the_guide_finds_the_bug_replays_it_and_gates_a_release(pytester):
    printed = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL):
        if language == "python":
            pytester.makepyfile(**{re.match(r"# (\w+)\.py", block)[1]: block})
        elif language == "text":
            assert [line for line in block.splitlines() if line not in printed] == []
        else:
            for line in block.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                run = pytester.run(sys.executable, *PROGRAMS[program], *arguments)
                assert run.ret == (1 if line.endswith("# exits with 1") else 0), line
                printed = " ".join(run.stdout.str().split())
    assert "none found" in printed
