"""Running findings from Python."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError, TableMissing
from synrd_pytest.fitting.progress import Progress, shown_on_stderr
from synrd_pytest.plugin.batches import batches_of
from synrd_pytest.plugin.controller import CONTROLLER
from synrd_pytest.plugin.options import CLASSES
from synrd_pytest.plugin.state import STATE, usage_errors
from synrd_pytest.report.results import Results
from synrd_pytest.results.document import Document
from synrd_pytest.run.collecting import refuse_data_file
from synrd_pytest.run.fresh_imports import fresh_imports
from synrd_pytest.run.loading import explaining_data
from synrd_pytest.run.nested_pytest import ONE_AT_A_TIME, FileInMemory, file_in_memory, run_pytest
from synrd_pytest.run.outputs import common_folder
from synrd_pytest.study import bundled
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.adapters.classes import import_name

Target = str | os.PathLike[str] | Study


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

    pytest runs in this process, for one call at a time, and imports your files afresh. With a
    `Study` it reads no ini file and loads no other plugin. A `Study`, or a class that no module
    holds, shares the modules that you have imported, and cannot be sent to the workers of `-n`.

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
    targets, synthesizers = _each(bundled.folder() if studies is None else studies), _each(synth)
    if not targets or not synthesizers:
        raise SynrdError("evaluate needs at least one study and one synthesizer")
    for each in synthesizers:
        if not isinstance(each, str | type):
            raise SynrdError(f"synth= takes a name or a class, not {each!r}")
    names = [each if isinstance(each, str) else registry.name_of(each) for each in synthesizers]
    numbers = {"fits": fits, "bootstraps": bootstraps, "seed": seed}
    arguments = [
        *(f"--synth={name}" for name in names),
        *(f"--eps={budget}" for budget in (() if eps is None else _each(eps))),
        *(f"--synrd-{key}={value}" for key, value in numbers.items() if value is not None),
        *(f"--synrd-option={key}={value}" for key, value in (options or {}).items()),
        *_each(args),
    ]
    functions = None if findings is None else _each(findings)
    study = _study_among(targets, functions)
    paths = [path for each in targets if each is not study for path in _paths(each)]
    with ONE_AT_A_TIME, ExitStack() as cleanup:
        file = cleanup.enter_context(file_in_memory(study, functions or ())) if study else None
        return Results(_run(paths, file, _classes_among(synthesizers), arguments))


def _study_among(targets: list[Any], findings: Any) -> Study | None:
    studies = [each for each in targets if isinstance(each, Study)]
    if len(studies) > 1:
        raise SynrdError("evaluate takes one Study at a time, with its findings")
    if studies and not findings:
        raise SynrdError("a Study needs its findings, as in findings=[test_gap, test_trend]")
    if findings is not None and not studies:
        raise SynrdError("findings= goes with a Study; a findings file brings its own")
    return studies[0] if studies else None


def _classes_among(synthesizers: list[Any]) -> dict[str, type]:
    """The classes that cannot be imported, by the names that stand for them in --synth."""
    named: dict[str, Any] = {}
    for each in synthesizers:
        if named.setdefault(name := registry.name_of(each), each) != each:
            raise SynrdError(f"two synthesizers are called {name}; rename one")
    classes = {name: each for name, each in named.items() if isinstance(each, type)}
    return {name: each for name, each in classes.items() if import_name(each) is None}


def _run(
    paths: list[Path], file: FileInMemory | None, classes: dict[str, type], arguments: list[str]
) -> Document:
    folders = [path.parent for path in (*paths, *([file.path] if file else ()))]
    with (
        tempfile.TemporaryDirectory(prefix="synrd-") as folder,
        shown_on_stderr() as progress,
        # Objects in memory refer to the modules that the caller has imported.
        fresh_imports(keep_callers=bool(file or classes)),
        pytest.MonkeyPatch.context() as patch,
    ):
        run = _Evaluation(file, classes, progress, patch)
        command = [
            # One root above every file keeps test ids apart; the cache stays with the caller.
            f"--rootdir={common_folder(folders) or folders[0]}",
            f"--override-ini=cache_dir={Path.cwd() / '.pytest_cache'}",
            # This keeps the results file that an ini file names from being replaced, and makes
            # the run measure the detail that a baseline needs.
            f"--synrd-json={Path(folder) / 'results.json'}",
            *arguments,
            *(file.arguments if file else ()),
            *map(str, paths),
        ]
        run_pytest(command, filter(None, [run, file]))
    if run.document is None:
        raise SynrdError("args= kept pytest from running any test, so there are no results")
    return run.document


class _Evaluation:
    """A pytest plugin that hands a run what no argument can hold, and takes its results."""

    def __init__(
        self,
        file: FileInMemory | None,
        classes: dict[str, type],
        progress: Progress,
        patch: pytest.MonkeyPatch,
    ) -> None:
        self._file, self._classes, self._progress, self._patch = file, classes, progress, patch
        self.document: Document | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if self._classes and getattr(config.option, "dist", "no") != "no":
            raise pytest.UsageError("args= cannot take -n with a class that no module holds")
        config.stash[CLASSES] = self._classes

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        progress = session.config.stash[STATE].progress
        progress.file, progress.on_change = self._progress.file, self._progress.on_change

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path) -> None:
        self._patch.delitem(sys.modules, module_path.stem, raising=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        """A `Study` whose table cannot be loaded raises its error, and gives no results."""
        if self._file and not session.testsfailed:
            with usage_errors(), suppress(TableMissing), explaining_data(self._file.module.study):
                batches_of(session.config).load(self._file.module)

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        if CONTROLLER in config.stash:
            self.document = config.stash[CONTROLLER].document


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
