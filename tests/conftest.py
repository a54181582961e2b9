"""What all the tests share: quick starts of pytest, and a data folder that is not the user's."""

import gc
import os
import sys
import uuid

import pytest

# The tests start Python and pytest hundreds of times. Without bytecode, each compiles the package.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_collection_finish():
    """Spare the garbage collector the thousands of tests, which last as long as the process."""
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def data_home_of_a_module(tmp_path_factory):
    """For the fixtures that several tests share, which are set up before `data_home`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data-home")))
        yield


@pytest.fixture(autouse=True)
def data_home(tmp_path_factory, monkeypatch):
    """A folder that is made only if it is used. Tests release the same tables again and again."""
    folder = tmp_path_factory.getbasetemp() / "data-homes" / uuid.uuid4().hex
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
