import pytest

# pytester forgets the modules that a run imports, after which their classes cannot be pickled.
import synrd_pytest.synthesizers.registry  # noqa: F401
from synrd_pytest.processes.pool import POOL


@pytest.fixture(autouse=True)
def no_children_are_kept():
    yield
    POOL.close()
