"""The order of a run's items, its shard, and the plan that says what to expect of it."""

import hashlib

import pytest

from synrd_pytest.plugin.state import FINDING, RUN, Run, setting_of

CellKey = tuple[str, str, float]


def cell_of(item: pytest.Item) -> CellKey | None:
    """The study, synthesizer and budget of an item that needs fits."""
    study = getattr(getattr(item, "module", None), "study", None)
    setting = setting_of(item)
    if setting is None:
        return None
    return str(getattr(study, "id", "")), setting.synthesizer, setting.epsilon


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    run = config.stash[RUN]
    if not run.options.synthesizers:
        return
    # Each cell's items move up to its first, so that an interrupted run has whole cells.
    first: dict[object, int] = {}
    places = {item: first.setdefault(cell_of(item) or item, at) for at, item in enumerate(items)}
    items.sort(key=places.__getitem__)
    if run.options.shard:
        _keep_shard(run, items, *run.options.shard)


def pytest_collection_finish(session: pytest.Session) -> None:
    run = session.config.stash[RUN]
    run.plan["collected"] = len(run.collected)
    run.plan["selected"] = sum(FINDING in item.stash for item in session.items)
    if run.options.synthesizers and not session.config.option.collectonly:
        run.workbench.expect(session.items)


def _keep_shard(run: Run, items: list[pytest.Item], index: int, count: int) -> None:
    """Deal the cells out in turn. Tests that need no fit go to the first shard."""
    from synrd_pytest.study.definition import definition_of

    cells = sorted({cell for item in items if (cell := cell_of(item))})
    shards = {cell: at % count + 1 for at, cell in enumerate(cells)}
    findings = {item.stash[FINDING] for item in items if FINDING in item.stash}
    names = sorted((each.study.id, each.id, definition_of(each)) for each in findings)
    plan = repr((cells, names, run.options.slow, run.options.discoveries))
    run.plan["digest"] = hashlib.sha256(plan.encode()).hexdigest()[:16]
    mine = {item for item in items if (shards[cell] if (cell := cell_of(item)) else 1) == index}
    others = [item for item in items if item not in mine]
    run.plan["elsewhere"] = sum(FINDING in item.stash for item in others)
    items[:] = [item for item in items if item in mine]
    run.config.hook.pytest_deselected(items=others)
