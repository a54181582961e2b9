"""The examples in the docstrings, run as they are written."""

import doctest
from importlib import import_module

import pytest

from synrd_pytest import aif


@pytest.mark.parametrize("module", sorted({getattr(aif, name).__module__ for name in aif.__all__}))
def test_the_docstring_examples_pass(module):
    results = doctest.testmod(import_module(module))
    assert results.attempted > 0 and results.failed == 0
