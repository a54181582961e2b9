"""The order of a run's items, its shard and workers, and the inventory of what to expect."""

import hashlib

import pytest

from synrd_pytest.plugin.state import FINDING, STATE, State, cell_of, usage_errors


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    state = config.stash[STATE]
    if not state.options.synthesizers:
        return
    # Each cell's items move up to its first, so that an interrupted run has whole cells.
    first: dict[object, int] = {}
    places = {item: first.setdefault(cell_of(item) or item, at) for at, item in enumerate(items)}
    items.sort(key=places.__getitem__)
    if state.options.shard:
        _keep_shard(state, items, *state.options.shard)


def pytest_collection_finish(session: pytest.Session) -> None:
    state = session.config.stash[STATE]
    if not state.options.synthesizers or not state.runs_tests:
        return
    from synrd_pytest.plugin.batches import batches_of

    inventory = state.inventory
    inventory["collected"] = len(state.collected)
    inventory["selected"] = sum(FINDING in item.stash for item in session.items)
    inventory["plain"] = sum(bool(cell_of(item)) for item in session.items) - inventory["selected"]
    with usage_errors():
        if not session.testsfailed:
            _note_uncollected(state)
        batches_of(session.config).expect(session.items)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["synrd_inventory"] = dict(session.config.stash[STATE].inventory)


def group_by_cell(config: pytest.Config) -> None:
    """Turn a bare -n into --dist=loadgroup. Workers parse the command again, so both sides must."""
    if getattr(config, "workerinput", {}).get("synrd_loadgroup"):
        config.option.loadgroup = True
    elif getattr(config.option, "dist", None) == "load":
        config.option.dist = "loadgroup"


def _note_uncollected(state: State) -> None:
    """Find the findings that pytest passed over, such as those of a class with another name."""
    from synrd_pytest.run.recording import skipped_finding
    from synrd_pytest.study.findings import findings_of

    bound = {(each.study, each.id.partition("[")[0]) for each in state.collected.values()}
    config = state.config
    is_selection = any("::" in arg for arg in config.args) or getattr(config.option, "lf", False)
    for finding in (each for module in state.findings_files for each in findings_of(module)):
        if (finding.study, finding.id) in bound:
            continue
        if is_selection:
            state.inventory["collected"] += 1
        elif state.options.slow or not finding.declared.slow:
            why = (
                "pytest does not collect it; its class needs a name like TestWages, and no __init__"
            )
            state.inventory["skipped"].append(skipped_finding(finding, why))


def _keep_shard(state: State, items: list[pytest.Item], index: int, count: int) -> None:
    """Deal the cells out in turn. Tests that need no fit go to the first shard."""
    from synrd_pytest.study.definition import definition_of

    cells = sorted({cell for item in items if (cell := cell_of(item))})
    shards = {cell: at % count + 1 for at, cell in enumerate(cells)}
    findings = {item.stash[FINDING] for item in items if FINDING in item.stash}
    names = sorted((each.study.id, each.id, definition_of(each)) for each in findings)
    work = repr((cells, names, state.options.slow, state.options.discoveries))
    state.inventory["digest"] = hashlib.sha256(work.encode()).hexdigest()[:16]
    mine = {item for item in items if (shards[cell] if (cell := cell_of(item)) else 1) == index}
    others = [item for item in items if item not in mine]
    state.inventory["elsewhere"] = sum(FINDING in item.stash for item in others)
    items[:] = [item for item in items if item in mine]
    state.config.hook.pytest_deselected(items=others)
