"""An environment for one version of a library, built once with uv and kept in the user's cache."""

import json
import math
import os
import platform
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import platformdirs
from filelock import FileLock
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.files import atomic
from synrd_pytest.processes.process import Process
from synrd_pytest.synthesizers.adapters import installed, pip_settings

# It is written last, so a folder without it is an install that was interrupted.
_RECEIPT = "synrd-requirements.json"
_LONGEST_REASON = 600


@dataclass(frozen=True)
class Environment:
    """A virtual environment in `folder`."""

    folder: Path

    @property
    def python(self) -> Path:
        """Its interpreter."""
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def site_packages(self) -> Path:
        """The folder of its packages."""
        return next(self.folder.glob("[Ll]ib/**/site-packages"))

    def packages(self) -> dict[str, str]:
        """The version of each package that it holds."""
        found = metadata.distributions(path=[str(self.site_packages)])
        return dict(sorted((canonicalize_name(each.name), each.version) for each in found))

    def files_of(self, package: str) -> str:
        """The installer's hashes of the files of one package."""
        found = metadata.distributions(name=package, path=[str(self.site_packages)])
        return "".join(map(installed.recorded_files, found))

    def requirements(self) -> list[str] | None:
        """What it was built for, or None if it is not whole."""
        try:
            built_for = json.loads((self.folder / _RECEIPT).read_bytes())
        except (OSError, ValueError):
            return None
        return built_for if self.python.exists() else None


def home() -> Path:
    """The folder of all environments."""
    return platformdirs.user_cache_path("synrd") / "environments"


def existing() -> list[Environment]:
    """The environments in the cache, whole or not."""
    return [Environment(folder) for folder in sorted(home().glob("*")) if folder.is_dir()]


def ensure(name: str, requirements: Sequence[str], python: str) -> Environment:
    """The environment called `name`, which is built unless it is there and whole.

    `python` says which versions of Python the requirements can run on, as in "<3.12".
    """
    environment = Environment(home() / name)
    wanted = list(requirements)
    if environment.requirements() == wanted:
        return environment
    try:
        home().mkdir(parents=True, exist_ok=True)
        lock = FileLock(home() / f"{name}.lock")
        try:
            lock.acquire(timeout=0)
        except TimeoutError:
            _say(f"Waiting for another run to install {wanted[0]} in {environment.folder}")
            lock.acquire()
        try:
            if environment.requirements() != wanted:
                _build(environment, wanted, python)
        finally:
            lock.release()
    except (OSError, FitError) as error:
        raise SynrdError(f"cannot install {wanted[0]} in {environment.folder}: {error}") from None
    return environment


def _build(environment: Environment, requirements: list[str], python: str) -> None:
    _say(f"Installing {' '.join(requirements)} with uv in {environment.folder}")
    folder = str(environment.folder)
    interpreter = sys.executable if platform.python_version() in SpecifierSet(python) else python
    arguments, variables = pip_settings.for_uv()
    # uv's own cache would otherwise stand in for a wheel that was built again under its version.
    arguments.append(f"--reinstall-package={Requirement(requirements[0]).name}")
    (environment.folder / _RECEIPT).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        _uv(["venv", "--no-project", f"--python={interpreter}", folder], variables)
        install = ["pip", "install", f"--python={environment.python}", *arguments, *requirements]
        _uv(install, variables)
        atomic.write_text(environment.folder / _RECEIPT, json.dumps(requirements))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _uv(arguments: list[str], variables: Mapping[str, str]) -> None:
    from uv import find_uv_bin

    # It is supervised, so that it does not go on writing after this run has been killed.
    with closing(Process()) as process:
        command = [find_uv_bin(), "--quiet", "--color=never", *arguments]
        process.start(command, Path.cwd(), {**os.environ, **variables, "UV_NO_WRAP": "1"})
        ended = process.turn(math.inf)
    if ended.status:
        words = pip_settings.without_secrets(ended.output).split()
        reason = " ".join(word for word in words if word.strip("×│├╰─▶"))
        if len(reason) > _LONGEST_REASON:
            reason = f"{reason[: _LONGEST_REASON // 2]} [...] {reason[-_LONGEST_REASON // 2 :]}"
        raise FitError(reason or f"uv {ended.how}")


def _say(message: str) -> None:
    print(f"synrd: {message}", file=sys.stderr, flush=True)
