import importlib.util

import pytest

# Imported here so that pytester, which restores sys.modules, does not import them for each test.
import synrd_pytest.cli.plan
import synrd_pytest.cli.release  # noqa: F401
from tests.plugin.conftest import project  # noqa: F401

if importlib.util.find_spec("opendp"):
    from synrd_pytest.methods.secure_noise import SecureNoise

    SecureNoise()


@pytest.fixture(autouse=True)
def user_data(tmp_path_factory, monkeypatch):
    """The folder in which studies with no findings file have their ledgers, new for each test."""
    folder = tmp_path_factory.mktemp("user-data")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: folder)
    return folder
