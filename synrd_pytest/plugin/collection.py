"""Turning findings into test items, one for each synthesizer and budget."""

import inspect
import re
import traceback
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from types import MethodType
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import Options
from synrd_pytest.plugin.state import (
    FINDING,
    SETTING,
    STATE,
    CellParameter,
    State,
    is_findings_file,
    setting_of,
)
from synrd_pytest.study.declare import declaration_of, declares_findings


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: Any
) -> Generator[None, Any, Any]:
    function = obj.__func__ if isinstance(obj, staticmethod | classmethod | MethodType) else obj
    if declaration_of(function) is None:
        return (yield)
    _hide_our_arguments(function)
    items = yield
    if not items and not collector.istestfunction(obj, name):
        raise SynrdError(f"the finding {name} would never run; call it test_{name}")
    for item in items or ():
        _bind(item, collector.config.stash[STATE])
    return items


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    options = metafunc.config.stash[STATE].options
    if not options.synthesizers or not is_findings_file(metafunc.module):
        return
    if SETTING not in metafunc.fixturenames:
        if declaration_of(metafunc.function) is None:
            return
        metafunc.fixturenames.append(SETTING)
    cases = []
    for setting in _settings(options):
        # The mark is unknown without xdist. It sends a cell's tests to one worker.
        grouping = metafunc.config.pluginmanager.hasplugin("xdist")
        group = f"{metafunc.module.study.id}-{setting.id}"
        marks = [pytest.mark.xdist_group(group)] if grouping else []
        cases.append(pytest.param(setting, id=setting.id, marks=marks))
    metafunc.parametrize(SETTING, cases)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Show a mistake in a findings file as one line, and keep a trace of a file that is skipped."""
    report, state = (yield), collector.config.stash[STATE]
    caught = getattr(getattr(report, "call", None), "excinfo", None)
    if caught and isinstance(caught.value, SynrdError):
        frames = [frame for frame in traceback.extract_tb(caught.tb) if frame.name == "<module>"]
        place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}: " if frames else ""
        report.longrepr = f"{place}{caught.value}"
    if state.options.synthesizers and report.skipped:
        _note_skipped_files(collector.path, report, state)
    # With no `call`, the file was passed over, as by --lf, and has not been imported.
    is_imported = report.passed and hasattr(report, "call")
    if isinstance(collector, pytest.Module) and is_imported and is_findings_file(collector.obj):
        state.findings_files.append(collector.obj)
    return report


def _note_skipped_files(path: Path, report: pytest.CollectReport, state: State) -> None:
    from synrd_pytest.run.collecting import why_skipped
    from synrd_pytest.run.recording import skipped_file

    # A conftest that skips takes its whole folder with it.
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    for file in filter(declares_findings, files):
        state.inventory["skipped"].append(skipped_file(file.name, why_skipped(report)))


def _settings(options: Options) -> list[CellParameter]:
    """Ids use only characters that -k accepts."""
    names = [
        "cmd" if name.startswith("cmd:") else re.sub(r"[^\w.:-]+", "_", name, flags=re.ASCII)
        for name in options.synthesizers
    ]
    names = [f"{name}{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]
    short = [f"{epsilon:.4g}" for epsilon in options.epsilons]
    budgets = short if len(set(short)) == len(short) else list(map(repr, options.epsilons))
    return [
        CellParameter(synthesizer, epsilon, f"{name}-eps{budget}")
        for synthesizer, name in zip(options.synthesizers, names, strict=True)
        for epsilon, budget in zip(options.epsilons, budgets, strict=True)
    ]


def _hide_our_arguments(function: Any) -> None:
    """Keep pytest from looking for fixtures called `table`, `stat` or as a `per_table` value."""
    from synrd_pytest.study.findings import supplied

    signature = inspect.signature(function)
    rest = [each for name, each in signature.parameters.items() if name not in supplied(function)]
    function.__signature__ = signature.replace(parameters=rest)


def _bind(item: pytest.Function, state: State) -> None:
    """Give an item its finding, which is one object for all its synthesizers and budgets."""
    from synrd_pytest.run.collecting import finding_of_item
    from synrd_pytest.study.definition import code_of

    case = item.callspec.id if hasattr(item, "callspec") else ""
    if setting := setting_of(item):
        before, _, after = case.rpartition(setting.id)
        case = before.removesuffix("-") + after if before else after.removeprefix("-")
    finding = finding_of_item(item, case)
    # Only the baseline gate reads the hash of a finding's code.
    if setting and state.options.can_meet_a_baseline and finding not in state.catalogue:
        finding = replace(finding, code=code_of(finding, item.cls))
    finding = state.catalogue.add(finding)
    if item.nodeid.startswith("::"):
        _add_file_to_id(item)
    if state.collected.setdefault(item.nodeid, finding) is not finding:
        raise SynrdError(f"two findings share the test id {item.nodeid}; set --rootdir above both")
    item.stash[FINDING] = finding
    if finding.declared.slow and not state.options.slow:
        item.add_marker(pytest.mark.skip(reason="a slow finding; --synrd-slow runs it"))


def _add_file_to_id(item: Any) -> None:
    """pytest drops the file's name from the ids of a file outside its root, and so does JUnit."""
    if hasattr(item, "_id"):  # pytest 9.2 and later
        item._id = replace(item._id, path=item.path.name)
    else:
        item._nodeid = item.path.name + item.nodeid
