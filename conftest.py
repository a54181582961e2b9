"""Settings shared by the tests, the fairness guarantees and the findings."""

import importlib.util
import os
import pkgutil
import shutil
from pathlib import Path

import pytest

# Each worker has one core. With more threads than that, the methods' tests take five times as long.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# pytester restores sys.modules after an in-process run, and these cannot be imported twice.
LIBRARIES = [
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "matplotlib.figure",
    "pandas",
    "pandas.core.arrays.arrow.extension_types",
    "pyarrow.csv",
    "pyarrow.dataset",
    "pyarrow.feather",
    "pyarrow.json",
    "pyarrow.parquet",
    "pyreadstat",
    "scipy.stats",
    "synrd_pytest.release.public_study",
    "synrd_pytest.synthesizers.registry",
]


@pytest.fixture(scope="session")
def libraries():
    loaded = [importlib.import_module(name) for name in LIBRARIES]
    # pyreadstat writes through narwhals, which imports these late and caches some of their classes.
    backend = importlib.import_module("narwhals._pandas_like")
    parts = pkgutil.iter_modules(backend.__path__, f"{backend.__name__}.")
    return loaded + [importlib.import_module(part.name) for part in parts]


@pytest.fixture
def pytester(libraries, pytester):
    return pytester


def installed(module):
    return importlib.util.find_spec(module) is not None


NEEDS = {
    "real_tables": (os.environ.get("SYNRD_DATA"), "set SYNRD_DATA to the folder of survey tables"),
    "smartnoise": (installed("snsynth"), "install the smartnoise extra"),
    "release": (installed("opendp"), "install the release extra"),
    "dask": (installed("distributed"), "install the dask extra"),
    "pspp": (shutil.which("pspp"), "install PSPP"),
    "browser": (installed("playwright") and shutil.which("chromium"), "install Chromium and [dev]"),
    "libraries": (os.environ.get("SYNRD_LIBRARIES"), "set SYNRD_LIBRARIES=1"),
    "slow": (os.environ.get("SYNRD_SLOW"), "set SYNRD_SLOW=1"),
}


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """With --synth and no paths, run the findings and not the package's own tests."""
    if config.getoption("synrd_synth", None) and config.args_source.name == "TESTPATHS":
        config.args[:] = ["findings"]
    # Hypothesis is slow to import, and no finding uses it.
    if not all({"findings", "extended"} & {*Path(arg).parts[-2:]} for arg in config.args):
        register_hypothesis_profiles()


def register_hypothesis_profiles():
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "quick",
        max_examples=40,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.register_profile(
        "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
    )
    settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Skip a test whose needs are not met, or fail it where SYNRD_REQUIRE_ALL is set."""
    for marker, (met, remedy) in NEEDS.items():
        if item.get_closest_marker(marker) and not met:
            stop = pytest.fail if os.environ.get("SYNRD_REQUIRE_ALL") else pytest.skip
            stop(remedy)
