"""The two sides of a release: the real table, and a study that owes nothing to it."""

import errno
import io
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.parity.observe import Analyst
from synrd_pytest.release.people import check_unit
from synrd_pytest.release.public_process import (
    PublicProcess,
    Reply,
    first_request,
    public_process,
)
from synrd_pytest.release.reads import Watch
from synrd_pytest.release.screening import WHAT_TO_WRITE, Screen
from synrd_pytest.release.secure_method import GUESSED_DOMAINS
from synrd_pytest.run.collecting import Collected, collect
from synrd_pytest.run.inference.workload import Inference
from synrd_pytest.run.load_failures import explaining_load
from synrd_pytest.study.domains import Array
from synrd_pytest.study.findings import in_workload
from synrd_pytest.study.rules import obeying_rows
from synrd_pytest.study.schema import Schema
from synrd_pytest.study.sources import data_folder
from synrd_pytest.study.study import Study
from synrd_pytest.study.units import Unit
from synrd_pytest.synthesizers.protocol import Workload

_PROBE_ROWS = 200
# Calls a function with the collected findings and some more arguments, away from the table.
_Call = Callable[..., Any]


@dataclass(frozen=True)
class Sides:
    """`study` and `workload` may be published. `table`, from `source`, is for the fit alone.

    `declared_in` is the file that declares the study, if one does.
    """

    study: Study
    workload: Workload
    table: pd.DataFrame
    source: Path | pd.DataFrame
    declared_in: Path | None


@dataclass(frozen=True)
class _Declaration:
    id: str
    columns: Schema
    unit: Unit | None
    rules: list[str]
    workload: Workload


@contextmanager
def sides_of(given: str | Collected, data: Path | None, *, is_tuned: bool) -> Iterator[Sides]:
    """Screen a findings file, a bundled study, or findings that were collected in memory.

    The study's rules work until the block ends. `is_tuned` asks for the workload.
    """
    watch = Watch()
    with watch.watching():
        collected = collect(given) if isinstance(given, str) else given
    study = collected.study
    with watch.watching(), explaining_load(study, data):
        study.source(data_folder(data))
    screen = Screen(collected, watch, is_from_file=isinstance(given, str))
    with ExitStack() as cleanup:
        with _refusing(study):
            _check_study(study, screen)
            if isinstance(given, str):
                process = cleanup.enter_context(public_process())
                function = None if screen.is_table_in_a_file else study.data
                request = first_request(given, screen.forbidden, function)
                _value_of(process.ask(request), screen, is_import=True)
                call: _Call = partial(_call_in_child, process, screen)
            else:
                call = partial(_call_here, collected, screen)
            declared: _Declaration = call(_declaration_of, is_tuned)
            table = screen.table
            screen.check_values()
        rules = {name: partial(call, _obeying_rows, name) for name in declared.rules}
        public = Study(
            declared.id, data=_no_table, columns=declared.columns, unit=declared.unit, rules=rules
        )
        yield Sides(public, declared.workload, table, screen.source, study.declared_in)


def obstacle_to_release(collected: Collected, watch: Watch) -> str | None:
    """Why a release would be refused, as far as this process can tell.

    `watch` saw the findings file being imported, the table being loaded, and findings being run.
    """
    screen = Screen(collected, watch, is_from_file=True)
    try:
        _check_study(collected.study, screen)
        _ = screen.table
        screen.check_values()
    except SynrdError as error:
        return str(error)
    return None


def _check_study(study: Study, screen: Screen) -> None:
    if not study.domains_checked:
        raise SynrdError(GUESSED_DOMAINS)
    screen.check_declaration()
    check_unit(study, screen.source)


@contextmanager
def _refusing(study: Study) -> Iterator[None]:
    try:
        yield
    except SynrdError as error:
        cause = str(error).removeprefix(f"study {study.id}: ")
        raise SynrdError(f"study {study.id} cannot be released: {cause}") from error.__cause__


def _call_here(collected: Collected, screen: Screen, function: _Call, *arguments: Any) -> Any:
    watch = Watch()
    try:
        with watch.watching():
            return function(collected, *arguments)
    finally:
        screen.check_reads(watch.reads)


def _call_in_child(process: PublicProcess, screen: Screen, function: _Call, *arguments: Any) -> Any:
    return _value_of(process.ask((function, arguments)), screen)


def _value_of(reply: Reply, screen: Screen, *, is_import: bool = False) -> Any:
    screen.check_reads(reply.reads)
    if reply.error is None:
        return reply.value
    # The file was imported without a failure here, where the table can be read.
    if is_import or os.strerror(errno.EACCES) in reply.error:
        raise SynrdError(
            f"{reply.place or 'its code'} fails where the study's table cannot be read "
            f"({reply.error}). {WHAT_TO_WRITE}"
        )
    raise SynrdError(reply.error)


def _declaration_of(collected: Collected, is_tuned: bool) -> _Declaration:
    study = collected.study
    # Each rule and finding runs once, so that one which reads the table is refused by any method.
    table = study.probe_table(_PROBE_ROWS)
    study.obeys_rules(table)
    analyst = Analyst(table)
    for finding in in_workload(collected.findings):
        if finding not in collected.pytest_only:
            with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
                error = analyst.observe(finding).exception
            # Any other failure may be the invented rows' fault.
            if error and os.strerror(errno.EACCES) in describe(error):
                raise error
    workload = Inference(study, in_workload(collected.declared)).workload() if is_tuned else ()
    return _Declaration(study.id, study.columns, study.unit, list(study.rules), workload)


def _obeying_rows(collected: Collected, name: str, table: pd.DataFrame) -> Array:
    return obeying_rows(name, collected.study.rules[name], table)


def _no_table() -> pd.DataFrame:
    raise SynrdError("only the fit may read the study's table")
