"""Working with pytest-xdist. These hooks are registered only under --synth."""

from typing import Any

import pytest

from synrd_pytest.plugin.state import STATE


def group_by_cell(config: pytest.Config) -> None:
    """Turn a bare -n into --dist=loadgroup. Workers parse the command again, so both sides must."""
    if getattr(config, "workerinput", {}).get("synrd_loadgroup"):
        config.option.loadgroup = True
    elif getattr(config.option, "dist", None) == "load":
        config.option.dist = "loadgroup"


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    state = node.config.stash[STATE]
    node.workerinput["synrd_run"] = state.run_id
    node.workerinput["synrd_progress"] = state.progress.file
    node.workerinput["synrd_loadgroup"] = node.config.option.dist == "loadgroup"


def pytest_sessionfinish(session: pytest.Session) -> None:
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["synrd_inventory"] = dict(session.config.stash[STATE].inventory)
