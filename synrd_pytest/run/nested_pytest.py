"""Running pytest in this process, on findings files or on findings that no file holds."""

import io
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.study.findings import Finding, supplied
from synrd_pytest.study.study import Study

# A run changes the process's output, imports and environment, so threads must take turns.
ONE_AT_A_TIME = threading.RLock()

_ARGUMENTS = [
    *("-p", "synrd_pytest.plugin", "--capture=no", "--color=no", "--tb=line"),
    # This plugin collects all the process's garbage, several times over.
    *("-p", "no:unraisableexception"),
    # The caller has imported this package already.
    "-Wignore::pytest.PytestAssertRewriteWarning",
]
_MODULE_NAME = "findings_in_memory"
_RAN = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


def run_pytest(arguments: Iterable[str], plugins: Iterable[object]) -> None:
    """Run pytest without showing its output, and raise whatever keeps its tests from running."""
    watcher, output = _StopWatcher(), io.StringIO()
    with ONE_AT_A_TIME, redirect_stdout(output):
        status = pytest.main([*_ARGUMENTS, *arguments], [watcher, *plugins])
    if watcher.cause:
        raise watcher.cause
    if status not in _RAN:
        last_lines = output.getvalue().strip().splitlines()[-5:]
        raise SynrdError("\n".join([f"pytest stopped with status {int(status)}:", *last_lines]))


@dataclass(eq=False)
class FileInMemory:
    """A pytest plugin that has `module` collected in place of the empty file at `path`."""

    path: Path
    module: ModuleType

    @property
    def arguments(self) -> list[str]:
        """Collect it with settings of its own, and leave no trace of it for --lf."""
        settings = f"--config-file={self.path.with_name('pytest.ini')}"
        return [settings, "-p", "no:lfplugin", "-p", "no:nfplugin", str(self.path)]

    def pytest_pycollect_makemodule(
        self, module_path: Path, parent: pytest.Collector
    ) -> pytest.Module | None:
        if module_path != self.path:
            return None
        collector = pytest.Module.from_parent(parent, path=module_path)
        collector.obj = self.module
        return collector


@contextmanager
def file_in_memory(study: Study, functions: Iterable[Callable[..., Any]]) -> Iterator[FileInMemory]:
    """A findings file of these functions. In the block, pytest ignores the environment."""
    supplied.cache_clear()  # A notebook may have defined a `per_table` value anew.
    module = ModuleType(_MODULE_NAME)
    for position, function in enumerate(dict.fromkeys(functions)):
        vars(module)[f"test_{position}"] = Finding.of(function, study).function
    with (
        ONE_AT_A_TIME,
        tempfile.TemporaryDirectory(prefix="synrd-") as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        path = Path(folder).resolve() / f"{_MODULE_NAME}.py"
        path.touch()
        path.with_name("pytest.ini").write_text("[pytest]\n")
        vars(module).update(study=study, __file__=str(path))
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield FileInMemory(path, module)


class _StopWatcher:
    """A pytest plugin that turns what pytest would print, as it stops, into an exception."""

    def __init__(self) -> None:
        self.cause: BaseException | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_parse(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except pytest.UsageError as error:
            # The cause comes between the usage and a list of pytest's settings.
            raise SynrdError(str(error).rpartition(": error: ")[2].partition("\n")[0]) from None

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, None, None]:
        try:
            return (yield)
        except Exception as error:
            if error.__cause__ is None:
                raise
            raise _unloadable("conftest.py", error.__cause__) from error.__cause__

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except pytest.UsageError as error:
            self.cause = self.cause or SynrdError(str(error))
            return pytest.ExitCode.USAGE_ERROR

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[object]) -> None:
        if call.when == "collect" and call.excinfo and not self.cause:
            error = call.excinfo.value
            wrapped = isinstance(error, pytest.Collector.CollectError) and error.__cause__
            self.cause = _unloadable(node.path.name, wrapped or error)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:  # pytest stops itself with a subclass.
            self.cause = excinfo.value


def _unloadable(name: str, cause: BaseException) -> SynrdError:
    is_in_memory = name == f"{_MODULE_NAME}.py"
    error = SynrdError(
        describe(cause) if is_in_memory else f"cannot load {name}: {describe(cause)}"
    )
    error.__cause__ = cause
    return error
