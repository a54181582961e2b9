"""Fixtures for plain tests. They are about the `study` of the test's module."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.plugin.state import RUN, SETTING, Setting, as_outcome

if TYPE_CHECKING:
    import pandas as pd

__tracebackhide__ = True


@pytest.fixture(name=SETTING)
def _setting() -> Setting:
    """Replaced by a parameter under --synth."""
    pytest.skip("needs --synth")


@pytest.fixture
def real(request: pytest.FixtureRequest) -> "pd.DataFrame":
    """A copy of the study's real table."""
    try:
        return request.config.stash[RUN].workbench.subject(request.module).table.copy()
    except SynrdError as error:
        raise as_outcome(error) from None


@pytest.fixture
def synthetic(request: pytest.FixtureRequest, synrd_setting: Setting) -> Sequence[Any]:
    """The synthetic tables of every fit, as a sequence that makes each when it is asked for."""
    try:
        return request.config.stash[RUN].workbench.tables(request.module, synrd_setting)
    except SynrdError as error:
        raise as_outcome(error) from None


@pytest.fixture
def synthesizer(synrd_setting: Setting) -> str:
    """The synthesizer's name, as --synth gives it."""
    return synrd_setting.synthesizer


@pytest.fixture
def epsilon(synrd_setting: Setting) -> float:
    """The privacy budget, from --eps."""
    return synrd_setting.epsilon


@pytest.fixture
def bootstraps(request: pytest.FixtureRequest) -> int:
    """The number of tables drawn from each fit, from --synrd-bootstraps."""
    return request.config.stash[RUN].options.settings.bootstraps
