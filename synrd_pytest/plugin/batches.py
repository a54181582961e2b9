"""Running the findings that pytest's items ask for, several at a time where that is safe.

A cell's first item runs all the cell's findings that need the same set-up, table by table, and the
later items read their share. That holds one table and its `per_table` values in memory, and not
those of every draw.
"""

import inspect
import sys
from collections.abc import Hashable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import pytest

from synrd_pytest.parity.measurements import Result
from synrd_pytest.parity.observe import Observation, is_interruption
from synrd_pytest.parity.rates import grouped
from synrd_pytest.parity.score import check_real, why_unreplicated
from synrd_pytest.plugin.releasability import watching
from synrd_pytest.plugin.state import (
    FINDING,
    SETTING,
    STATE,
    CellParameter,
    State,
    cell_of,
    setting_of,
)
from synrd_pytest.results.assemble import no_evidence
from synrd_pytest.results.document import Evidence
from synrd_pytest.run.cell import Cell, CellKey
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.findings import Finding, findings_of, in_workload

__tracebackhide__ = True

# These marks decide whether, or how, a test runs.
_SET_UP_MARKS = ("skip", "skipif", "xfail", "filterwarnings")
_BATCHES = pytest.StashKey["Batches"]()


def batches_of(config: pytest.Config) -> "Batches":
    """The one `Batches` of a pytest run."""
    if _BATCHES not in config.stash:
        config.stash[_BATCHES] = Batches(config.stash[STATE])
    return config.stash[_BATCHES]


class Batches:
    """Keeps the items that are still to run, and the results that wait for their items."""

    def __init__(self, state: State) -> None:
        self._state, self._runner = state, state.runner
        self._waiting: dict[CellKey | None, list[pytest.Function]] = {}
        self._results: dict[pytest.Function, Result] = {}
        self._declared: dict[ModuleType, list[Finding]] = {}
        self._interrupted: set[CellKey | None] = set()
        self._is_looking_ahead = False

    def expect(self, items: list[pytest.Item]) -> None:
        """Take note of the items that will run."""
        ours = (cast(pytest.Function, item) for item in items if FINDING in item.stash)
        self._waiting = grouped(ours, cell_of)
        studies = (items[0].stash[FINDING].study for items in self._waiting.values())
        cells = sum(map(self._runner.may_have, studies))
        self._state.progress.expect(cells * self._state.options.settings.fits)

    def load(self, module: ModuleType) -> LoadedStudy:
        """A findings file's study with its real table."""
        if module in self._declared:
            return self._runner.load(module.study, self._declared[module])
        self._declared[module] = findings_of(module)
        # A download draws its bar on the terminal, which a worker does not have.
        has_bar = self._state.options.download and not self._state.is_worker
        capture: Any = self._state.config.pluginmanager.get_plugin("capturemanager")
        with (
            capture.global_and_fixture_disabled() if capture and has_bar else nullcontext(),
            watching(self._state.config, Path(str(module.__file__))),
        ):
            return self._runner.load(module.study, self._declared[module], bar=has_bar)

    def cell(self, module: ModuleType, setting: CellParameter) -> Cell:
        """A findings file's study under a synthesizer and budget."""
        return self._runner.cell(self.load(module), setting.synthesizer, setting.epsilon)

    def check(self, item: pytest.Function) -> str | None:
        """Run an item's finding on the real table. Returns why it is unreplicated, if it is."""
        finding = _with_fixtures(item)
        check_real(finding, real := self._on_real(item, finding))
        return why_unreplicated(finding, real)

    def score(self, item: pytest.Function, setting: CellParameter) -> Evidence:
        """Score an item's finding. The evidence has one result, and any fits made for it."""
        key, evidence = cell_of(item), no_evidence()
        self._waiting[key] = [each for each in self._waiting.get(key, []) if each is not item]
        if item not in self._results:
            try:
                evidence = self._score_batch(item, setting)
            except BaseException as error:
                # A timeout cannot tell which of the findings hung, so the others now run alone.
                if is_interruption(error):
                    self._interrupted.add(key)
                raise
        evidence["results"] = [self._results.pop(item)]
        return evidence

    def _score_batch(self, item: pytest.Function, setting: CellParameter) -> Evidence:
        finding, cell = _with_fixtures(item), self.cell(item.module, setting)
        check_real(finding, own := self._on_real(item, finding))
        real, items = {finding: own}, {finding: item}
        for other in self._companions(item):
            companion = other.stash[FINDING]
            # A faulty one is left to its own item.
            seen = self._on_real(other, companion)
            with suppress(Exception, SystemExit, pytest.fail.Exception, pytest.skip.Exception):
                check_real(companion, seen)
                real[companion], items[companion] = seen, other
        if not self._is_looking_ahead and not self._state.is_worker:
            self._is_looking_ahead = True
            self._runner.look_ahead(self._coming_cells(cell, item))
        scores = self._runner.score(cell, real)
        sys.stdout.write(scores.output)
        self._results |= {items[each]: result for each, result in scores.results.items()}
        return scores.evidence

    def _companions(self, item: pytest.Function) -> list[pytest.Function]:
        """The cell's other items that would run under just the same set-up."""
        key, set_up = cell_of(item), _set_up_of(item)
        if set_up is None or key in self._interrupted:
            return []
        waiting = (each for each in self._waiting[key] if each not in self._results)
        return [each for each in waiting if _set_up_of(each) == set_up]

    def _on_real(self, item: pytest.Function, finding: Finding) -> Observation:
        loaded, set_up = self.load(item.module), _set_up_of(item)
        # A release runs only these findings.
        is_watched = bool(in_workload([finding]))
        with watching(item.config, item.path) if is_watched else nullcontext():
            return self._runner.observe_real(loaded, finding, set_up)

    def _coming_cells(self, current: Cell, running: pytest.Function) -> Iterator[Cell]:
        """The cells whose fits workers can make, in order. An xdist worker knows of none."""
        yield current
        for items in list(self._waiting.values()):
            setting = setting_of(items[0]) if items else None
            if setting is None or not _can_start_early(items[0], running):
                continue
            if self._runner.queue.executor.accepts(self._runner.synthesizers[setting.synthesizer]):
                with suppress(Exception):  # The cell's own items will report it.
                    yield self.cell(items[0].module, setting)


def _can_start_early(item: pytest.Function, running: pytest.Function) -> bool:
    """Whether an item's table can be loaded and fitted while another item runs.

    A fixture of another file may prepare that file's table, so it has to be set up first.
    """
    if item.get_closest_marker("skip"):
        return False
    if item.module is running.module:
        return True
    in_force = {each for each in _fixtures_of(running) if each.scope == "session"}
    return not item.get_closest_marker("skipif") and in_force.issuperset(_fixtures_of(item))


def _fixture_names(item: pytest.Function) -> list[str]:
    direct = {SETTING, "request", *item.stash[FINDING].parameters}
    return [name for name in item.fixturenames if name not in direct]


def _fixtures_of(item: pytest.Function) -> list[Any]:
    # pytest has no public way to ask for the definitions of a test's fixtures.
    definitions = item._fixtureinfo.name2fixturedefs
    return [each for name in _fixture_names(item) for each in definitions.get(name, ())]


def _fixture_arguments(item: pytest.Function) -> list[str]:
    arguments = inspect.signature(item.obj).parameters
    given = item.stash[FINDING].parameters
    return [name for name in arguments if name in item.fixturenames and name not in given]


def _set_up_of(item: pytest.Function) -> Hashable | None:
    """All that is in force while an item runs, or None if some of it is the item's alone.

    A fixture that is set up for each test, even an autouse one, could change any finding's result.
    """
    if item.cls or _fixture_arguments(item):
        return None
    parameters = getattr(getattr(item, "callspec", None), "indices", {})
    if any(each.scope in ("function", "class") for each in _fixtures_of(item)):
        return None
    marks = [repr(mark) for mark in item.iter_markers() if mark.name in _SET_UP_MARKS]
    return tuple(marks), frozenset((name, parameters.get(name)) for name in _fixture_names(item))


def _with_fixtures(item: pytest.Function) -> Finding:
    """An item's finding. One with a set-up of its own is a copy, so nothing of it is shared."""
    finding = item.stash[FINDING]
    fixtures = {name: item.funcargs[name] for name in _fixture_arguments(item)}
    if item.instance is not None and inspect.ismethod(item.obj):
        fixtures[next(iter(inspect.signature(item.function).parameters))] = item.instance
    return replace(finding, fixtures=fixtures) if _set_up_of(item) is None else finding
