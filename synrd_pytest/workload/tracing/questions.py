"""Each statistic of some findings as a question, or the reason why it is none."""

import inspect
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

import pytest

from synrd_pytest.parity.observe import Analyst, Observation
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.findings import Finding
from synrd_pytest.study.questions import Question, Unsupported, estimates_in
from synrd_pytest.workload.tracing.analyses import Analyses
from synrd_pytest.workload.tracing.numbers import question_of
from synrd_pytest.workload.tracing.replacements import replace_functions
from synrd_pytest.workload.tracing.tables import TracedTable
from synrd_pytest.workload.tracing.unknown import (
    Untraceable,
    reason_of,
    tracing,
)


class Trace:
    """What one finding's statistics stand for, as far as the finding could be followed."""

    def __init__(self, seen: Observation) -> None:
        self.questions = {name: _asked(each.value) for name, each in seen.statistics.items()}
        is_lost = seen.exception is not None and not isinstance(seen.exception, AssertionError)
        reason = reason_of(seen.exception) if seen.exception and is_lost else None
        self._unreached = Unsupported(reason or "the finding records it only on some tables")

    def question(self, statistic: str) -> Question | Unsupported:
        """The question of a statistic that the finding records on some table."""
        return self.questions.get(statistic, self._unreached)


@contextmanager
def following(public: NumericTable, findings: Sequence[Finding] = ()) -> Iterator[None]:
    """A block in which the findings' code and a study's formulas can be given traced tables."""
    files = {inspect.unwrap(each.function).__code__.co_filename for each in findings}
    with (
        tracing(Analyses(public), files),
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        replace_functions(patch, findings)
        yield


def traces_of(findings: Sequence[Finding], table: TracedTable, public: NumericTable) -> list[Trace]:
    """Run each finding on a traced table. `public` gives the levels that name coefficients."""
    with following(public, findings):
        analyst = Analyst(table)
        return [Trace(analyst.observe(finding)) for finding in findings]


def _asked(value: float) -> Question | Unsupported:
    try:
        question = question_of(value)
    except Untraceable as error:
        return Unsupported(str(error))
    is_constant = not any(estimates_in(question.formula))
    return Unsupported("it does not depend on the table") if is_constant else question
