"""The runner: one process's real tables, synthesizers and fits, and the scoring of its cells."""

import sys
import uuid
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from synrd_pytest.audit import copying
from synrd_pytest.errors import FitError, SynrdError, TableMissing
from synrd_pytest.fitting import routes
from synrd_pytest.fitting.dask import DaskExecutor
from synrd_pytest.fitting.local import LocalExecutor, available_cores
from synrd_pytest.fitting.progress import Progress, shown_on_stderr
from synrd_pytest.fitting.queue import Executor, FitQueue
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.options import Options
from synrd_pytest.parity.measurements import Behaviour, Result
from synrd_pytest.parity.observe import Analyst, Observation
from synrd_pytest.parity.score import failed, score
from synrd_pytest.results.assemble import no_evidence
from synrd_pytest.results.document import BINNED, Evidence, budget_explains_copies
from synrd_pytest.run.binning import costly_bins
from synrd_pytest.run.cell import (
    Cell,
    CellKey,
    CellObservations,
    CellWatcher,
    FitCounter,
    evaluate_fits,
)
from synrd_pytest.run.discoveries import DiscoverySearch
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.run.outputs import cache_here, temporary_folder
from synrd_pytest.run.probing import probe
from synrd_pytest.run.recording import FitRecorder, NotDownloaded
from synrd_pytest.study.findings import Finding, columns_of
from synrd_pytest.study.sources import Download, data_folder, table_path
from synrd_pytest.study.study import Study, is_own
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

__tracebackhide__ = True


@dataclass
class CellScores:
    """One pass over a cell: each finding's result, other evidence, and what the fits printed."""

    results: dict[Finding, Result]
    evidence: Evidence
    output: str


class Runner:
    """Loads each real table once, and has each fit made once. `close` ends what it started.

    `cache` gives the folder of stored draws when it is first needed. All the processes of one run
    share its `run_id`, and the cores are divided among its `processes`.
    """

    def __init__(
        self,
        options: Options,
        cache: Callable[[], Path],
        *,
        progress: Progress | None = None,
        run_id: str | None = None,
        processes: int = 1,
    ) -> None:
        self.options = options
        self.progress = progress or Progress()
        self._cache, self._run_id = cache, run_id or uuid.uuid4().hex
        self._workers = max(1, (options.workers or available_cores()) // processes)
        self._studies: dict[Study, LoadedStudy | SynrdError] = {}
        self._real: dict[Finding, Observation] = {}
        self._analyst: tuple[Hashable, Analyst] | None = None
        self._behaviour: dict[Finding, Behaviour | SynrdError] = {}
        self._private_studies: set[str] = set()
        self._recorded: set[CellKey] = set()
        self._search = DiscoverySearch(thorough=options.discoveries)
        self._closing = ExitStack()
        self.synthesizers: dict[str, Synthesizer] = {}
        for name, choice in options.synthesizers.items():
            self.synthesizers[name] = registry.resolve(choice.spec, choice.options)
            self._closing.callback(self.synthesizers[name].close)
        if options.audit:
            _check_audit(self.synthesizers.values(), options.audit_fits)

    def close(self) -> None:
        """End the fits that are under way, and every child process."""
        self._closing.close()

    @cached_property
    def queue(self) -> FitQueue:
        """The queue of fits. Its first use connects to the cluster, if there is one."""
        executor: Executor
        if self.options.dask:
            executor = DaskExecutor(self.options.dask, self._private_studies)
        else:
            executor = LocalExecutor(self._workers)
        max_bytes = int(self.options.cache_size * 1e9)
        store = DrawStore(
            self._cache(), self._run_id, max_bytes, self._private_studies, executor.variables
        )
        queue = FitQueue(store, executor)
        self._closing.callback(queue.close)
        return queue

    def admit(self, study: Study) -> None:
        """Keep an own study's draws private, and refuse it if its rows would travel unencrypted."""
        if not is_own(study):
            return
        self._private_studies.add(study.id)
        address = self.options.dask
        if not address or all(each.runs_locally for each in self.synthesizers.values()):
            return
        if not routes.is_safe(address):  # This needs no connection.
            raise SynrdError(routes.refusal(study.id, "scheduler", address))
        if isinstance(executor := self.queue.executor, DaskExecutor):
            executor.require_safe_route(study.id)

    def may_have(self, study: Study) -> bool:
        """Whether a study's table is here or on its way, without loading it."""
        if not isinstance(study.data, Download) or self.options.download:
            return True
        return table_path(study.id, self.options.data).exists()

    def load(self, study: Study, declared: Sequence[Finding], *, bar: bool = False) -> LoadedStudy:
        """A study with its real table. A failure to load it is raised each time."""
        if study not in self._studies:
            try:
                self.admit(study)
                is_read = any(each.reads_workload for each in self.synthesizers.values())
                self._studies[study] = LoadedStudy(
                    study, self._table(study, bar), declared, is_read
                )
            except SynrdError as error:
                self._studies[study] = error
        if isinstance(found := self._studies[study], SynrdError):
            raise found
        return found

    def cell(self, loaded: LoadedStudy, synthesizer: str, epsilon: float) -> Cell:
        """A study under one of the run's synthesizers."""
        return Cell(loaded, self.synthesizers[synthesizer], epsilon, self.options.settings)

    def look_ahead(self, cells: Iterable[Cell]) -> None:
        """Let idle workers start on the cells that come next. `cells` is read as needed."""
        self.queue.plan((cell.synthesizer, job) for cell in cells for job in _jobs_if_any(cell))

    def draw_all(
        self, synthesizer: Synthesizer, jobs: Sequence[Job]
    ) -> Iterator[tuple[Draw, bool]]:
        """The rows of each job in turn, and whether they came from an earlier run."""
        return self.queue.draw_all(synthesizer, jobs)

    def one_thread(self) -> AbstractContextManager[Any]:
        """Workers then share the cores, and sums come out the same however many there are."""
        return self._thread_pools.limit(limits=1)

    def observe_real(
        self, loaded: LoadedStudy, finding: Finding, set_up: Hashable | None = ()
    ) -> Observation:
        """What a finding gives on the real table.

        Findings with an equal `set_up` share their `per_table` values, and are each run once.
        With None, nothing is shared or kept.
        """
        with self.one_thread():
            if set_up is None:
                return Analyst(loaded.table).observe(finding)
            if finding not in self._real:
                if self._analyst is None or self._analyst[0] != (loaded, set_up):
                    self._analyst = (loaded, set_up), Analyst(loaded.table)
                self._real[finding] = self._analyst[1].observe(finding)
        return self._real[finding]

    def behaviour(
        self, loaded: LoadedStudy, real: Mapping[Finding, Observation]
    ) -> dict[Finding, Behaviour | SynrdError]:
        """What each finding does on the probe tables, or why it cannot fail."""
        if fresh := {each: seen for each, seen in real.items() if each not in self._behaviour}:
            self._behaviour |= probe(loaded, fresh)
        return {finding: self._behaviour[finding] for finding in real}

    def score(self, cell: Cell, real: Mapping[Finding, Observation]) -> CellScores:
        """Score some of a cell's findings, given what each gave on the real table.

        The first pass over a cell also records its fits, and alone counts towards the progress.
        """
        jobs, is_first = cell.jobs(), cell.key not in self._recorded
        recorder = FitRecorder(cell, with_detail=self.options.can_meet_a_baseline)
        watchers: list[CellWatcher] = []
        if is_first:
            watchers += [recorder, FitCounter(self.progress.advance, len(jobs))]
        scanner = None
        with self.one_thread():
            if is_first or (self.options.discoveries and any(each.declared.null for each in real)):
                watchers.append(scanner := self._search.watcher(cell))
            behaviour = self.behaviour(cell.loaded, real)
            draws = self.draw_all(cell.synthesizer, jobs)
            evaluation = evaluate_fits(cell.loaded, jobs, draws, list(real), watchers)
            self._recorded.add(cell.key)
            evidence = recorder.evidence() if is_first else no_evidence()
            if doubted := list(filter(budget_explains_copies, evidence["fits"])):
                is_copier = self._copies_invented_rows(cell.synthesizer, jobs[0])
                for fit in doubted:
                    fit["copies_invented_rows"] = is_copier
            if scanner and not evaluation.failure:
                evidence["invented"] = [self._search.invented(cell, scanner.scan)]
                if self.options.discoveries:
                    scan = self._search.record(cell, scanner.scan, real, evaluation.observations)
                    evidence["discoveries"] = [scan]
            results = {
                each: _result(cell, each, real[each], evaluation, behaviour[each]) for each in real
            }
            _name_costly_bins(cell, real, results)
        return CellScores(results, evidence, "".join(evaluation.outputs))

    def _copies_invented_rows(self, synthesizer: Synthesizer, like: Job) -> bool:
        """Whether one more fit shows a copier. One that cannot be made shows nothing."""
        if (
            synthesizer.runs_locally
            or not synthesizer.takes_budget
            or synthesizer.about.claim == "none"
        ):
            return False
        job = copying.invented_job(like)
        try:
            draw, _ = self.queue.draw(synthesizer, job)
        except FitError:
            return False
        return copying.is_copied(job, draw.table(job, 0))

    def _table(self, study: Study, bar: bool) -> Any:
        folder = data_folder(self.options.data)
        if isinstance(study.data, Download) and self.options.download:
            from synrd_pytest.study.download import fetch

            fetch(study, folder, progress=bar and sys.stderr.isatty())
        try:
            return study.load(folder)
        except TableMissing:
            raise NotDownloaded from None

    @cached_property
    def _thread_pools(self) -> Any:
        return ThreadpoolController()


@contextmanager
def open_runner(options: Options, *, cached: bool = True) -> Iterator[Runner]:
    """For a `synrd` command: a runner with the working directory's cache, and progress."""
    with ExitStack() as cleanup:
        progress = cleanup.enter_context(shown_on_stderr())
        cache = partial(cache_here if cached else temporary_folder, cleanup)
        with closing(Runner(options, cache, progress=progress)) as runner:
            yield runner


def _check_audit(synthesizers: Iterable[Synthesizer], fits: int | None) -> None:
    """Refuse an audit that cannot be made."""
    from synrd_pytest.audit.plan import check_fits
    from synrd_pytest.audit.repeating import CANNOT_REFIT

    for synthesizer in synthesizers:
        if synthesizer.about.claim != "none":
            check_fits(fits, synthesizer.about)
        if synthesizer.runs_locally and synthesizer.about.claim != "none":
            raise SynrdError(
                f"{synthesizer.about.name} cannot be audited: {CANNOT_REFIT}. Score these tables "
                "without an audit, and give the class or command that made them to `synrd audit`"
            )


def _jobs_if_any(cell: Cell) -> list[Job]:
    try:
        return cell.jobs()
    except SynrdError:  # The cell reports this when its turn comes.
        return []


def _result(
    cell: Cell,
    finding: Finding,
    real: Observation,
    evaluation: CellObservations,
    behaviour: Behaviour | SynrdError,
) -> Result:
    study, name, epsilon = cell.key
    if isinstance(behaviour, SynrdError):
        return failed(finding, name, epsilon, str(behaviour))
    if evaluation.failure:
        reason = f"fit {evaluation.failed_fit + 1} of {study} failed: {evaluation.failure}"
        return failed(finding, name, epsilon, reason)
    try:
        fits, threshold = evaluation.observations[finding], cell.settings.threshold
        result = score(finding, real, fits, synthesizer=name, epsilon=epsilon, threshold=threshold)
    except SynrdError as error:
        return failed(finding, name, epsilon, str(error))
    result["behaviour"] = behaviour
    result["columns"] = columns_of(finding)
    return result


def _name_costly_bins(
    cell: Cell, real: Mapping[Finding, Observation], results: dict[Finding, Result]
) -> None:
    if (cell.synthesizer.about.spec or cell.synthesizer.about.name) != BINNED:
        return
    worse = ("drifted", "lost", "fragile")
    if missed := {each: real[each] for each in real if results[each]["verdict"] in worse}:
        for finding, columns in costly_bins(cell.loaded, missed).items():
            results[finding]["costly_bins"] = columns
