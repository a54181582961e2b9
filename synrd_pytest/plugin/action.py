"""What action.yml runs: pytest with the project's synrd settings, and without its other tests.

A job's log is as public as its summary, and a run can die at any point. So whether it may tell of a
private table is settled before it starts.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import LISTS, Options, flag, make_options
from synrd_pytest.plugin.options import given_values, ini_lines
from synrd_pytest.results import file
from synrd_pytest.study.declare import declares_findings

_NO_GATE = (
    "no gate is set, so nothing could fail. Give `baseline`, or set a gate in `arguments` or in "
    "the project's ini file. To record a first baseline, give its path as `baseline`, and put "
    "--synrd-accept in `arguments`"
)
_WHY_HIDDEN = (
    "The report is not shown, since findings files or a baseline of your own can tell of a "
    "private table."
)


@dataclass(frozen=True)
class ProjectSettings:
    """What pytest would make of some arguments and of its ini file.

    `given` and `lists` hold this plugin's options, from an ini key, `addopts` or an argument.
    `words` are all the arguments, with those of `addopts` and PYTEST_ADDOPTS.
    """

    given: dict[str, Any]
    lists: dict[str, list[str]]
    ini_options: list[str]
    words: list[str]
    paths: list[str]
    testpaths: list[Path]


def main(inputs: Mapping[str, str]) -> int:
    """Run the gate, given the action's inputs, and add its verdict to the job's summary."""
    # An empty folder with settings of its own keeps the project's tests out of the run.
    folder = Path(tempfile.mkdtemp())
    (folder / "pytest.ini").write_text("[pytest]\n")
    isolation = [f"--config-file={folder / 'pytest.ini'}", str(folder)]
    try:
        arguments = [*isolation, *_arguments(inputs, project_settings())]
        settings = read_settings(arguments)
        options = make_options(settings.given, {}, ())
        if not options.has_gate:
            raise SynrdError(_NO_GATE)
    except SynrdError as error:
        print(f"synrd: {error}.", file=sys.stderr)
        _summarize(inputs, f"## Epistemic parity\n\n**Nothing was run:** {error}.\n")
        return 4
    report = folder / "summary.md"
    command = [sys.executable, "-m", "pytest", *arguments, f"--synrd-markdown={report}"]
    if _may_be_private([word for word in settings.words if word not in isolation], options):
        return _run_unseen(command, folder / "run.log", inputs, options)
    status = subprocess.run(command, check=False).returncode
    if report.exists():
        _summarize(inputs, report.read_text("utf-8"))
    return status


def _arguments(inputs: Mapping[str, str], project: ProjectSettings) -> list[str]:
    """The project's settings, and then the inputs, which beat them."""
    typed = list(filter(None, inputs["ARGUMENTS"].splitlines()))
    values = {
        "synth": [inputs["SYNTH"]],
        "eps": [inputs["EPS"]] if inputs["EPS"] else project.lists["eps"],
        "json": [inputs["RESULTS"]],
        "baseline": [inputs["BASELINE"]],
        "study": [inputs["STUDY"]],
    }
    findings = _findings_files(map(Path, project.paths))
    has_studies = "study" in project.given or "bundled" in project.given
    if inputs["STUDY"] == "auto":
        values["study"] = [] if has_studies else ["offline"]
    elif not inputs["STUDY"] and not findings and not any(map(_names_a_path, typed)):
        findings = _findings_files(project.testpaths)
    # A baseline that every run replaced would gate nothing, so `accept` is never inherited.
    ignored = ["accept", *(() if inputs["STUDY"] == "auto" else ("study", "bundled"))]
    flags = [f"{flag(name)}={each}" for name, given in values.items() for each in given if each]
    return [*_ini_overrides(project, ignored), *flags, *findings, *typed]


def _ini_overrides(project: ProjectSettings, ignored: list[str]) -> Iterator[str]:
    for name, value in project.given.items():
        if name not in ignored:
            parts = map(str, value if isinstance(value, tuple) else [value])
            yield f"--override-ini=synrd_{name}=" + ("/" if name == "shard" else ",").join(parts)
    if own_options := [*project.ini_options, *project.lists["option"]]:
        yield "--override-ini=synrd_option=" + "\n".join(own_options)


def _findings_files(paths: Iterable[Path]) -> list[str]:
    """The findings files among some paths, and the test files under them that are."""
    files = []
    for path in (Path(str(each).partition("::")[0]) for each in paths):
        inside = (*path.rglob("test_*.py"), *path.rglob("*_test.py"))
        files += sorted(inside) if path.is_dir() else [path] if path.suffix == ".py" else []
    return [str(each) for each in files if declares_findings(each)]


def _names_a_path(word: str) -> bool:
    exists = os.path.exists(word.partition("::")[0])  # noqa: PTH110 (a word can be too long for it)
    return exists or word == "--pyargs" or word.startswith("@")


def _may_be_private(words: list[str], options: Options) -> bool:
    """Doubt counts as private."""
    if any(map(_names_a_path, words)):
        return True
    if options.baseline is None or not options.baseline.exists():
        return False
    try:
        return not options.baseline.is_file() or file.load(options.baseline)["private"]
    except SynrdError:
        return True


def _run_unseen(command: list[str], log: Path, inputs: Mapping[str, str], options: Options) -> int:
    # Other plugins write to the summary too, if they can find it.
    environment = {key: text for key, text in os.environ.items() if key != "GITHUB_STEP_SUMMARY"}
    log.touch(mode=0o600)
    with log.open("wb") as output:
        done = subprocess.run(command, stdout=output, stderr=output, env=environment, check=False)
    verdicts = {0: "The gate passed.", 1: "The gate failed."}
    if options.accept:
        verdicts = {0: "This run was recorded as the baseline.", 1: "The run failed."}
    stopped = f"The gate failed: the run stopped with status {done.returncode}."
    verdict = verdicts.get(done.returncode, stopped)
    _summarize(inputs, f"## Epistemic parity\n\n**{verdict}** {_WHY_HIDDEN}\n")
    print(
        f"{verdict} {_WHY_HIDDEN} Read {log} on the runner, or repeat the run where the table is."
    )
    return done.returncode


def _summarize(inputs: Mapping[str, str], text: str) -> None:
    with Path(inputs["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as summary:
        summary.write(text)


def project_settings() -> ProjectSettings:
    """The settings of the working directory's ini file alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        return read_settings(["--override-ini=required_plugins="])


def read_settings(arguments: list[str]) -> ProjectSettings:
    """Let pytest find and parse its settings, and stop it before it imports any conftest.py."""
    try:
        pytest.main(["--assert=plain", "--capture=no", *arguments], plugins=[_Reader()])
    except _Read as read:
        return read.args[0]
    raise SynrdError("pytest could not read its settings")


class _Read(Exception):
    """Carries the settings out of pytest."""


class _Reader:
    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> None:
        config, parsed = early_config, early_config.known_args_namespace
        patterns = [str(config.rootpath / each) for each in config.getini("testpaths")]
        found = [path for each in patterns for path in glob(each, recursive=True)]  # noqa: PTH207
        settings = ProjectSettings(
            given=given_values(config, parsed),
            lists={name: getattr(parsed, f"synrd_{name}") or [] for name in LISTS},
            ini_options=ini_lines(config, "synrd_option"),
            words=list(args),
            paths=list(parsed.file_or_dir),
            testpaths=sorted(map(Path, found)),
        )
        raise _Read(settings)


if __name__ == "__main__":
    sys.exit(main(os.environ))
