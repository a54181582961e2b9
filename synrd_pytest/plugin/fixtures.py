"""Fixtures for the plain tests of a findings file. They are about its `study`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.plugin.state import SETTING, STATE, CellParameter, as_outcome, is_findings_file

if TYPE_CHECKING:
    import pandas as pd

__tracebackhide__ = True

_NEED_SETTING = ("synthetic", "synthesizer", "epsilon")


def _require_findings_file(request: pytest.FixtureRequest, name: str | None) -> None:
    """Elsewhere these names are the project's own, so a test that lacks one must not pass."""
    if not is_findings_file(request.module):
        pytest.fail(
            f"fixture {name!r} not found; synrd-pytest gives it only to files that have "
            "`study = Study(...)`",
            pytrace=False,
        )


@pytest.fixture(name=SETTING)
def _setting(request: pytest.FixtureRequest) -> CellParameter:
    """Replaced by a parameter under --synth."""
    wanted = (name for name in request.fixturenames if name in _NEED_SETTING)
    _require_findings_file(request, next(wanted, SETTING))
    pytest.skip("needs --synth")


@pytest.fixture
def real(request: pytest.FixtureRequest) -> "pd.DataFrame":
    """A copy of the study's real table."""
    _require_findings_file(request, "real")
    from synrd_pytest.plugin.batches import batches_of

    try:
        return batches_of(request.config).load(request.module).table.copy()
    except SynrdError as error:
        raise as_outcome(error) from None


@pytest.fixture
def synthetic(request: pytest.FixtureRequest, synrd_setting: CellParameter) -> Sequence[Any]:
    """The synthetic tables of every fit, as a sequence that makes each when it is asked for."""
    from synrd_pytest.plugin.batches import batches_of
    from synrd_pytest.run.cell import SyntheticTables

    try:
        cell = batches_of(request.config).cell(request.module, synrd_setting)
        return SyntheticTables(cell, request.config.stash[STATE].runner.draw_all)
    except SynrdError as error:
        raise as_outcome(error) from None


@pytest.fixture
def synthesizer(synrd_setting: CellParameter) -> str:
    """The synthesizer's name, as --synth gives it."""
    return synrd_setting.synthesizer


@pytest.fixture
def epsilon(synrd_setting: CellParameter) -> float:
    """The privacy budget, from --eps."""
    return synrd_setting.epsilon


@pytest.fixture
def bootstraps(request: pytest.FixtureRequest) -> int:
    """The number of tables drawn from each fit, from --synrd-bootstraps."""
    _require_findings_file(request, "bootstraps")
    return request.config.stash[STATE].options.settings.bootstraps
