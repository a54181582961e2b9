"""Which paths a run collects, and whether pytest found the ini file that the user meant."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import OPTIONS, Options, flag
from synrd_pytest.plugin.state import STATE
from synrd_pytest.run.outputs import common_folder
from synrd_pytest.study import bundled

_INI_FILES = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}


def add_bundled_studies(config: pytest.Config, options: Options) -> None:
    """Add the bundled studies if asked to, or if `--synth` would otherwise find no test."""
    is_asked = options.bundled or bool(options.study)
    if not is_asked and not options.synthesizers:
        return
    # A test's id can be too long for a file's name, so only its path is looked up.
    paths = [Path(arg.partition("::")[0]) for arg in config.args]
    _refuse_lone_data_file(paths)
    studies = bundled.chosen(options.study) or bundled.default_set()
    folders = list(dict.fromkeys(bundled.path_of(study).parent for study in studies))
    targets = [(config.invocation_params.dir / path).resolve() for path in paths]
    if all(target.is_dir() and not any(_test_files(config, target)) for target in targets):
        config.args[:] = list(map(str, folders))
    elif is_asked:
        config.args.extend(str(folder) for folder in folders if folder not in targets)


def _refuse_lone_data_file(paths: list[Path]) -> None:
    """pytest itself would say only that it found no tests in `survey.csv`."""
    if len(paths) == 1 and paths[0].suffix != ".py" and paths[0].is_file():
        from synrd_pytest.run.collecting import refuse_data_file

        refuse_data_file(paths[0])


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Pass over the bundled studies that were not chosen, and those whose table is not here.

    One line of the report then names the latter, in place of a skipped test for each finding.
    """
    state, study = config.stash[STATE], collection_path.stem.removeprefix("test_")
    options = state.options
    if not (options.study or options.synthesizers) or collection_path.suffix != ".py":
        return None
    if bundled.paths().get(study) != collection_path.resolve():
        return None
    if options.study and study not in bundled.chosen(options.study):
        return True
    if not options.synthesizers or options.download or not bundled.needs_download(study):
        return None
    from synrd_pytest.run.recording import NotDownloaded, skipped_study
    from synrd_pytest.study.sources import table_path

    if table_path(study, options.data).exists():
        return None
    state.inventory["skipped"].append(skipped_study(study, NotDownloaded(), options))
    return True


def _test_files(config: pytest.Config, folder: Path) -> Iterator[str]:
    def matches(name: str, key: str) -> bool:
        return any(fnmatch(name, Path(pattern).name) for pattern in config.getini(key))

    for _, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not matches(name, "norecursedirs")]
        yield from (name for name in files if matches(name, "python_files"))


def check_rootdir(config: pytest.Config) -> None:
    """Refuse `--synrd-json PATH` where pytest took PATH for a test path and so lost the ini file.

    pytest picks its ini file before it knows a plugin's options. A lost file may hold a gate.
    """
    here, words = config.invocation_params.dir, list(map(str, config.invocation_params.args))
    path_flags = {flag(name) for name in OPTIONS if OPTIONS[name].get("metavar") == "PATH"}
    spaced = [
        pair for pair in pairwise(words) if pair[0] in path_flags and (here / pair[1]).exists()
    ]
    if not spaced or config.option.inifilename:
        return
    tests = [(here / str(arg).partition("::")[0]).resolve() for arg in config.option.file_or_dir]
    meant = _ini_file(common_folder(tests or [here]) or here)
    if meant and (config.inipath is None or not meant.samefile(config.inipath)):
        option, value = spaced[0]
        raise SynrdError(
            f"write {option}={value}, with '=': after a space pytest takes the path for a test "
            f"path, and so ignores {meant}"
        )


def _ini_file(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        for name, section in _INI_FILES.items():
            if (path := folder / name).is_file() and section in path.read_text(errors="replace"):
                return path
    return None
