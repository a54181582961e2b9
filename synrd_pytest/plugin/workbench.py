"""Runs the findings that pytest's items ask for, sharing tables and fits among them.

A cell's first item runs all the cell's findings, table by table, and the later items read their
share. That holds one table and its `per_table` values in memory, not those of every draw.
"""

import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property
from types import ModuleType
from typing import Any, cast

import pytest
from threadpoolctl import ThreadpoolController

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.cell import Cell, Evaluation, Subject, Tables, evaluate_cell
from synrd_pytest.parity.discoveries import DiscoverySearch
from synrd_pytest.parity.document import no_evidence
from synrd_pytest.parity.observe import Analyst, Observation
from synrd_pytest.parity.rates import grouped
from synrd_pytest.parity.records import Evidence
from synrd_pytest.parity.score import check_real, failed, score, why_unreplicated
from synrd_pytest.plugin import progress
from synrd_pytest.plugin.selection import CellKey, cell_of
from synrd_pytest.plugin.state import FINDING, Run, Setting, setting_of
from synrd_pytest.plugin.supply import Supply
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Job, Synthesizer

__tracebackhide__ = True

# With one of these, an item needs its own set-up before its finding can run.
_OWN_SETUP = ("skip", "skipif", "xfail", "usefixtures", "filterwarnings")


class Workbench:
    """One process's tables, fits and observations."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._supply = Supply(run)
        self.synthesizers = {
            name: registry.resolve(name, own) for name, own in run.options.synthesizers.items()
        }
        self._cells: dict[CellKey | None, list[pytest.Item]] = {}
        self._analyst: tuple[Subject, Analyst] | None = None
        self._real: dict[Finding, Observation] = {}
        self._shared: dict[CellKey | None, Evaluation] = {}
        self._started: set[CellKey | None] = set()
        self._search = DiscoverySearch(self._supply.draw)

    def expect(self, items: Sequence[pytest.Item]) -> None:
        """Take note of the items that will run."""
        self._cells = grouped((item for item in items if FINDING in item.stash), cell_of)
        studies = (items[0].stash[FINDING].study for items in self._cells.values())
        cells = sum(map(self._supply.may_have, studies))
        progress.expect(self._run.progress_file, cells * self._run.options.settings.fits)

    def subject(self, module: ModuleType) -> Subject:
        """A module's study with its real table."""
        return self._supply.subject(module)

    def tables(self, module: ModuleType, setting: Setting) -> Tables:
        """The synthetic tables of a module's study."""
        return Tables(self._cell(module, setting), self._supply.draw)

    def check(self, item: pytest.Function) -> str | None:
        """Run an item's finding on the real table. Returns why it is unreplicated, if it is."""
        finding = _with_fixtures(item)
        return why_unreplicated(finding, self._on_real(item, finding))

    def score(self, item: pytest.Function, setting: Setting) -> Evidence:
        """Score an item's finding. The evidence has one result, and the fits made for it."""
        finding, cell = _with_fixtures(item), self._cell(item.module, setting)
        real, evidence = self._on_real(item, finding), no_evidence()
        evaluation = self._shared.get(key := cell_of(item))
        if evaluation is None or not (evaluation.failure or finding in evaluation.observations):
            together = [finding, *self._companions(item, finding)]
            evaluation = self._evaluate(cell, together, evidence, first=key not in self._started)
            self._started.add(key)
            if _needs_nothing(item) or evaluation.failure:
                self._shared[key] = evaluation
        name, epsilon = setting.synthesizer, setting.epsilon
        try:
            if evaluation.failure:
                raise SynrdError(evaluation.failure)
            fits, threshold = evaluation.observations.pop(finding), cell.settings.threshold
            result = score(
                finding, real, fits, synthesizer=name, epsilon=epsilon, threshold=threshold
            )
        except SynrdError as error:
            result = failed(finding, name, epsilon, str(error))
        evidence["results"].append(result)
        return evidence

    def _cell(self, module: ModuleType, setting: Setting) -> Cell:
        synthesizer, settings = self.synthesizers[setting.synthesizer], self._run.options.settings
        return Cell(self.subject(module), synthesizer, setting.epsilon, settings)

    def _on_real(self, item: pytest.Function, finding: Finding) -> Observation:
        subject = self.subject(item.module)
        if finding not in self._real:
            if self._analyst is None or self._analyst[0] is not subject:
                self._analyst = subject, Analyst(subject.table)
            with self._one_thread():
                self._real[finding] = self._analyst[1].observe(finding)
        check_real(finding, self._real[finding])
        return self._real[finding]

    def _companions(self, item: pytest.Function, own: Finding) -> Iterator[Finding]:
        """The cell's other findings that can run now. A faulty one is left to its own item."""
        if not _needs_nothing(item):
            # Its fixtures, a patch for one, must not reach the others.
            return
        for other in cast(list[pytest.Function], self._cells.get(cell_of(item), [])):
            if (finding := other.stash[FINDING]) is not own and _needs_nothing(other):
                with suppress(Exception, SystemExit, pytest.fail.Exception, pytest.skip.Exception):
                    self._on_real(other, finding)
                    yield finding

    def _evaluate(
        self, cell: Cell, findings: list[Finding], evidence: Evidence, *, first: bool
    ) -> Evaluation:
        """`first` marks a cell's first pass, which alone counts towards the progress."""
        self._supply.plan(self._work(cell))
        file = self._run.progress_file if first else None
        with self._one_thread():
            if self._run.options.discoveries and (first or any(f.declared.null for f in findings)):
                evaluation = self._search.evaluate(cell, findings, lambda: progress.advance(file))
            else:
                draw = self._supply.draw
                evaluation = evaluate_cell(
                    cell, findings, draw, on_fit=lambda: progress.advance(file)
                )
        sys.stdout.write(evaluation.output)
        evidence["fits"], evidence["studies"] = evaluation.fits, [cell.subject.record]
        evidence["discoveries"] = [evaluation.discoveries] if evaluation.discoveries else []
        return evaluation

    def _work(self, current: Cell) -> Iterator[tuple[Synthesizer, Job]]:
        """The fits to come, in order. An xdist worker knows only those of its current cell."""
        yield from ((current.synthesizer, job) for job in current.jobs())
        for key, (item, *_) in () if self._run.is_worker else self._cells.items():
            if key not in self._started and (setting := setting_of(item)):
                with suppress(Exception):  # The cell's own items will report it.
                    cell = self._cell(cast(pytest.Function, item).module, setting)
                    yield from ((cell.synthesizer, job) for job in cell.jobs() if cell != current)

    @cached_property
    def _thread_pools(self) -> Any:
        return ThreadpoolController()

    def _one_thread(self) -> AbstractContextManager[Any]:
        """Workers then share the cores, and sums come out the same however many there are."""
        return self._thread_pools.limit(limits=1)


def _fixture_names(item: pytest.Function) -> list[str]:
    arguments = inspect.signature(item.obj).parameters
    given = item.stash[FINDING].parameters
    return [name for name in arguments if name in item.fixturenames and name not in given]


def _needs_nothing(item: pytest.Function) -> bool:
    marked = any(item.get_closest_marker(name) for name in _OWN_SETUP)
    return not (marked or item.cls or _fixture_names(item))


def _with_fixtures(item: pytest.Function) -> Finding:
    finding = item.stash[FINDING]
    fixtures = {name: item.funcargs[name] for name in _fixture_names(item)}
    if item.instance is not None and inspect.ismethod(item.obj):
        fixtures[next(iter(inspect.signature(item.function).parameters))] = item.instance
    return replace(finding, fixtures=fixtures) if fixtures else finding
