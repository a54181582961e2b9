"""The process that owns the terminal: it gathers the evidence of the tests, and ends the run."""

import json
import time
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.fitting.progress import ProgressDisplay
from synrd_pytest.labels import listed
from synrd_pytest.plugin.junit import add_gate_cases, make_junit_private
from synrd_pytest.plugin.state import State, cell_of, usage_errors
from synrd_pytest.report import terminal
from synrd_pytest.results.assemble import no_evidence
from synrd_pytest.results.document import Document, Evidence, Notice, Shard
from synrd_pytest.results.notices import notice, shard_notice
from synrd_pytest.run.reporter import Reporter, baseline_warnings, require_baseline

CONTROLLER = pytest.StashKey["Controller"]()

_CHECKPOINT_SECONDS = 60
_NO_FAILURE = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


class Controller:
    """Registered under --synth, in the process that is not an xdist worker."""

    def __init__(self, state: State) -> None:
        self._state, self._options = state, state.options
        require_baseline(state.options)
        self._reporter = Reporter(state.options)
        self._reporter.start()
        try:
            self._reporter.describe(state.runner.synthesizers.values())
        except SynrdError:
            self._reporter.abandon()
            raise
        self._pieces: dict[str, Evidence] = {}
        self._own = no_evidence()
        self._uncollected: list[str] = []
        self.document: Document | None = None
        self._saved = time.monotonic()
        self._display: ProgressDisplay | None = None
        # Read now, since pytest rewrites its record of failures as the run goes.
        rerun = getattr(state.config.option, "lf", False)
        self._only_failures = bool(rerun and state.config.cache.get("cache/lastfailed", {}))

    def pytest_report_header(self) -> list[str]:
        warnings = list(baseline_warnings(self._options))
        if self._options.dask:
            warnings.append(f"the real tables travel to the workers of {self._options.dask}")
        return [f"synrd: warning: {warning}" for warning in warnings]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if screen := session.config.pluginmanager.get_plugin("terminalreporter"):
            self._display = ProgressDisplay(1, lambda text: screen.write(f"\n{text}\n", flush=True))
            self._state.progress.file = self._display.file
            session.config.add_cleanup(self._display.close)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._uncollected.append(report.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        """Make the audits once the tests have left the cores free."""
        if self._options.dask:
            self._check_cluster(session)
        outcome, shard = (yield), self._options.shard
        if self._options.audit and (shard is None or shard[0] == 1):
            from synrd_pytest.run.auditing import audits_of

            self._state.progress.on_change = self._display.log_if_due if self._display else None
            for record in audits_of(self._state.runner):
                self._own["audits"].append(record)
        return outcome

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._display:
            self._display.erase()
            self._display.log_if_due()
        if not hasattr(report, "synrd"):
            return
        parcel = json.loads(report.synrd)
        self._state.inventory = parcel["inventory"]
        if earlier := self._pieces.get(report.nodeid):
            # A plugin has run the test again. Only its first run recorded the cell's fits.
            for key in ("studies", "fits", "fidelity", "rules", "invented", "discoveries"):
                parcel["evidence"][key] = parcel["evidence"][key] or earlier[key]
        self._pieces[report.nodeid] = parcel["evidence"]
        if time.monotonic() - self._saved > _CHECKPOINT_SECONDS:
            self._reporter.checkpoint(self._pieces.values(), self._shard())
            self._saved = time.monotonic()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["synrd_run"] = self._state.run_id
        node.workerinput["synrd_progress"] = self._state.progress.file
        node.workerinput["synrd_loadgroup"] = node.config.option.dist == "loadgroup"

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        self._state.inventory = output.get("synrd_inventory", self._state.inventory)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """This comes before the JUnit file is written, so that the gates can be in it."""
        if self._display:
            self._display.close()
        if session.exitstatus == pytest.ExitCode.USAGE_ERROR:
            self._reporter.abandon()
            return
        losses = list(self._losses(session))
        self._own["skipped"] = self._state.inventory["skipped"]
        self.document, passed = self._reporter.finish(
            [self._own, *self._pieces.values()],
            [*losses, *self._omissions()],
            self._shard(),
            tests_failed=session.exitstatus not in _NO_FAILURE,
        )
        if self.document["private"]:
            make_junit_private(session.config)
        add_gate_cases(session.config, self.document["gates"])
        if session.exitstatus in _NO_FAILURE:
            if losses or not passed:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
            elif self._state.inventory["elsewhere"]:
                session.exitstatus = pytest.ExitCode.OK  # A shard may have nothing to do.

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        """The outermost wrapper, so that the gates' verdicts come after pytest's own summary."""
        yield
        if self.document is None:
            return
        terminalreporter.section("epistemic parity")
        for line in terminal.lines(self._reporter.summary(self.document)):
            terminalreporter.line(line.text, **({line.style: True} if line.style else {}))

    def _check_cluster(self, session: pytest.Session) -> None:
        """Stop on a wrong or unsafe address. Under xdist, each worker admits its own studies."""
        runner = self._state.runner
        fitted: list[Any] = [item for item in getattr(session, "items", ()) if cell_of(item)]
        with usage_errors():
            for study in dict.fromkeys(item.module.study for item in fitted):
                runner.admit(study)
            runner.queue.plan(())  # This connects.

    def _shard(self) -> Shard | None:
        if self._options.shard is None:
            return None
        index, count = self._options.shard
        return {"index": index, "count": count, "plan": self._state.inventory["digest"]}

    def _losses(self, session: pytest.Session) -> Iterator[Notice]:
        """Evidence that the run set out to get, and did not."""
        inventory = self._state.inventory
        if self._uncollected:
            yield notice("uncollected", f"{listed(self._uncollected)} could not be collected")
        if len(self._pieces) < inventory["selected"]:
            count = f"{len(self._pieces)} of {inventory['selected']}"
            yield notice("unfinished", f"only {count} tests of findings gave a result")
        elif self._uncollected:
            return
        elif session.exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR):
            yield notice("interrupted", "it was interrupted")
        elif self._is_idle():
            yield notice("empty", "it scored no finding")

    def _is_idle(self) -> bool:
        """Whether --synth came to nothing. Plain tests are work, but they make no results file."""
        inventory = self._state.inventory
        if inventory["elsewhere"] or any(piece["results"] for piece in self._pieces.values()):
            return False
        return bool(self._options.json) or not inventory["plain"]

    def _omissions(self) -> Iterator[Notice]:
        """Evidence that the user chose to go without."""
        inventory = self._state.inventory
        if (chosen := inventory["selected"] + inventory["elsewhere"]) < inventory["collected"]:
            count = f"{chosen} of {inventory['collected']}"
            yield notice("selection", f"{count} tests of findings were selected")
        elif self._only_failures:
            yield notice("selection", "--lf selected only what failed last time")
        if shard := self._shard():
            yield shard_notice(shard)
