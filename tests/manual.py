"""Follows a page of the manual as a reader would: saves its files and runs its commands."""

import contextlib
import io
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

DOCS = Path(__file__).parent.parent / "docs"
# Rates and estimates come from random draws, which a new NumPy or method may change.
FRACTION = re.compile(r"\d\.\d+")


@dataclass(frozen=True)
class Block:
    """A fenced block. It is a file if its first line or the prose above it gives it a name."""

    language: str
    text: str
    file: str | None


def blocks(page, *languages):
    """The fenced blocks of a page, in order: those of some languages, or all."""
    found = []
    pattern = r"(.*?)```(\w+)\n(.*?)```"
    for prose, language, text in re.findall(pattern, page.read_text("utf-8"), re.DOTALL):
        named = re.match(r"# (\w+\.\w+)\n", text) or re.search(r"[Ss]ave this as `(.+?)`", prose)
        found.append(Block(language, text, named and named[1]))
    return [block for block in found if not languages or block.language in languages]


def commands(page):
    """Every command of a page."""
    return [line for block in blocks(page, "sh") for line in block.text.splitlines()]


def needs_a_download(command):
    """Whether a command installs a release of another library, as `dpmm-mst@0.1.9` does."""
    return "@" in command


class Reader:
    """Someone in an empty folder, with this Python's programs on the path.

    A command must exit with 0, unless it ends in `# exits with 1`. With `checks_wording`, what a
    page quotes must be there too. `outputs` holds what each command or piece of Python printed.
    """

    def __init__(self, folder, *, checks_wording=True):
        self.folder = folder
        self.checks_wording = checks_wording
        self.outputs = []
        self._last_printed = ""
        self._variables = {}

    def follow(self, page, *, skipping=needs_a_download):
        for block in blocks(page):
            self.take(block, skipping=skipping)

    def take(self, block, *, skipping=needs_a_download):
        """Do what the manual's prose asks for a block of this kind."""
        if block.file:
            self.write(block.file, block.text)
        elif block.language == "sh":
            lines = [line for line in block.text.splitlines() if not skipping(line)]
            self._last_printed = "".join(map(self.run, lines))
        elif block.text.startswith("@finding"):
            self._edit_findings(r"analysis import ", lambda found: f"{found[0]}ols, ")
            self._edit_findings(r"\Z", lambda _: f"\n\n{block.text}")
        elif block.text.startswith("rules="):
            self._edit_findings(r"    unit=.*\n", lambda found: f"{found[0]}    {block.text}")
        elif block.text.strip() == "domains_checked=False,":
            self._edit_findings(re.escape(block.text), lambda _: "")
        elif block.language == "python":
            self.execute(block.text)
        elif block.language == "console" and self.checks_wording:
            self._check_printed(block.text)
        elif block.language == "text" and self.checks_wording:
            self._check_quoted(block.text)

    def run(self, command):
        """Run a line in a shell, and give what it printed."""
        done = self.attempt(command)
        expected = 1 if command.endswith("# exits with 1") else 0
        assert done.returncode == expected, f"{command}\n{done.stdout}{done.stderr}"
        self.outputs.append(done.stdout)
        return done.stdout

    def attempt(self, command):
        """Run a line in a shell, whatever its exit status."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.getenv("PATH")])
        return subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def execute(self, code):
        """Run some Python, which sees the variables of earlier pieces, as in a notebook."""
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, self._variables)
        self.outputs.append(printed.getvalue())

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def write(self, name, text):
        (self.folder / name).write_text(text, "utf-8")

    def _edit_findings(self, pattern, replacement):
        (findings,) = self.folder.glob("test_*.py")
        source, count = re.subn(pattern, replacement, self.read(findings))
        assert count == 1, pattern
        self.write(findings, source)

    def _check_printed(self, excerpt):
        """The last commands printed these lines in this order, with nearly these fractions."""
        remaining = iter(self._last_printed.splitlines())
        for shown in (line for line in excerpt.splitlines() if line != "..."):
            line = next((line for line in remaining if _words(line) == _words(shown)), None)
            assert line is not None, f"not printed: {shown}\n{self._last_printed}"
            assert _fractions(line) == pytest.approx(_fractions(shown), abs=0.15), shown

    def _check_quoted(self, excerpt):
        """Each line is in what the last commands printed, or in the findings file."""
        sources = [self._last_printed, *map(self.read, self.folder.glob("test_*.py"))]
        text = " ".join(" ".join(sources).split())
        for line in excerpt.splitlines():
            assert line in text, f"neither printed nor in the findings file: {line}"


def _words(line):
    return FRACTION.sub("#", line).split()


def _fractions(line):
    return [float(number) for number in FRACTION.findall(line)]
