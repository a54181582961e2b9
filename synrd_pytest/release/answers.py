"""The table of answers: from the statistics of some findings to its rows, and to its file."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from synrd_pytest.files.cells import guarded
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.answering.answering import Questionnaire
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.questions import Answer, Question, Unsupported
from synrd_pytest.study.study import Study
from synrd_pytest.workload.statistics import Asked

ANSWERED, UNSUPPORTED = "answered", "unsupported"
_REHEARSALS = 5


class Answering:
    """Statistics that are to be answered at a budget of `rho`, given a released table."""

    def __init__(
        self, asked: Sequence[Asked], study: Study, released: pd.DataFrame, rho: float
    ) -> None:
        self._asked, self._study, self._rho = asked, study, rho
        self._released = NumericTable(released, study.columns, study.unit)
        # A statistic that several findings record is asked once, with the most that it matters.
        questions = {
            each.question: (each.released, each.importance)
            for each in sorted(asked, key=lambda each: each.importance)
            if isinstance(each.question, Question)
        }
        most_rows = study.layout.most_rows if study.layout else 1
        self._questionnaire = Questionnaire(questions, self._released, most_rows, rho)

    @property
    def spends(self) -> bool:
        """Whether there is anything to measure."""
        return bool(self._questionnaire.questions)

    def answers(
        self, real: pd.DataFrame, accountant: Accountant, rng: np.random.Generator
    ) -> pd.DataFrame:
        """The one step that is given the real rows. It has a row for each statistic."""
        numbers = NumericTable(real, self._study.columns, self._study.unit)
        return self._table(self._questionnaire.answers(numbers, accountant, rng))

    def widths(self) -> pd.DataFrame:
        """The intervals' widths and the statuses, were the released table the real one."""
        rng = np.random.default_rng(0)
        accountants = (Accountant(self._rho, rng, is_pure=False) for _ in range(_REHEARSALS))
        tables = [
            self._table(self._questionnaire.answers(self._released, each, rng))
            for each in accountants
        ]
        widths = np.array([(each.high - each.low).fillna(math.inf) for each in tables])
        middle = widths.argsort(axis=0, kind="stable")[_REHEARSALS // 2]
        table = pd.DataFrame([tables[at].iloc[row] for row, at in enumerate(middle)])
        table.insert(3, "width", table.high - table.low)
        return table.drop(columns=["estimate", "low", "high"])

    def _table(self, found: Mapping[Question, Answer | Unsupported]) -> pd.DataFrame:
        rows = []
        for each in self._asked:
            answer = found[each.question] if isinstance(each.question, Question) else each.question
            if isinstance(answer, Answer):
                result = (*answer, ANSWERED, "")
            else:
                result = (math.nan, math.nan, math.nan, UNSUPPORTED, answer.reason)
            rows.append((each.finding, each.statistic, each.released, *result))
        names = ["finding", "statistic", "released", "estimate", "low", "high", "status", "reason"]
        return pd.DataFrame(rows, columns=names)


def count_answered(answers: pd.DataFrame) -> int:
    """How many of the statistics have a number."""
    return int((answers.status == ANSWERED).sum())


def findings_answered(answers: pd.DataFrame) -> dict[str, tuple[int, int]]:
    """For each finding with an answered statistic, how many are answered, and how many it has."""
    findings = answers.groupby("finding", sort=False)
    counts = {str(name): (count_answered(rows), len(rows)) for name, rows in findings}
    return {name: each for name, each in counts.items() if each[0]}


def write_answers(path: Path, answers: pd.DataFrame) -> None:
    """Write a CSV file in which no name or reason is a formula to a spreadsheet."""
    texts = {name: answers[name].map(guarded) for name in ("finding", "statistic", "reason")}
    answers.assign(**texts).to_csv(path, index=False, lineterminator="\r\n")
