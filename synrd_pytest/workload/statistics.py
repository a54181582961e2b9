"""The statistics of some findings on a released table, each with the question that it asks."""

import io
import math
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass

import pandas as pd

from synrd_pytest.parity.observe import Observation, observe_all
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.findings import Finding
from synrd_pytest.study.questions import Question, Unsupported
from synrd_pytest.workload.probe import UNJUDGED_WEIGHT
from synrd_pytest.workload.tracing.questions import Trace, traces_of
from synrd_pytest.workload.tracing.tables import TracedTable


@dataclass(frozen=True)
class Asked:
    """One statistic of one finding. Its value and its `se` are those on the released table."""

    finding: str
    statistic: str
    question: Question | Unsupported
    released: float = math.nan
    se: float | None = None
    importance: float = 1.0


def statistics_of(
    findings: Sequence[Finding], released: pd.DataFrame, traced: TracedTable, numbers: NumericTable
) -> list[Asked]:
    """Run the findings on the released table, and on its traced twin. `numbers` holds it too."""
    with redirect_stdout(io.StringIO()):
        observations = observe_all(findings, released)
    results = zip(findings, observations, traces_of(findings, traced, numbers), strict=True)
    return [each for f, seen, trace in results for each in _statistics(f.id, seen, trace)]


def _statistics(finding: str, seen: Observation, trace: Trace) -> list[Asked]:
    why = f"it is undefined on the released table ({seen.undefined})"
    lost = Unsupported(
        why if seen.undefined else "on the released table, an assert fails before it"
    )
    found = []
    for name in {**seen.statistics, **trace.questions}:
        if (statistic := seen.statistics.get(name)) is None or not math.isfinite(statistic.value):
            found.append(Asked(finding, name, lost))
            continue
        is_judged = statistic.alpha is not None or statistic.se is not None
        importance = 1.0 if is_judged else UNJUDGED_WEIGHT
        question = trace.question(name)
        found.append(Asked(finding, name, question, statistic.value, statistic.se, importance))
    nothing = lost if seen.undefined else Unsupported("it records no statistic with stat()")
    return found or [Asked(finding, "", nothing)]
