"""Running findings from Python. The work is done by pytest and the plugin, in a child process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.report.results import Results
from synrd_pytest.study import bundled

Target = str | os.PathLike[str]


def evaluate(
    studies: Target | Iterable[Target] | None = None,
    *,
    synth: str | type | Iterable[str | type],
    eps: float | str | Iterable[float | str] | None = None,
    fits: int | None = None,
    bootstraps: int | None = None,
    seed: int | None = None,
    options: Mapping[str, object] | None = None,
    args: Iterable[str] = (),
) -> Results:
    """Do what `pytest --synth=... --eps=...` does, and return the results.

    studies: findings files or folders, or ids of bundled studies; by default all that are bundled.
    synth: names as --synth takes them, or classes that can be imported.
    options: the synthesizers' own settings, as in `{"aim.rounds_per_column": 4}`.
    args: any other pytest arguments, such as `["-n", "2", "--synrd-discoveries"]`.

    A lost finding, a failed fit or a failed gate is part of the results and raises nothing.
    """
    paths = [bundled.folder()] if studies is None else list(map(_path, _each(studies)))
    names = list(map(_name, _each(synth)))
    if not paths or not names:
        raise SynrdError("evaluate needs at least one study and one synthesizer")
    numbers = {"fits": fits, "bootstraps": bootstraps, "seed": seed}
    arguments = [
        *(f"--synth={name}" for name in names),
        *(f"--eps={budget}" for budget in (() if eps is None else _each(eps))),
        *(f"--synrd-{key}={value}" for key, value in numbers.items() if value is not None),
        *(f"--synrd-option={key}={value}" for key, value in (options or {}).items()),
        *_each(args),
    ]
    return _run(paths, arguments)


def _run(paths: list[Path], arguments: list[str]) -> Results:
    with tempfile.TemporaryDirectory(prefix="synrd-") as folder:
        output = Path(folder) / "results.json"
        command = [
            *(sys.executable, "-m", "pytest", "-q", "--color=no", "-p", "synrd_pytest.plugin"),
            # One root above every file keeps test ids apart; the cache stays with the caller.
            f"--rootdir={os.path.commonpath([path.parent for path in paths])}",
            f"--override-ini=cache_dir={Path.cwd() / '.pytest_cache'}",
            *arguments,
            f"--synrd-json={output}",
            *map(str, paths),
        ]
        # The caller's import path, so that a class it can import is found there too.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        done = subprocess.run(command, capture_output=True, env=environment, check=False)
        if (
            done.returncode not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
            or not output.exists()
        ):
            said = (done.stderr.strip() or done.stdout).decode(errors="replace").strip()
            raise SynrdError(said.removeprefix("ERROR: "))
        return Results.load(output)


def _each(value: Any) -> Iterator[Any]:
    single = isinstance(value, str | os.PathLike | type) or not isinstance(value, Iterable)
    return iter([value] if single else value)


def _path(target: Target) -> Path:
    path = Path(target).expanduser()
    if str(target) in bundled.paths() and not path.is_file():
        return bundled.path_of(str(target))
    if not path.exists():
        known = ", ".join(bundled.paths())
        raise SynrdError(f"{target} is neither a path nor a bundled study ({known})")
    return path.resolve()


def _name(synthesizer: str | type) -> str:
    if isinstance(synthesizer, str):
        return synthesizer
    if not isinstance(synthesizer, type):
        raise SynrdError(f"synth= takes a name or a class, not {synthesizer!r}")
    if synthesizer.__module__ == "__main__" or "<locals>" in synthesizer.__qualname__:
        raise SynrdError(
            f"{synthesizer.__name__} is fitted in a child process, which must import it; "
            "move it to the top level of a module"
        )
    return f"{synthesizer.__module__}:{synthesizer.__qualname__}"
