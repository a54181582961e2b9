"""What the plugin's hooks share during one pytest run."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypedDict

import pytest

from synrd_pytest.errors import SynrdError, TableMissing
from synrd_pytest.fitting.progress import Progress
from synrd_pytest.options import Options
from synrd_pytest.plugin.options import listing_option
from synrd_pytest.run.outputs import CACHE_NAME, temporary_folder

if TYPE_CHECKING:
    from synrd_pytest.results.document import Evidence, Skipped
    from synrd_pytest.run.collecting import Catalogue
    from synrd_pytest.run.runner import Runner
    from synrd_pytest.study.findings import Finding

__tracebackhide__ = True

# The parameter, and the fixture, through which a test gets its synthesizer and budget.
SETTING = "synrd_setting"


@dataclass(frozen=True)
class CellParameter:
    """A synthesizer and a budget. `id` goes into test ids."""

    synthesizer: str
    epsilon: float
    id: str


class Inventory(TypedDict):
    """What was collected, against which the controller checks what it received.

    The first three count tests of findings, and `plain` the other tests that use a synthesizer.
    `skipped` holds what never became a test, and `digest` is a hash of what shards divide.
    """

    collected: int
    selected: int
    elsewhere: int
    plain: int
    skipped: "list[Skipped]"
    digest: str


class State:
    """The options, the findings that were collected, and the runner."""

    def __init__(self, config: pytest.Config, options: Options) -> None:
        self.config = config
        self.options = options
        self.runs_tests = listing_option(config) is None
        self.is_worker = hasattr(config, "workerinput")
        self._from_controller: dict[str, Any] = getattr(config, "workerinput", {})
        self.run_id: str = self._from_controller.get("synrd_run") or uuid.uuid4().hex
        self.progress = Progress(self._from_controller.get("synrd_progress"))
        self.findings_files: list[ModuleType] = []
        self.collected: dict[str, Finding] = {}
        self.inventory: Inventory = {
            "collected": 0,
            "selected": 0,
            "elsewhere": 0,
            "plain": 0,
            "skipped": [],
            "digest": "",
        }
        self._cleanup = ExitStack()
        config.add_cleanup(self._cleanup.close)

    @cached_property
    def catalogue(self) -> "Catalogue":
        from synrd_pytest.run.collecting import Catalogue

        return Catalogue()

    @cached_property
    def runner(self) -> "Runner":
        from synrd_pytest.run.runner import Runner

        runner = Runner(
            self.options,
            self._cache_folder,
            progress=self.progress,
            run_id=self.run_id,
            processes=self._from_controller.get("workercount", 1),
        )
        self.config.add_cleanup(runner.close)
        return runner

    def _cache_folder(self) -> Path:
        """A folder that --cache-clear empties, or failing that one that ends with the run."""
        try:
            return self.config.cache.mkdir(CACHE_NAME)
        except (AttributeError, OSError):
            return temporary_folder(self._cleanup)


STATE = pytest.StashKey[State]()
FINDING: "pytest.StashKey[Finding]" = pytest.StashKey()
EVIDENCE: "pytest.StashKey[Evidence]" = pytest.StashKey()


def is_findings_file(module: object) -> bool:
    """Whether a module declares a study. If the class was never imported, none can."""
    declared = sys.modules.get("synrd_pytest.study.study")
    return declared is not None and isinstance(getattr(module, "study", None), declared.Study)


def setting_of(item: pytest.Item) -> CellParameter | None:
    """The synthesizer and budget of an item, if it has them."""
    return item.callspec.params.get(SETTING) if hasattr(item, "callspec") else None


def cell_of(item: pytest.Item) -> tuple[str, str, float] | None:
    """The study, synthesizer and budget of an item that needs fits."""
    study = getattr(getattr(item, "module", None), "study", None)
    if (setting := setting_of(item)) is None:
        return None
    return str(getattr(study, "id", "")), setting.synthesizer, setting.epsilon


@contextmanager
def usage_errors() -> Iterator[None]:
    """Stop the run with one line on a mistake in the options."""
    try:
        yield
    except SynrdError as error:
        raise pytest.UsageError(str(error)) from None


def as_outcome(error: SynrdError) -> BaseException:
    """The skip, or the failure without a traceback, that a mistake in a test's input earns."""
    if isinstance(error, TableMissing):
        return pytest.skip.Exception(str(error))
    return pytest.fail.Exception(str(error), pytrace=False)
