"""The answers pass the replay test, on the audit's own tables and neighbours."""

import zlib

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Study
from synrd_pytest.analysis import logit
from synrd_pytest.audit.auditor import audit
from synrd_pytest.methods.answering import pilot, shapes
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.release.answers import Answering
from synrd_pytest.study import questions
from synrd_pytest.study.expressions import NumericTable, applied, column, constant
from synrd_pytest.synthesizers.builtin import BuiltIn
from synrd_pytest.synthesizers.protocol import Draw
from synrd_pytest.workload.statistics import Asked

pytestmark = pytest.mark.slow
ONE = constant(1)


def statistics_on(schema, released):
    """A mean, a quantile, a correlation and a logit, on the first columns of any table."""
    numbers = NumericTable(released, schema, None)
    x, y = map(column, list(schema)[:2])
    is_high = applied("greater", y, constant(np.nanmean(numbers.values(y))))
    xs, ys = numbers.values(x), numbers.values(y)
    are_known = np.isfinite(xs + ys)

    def model(outcome, *regressors, link="linear"):
        return questions.Model(outcome, regressors, frozenset(), ONE, link)

    fit = logit(pd.DataFrame({"x": xs, "high": numbers.values(is_high)}), "high", ["x"])
    values = {
        questions.coefficient(model(y, ONE), 0): np.nanmean(ys),
        questions.quantile(model(x), 0.5): np.nanmedian(xs),
        questions.correlation(model(y, ONE, x)): np.corrcoef(xs[are_known], ys[are_known])[0, 1],
        questions.coefficient(model(is_high, ONE, x, link="logit"), 1): fit.params["x"],
    }
    return [Asked("f", each.operation, questions.Question(each), v) for each, v in values.items()]


def random_codes(schema, rows, seed):
    rng = np.random.default_rng(seed)
    return [rng.integers(domain.size, size=rows) for domain in schema.values()]


class Verifier(BuiltIn):
    """Answers in the guise of a synthesizer: its rows are seeded by every digit of them."""

    def __init__(self):
        super().__init__("moments", {})

    def _draw(self, job):
        rng = np.random.default_rng(job.seed)
        released = job.schema.decode(random_codes(job.schema, 3000, 0), np.random.default_rng(0))
        study = Study("audit", data=released, columns=job.schema)
        accountant = gaussian_accountant(job.epsilon, job.delta, rng)
        asked = statistics_on(job.schema, released)
        answers = Answering(asked, study, released, accountant.budget).answers(
            job.table, accountant, rng
        )
        seed = zlib.crc32(answers.to_csv().encode())
        return Draw("codes", random_codes(job.schema, job.rows, seed), 0.0, 0.0)


def test_answers_pass_the_replay_test():
    replay = audit(Verifier(), 1, fits=0)["replay"]
    assert (replay["verdict"], replay["unmeasured"]) == ("none found", [])
    assert 0.85 < replay["spent"] < 1.1 and "could not be fitted" not in replay["summary"]


@pytest.mark.parametrize(
    ("owner", "name", "unclipped"),
    [
        (shapes, "clipped", lambda vectors, clip: 3 * vectors),
        (pilot.PilotQuery, "_kept", lambda query, lengths: np.full(len(lengths), 3.0)),
    ],
)
def test_the_replay_test_sees_a_query_that_is_not_clipped(owner, name, unclipped, monkeypatch):
    monkeypatch.setattr(owner, name, unclipped)
    record = audit(Verifier(), 1, fits=0)
    assert record["verdict"] == "violation" and "is given a sensitivity of 1" in record["summary"]
