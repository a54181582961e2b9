"""What pytest would make of some arguments and of its ini file, learnt without starting a run."""

from dataclasses import dataclass
from glob import glob
from pathlib import Path

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import LISTS, OPTIONS, Given
from synrd_pytest.plugin.options import given_value


@dataclass(frozen=True)
class ProjectSettings:
    """`given` and `lists` hold this plugin's options, from an ini key, `addopts` or an argument.

    `words` are all the arguments, with those of `addopts` and PYTEST_ADDOPTS.
    """

    given: dict[str, Given]
    lists: dict[str, list[str]]
    ini_options: list[str]
    words: list[str]
    paths: list[str]
    testpaths: list[Path]


def project_settings() -> ProjectSettings:
    """The settings of the working directory's ini file alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        return read_settings(["--override-ini=required_plugins="])


def read_settings(arguments: list[str]) -> ProjectSettings:
    """Let pytest find and parse its settings, and stop it before it imports any conftest.py."""
    try:
        pytest.main(["--assert=plain", "--capture=no", *arguments], plugins=[_Reader()])
    except _Read as read:
        return read.args[0]
    raise SynrdError("pytest could not read its settings")


class _Read(Exception):
    """Carries the settings out of pytest."""


class _Reader:
    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> None:
        config, parsed = early_config, early_config.known_args_namespace
        given = {name: given_value(config, parsed, name) for name in OPTIONS}
        patterns = [str(config.rootpath / each) for each in config.getini("testpaths")]
        found = [path for each in patterns for path in glob(each, recursive=True)]  # noqa: PTH207
        settings = ProjectSettings(
            given={name: each for name, each in given.items() if each and each.text is not False},
            lists={name: getattr(parsed, f"synrd_{name}") or [] for name in LISTS},
            ini_options=config.getini("synrd_option"),
            words=list(args),
            paths=list(parsed.file_or_dir),
            testpaths=sorted(map(Path, found)),
        )
        raise _Read(settings)
