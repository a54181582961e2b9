"""A pytest plugin that gives `moments` and `aim-findings` the sampling noise of independent rows.

A run then shows how much of their rates they owe to their models alone. Give it a cache of its own,
with `-o cache_dir=FOLDER`, since cached draws do not tell the two ways apart.
"""

from synrd_pytest.methods import aim_findings
from synrd_pytest.methods.moments import method


def pytest_configure():
    method.DRAWS_AS_RELEASED = aim_findings.DRAWS_AS_RELEASED = False
