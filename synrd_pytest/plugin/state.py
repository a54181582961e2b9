"""What the plugin's hooks share during one pytest run."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

import pytest

from synrd_pytest.errors import SynrdError, TableMissing
from synrd_pytest.plugin.options import Options

if TYPE_CHECKING:
    from synrd_pytest.parity.records import Evidence
    from synrd_pytest.plugin.workbench import Workbench
    from synrd_pytest.study.findings import Finding

__tracebackhide__ = True

# The parameter, and the fixture, through which a test gets its synthesizer and budget.
SETTING = "synrd_setting"


@dataclass(frozen=True)
class Setting:
    """A synthesizer and a budget. `id` goes into test ids."""

    synthesizer: str
    epsilon: float
    id: str


class Plan(TypedDict):
    """What was collected, against which the controller checks what it received."""

    collected: int
    selected: int
    elsewhere: int
    digest: str


class Run:
    """The options, the findings collected, and the workbench that runs them."""

    def __init__(self, config: pytest.Config, options: Options) -> None:
        self.config = config
        self.options = options
        self.is_worker = hasattr(config, "workerinput")
        given: dict[str, Any] = getattr(config, "workerinput", {})
        self.id: str = given.get("synrd_run") or uuid.uuid4().hex
        self.progress_file: str | None = given.get("synrd_progress")
        self.findings: dict[tuple[str, str], Finding] = {}
        self.collected: dict[str, Finding] = {}
        self.plan: Plan = {"collected": 0, "selected": 0, "elsewhere": 0, "digest": ""}

    @cached_property
    def workbench(self) -> "Workbench":
        from synrd_pytest.plugin.workbench import Workbench

        return Workbench(self)


RUN = pytest.StashKey[Run]()
FINDING: "pytest.StashKey[Finding]" = pytest.StashKey()
EVIDENCE: "pytest.StashKey[Evidence]" = pytest.StashKey()


def parameters_of(item: pytest.Item) -> dict[str, Any]:
    """An item's parameters, if it has any."""
    return item.callspec.params if hasattr(item, "callspec") else {}


def setting_of(item: pytest.Item) -> Setting | None:
    """The synthesizer and budget of an item, if it has them."""
    return parameters_of(item).get(SETTING)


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
