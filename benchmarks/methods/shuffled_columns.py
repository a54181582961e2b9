"""A pytest plugin that shuffles the order of each study's columns, by --column-seed.

Bundled studies often list their outcome first, which a method could turn to its profit.
`extended_targets.py` has the command.
"""

import random

import pytest

from synrd_pytest.domains.schema import Schema
from synrd_pytest.study import study


def pytest_addoption(parser):
    parser.addoption("--column-seed", type=int, default=0, help="Shuffle the columns by this seed.")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    seed = config.getoption("--column-seed")

    def shuffled_schema(columns):
        names = random.Random(repr((seed, *columns))).sample(list(columns), len(columns))
        return Schema({name: columns[name] for name in names})

    study.Schema = shuffled_schema
