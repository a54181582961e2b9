"""Turning findings into test items, one for each synthesizer and budget."""

import inspect
import re
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.plugin.options import Options
from synrd_pytest.plugin.state import FINDING, RUN, SETTING, Run, Setting, parameters_of, setting_of
from synrd_pytest.study.declare import declaration_of


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: Any
) -> Generator[None, Any, Any]:
    if declaration_of(obj) is None:
        return (yield)
    _hide_our_arguments(obj)
    items = yield
    if not items and not collector.istestfunction(obj, name):
        raise SynrdError(f"the finding {name} would never run; call it test_{name}")
    for item in items or ():
        _bind(item, collector.config.stash[RUN])
    return items


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    options = metafunc.config.stash[RUN].options
    if not options.synthesizers:
        return
    if SETTING not in metafunc.fixturenames:
        if declaration_of(metafunc.function) is None:
            return
        metafunc.fixturenames.append(SETTING)
    study = getattr(getattr(metafunc.module, "study", None), "id", "")
    cases = []
    for setting in _settings(options):
        # The mark is unknown without xdist. It sends a cell's tests to one worker.
        grouping = metafunc.config.pluginmanager.hasplugin("xdist")
        marks = [pytest.mark.xdist_group(f"{study}-{setting.id}")] if grouping else []
        cases.append(pytest.param(setting, id=setting.id, marks=marks))
    metafunc.parametrize(SETTING, cases)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Show a mistake in a findings file as one line, with its place."""
    report = yield
    caught = getattr(getattr(report, "call", None), "excinfo", None)
    if caught and isinstance(caught.value, SynrdError):
        frames = [frame for frame in traceback.extract_tb(caught.tb) if frame.name == "<module>"]
        place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}: " if frames else ""
        report.longrepr = f"{place}{caught.value}"
    return report


def _settings(options: Options) -> list[Setting]:
    """Ids use only characters that -k accepts."""
    names = [
        "cmd" if name.startswith("cmd:") else re.sub(r"[^\w.:-]+", "_", name, flags=re.ASCII)
        for name in options.synthesizers
    ]
    names = [f"{name}{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]
    short = [f"{epsilon:.4g}" for epsilon in options.epsilons]
    budgets = short if len(set(short)) == len(short) else list(map(repr, options.epsilons))
    return [
        Setting(synthesizer, epsilon, f"{name}-eps{budget}")
        for synthesizer, name in zip(options.synthesizers, names, strict=True)
        for epsilon, budget in zip(options.epsilons, budgets, strict=True)
    ]


def _hide_our_arguments(function: Any) -> None:
    """Keep pytest from looking for fixtures called `table`, `stat` or as a `per_table` value."""
    from synrd_pytest.study.findings import supplied

    signature = inspect.signature(function)
    rest = [each for name, each in signature.parameters.items() if name not in supplied(function)]
    function.__signature__ = signature.replace(parameters=rest)


def _bind(item: pytest.Function, run: Run) -> None:
    """Give an item its finding: one object for all its synthesizers and budgets."""
    from synrd_pytest.study.definition import times_defined
    from synrd_pytest.study.findings import Finding

    case = item.callspec.id if hasattr(item, "callspec") else ""
    if setting := setting_of(item):
        before, _, after = case.rpartition(setting.id)
        case = before.removesuffix("-") + after if before else after.removeprefix("-")
    study = getattr(item.module, "study", None)
    fresh = Finding.of(item.function, study, case, _direct_parameters(item))
    for other in run.findings.values():
        if other.study.id == fresh.study.id and other.study is not fresh.study:
            raise SynrdError(f"two files declare a study called {fresh.study.id}; rename one")
    finding = run.findings.setdefault((fresh.study.id, fresh.id), fresh)
    if finding.function is not fresh.function or times_defined(fresh.function) > 1:
        raise SynrdError(f"{fresh.study.id} has two findings called {fresh.id}; rename one")
    if run.collected.setdefault(item.nodeid, finding) is not finding:
        raise SynrdError(f"two findings share the test id {item.nodeid}; set --rootdir above both")
    item.stash[FINDING] = finding
    if finding.declared.slow and not run.options.slow:
        item.add_marker(pytest.mark.skip(reason="a slow finding; --synrd-slow runs it"))


def _direct_parameters(item: pytest.Function) -> dict[str, Any]:
    """The arguments that `parametrize` marks give as they are, with no fixture between."""
    names: list[str] = []
    for mark in item.iter_markers("parametrize"):
        given = mark.args[0] if mark.args else mark.kwargs["argnames"]
        if not mark.kwargs.get("indirect") and not any(mark.args[2:3]):
            names += (
                [name.strip() for name in given.split(",")] if isinstance(given, str) else given
            )
    arguments = inspect.signature(item.obj).parameters
    return {
        name: value
        for name, value in parameters_of(item).items()
        if name in names and name in arguments
    }
