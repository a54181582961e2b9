"""No test, and no command that one starts, keeps a ledger in the real user's data folder."""

import uuid

import pytest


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
