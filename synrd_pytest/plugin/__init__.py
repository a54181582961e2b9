"""The pytest plugin, which turns pytest's items into calls of the runner.

Every pytest run in the environment loads this module and those it imports, so they use only pytest
and the standard library. NumPy and the rest come in with `--synth` or with the first finding.
"""

import gc

import pytest

from synrd_pytest.plugin import (
    collection,
    fixtures,
    junit,
    options,
    outcomes,
    paths,
    releasability,
    selection,
)
from synrd_pytest.plugin.state import STATE, State, usage_errors


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    with usage_errors():
        paths.check_rootdir(config)
        state = config.stash[STATE] = State(config, options.read_options(config))
        paths.add_bundled_studies(config, state.options)
        for module in (paths, collection, selection, fixtures, outcomes, releasability, junit):
            config.pluginmanager.register(module, module.__name__)
        if state.options.synthesizers and state.runs_tests:
            _start(state)


def _start(state: State) -> None:
    from synrd_pytest.plugin.controller import CONTROLLER, Controller

    selection.group_by_cell(state.config)
    if not state.is_worker:
        controller = state.config.stash[CONTROLLER] = Controller(state)
        state.config.pluginmanager.register(controller, "synrd-reporter")
    if state.config.invocation_params.plugins is None:  # pytest is the program, and not a guest.
        # The libraries last as long as the process, so no collection needs to walk through them.
        gc.freeze()
