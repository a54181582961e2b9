"""A release from start to end, for `synrd release` and for `synthesize`.

All that can be refused is refused before the fit. The spend is then recorded before any row is
drawn. From there on only the planned answers read the real table, with what the fit reserved.
"""

import datetime
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from synrd_pytest.domains.limits import MAX_ROWS, MAX_VALUES_PER_FIT
from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.atomic import creating
from synrd_pytest.files.labelling import with_labels
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.release.answers import Answering, findings_answered, write_answers
from synrd_pytest.release.asking import planned_statistics
from synrd_pytest.release.fingerprints import released_fingerprint
from synrd_pytest.release.ledger import Entry, Ledger
from synrd_pytest.release.output_tables import OutputTables, dictionary_of
from synrd_pytest.release.public_study import PublicDeclaration, SplitStudy, split_study
from synrd_pytest.release.released_table import blanked_levels
from synrd_pytest.release.request import Request, add_release_options
from synrd_pytest.release.secure_method import DEFAULT_METHOD, MOST_LEFT_OUT, PrivateFit
from synrd_pytest.release.spending import parsed, study_given, telling_of_the_spend
from synrd_pytest.release.statement import Release, statement
from synrd_pytest.run.collecting import Collected
from synrd_pytest.study.linked import NAMES
from synrd_pytest.study.questions import Unsupported
from synrd_pytest.study.study import Study
from synrd_pytest.study.weights import missed_totals
from synrd_pytest.synthesizers.protocol import Job
from synrd_pytest.workload.statistics import Asked

_NOT_ASKED = Asked("", "", Unsupported("the findings could not be run on the released table"))


@dataclass(frozen=True)
class Released:
    """A table with its labels and its statement, the facts of that, and the ledger.

    `answers` holds those of the planned findings, if there are any. `files` were written: one or
    two tables, the statement, and any answers.
    """

    table: pd.DataFrame
    answers: pd.DataFrame | None
    facts: Release
    ledger: Ledger
    files: list[Path]


def release(given: str | Collected, request: Request) -> Released:
    """Make the table of a findings file, a bundled study or a `Study`, and write its files."""
    method, spending = request.method, request.spending
    is_tuned, output = method.reads_workload, spending.output
    with split_study(given, spending.data, uses_findings=is_tuned, is_tuned=is_tuned) as split:
        study, has_answers = split.public.study, bool(split.public.workload)
        dictionary = dictionary_of(split.source, [*study.columns, *split.public.derived])
        of_households = split.public.of_households
        tables = OutputTables(output, study, of_households, dictionary) if output else None
        paths = tables.paths if tables else []
        answer_files = [Path(f"{output}.answers.csv")] * bool(output and has_answers)
        files = [*paths, *spending.files[1:], *answer_files]
        others = dict(zip(["the answers"], answer_files, strict=False))
        if paths[1:]:
            others |= {f"the {name}": path for name, path in zip(NAMES, paths, strict=True)}
        ledger = spending.checked_ledger(split, others)
        _rehearse(split.public, tables, request)

        fit, date = _fit(split, request), datetime.date.today().isoformat()
        if (units := request.rows or fit.noisy_rows) is None:
            raise SynrdError(f"{method.about.name} measured no row count, so it needs --rows")
        spend, name = fit.spend, output.name if output else None
        entry = Entry(date, method.about.name, spend.epsilon, spend.delta, spend.rho, None, name)
        telling = telling_of_the_spend(ledger.paths[0], "No table was released")
        with telling as on_spend, threadpool_limits(1):
            totals = ledger.record(entry, on_spend)
            table = split.draw(fit.draw, units)
            blanked = blanked_levels(study.columns, dictionary)
            ledger.remember(released_fingerprint(table, study.columns, blanked))
            answers = _planned_answers(split, table, fit.accountant) if has_answers else None
            facts = Release(
                study=study.id,
                date=date,
                columns=study.columns,
                unit=study.unit,
                rules=split.public.rules,
                derived=split.public.derived,
                method=method.about,
                tuned_for=[_declared_names(study, names) for names in fit.tuned_for],
                breakdowns=study.breakdowns if method.reads_breakdowns else (),
                spend=spend,
                units=units,
                is_size_given=request.rows is not None,
                totals=totals,
                answered=None if answers is None else findings_answered(answers),
                answers_file=answer_files[0].name if answer_files else None,
                sort_keys=study.layout.sort_keys if study.layout else (),
                is_linked=of_households is not None,
                table_files=[path.name for path in paths],
                missed_totals=missed_totals(table, study.columns, study.unit, fit.totals),
            )
            labelled = with_labels(table, study.columns)
            labelled.attrs["privacy"] = statement(facts)
            if answers is not None:
                # pandas copies and compares `attrs`, so they must be plain.
                plain = answers.astype(object).where(answers.notna(), None)
                labelled.attrs["answers"] = plain.to_dict("records")
            if tables:
                with creating(files) as drafts:
                    tables.write(drafts[: len(paths)], table)
                    drafts[len(paths)].write_text(labelled.attrs["privacy"], "utf-8")
                    if answers is not None:
                        write_answers(drafts[-1], answers)
    return Released(labelled, answers, facts, ledger, files)


def _planned_answers(
    split: SplitStudy, table: pd.DataFrame, accountant: Accountant
) -> pd.DataFrame:
    """Spend what the fit reserved on the findings that it was tuned for."""
    rho, accountant.reserved = accountant.reserved, 0.0
    study = split.public.study
    try:
        answering = Answering(split.call(planned_statistics, table), study, table, rho)
    except Exception as error:
        # The table is paid for. The cause is for the steward alone, since it may tell of the rows.
        logging.getLogger(__name__).warning("The table has no answers: %s", describe(error))
        answering = Answering([_NOT_ASKED], study, table, rho)
    return answering.answers(split.table, accountant, np.random.default_rng())


def _declared_names(study: Study, unit_columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(study.long_column, unit_columns))))


def _rehearse(public: PublicDeclaration, tables: OutputTables | None, request: Request) -> None:
    """Try the size, and the format on invented rows, while a mistake costs no budget."""
    study = public.study
    if (request.rows or 0) * len(study.unit_columns) > MAX_VALUES_PER_FIT:
        raise SynrdError(f"--rows asks for more than {MAX_VALUES_PER_FIT:,} values")
    if tables:
        with tempfile.TemporaryDirectory() as folder:
            drafts = [Path(folder, f"probe{at}") for at in range(len(tables.paths))]
            tables.write(drafts, public.invented)


def _fit(split: SplitStudy, request: Request) -> PrivateFit:
    """Fit the method to the real rows."""
    study, method, rows = split.public.study, request.method, request.rows
    # This generator is used for nothing else, since its state depends on the rows.
    units = study.to_units(split.table, np.random.default_rng())
    if len(units) > MAX_ROWS:
        raise SynrdError(f"study {study.id} has more rows than the limit of {MAX_ROWS:,}")
    is_near = rows and (1 - MOST_LEFT_OUT) * len(units) <= rows <= len(units)
    if method.needs_public_rows and not is_near:
        raise SynrdError(
            f"{method.about.name} is fitted to a sample of the size that --rows gives, which must "
            f"be the real number of {'units' if study.unit else 'rows'} or at most "
            f"{MOST_LEFT_OUT:.0%} below it"
        )
    job = Job(
        study=study.id,
        table=units,
        schema=study.unit_columns,
        epsilon=request.spending.epsilon,
        delta=request.spending.delta,
        fit=0,
        seed=0,
        bootstraps=1,
        table_rows=len(units),
        workload=split.public.workload,
        layout=study.layout,
        constraints=split.public.constraints,
        breakdowns=study.unit_breakdowns,
    )
    with threadpool_limits(1):
        return method.fit(job, rows)


def synthesize(
    study: Study | str | os.PathLike[str],
    *,
    synth: str = DEFAULT_METHOD,
    eps: float | str,
    findings: Iterable[Callable[..., Any]] | None = None,
    rows: int | None = None,
    delta: float | None = None,
    options: Mapping[str, object] | None = None,
    output: str | os.PathLike[str] | None = None,
    ledger: str | os.PathLike[str] | None = None,
    budget: float | str | None = None,
    raise_budget: float | str | None = None,
) -> pd.DataFrame:
    """Do what `synrd release` does, and return the table with its labels.

    Each call spends `eps` anew and gives another table. The privacy statement is in the table's
    `attrs["privacy"]`, and any planned answers are in `attrs["answers"]`, as a list of dicts.
    Linked tables are returned joined, and written apart. It needs the extra `[release]`.

    Args:
        study: A `Study`, a findings file, or the id of a bundled study.
        synth: The name of a private built-in method.
        eps: The privacy budget that this release spends.
        findings: With a `Study`, the functions that `aim-findings` is to be tuned for, if any.
        rows: A public number of rows, or of units. The default is the fit's noisy count.
        delta: The privacy parameter δ. The default is 1e-9.
        options: The method's own settings, as in `{"aim.rounds_per_column": 4}`.
        output: A new file for the table. The statement is written beside it.
        ledger: A file that adds up this study's releases. One is kept even without it.
        budget: The total ε that the ledger may not pass. It cannot raise an earlier budget.
        raise_budget: A higher budget, to replace the one that the ledger has.

    Examples:
        >>> import pytest
        >>> _ = pytest.importorskip("opendp")
        >>> from synrd_pytest import Categorical, Study, synthesize
        >>> frame = pd.DataFrame({"voted": [0, 1, 1, 1] * 500})
        >>> voted = Categorical({0: "no", 1: "yes"})
        >>> study = Study("turnout", data=frame, columns={"voted": voted})
        >>> table = synthesize(study, synth="mst", eps=1, rows=100, ledger="turnout.json")
        >>> len(table), table.voted.mode()[0]
        (100, 'yes')
    """
    if not isinstance(synth, str):
        raise SynrdError(f"synth= takes the name of one built-in method, not {synth!r}")
    given = {"synth": synth, "eps": eps, "rows": rows, "delta": delta, "output": output}
    given |= {"ledger": ledger, "budget": budget, "raise-budget": raise_budget}
    settings = [f"--option={key}={value}" for key, value in (options or {}).items()]
    request = Request.read(parsed(add_release_options, given, settings))
    return release(study_given(study, findings), request).table
