"""Running findings from Python."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import LISTS, OPTIONS, Choice, read_synthesizers, refuse_idle
from synrd_pytest.report.results import Results
from synrd_pytest.run.arguments import Arguments
from synrd_pytest.run.collecting import (
    Collected,
    collect,
    collect_functions,
    collect_path,
    refuse_data_file,
)
from synrd_pytest.run.in_process import run_all
from synrd_pytest.run.outputs import common_folder
from synrd_pytest.run.preflight import require_baseline
from synrd_pytest.run.reporter import Reporter
from synrd_pytest.study import bundled
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.adapters.classes import import_name

Target = str | os.PathLike[str] | Study

_IN_PROCESS = [name for name in LISTS | OPTIONS if name not in ("synth", "bundled", "shard")]
_ARGUMENTS = Arguments(_IN_PROCESS, prefix="--synrd-")


def evaluate(
    studies: Target | Iterable[Target] | None = None,
    *,
    synth: str | type | Iterable[str | type],
    findings: Iterable[Callable[..., Any]] | None = None,
    eps: float | str | Iterable[float | str] | None = None,
    fits: int | None = None,
    bootstraps: int | None = None,
    seed: int | None = None,
    options: Mapping[str, object] | None = None,
    args: Iterable[str] = (),
) -> Results:
    """Do what `pytest --synth=... --eps=...` does, and return the results.

    A lost finding, a failed fit or a failed gate is part of the results and raises nothing.

    A `Study`, or a class that no module holds, is run in this process, where findings have no
    pytest fixtures and `args` takes only the `--synrd-` options. Anything else is run by pytest.

    Args:
        studies: A `Study`; or findings files, folders, and ids or suites of bundled studies. The
            default is the default set of bundled studies.
        synth: Names as `--synth` takes them, or classes.
        findings: With a `Study`, its functions that are marked with `@finding`.
        eps: The budgets. This and the next three are the options of those names.
        fits: The number of fits of each synthesizer.
        bootstraps: The number of tables drawn from each fit.
        seed: The seed that all others follow from.
        options: The synthesizers' own settings, as in `{"aim.rounds_per_column": 4}`.
        args: Any other arguments, such as `["--synrd-discoveries"]`.

    Examples:
        >>> import pandas as pd
        >>> from synrd_pytest import Categorical, Kind, Study, evaluate, finding
        >>> frame = pd.DataFrame({"voted": [0, 1, 1, 1] * 500})
        >>> study = Study("turnout", data=frame, columns={"voted": Categorical([0, 1])})
        >>> @finding(Kind.DESCRIPTIVE)
        ... def most_vote(table, stat):
        ...     assert stat("share", table.voted.mean(), alpha=0.05) > 0.5
        >>> results = evaluate(study, findings=[most_vote], synth="mst", eps=1)
        >>> results.to_frame().verdict.tolist()
        ['reproduced']
    """
    targets, synthesizers = None if studies is None else _each(studies), _each(synth)
    if targets == [] or not synthesizers:
        raise SynrdError("evaluate needs at least one study and one synthesizer")
    for each in synthesizers:
        if not isinstance(each, str | type):
            raise SynrdError(f"synth= takes a name or a class, not {each!r}")
    numbers = {"fits": fits, "bootstraps": bootstraps, "seed": seed}
    arguments = [
        *(f"--eps={budget}" for budget in (() if eps is None else _each(eps))),
        *(f"--synrd-{key}={value}" for key, value in numbers.items() if value is not None),
        *(f"--synrd-option={key}={value}" for key, value in (options or {}).items()),
        *_each(args),
    ]
    has_study = any(isinstance(each, Study) for each in targets or ())
    if has_study or findings is not None or not all(map(_is_importable, synthesizers)):
        return _run_here(targets, findings, synthesizers, arguments)
    names = [f"--synth={registry.name_of(each)}" for each in synthesizers]
    paths = [bundled.folder()] if targets is None else [p for t in targets for p in _paths(t)]
    return _run_pytest(paths, [*names, *arguments])


def _run_here(
    targets: list[Any] | None, findings: Any, synthesizers: list[Any], arguments: list[str]
) -> Results:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    _ARGUMENTS.add_to(parser)
    try:
        parsed, unknown = parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise SynrdError(str(error)) from None
    if unknown:
        raise SynrdError(
            f"args= cannot take {unknown[0]}, since a Study or a class from a notebook is run "
            "without pytest"
        )
    options = _ARGUMENTS.read(parsed, _choices(synthesizers))
    refuse_idle((name for name in _IN_PROCESS if getattr(parsed, name)), options)
    require_baseline(options)
    if targets is None and not options.study:
        targets = bundled.default_set()
    studies = _collected([*(targets or ()), *options.study], findings)
    document, _ = run_all(options, studies, Reporter(options))
    return Results(document)


def _choices(synthesizers: list[Any]) -> dict[str, Choice]:
    chosen: dict[str, Choice] = {}
    for each in synthesizers:
        named = (
            read_synthesizers([each])
            if isinstance(each, str)
            else {registry.name_of(each): Choice(each)}
        )
        for name, choice in named.items():
            if chosen.setdefault(name, choice) != choice:
                raise SynrdError(f"two synthesizers are called {name}; rename one")
    return chosen


def _collected(targets: list[Any], findings: Any) -> list[Collected]:
    objects = [each for each in targets if isinstance(each, Study)]
    functions = [] if findings is None else _each(findings)
    if len(objects) > 1:
        raise SynrdError("evaluate takes one Study at a time, with its findings")
    if objects and not functions:
        raise SynrdError("a Study needs its findings, as in findings=[test_gap, test_trend]")
    if findings is not None and not objects:
        raise SynrdError("findings= goes with a Study; a findings file brings its own")
    studies = [collect_functions(study, functions) for study in objects]
    ids = {path: study for study, path in bundled.paths().items()}
    paths = (path for each in targets if not isinstance(each, Study) for path in _paths(each))
    for path in dict.fromkeys(paths):
        studies += [collect(ids[path])] if path in ids else collect_path(path)
    names = [each.study.id for each in studies]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SynrdError(f"two studies are called {repeated[0]}; rename one")
    return studies


def _run_pytest(paths: list[Path], arguments: list[str]) -> Results:
    with tempfile.TemporaryDirectory(prefix="synrd-") as folder:
        output = Path(folder) / "results.json"
        command = [
            *(sys.executable, "-m", "pytest", "-q", "--color=no", "-p", "synrd_pytest.plugin"),
            # One root above every file keeps test ids apart; the cache stays with the caller.
            f"--rootdir={common_folder([path.parent for path in paths]) or paths[0].parent}",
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


def _each(value: Any) -> list[Any]:
    single = isinstance(value, str | os.PathLike | type) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def _paths(target: Any) -> list[Path]:
    """The file or folder that a target names, or the files of a bundled study or suite."""
    if not isinstance(target, str | os.PathLike):
        raise SynrdError(f"evaluate takes a Study, a path or an id, not a {type(target).__name__}")
    path = Path(target).expanduser()
    is_id = str(target) in bundled.paths() and not path.is_file()
    if is_id or (str(target) in bundled.suites() and not path.exists()):
        return [bundled.path_of(study) for study in bundled.chosen([str(target)])]
    if not path.exists():
        known = ", ".join([*bundled.suites(), *bundled.paths()])
        raise SynrdError(f"{target} is neither a path nor a bundled study ({known})")
    refuse_data_file(path)
    return [path.resolve()]


def _is_importable(synthesizer: str | type) -> bool:
    return isinstance(synthesizer, str) or import_name(synthesizer) is not None
