"""The pytest plugin.

Every pytest run in the environment loads this module and those it imports, so they use only pytest
and the standard library. NumPy and the rest come in with `--synth` or with the first finding.
"""

import pytest

from synrd_pytest.plugin import collection, fixtures, options, outcomes, paths, selection, workers
from synrd_pytest.plugin.state import RUN, Run, usage_errors


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    with usage_errors():
        paths.check_rootdir(config)
        run = config.stash[RUN] = Run(config, options.read_options(config))
        paths.add_bundled_studies(config, run.options)
        for module in (collection, selection, fixtures, outcomes):
            config.pluginmanager.register(module, module.__name__)
        if run.options.synthesizers:
            _start(run)


def _start(run: Run) -> None:
    from synrd_pytest.plugin.reporting import Reporter

    config = run.config
    synthesizers = run.workbench.synthesizers
    workers.group_by_cell(config)
    config.pluginmanager.register(workers, workers.__name__)
    if not run.is_worker and not config.option.collectonly:
        config.pluginmanager.register(Reporter(run, list(synthesizers.values())), "synrd-reporter")
