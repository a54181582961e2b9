"""The two sides of a release: the real table, and a study that owes nothing to it."""

import errno
import io
import os
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.methods.constraints import Constraints
from synrd_pytest.parity.observe import Analyst
from synrd_pytest.release.output_tables import household_names
from synrd_pytest.release.people import check_unit
from synrd_pytest.release.public_process import (
    PublicProcess,
    Reply,
    first_request,
    public_process,
)
from synrd_pytest.release.reads import Watch, is_watching
from synrd_pytest.release.screening import WHAT_TO_WRITE, Screen
from synrd_pytest.release.secure_method import GUESSED_DOMAINS
from synrd_pytest.run.collecting import Collected, collect, runnable_cases
from synrd_pytest.run.loading import explaining_load
from synrd_pytest.study.findings import in_workload
from synrd_pytest.study.sources import data_folder
from synrd_pytest.study.study import Source, Study
from synrd_pytest.synthesizers.protocol import Draw, Workload
from synrd_pytest.synthesizers.rules.sampler import check_drawable
from synrd_pytest.workload.inference import Inference

_PROBE_ROWS = 200
# Calls a function with the collected findings and some more arguments, away from the table.
_Call = Callable[..., Any]


@dataclass(frozen=True)
class PublicDeclaration:
    """What a study's own code says, away from the table. `study` has no data and no functions.

    For linked tables, `of_households` lists the columns that go to the household file.
    """

    study: Study
    rules: list[str]
    derived: list[str]
    workload: Workload
    constraints: Constraints | None
    invented: pd.DataFrame
    of_households: list[str] | None


@dataclass(frozen=True)
class SplitStudy:
    """`public` may be published. `table`, from `source`, is for the fit alone.

    `call` calls a function with the collected findings, away from the table. `declared_in` is the
    file that declares the study, if one does.
    """

    public: PublicDeclaration
    call: _Call
    screen: Screen
    declared_in: Path | None

    @property
    def table(self) -> pd.DataFrame:
        """The real table."""
        return self.screen.table

    @property
    def source(self) -> Source:
        """Where the real table is."""
        return self.screen.source

    def draw(self, draw_rows: Callable[[int], Draw], units: int) -> pd.DataFrame:
        """A table of some units that obeys the rules, from a model's way to draw rows."""
        return self.call(_table_of, draw_rows(units + self.call(_spare_rows, units)), units)

    @contextmanager
    def apart(self, findings: str | Collected, public: Collection[Path]) -> Iterator[_Call]:
        """The like of `call` for someone else's findings, which may read the `public` files.

        This process never imports their file.
        """
        if not isinstance(findings, str):
            yield partial(_call_here, findings, self.screen)
            return
        screen, allowed = self.screen, {path.resolve() for path in public}

        def value_of(reply: Reply) -> Any:
            screen.check_reads(read for read in reply.reads if read.target not in allowed)
            if reply.error is not None:
                raise SynrdError(f"{reply.place or findings}: {reply.error}")
            return reply.value

        with public_process() as process:
            unread = screen.unread_tables() - allowed
            value_of(process.ask(first_request(findings, screen.forbidden, unread, screen.loaders)))
            yield lambda function, *arguments: value_of(process.ask((function, arguments)))


@contextmanager
def split_study(
    given: str | Collected, data: Path | None, *, uses_findings: bool, is_tuned: bool = False
) -> Iterator[SplitStudy]:
    """Screen a findings file, a bundled study, or findings that were collected in memory.

    `SplitStudy.call` works until the block ends. `uses_findings` says that the findings will shape
    what is published, and `is_tuned` asks for their workload.
    """
    if is_watching():
        raise SynrdError(
            "a findings file cannot make a release as it is imported, since every run of pytest "
            'would then spend budget. Put the call under `if __name__ == "__main__":`'
        )
    watch = Watch()
    with watch.watching():
        collected = collect(given) if isinstance(given, str) else given
    study = collected.study
    with watch.watching(), explaining_load(study, data):
        study.source(data_folder(data))
    screen = Screen(collected, watch, is_from_file=isinstance(given, str))
    with ExitStack() as cleanup:
        with _refusing():
            _check_study(study, screen)
            call: _Call = partial(_call_here, collected, screen)
            call(_try_on_invented_rows)
            fixed = study.unit.fixed if study.unit and study.is_linked else None
            if isinstance(given, str):
                call, public = _start_child(given, screen, cleanup, (is_tuned, fixed))
            else:
                public = call(_declaration_of, is_tuned, fixed)
            _check_formulas_stand_alone(study, public)
            screen.check_values(uses_findings=uses_findings)
            check_drawable(study, public.constraints, study.to_units(screen.table))
        yield SplitStudy(public, call, screen, study.declared_in)


def obstacle_to_release(collected: Collected, watch: Watch) -> str | None:
    """Why a release would be refused, as far as this process can tell.

    `watch` saw the findings file being imported, the table being loaded, and findings being run.
    """
    screen = Screen(collected, watch, is_from_file=True)
    try:
        _check_study(collected.study, screen)
        screen.check_values()
        study = collected.study
        check_drawable(study, collected.sampler.constraints, study.to_units(screen.table))
    except SynrdError as error:
        return str(error)
    return None


def _check_study(study: Study, screen: Screen) -> None:
    if not study.domains_checked:
        raise SynrdError(GUESSED_DOMAINS)
    screen.check_declaration()
    check_unit(study, screen.source)


def _check_formulas_stand_alone(study: Study, public: PublicDeclaration) -> None:
    """Refuse a formula whose lookup is filled as the table loads, and is empty without it."""
    for name in public.derived:
        if (
            public.invented[name].isna().all()
            and study.probe_table(_PROBE_ROWS)[name].notna().any()
        ):
            raise SynrdError(
                f"the derived column {name!r} has values only once the table has been read. "
                f"{WHAT_TO_WRITE}"
            )


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except SynrdError as error:
        raise SynrdError(f"the study cannot be released: {error}") from error.__cause__


def _start_child(
    given: str, screen: Screen, cleanup: ExitStack, arguments: tuple[object, ...]
) -> tuple[_Call, PublicDeclaration]:
    """A way to call the study's code in a process of its own, and what it declares there."""
    while True:
        unread = screen.unread_tables()
        process = cleanup.enter_context(public_process())
        imported = process.ask(first_request(given, screen.forbidden, unread, screen.loaders))
        declared = imported if imported.error else process.ask((_declaration_of, arguments))
        screen.check_reads([*imported.reads, *declared.reads])
        # A codebook that this process had cached is first seen now, and was kept from the child.
        if unread <= screen.unread_tables():
            public = _value_of(declared, screen, is_import=declared is imported)
            return partial(_call_in_child, process, screen), public
        cleanup.close()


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
            f"({reply.error}). {WHAT_TO_WRITE}. Read a codebook with pandas or with open()"
        )
    raise SynrdError(reply.error)


def _try_on_invented_rows(collected: Collected) -> list[BaseException]:
    """Run each rule and finding once, to see what they read. Returns what the findings raised."""
    table = collected.study.probe_table(_PROBE_ROWS)
    collected.study.obeys_rules(table)
    analyst = Analyst(table)
    findings = (f for f in in_workload(collected.findings) if f not in collected.pytest_only)
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return [error for finding in findings if (error := analyst.observe(finding).exception)]


def _declaration_of(
    collected: Collected, is_tuned: bool, fixed: Sequence[str] | None
) -> PublicDeclaration:
    """`fixed` is what the headers of linked tables showed, which this process may not read."""
    if fixed is not None:
        collected.study.link(fixed)
    for error in _try_on_invented_rows(collected):
        # Any other failure may be the invented rows' fault.
        if os.strerror(errno.EACCES) in describe(error):
            raise error
    study = collected.study
    cases = runnable_cases(in_workload(collected.declared) if is_tuned else ())
    return PublicDeclaration(
        study=Study(
            study.id,
            data=_no_table,
            columns=study.columns,
            unit=study.unit,
            breakdowns=study.breakdowns,
        ),
        rules=list(study.rules),
        derived=list(study.derived),
        workload=Inference(study, cases).workload() if is_tuned else (),
        constraints=collected.sampler.constraints,
        invented=study.probe_table(_PROBE_ROWS),
        of_households=None if fixed is None else household_names(study),
    )


def _spare_rows(collected: Collected, units: int) -> int:
    return collected.sampler.spare_rows(units)


def _table_of(collected: Collected, draw: Draw, units: int) -> pd.DataFrame:
    return collected.sampler.table(draw, units, np.random.default_rng())


def _no_table() -> pd.DataFrame:
    raise SynrdError("only the fit may read the study's table")
