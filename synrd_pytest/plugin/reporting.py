"""The controller's side of a run: gathering evidence, judging it, and writing the reports."""

import json
import os
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity import gates
from synrd_pytest.parity.cell import describe_synthesizer
from synrd_pytest.parity.compare import compare
from synrd_pytest.parity.document import assemble, describe_settings, no_evidence
from synrd_pytest.parity.merge import shard_note
from synrd_pytest.parity.records import Document, Evidence, Gate, Shard
from synrd_pytest.parity.warnings import listed
from synrd_pytest.plugin.progress import Progress
from synrd_pytest.plugin.state import Run
from synrd_pytest.report import file, terminal
from synrd_pytest.report.views import write_view
from synrd_pytest.synthesizers.protocol import Synthesizer

_CHECKPOINT_SECONDS = 60


class Reporter:
    """Registered under --synth, in the process that owns the terminal."""

    def __init__(self, run: Run, synthesizers: Sequence[Synthesizer]) -> None:
        self._run, self._options = run, run.options
        views = {
            "json": run.options.json,
            "markdown": run.options.markdown,
            "html": run.options.html,
        }
        self._outputs = {view: path for view, path in views.items() if path}
        _check_outputs(list(self._outputs.values()), run.options.baseline)
        self._baseline = file.load(run.options.baseline) if run.options.baseline else None
        self._header = no_evidence()
        self._header["synthesizers"] = list(map(describe_synthesizer, synthesizers))
        self._pieces: dict[str, Evidence] = {}
        self._failed: list[str] = []
        self._uncollected: list[str] = []
        self._document: Document | None = None
        self._written: list[terminal.Line] = []
        self._saved = time.monotonic()
        self._progress: Progress | None = None
        # Read now, since pytest rewrites its record of failures as the run goes.
        rerun = getattr(run.config.option, "lf", False)
        self._only_failures = bool(rerun and run.config.cache.get("cache/lastfailed", {}))

    def pytest_report_header(self) -> list[str]:
        if not self._options.dask:
            return []
        return [f"synrd: warning: the real tables travel to the workers of {self._options.dask}"]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._progress = Progress(session.config.pluginmanager.get_plugin("terminalreporter"))
        self._run.progress_file = self._progress.file
        session.config.add_cleanup(self._progress.close)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._uncollected.append(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._progress:
            self._progress.before_report()
        if not hasattr(report, "synrd"):
            return
        parcel = json.loads(report.synrd)
        self._run.plan, self._pieces[report.nodeid] = parcel["plan"], parcel["evidence"]
        if report.failed:
            self._failed += map(gates.finding_name, parcel["evidence"]["results"])
        if "json" in self._outputs and time.monotonic() - self._saved > _CHECKPOINT_SECONDS:
            # What a killed run leaves behind.
            self._write("json", self._assemble(["it had not finished"]))
            self._saved = time.monotonic()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._run.plan = getattr(node, "workeroutput", {}).get("synrd_plan", self._run.plan)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._progress:
            self._progress.close()
        if session.exitstatus == pytest.ExitCode.USAGE_ERROR:
            return  # Nothing ran, so an earlier report is worth more than an empty one.
        losses = list(self._losses(session))
        self._document = self._assemble([*losses, *self._omissions()])
        self._document["gates"] = list(self._gates(self._document, losses))
        self._written = []
        written = [self._write(view, self._document) for view in self._outputs]
        passed = all(written) and all(gate["passed"] for gate in self._document["gates"])
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            if losses or not passed:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
            elif self._run.plan["elsewhere"]:
                session.exitstatus = pytest.ExitCode.OK  # A shard may have nothing to do.

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        """The outermost wrapper, so that the gates' verdicts come after pytest's own summary."""
        yield
        if self._document is None:
            return
        terminalreporter.section("epistemic parity")
        lines = [*terminal.summary_lines(self._document), *self._written]
        for line in (*lines, *terminal.gate_lines(self._document["gates"])):
            terminalreporter.line(line.text, **({line.style: True} if line.style else {}))

    def _assemble(self, partial: list[str]) -> Document:
        header = self._header.copy()
        header["partial"] = partial
        settings = describe_settings(self._options.settings, self._shard())
        return assemble(settings, [header, *self._pieces.values()])

    def _shard(self) -> Shard | None:
        if self._options.shard is None:
            return None
        index, count = self._options.shard
        return {"index": index, "count": count, "plan": self._run.plan["digest"]}

    def _losses(self, session: pytest.Session) -> Iterator[str]:
        """Evidence that the run set out to get, and did not."""
        selected = self._run.plan["selected"]
        if self._uncollected:
            yield f"{listed(self._uncollected)} could not be collected"
        if len(self._pieces) < selected:
            yield f"only {len(self._pieces)} of {selected} tests of findings gave a result"
        elif session.exitstatus == pytest.ExitCode.INTERRUPTED and not self._uncollected:
            yield "it was interrupted"

    def _omissions(self) -> Iterator[str]:
        """Evidence that the user chose to go without."""
        plan = self._run.plan
        if (chosen := plan["selected"] + plan["elsewhere"]) < plan["collected"]:
            yield f"{chosen} of {plan['collected']} tests of findings were selected"
        elif self._only_failures:
            yield "--lf selected only what failed last time"
        if shard := self._shard():
            yield shard_note(shard)

    def _gates(self, document: Document, losses: list[str]) -> Iterator[Gate]:
        options = self._options
        if options.strict:
            # Each finding stands alone here, so a chosen few can pass.
            failures = [f"the run is partial: {why}" for why in losses]
            failures += [f"these failed: {listed(self._failed)}"] * bool(self._failed)
            idle = not document["results"] and not self._run.plan["elsewhere"]
            yield gates.gate("strict", failures + ["the run scored no finding"] * idle)
        yield from gates.rate_gates(document, options.fail_under, options.fail_under_tolerance)
        if self._baseline:
            yield compare(self._baseline, document)

    def _write(self, view: str, document: Document) -> bool:
        path = self._outputs[view]
        try:
            write_view(view, document, path)
        except OSError as error:
            self._written += terminal.wrap(f"Could not write {path}: {error.strerror}", "red")
            return False
        here = self._run.config.invocation_params.dir
        self._written += terminal.wrap(
            f"Wrote {path.relative_to(here) if path.is_relative_to(here) else path}"
        )
        return True


def _check_outputs(paths: list[Path], baseline: Path | None) -> None:
    """Refuse now what would fail, or destroy something, after a long run."""
    taken = {baseline.resolve(): "the baseline"} if baseline else {}
    for path in paths:
        nearest = next(folder for folder in path.parents if folder.exists())
        if path.is_dir():
            raise SynrdError(f"cannot write the report {path}: it is a folder")
        if not nearest.is_dir() or not os.access(path if path.exists() else nearest, os.W_OK):
            raise SynrdError(f"cannot write the report {path}: {nearest} is not a writable folder")
        if path.resolve() in taken:
            raise SynrdError(f"the report {path} would overwrite {taken[path.resolve()]}")
        taken[path.resolve()] = "another report"
