"""Telling the author of a study, long before a release, that it would be refused."""

import textwrap
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from synrd_pytest.plugin.state import FINDING, STATE
from synrd_pytest.study import bundled
from synrd_pytest.study.declare import declares_findings

if TYPE_CHECKING:
    from synrd_pytest.release.reads import Watch

# What each of the user's findings files has read, and the reads with which it was last judged.
_WATCHES: "pytest.StashKey[dict[Path, Watch]]" = pytest.StashKey()
_JUDGED = pytest.StashKey[dict[Path, set[object]]]()
_WIDTH = 80


def watching(config: pytest.Config, findings_file: Path) -> AbstractContextManager[None]:
    """Record what is read in the block, if this is one of the user's findings files."""
    watch = config.stash.get(_WATCHES, {}).get(findings_file)
    return watch.watching() if watch else nullcontext()


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    is_run = collector.config.stash[STATE].runs_tests
    if not (is_run and isinstance(collector, pytest.Module) and _is_own(collector.path)):
        return (yield)
    from synrd_pytest.release.reads import Watch

    collector.config.stash.setdefault(_WATCHES, {}).setdefault(collector.path, Watch())
    with watching(collector.config, collector.path):
        return (yield)


def _is_own(path: Path) -> bool:
    return declares_findings(path) and path.resolve() not in bundled.paths().values()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    """Judge a study once its table is loaded, and again after a finding reads something new.

    The answer travels on a report, so that it also comes back from an xdist worker.
    """
    report, stash = (yield), item.config.stash
    watch, judged = stash.get(_WATCHES, {}).get(item.path), stash.setdefault(_JUDGED, {})
    if not watch or watch.source is None or FINDING not in item.stash or report.failed:
        return report
    if report.when == "call" and judged.get(item.path) != set(watch.reads):
        from synrd_pytest.release.public_study import obstacle_to_release
        from synrd_pytest.run.collecting import Collected

        judged[item.path] = set(watch.reads)
        study, findings = item.stash[FINDING].study, dict.fromkeys(stash[STATE].collected.values())
        collected = Collected(study, [], [each for each in findings if each.study is study])
        if refusal := obstacle_to_release(collected, watch):
            vars(report)["synrd_refusal"] = f"{study.id} could not be released: {refusal}."
            del stash[_WATCHES][item.path]
    return report


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = (report for group in terminalreporter.stats.values() for report in group)
    for refusal in sorted({getattr(report, "synrd_refusal", "") for report in reports} - {""}):
        text = textwrap.fill(f"Warning: {refusal}", _WIDTH, subsequent_indent="  ")
        terminalreporter.line(text, yellow=True)
