"""A release from start to end, for `synrd release` and for `synthesize`.

All that can be refused is refused before the fit. The spend is then recorded before any row is
drawn, and from there on nothing has the real table.
"""

import argparse
import datetime
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.atomic import creating, refuse_existing
from synrd_pytest.files.labelling import with_labels
from synrd_pytest.files.writing import write_table
from synrd_pytest.parity.labels import parse_epsilons
from synrd_pytest.release.ledger import Entry, Ledger
from synrd_pytest.release.rows import released_rows
from synrd_pytest.release.secure_method import (
    GUESSED_DOMAINS,
    METHODS,
    MOST_LEFT_OUT,
    PrivateFit,
    SecureMethod,
    why_not_releasable,
)
from synrd_pytest.release.statement import Release, statement
from synrd_pytest.run.arguments import Arguments
from synrd_pytest.run.collecting import Collected, collect, collect_functions
from synrd_pytest.run.jobs import make_job
from synrd_pytest.run.load_failures import explaining_load
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.run.options import PATH, Form, Option, Options, unlabelled
from synrd_pytest.run.outputs import check_outputs
from synrd_pytest.study.limits import MAX_ROWS, MAX_VALUES_PER_FIT
from synrd_pytest.study.sources import data_folder
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers.methods.secure_noise import SecureNoise

_PROBE_ROWS = 200


def _one_epsilon(text: str) -> float:
    (epsilon,) = parse_epsilons(text)
    return epsilon


_ROWS = Form("N", f"a public count from 1 to {MAX_ROWS:,}", int, lambda rows: 0 < rows <= MAX_ROWS)
_BUDGET = Form("E", "one number above 0, or a power such as e^-1", _one_epsilon)
ARGUMENTS = Arguments(
    ["option", "delta", "data"],
    own={
        "synth": Option(Form("NAME", "a name", str), f"Use this method: {', '.join(METHODS)}."),
        "eps": Option(Form("E", "a budget", str), "Spend this privacy budget."),
        "output": Option(PATH, "Write this new .csv, .parquet, .dta or .sav file."),
        "rows": Option(
            _ROWS, "Draw this public number of rows or units. The default is the fit's noisy count."
        ),
        "ledger": Option(PATH, "Add up this study's releases in this file."),
        "budget": Option(
            _BUDGET,
            "Refuse a release that would take the ledger's total past this. "
            "It replaces any budget that the ledger has.",
        ),
    },
)


@dataclass(frozen=True)
class Request:
    """What was asked for, read and checked as far as it can be without the study."""

    method: SecureMethod
    epsilon: float
    options: Options
    rows: int | None
    output: Path | None
    ledger: Path | None
    budget: float | None

    @classmethod
    def read(cls, args: argparse.Namespace) -> "Request":
        """The request in the parsed values of `ARGUMENTS`."""
        if not args.synth or not args.eps:
            raise SynrdError("a release needs its method and budget, as in --synth=mst --eps=1")
        options = ARGUMENTS.read(args)
        if len(options.synthesizers) > 1 or len(options.epsilons) > 1:
            raise SynrdError("a release has one method and one eps; `synrd plan` compares several")
        (epsilon,) = options.epsilons
        (choice,) = options.synthesizers.values()
        name = unlabelled(str(choice.spec))
        if reason := why_not_releasable(name, epsilon, options.settings.delta):
            raise SynrdError(reason)
        method = SecureMethod(name, choice.options)
        rows, output, ledger, budget = (
            ARGUMENTS.value(args, each) for each in ("rows", "output", "ledger", "budget")
        )
        if method.needs_public_rows and rows is None:
            raise SynrdError(
                f"{name} takes the row count as public, so it needs --rows: "
                "give a published count, or one that is rounded down"
            )
        if budget is not None and ledger is None:
            raise SynrdError("--budget needs --ledger, the file that adds up the releases")
        SecureNoise()  # Say now if the extra is not installed.
        return cls(method, epsilon, options, rows, output, ledger, budget)

    @property
    def files(self) -> list[Path]:
        """The table's path and its statement's, if they are to be written."""
        return [self.output, Path(f"{self.output}.privacy.md")] if self.output else []


def release(collected: Collected, request: Request) -> tuple[pd.DataFrame, Release]:
    """Make the table and write its files. The table is returned as findings would see it."""
    study, method = collected.study, request.method
    if not study.domains_checked:
        raise SynrdError(f"study {study.id} cannot be released: {GUESSED_DOMAINS}")
    _rehearse(study, request)
    ledger = None
    if request.ledger:
        unit = study.unit.id if study.unit else None
        ledger = Ledger(request.ledger, study.id, unit, request.budget)
        ledger.check(request.epsilon)

    fit, date = _fit(collected, request), datetime.date.today().isoformat()
    totals, spend = None, fit.spend
    if ledger:
        name = request.output.name if request.output else None
        entry = Entry(date, method.about.name, spend.epsilon, spend.delta, spend.rho, None, name)
        totals = ledger.record(entry)
    try:
        if (units := request.rows or fit.noisy_rows) is None:
            raise SynrdError(f"{method.about.name} measured no row count, so it needs --rows")
        with threadpool_limits(1):
            table = released_rows(study, fit.draw, units, np.random.default_rng())
        facts = Release(
            study=study.id,
            date=date,
            columns=study.columns,
            unit=study.unit,
            rules=list(study.rules),
            method=method.about,
            tuned_for=[_declared_names(study, names) for names in fit.tuned_for],
            spend=spend,
            units=units,
            is_size_given=request.rows is not None,
            totals=totals,
        )
        if request.output:
            with creating(request.files) as (table_draft, statement_draft):
                write_table(table_draft, table, study.columns, name=request.output)
                statement_draft.write_text(statement(facts), "utf-8")
    except (SynrdError, OSError) as error:
        if ledger is None:
            raise
        text = f"{describe(error)}. The spend stays in {ledger.path}"
        if totals and totals.budget_change:
            text += f", where --budget {totals.budget_change}"
        raise SynrdError(text) from error
    return table, facts


def _declared_names(study: Study, unit_columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(study.long_column, unit_columns))))


def _rehearse(study: Study, request: Request) -> None:
    """Try the paths, the rules and the format on invented rows, while a mistake costs no budget."""
    refuse_existing(request.files)
    paths = dict(zip(("--output", "the statement"), request.files, strict=False))
    lock = request.ledger and Path(f"{request.ledger.resolve()}.lock")
    check_outputs(paths | {"--ledger": request.ledger}, {"the ledger's lock": lock})
    if (request.rows or 0) * len(study.unit_columns) > MAX_VALUES_PER_FIT:
        raise SynrdError(f"--rows asks for more than {MAX_VALUES_PER_FIT:,} values")
    probe = study.probe_table(_PROBE_ROWS)
    study.obeys_rules(probe)
    if request.output:
        with tempfile.TemporaryDirectory() as folder:
            write_table(Path(folder, "probe"), probe, study.columns, name=request.output)


def _fit(collected: Collected, request: Request) -> PrivateFit:
    """The one step that reads the real table."""
    study, method, rows = collected.study, request.method, request.rows
    with explaining_load(study, request.options.data):
        table = study.load(data_folder(request.options.data))
    loaded = LoadedStudy(study, table, collected.declared)
    real = len(loaded.units)
    if real > MAX_ROWS:
        raise SynrdError(f"study {study.id} has more rows than the limit of {MAX_ROWS:,}")
    if rows and method.needs_public_rows and not (1 - MOST_LEFT_OUT) * real <= rows <= real:
        raise SynrdError(
            f"{method.about.name} is fitted to a sample of the size that --rows gives, which must "
            f"be the real number of {'units' if study.unit else 'rows'} or at most "
            f"{MOST_LEFT_OUT:.0%} below it"
        )
    settings = request.options.settings
    job = make_job(loaded, method, loaded.units, settings, epsilon=request.epsilon, fit=0, seed=0)
    with threadpool_limits(1):
        return method.fit(job, rows)


def synthesize(
    study: Study | str | os.PathLike[str],
    *,
    synth: str,
    eps: float | str,
    findings: Iterable[Callable[..., Any]] | None = None,
    rows: int | None = None,
    delta: float | None = None,
    options: Mapping[str, object] | None = None,
    output: str | os.PathLike[str] | None = None,
    ledger: str | os.PathLike[str] | None = None,
    budget: float | str | None = None,
) -> pd.DataFrame:
    """Do what `synrd release` does, and return the table with its labels.

    Each call spends `eps` anew and gives another table. The privacy statement is in the table's
    `attrs["privacy"]`. It needs the extra `[release]`.

    Args:
        study: A `Study`, a findings file, or the id of a bundled study.
        synth: The name of a private built-in method.
        eps: The privacy budget that this release spends.
        findings: With a `Study`, the functions that `aim-findings` is to be tuned for.
        rows: A public number of rows, or of units. The default is the fit's noisy count.
        delta: The privacy parameter δ. The default is 1e-9.
        options: The method's own settings, as in `{"aim.rounds_per_column": 4}`.
        output: A new file for the table. The statement is written beside it.
        ledger: The file that adds up this study's releases.
        budget: The total ε that the ledger may not pass. It replaces any budget that it has.

    Examples:
        >>> import pytest
        >>> _ = pytest.importorskip("opendp")
        >>> from synrd_pytest import Categorical, Study, synthesize
        >>> frame = pd.DataFrame({"voted": [0, 1, 1, 1] * 500})
        >>> voted = Categorical({0: "no", 1: "yes"})
        >>> study = Study("turnout", data=frame, columns={"voted": voted})
        >>> table = synthesize(study, synth="mst", eps=1, rows=100)
        >>> len(table), table.voted.mode()[0]
        (100, 'yes')
    """
    if not isinstance(synth, str):
        raise SynrdError(f"synth= takes the name of one built-in method, not {synth!r}")
    given = {"rows": rows, "delta": delta, "output": output, "ledger": ledger, "budget": budget}
    settings = [f"{key}={value}" for key, value in (options or {}).items()]
    request = Request.read(
        argparse.Namespace(synth=[synth], eps=[str(eps)], option=settings, data=None, **given)
    )
    if isinstance(study, Study):
        if findings is None and request.method.reads_workload:
            raise SynrdError(f"{synth} is tuned to a Study's findings, so it needs findings=[...]")
        collected = collect_functions(study, [findings] if callable(findings) else findings or ())
    elif findings is not None:
        raise SynrdError("findings= goes with a Study; a findings file brings its own")
    elif isinstance(study, str | os.PathLike):
        collected = collect(os.fspath(study))
    else:
        raise SynrdError(f"synthesize takes a Study, a path or an id, not a {type(study).__name__}")
    table, facts = release(collected, request)
    labelled = with_labels(table, collected.study.columns)
    labelled.attrs["privacy"] = statement(facts)
    return labelled
