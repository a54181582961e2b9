"""`cmd:COMMAND`: any program that reads one CSV file and writes another."""

import json
import os
import re
import shlex
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.methods.accountant import rho_for
from synrd_pytest.processes import process
from synrd_pytest.processes.pool import POOL
from synrd_pytest.synthesizers.adapters import declarations, rows
from synrd_pytest.synthesizers.adapters.classes import about_foreign
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

_FIELDS = ("input", "output", "schema", "codes", "sizes", "epsilon", "delta", "rho", "seed", "rows")
# {{name}} stands for {name} itself, and ${name} is left for a shell.
_FIELD = re.compile(r"\{(\{\w+\})\}|(?<!\$)\{([A-Za-z_]\w*)\}")
_SHELL_WORDS = {"|", "||", "&&", "<", ">", ">>", "2>", "2>&1"}


class Command(Synthesizer):
    """A command line whose fields are filled in for each fit. No shell reads it."""

    runs_in_child = True

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        self._words = _checked_words(name.removeprefix("cmd:"))
        self._fields = _fields_in(self._words)
        self.takes_budget = "epsilon" in self._fields or "rho" in self._fields
        self._folder = Path.cwd()
        self._owner = uuid.uuid4().hex
        version, declared = declarations.from_options("cmd:", options)
        declared["input"] = "codes" if "codes" in self._fields else "values"
        self.about = about_foreign(name, version, {}, declared)

    def draw(self, job: Job) -> Draw:
        with POOL.borrow(self._owner) as program:
            output = program.scratch / "output.csv"
            texts = {field: _field_text(field, job, output) for field in self._fields}
            command = [_FIELD.sub(lambda m: m[1] or texts[m[2]], word) for word in self._words]
            program.start(command, self._folder, os.environ)
            ended = program.turn(job.timeout)
            try:
                checked = self._read_output(output, job, ended)
            except FitError as error:
                message = str(error).replace(str(output), "{output}")
                raise FitError(message, ended.output) from None
        return checked.to_draw(job, ended.seconds, 0.0, ended.cpu_seconds, ended.output)

    def close(self) -> None:
        POOL.close(self._owner)

    def _read_output(self, path: Path, job: Job, ended: process.Turn) -> rows.CheckedRows:
        if ended.status:
            last = ended.output.strip().rpartition("\n")[2].strip()[-200:]
            raise FitError(f"the command {ended.how}{f': {last}' if last else ''}")
        if not path.exists():
            raise FitError("the command exited with status 0, but did not write {output}")
        checked = rows.read(path, job, codes="codes" in self._fields)
        rows.require_all(checked.given, job, "{output}")
        return checked


def split_words(template: str, *, windows: bool = os.name == "nt") -> list[str]:
    r"""The words of a command. On Windows a backslash is part of a path, and escapes nothing.

    >>> print(*split_words(r'C:\tools\synth.exe "D:\my data"', windows=True), sep=" | ")
    C:\tools\synth.exe | D:\my data
    """
    words = shlex.shlex(template, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if windows:
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise SynrdError(f"cmd:{template}: {str(error).lower()}") from None


def _fields_in(words: list[str]) -> set[str]:
    return {match[2] for word in words for match in _FIELD.finditer(word) if match[2]}


def _checked_words(template: str) -> list[str]:
    words = split_words(template)
    used = _fields_in(words)
    if unknown := used - set(_FIELDS):
        known = ", ".join(f"{{{field}}}" for field in _FIELDS)
        raise SynrdError(
            f"cmd: has no field {{{min(unknown)}}}; its fields are {known}. "
            "To pass braces to the program, double them"
        )
    if "output" not in used:
        raise SynrdError(
            "cmd: needs {output}, the file to write, as in --synth='cmd:PROGRAM {input} {output}'"
        )
    if {"input", "codes"} <= used:
        raise SynrdError(
            "cmd: takes {input} or {codes}, not both, since the choice says whether {output} "
            "holds values or codes"
        )
    if shell := [word for word in words if word in _SHELL_WORDS]:
        raise SynrdError(
            f'cmd: is not run by a shell; to use {shell[0]}, wrap the command in sh -c "..."'
        )
    if not shutil.which(words[0]):
        raise SynrdError(f"cmd: the program {words[0]!r} is not found, or is not executable")
    return words


def _field_text(field: str, job: Job, output: Path) -> str:
    """What a field becomes. One that stands for a file is written beside the output."""
    match field:
        case "input":
            # Whole numbers with gaps are held as floats, which would be written as "3.0".
            whole = {name: "Int64" for name, domain in job.schema.items() if domain.holds_integers}
            job.table.astype(whole).to_csv(path := output.with_name("input.csv"), index=False)
        case "codes":
            rows.code_table(job).to_csv(path := output.with_name("codes.csv"), index=False)
        case "schema" | "sizes":
            content = job.schema.describe() if field == "schema" else rows.code_sizes(job)
            (path := output.with_name(f"{field}.json")).write_text(json.dumps(content), "utf-8")
        case "output":
            path = output
        case "rho":
            try:
                return str(rho_for(job.epsilon, job.delta))
            except SynrdError as error:
                raise FitError(f"{{rho}}: {error}") from None
        case _:
            return str(getattr(job, field))
    return str(path)
