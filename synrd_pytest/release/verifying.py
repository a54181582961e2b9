"""Private answers from start to end, for `synrd verify` and for `verify`.

As in a release, all that can be refused is refused first, and the spend is recorded before any
answer is written.
"""

import argparse
import datetime
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import creating
from synrd_pytest.methods.accountant import secure_fit
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.methods.secure_noise import SecureNoise
from synrd_pytest.options import add_options, path_type
from synrd_pytest.release import asking
from synrd_pytest.release.analysts_data import loading_of
from synrd_pytest.release.answers import Answering, write_answers
from synrd_pytest.release.answers_statement import Verification, answers_statement
from synrd_pytest.release.fingerprints import Blanked, released_fingerprint
from synrd_pytest.release.ledger import VERIFY, Entry, Ledger, Totals
from synrd_pytest.release.output_tables import dictionary_of
from synrd_pytest.release.public_study import SplitStudy, split_study
from synrd_pytest.release.released_table import (
    as_shown,
    blanked_levels,
    could_be_real,
    read_released,
    refuse_real_rows,
    released_files,
)
from synrd_pytest.release.secure_method import Spend, checked_spend
from synrd_pytest.release.spending import (
    Spending,
    add_ledger_options,
    one_epsilon,
    parsed,
    study_given,
    telling_of_the_spend,
)
from synrd_pytest.run.collecting import Collected, collect, collect_functions
from synrd_pytest.study.study import Study
from synrd_pytest.workload.statistics import Asked

Functions = Iterable[Callable[..., Any]]
Release: TypeAlias = Path | pd.DataFrame


def add_verify_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options that say what to spend, and where to write."""
    add = parser.add_argument
    add("--eps", type=one_epsilon, required=True, metavar="E", help="Spend this privacy budget.")
    add_options(parser, "delta", "data")
    add("--output", type=path_type, metavar="PATH", help="Write the answers to this new .csv file.")
    add_ledger_options(parser)


@dataclass(frozen=True)
class Verified:
    """The answers with their statement, the facts of that, and the ledger."""

    answers: pd.DataFrame
    facts: Verification
    ledger: Ledger


def answer(
    given: str | Collected, findings: str | Functions | None, release: Release, spending: Spending
) -> Verified:
    """Answer an analyst's findings, or else the study's own, and write the files."""
    output = spending.output
    if output and output.suffix.lower() != ".csv":
        raise SynrdError(f"{output}: the name of the answers must end in .csv")
    SecureNoise()  # Say now if the extra is not installed.
    with split_study(given, spending.data, uses_findings=findings is None) as split:
        ledger = spending.checked_ledger(split, {})
        study, released, blanked = _read(split, release)
        real = as_shown(split.table, released, study.columns, blanked)
        known, is_withheld = ledger.released(), False
        if released_fingerprint(released, study.columns, blanked) not in known:
            refuse_real_rows(released, real, study)
            is_withheld = bool(known) or could_be_real(released, real, study.columns)
        asked = _statistics(split, findings, release, released, study)
    answering = Answering(asked, study, released, _rho(spending))

    date, name = datetime.date.today().isoformat(), output.name if output else None
    spend: Spend | None = None
    totals: Totals | None = None
    with secure_fit() as secure, threadpool_limits(1):
        rng = np.random.default_rng()
        accountant = gaussian_accountant(spending.epsilon, spending.delta, rng)
        answers = answering.answers(real, accountant, rng)
    if is_withheld:
        answers["released"] = np.nan
    with telling_of_the_spend(ledger.paths[0], "No answer was written") as on_spend:
        if answering.spends:
            spend = checked_spend(secure, accountant.spent, spending.epsilon, spending.delta)
            entry = Entry(date, VERIFY, spend.epsilon, spend.delta, spend.rho, None, name)
            totals = ledger.record(entry, on_spend)
        facts = Verification(
            study.id, date, study.unit, _name_of(release), spend, totals, is_withheld
        )
        answers.attrs["privacy"] = answers_statement(facts)
        if output:
            with creating(spending.files) as (draft, statement_draft):
                write_answers(draft, answers)
                statement_draft.write_text(answers.attrs["privacy"], "utf-8")
    return Verified(answers, facts, ledger)


def expected_widths(
    given: str | Collected, findings: str | Functions | None, release: Release, spending: Spending
) -> pd.DataFrame:
    """What to expect of `answer`. It spends nothing, and follows from the released table alone."""
    if findings is None:
        # An analyst can do this with their own file, since no real table is needed.
        collected = collect(given) if isinstance(given, str) else given
        study = collected.study
        released = read_released(release, study)
        view = asking.view_of(collected, released, study.columns)
        refused = asking.refused_for_data(collected, _file_names(release))
        asked = _some(refused or asking.own_statistics(collected, view))
    else:
        with split_study(given, spending.data, uses_findings=False) as split:
            study, released, _ = _read(split, release)
            asked = _statistics(split, findings, release, released, study)
    return Answering(asked, study, released, _rho(spending)).widths()


def _name_of(release: Release) -> str | None:
    return release.name if isinstance(release, Path) else None


def _file_names(release: Release) -> set[str]:
    return {path.name for path in released_files(release)}


def _rho(spending: Spending) -> float:
    return gaussian_accountant(spending.epsilon, spending.delta, np.random.default_rng()).budget


def _read(split: SplitStudy, release: Release) -> tuple[Study, pd.DataFrame, Blanked]:
    """The study as a released file shows it, the released table, and the levels it may lack."""
    study = split.public.study
    blanked = blanked_levels(study.columns, dictionary_of(split.source, list(study.columns)))
    allowing = {name: study.columns[name].with_missing() for name in blanked}
    study = study.with_columns(Schema({**study.columns, **allowing}))
    return study, read_released(release, study), blanked


def _statistics(
    split: SplitStudy,
    findings: str | Functions | None,
    release: Release,
    released: pd.DataFrame,
    study: Study,
) -> list[Asked]:
    view = split.call(asking.view_of, released, study.columns)
    if findings is None:
        return _some(split.call(asking.own_statistics, view))
    analyst = findings if isinstance(findings, str) else collect_functions(study, findings)
    with split.apart(analyst, released_files(release)) as call:
        if not isinstance(findings, str):
            return _some(call(asking.own_statistics, view))
        refused = call(asking.refused_for_data, _file_names(release), split.call(loading_of))
        return _some(refused or call(asking.analysts_statistics, view))


def _some(asked: list[Asked]) -> list[Asked]:
    if not asked:
        raise SynrdError(
            "there are no findings to answer; name an analyst's with --findings or findings="
        )
    return asked


def verify(
    study: Study | str | os.PathLike[str],
    *,
    release: pd.DataFrame | str | os.PathLike[str],
    eps: float | str,
    findings: str | os.PathLike[str] | Functions | None = None,
    output: str | os.PathLike[str] | None = None,
    preview: bool = False,
    delta: float | None = None,
    ledger: str | os.PathLike[str] | None = None,
    budget: float | str | None = None,
    raise_budget: float | str | None = None,
) -> pd.DataFrame:
    """Do what `synrd verify` does, and return the answers, with a row for each statistic.

    Each call spends `eps` anew. The privacy statement is in the table's `attrs["privacy"]`. It
    needs the extra `[release]`.

    Args:
        study: A `Study`, a findings file, or the id of a bundled study.
        release: The released table, or its file. For linked tables, either file will do.
        eps: The privacy budget that the answers spend together.
        findings: An analyst's findings file, or some functions. The default is the study's own.
        output: A new `.csv` file for the answers. The statement is written beside it.
        preview: Spend and write nothing, and give the `width` to expect of each interval.
        delta: The privacy parameter δ. The default is 1e-9.
        ledger: A file that adds up this study's spends. One is kept even without it.
        budget: The total ε that the ledger may not pass. It cannot raise an earlier budget.
        raise_budget: A higher budget, to replace the one that the ledger has.

    Examples:
        >>> import pytest
        >>> _ = pytest.importorskip("opendp")
        >>> from synrd_pytest import Categorical, Kind, Study, finding, synthesize, verify
        >>> frame = pd.DataFrame({"voted": [0, 1, 1, 1] * 2000})
        >>> study = Study("turnout", data=frame, columns={"voted": Categorical([0, 1])})
        >>> @finding(Kind.DESCRIPTIVE)
        ... def test_turnout(table, stat):
        ...     stat("share", table.voted.mean())
        >>> table = synthesize(study, synth="mst", eps=1)
        >>> answers = verify(study, release=table, eps=1, findings=[test_turnout])
        >>> answers.status[0], float(answers.estimate[0].round(2))
        ('answered', 0.75)
    """
    given = {"eps": eps, "delta": delta, "output": output, "ledger": ledger, "budget": budget}
    args = parsed(add_verify_options, given | {"raise-budget": raise_budget})
    spending = Spending.read(args, args.eps)
    table = release if isinstance(release, pd.DataFrame) else Path(release).expanduser()
    run = expected_widths if preview else lambda *given: answer(*given).answers
    if isinstance(findings, str | os.PathLike):
        return run(study_given(study, None), os.fspath(findings), table, spending)
    if isinstance(study, Study):
        return run(study_given(study, findings), None, table, spending)
    functions = [findings] if callable(findings) else findings
    return run(study_given(study, None), functions, table, spending)
