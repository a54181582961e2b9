"""A pytest plugin that hides every declared `uses`, so that a run shows what inferring them costs.

`docs/evidence/moments.md` has the command and the results.
"""

from synrd_pytest.study.findings import Finding


def pytest_configure():
    Finding.uses = ()
