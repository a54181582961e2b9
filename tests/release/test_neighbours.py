"""Once the noisy answers are fixed, neighbouring tables give the same files, byte for byte."""

import itertools
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Integer, Kind, Unit, finding, verify
from synrd_pytest.analysis import logit, ols
from synrd_pytest.methods.secure_noise import ROUNDING_ALLOWANCE, SecureNoise
from synrd_pytest.release import secure_method
from tests.answers.towns import HOME, recording, residents, study_of
from tests.release.surveys import COLUMNS, QUICK, people, released, survey

pytestmark = pytest.mark.release
FORMATS = dict(zip(QUICK, itertools.cycle(["csv", "dta", "sav", "parquet"])))


@dataclass
class Run:
    questions: list = field(default_factory=list)
    exact: list = field(default_factory=list)
    answers: list = field(default_factory=list)
    files: dict = field(default_factory=dict)


def run(study, method, folder, answers=(), **keywords):
    """A release or "verify", with other randomness seeded. `answers` replace its noisy ones."""
    made, seeded = Run(), np.random.default_rng

    def watched(real):
        def mechanism(noise, exact, *settings, **more):
            answer = real(noise, exact, *settings, **more)
            if len(made.answers) < len(answers):
                answer = answers[len(made.answers)]
            made.questions.append((real.__name__, np.shape(exact), settings))
            made.exact.append(np.array(exact, float).ravel())
            made.answers.append(answer)
            return answer if isinstance(answer, int) else answer.copy()

        return mechanism

    with pytest.MonkeyPatch.context() as patch:
        for name in ("gaussian", "laplace", "exponential"):
            patch.setattr(SecureNoise, name, watched(getattr(SecureNoise, name)))
        patch.setattr(np.random, "default_rng", lambda seed=0: seeded(seed))
        patch.setattr("platformdirs.user_data_path", lambda name: folder.with_suffix(".user"))
        command = verify if method == "verify" else partial(released, synth=method)
        output = folder / f"table.{FORMATS.get(method, 'csv')}"
        command(study, output=output, ledger=folder / "ledger.json", **keywords)
    made.files = {path.name: path.read_bytes() for path in folder.iterdir()}
    return made


def assert_the_same_given_the_answers(first, second, method, folder, **keywords):
    one = run(first, method, folder / "one", **keywords)
    other = run(second, method, folder / "other", one.answers, **keywords)
    assert one.questions == other.questions
    for (name, _, (sensitivity, *_)), a, b in zip(
        one.questions, one.exact, other.exact, strict=True
    ):
        if name == "gaussian":
            assert np.linalg.norm(a - b) <= sensitivity * (1 + ROUNDING_ALLOWANCE)
    assert len(one.files) >= 3 and one.files == other.files


@pytest.mark.parametrize("method", QUICK)
def test_one_more_row_changes_no_file(method, tmp_path):
    frame, rows = people(1237), 1200 if method == "privbayes" else None
    assert_the_same_given_the_answers(survey(frame), survey(frame[1:]), method, tmp_path, rows=rows)


@pytest.mark.slow
def test_long_sums_of_floats_keep_their_sensitivity(tmp_path):
    frame = people(50_000)
    assert_the_same_given_the_answers(
        survey(frame), survey(frame[1:]), "aim-findings", tmp_path, rows=50
    )


def test_one_more_household_with_rows_beyond_the_limit_changes_no_file(tmp_path):
    frame = people(900).assign(home=np.arange(900) // 2 + 7000)
    larger = pd.concat([people(9, seed=1).assign(home=1), frame], ignore_index=True)
    first, second = (survey(each, unit=Unit("home", max_rows=2)) for each in (frame, larger))
    assert_the_same_given_the_answers(first, second, "mst", tmp_path, eps=5)


@pytest.mark.slow
def test_the_only_person_with_a_period_and_a_missing_value_changes_no_inferred_release(tmp_path):
    @finding(Kind.BETWEEN_CLASS)
    def workers_have_more_children(table, stat):
        means = table.groupby("works").children.mean()
        assert stat("gap", means[1] - means[0], alpha=0.5) > 0

    columns = {name: COLUMNS[name] for name in ("works", "children")} | {"wave": Integer(1, 3)}
    frame = people(900).fillna({"children": 0})
    frame = frame.assign(person=np.arange(900) // 2, wave=np.arange(900) % 2 + 1)
    larger = pd.concat([frame[:1].assign(person=-1, wave=3, children=np.nan), frame])
    first, second = (
        survey(each, columns=columns, rules={}, unit=Unit("person", index="wave"))
        for each in (frame, larger)
    )
    assert_the_same_given_the_answers(
        first, second, "aim-findings", tmp_path, findings=[workers_have_more_children]
    )


def test_one_more_household_with_extreme_rows_beyond_the_limit_changes_no_answer(tmp_path):
    function = recording(
        slope=lambda table: ols(table, "wage", ["age", "sex"], weights="weight").params["age"],
        odds=lambda table: logit(table, "works", ["near"]).params["near"],
        median=lambda table: table.wage.median(),
        together=lambda table: table.groupby("home").wage.transform("sum").mean(),
    )
    frame = residents(6000)
    larger = pd.concat([residents(40).assign(home=-1, wage=400, age=79, weight=4), frame])
    first, second = (study_of(each, unit=HOME) for each in (frame, larger))
    public = residents(6000, seed=1)
    assert_the_same_given_the_answers(
        first, second, "verify", tmp_path, release=public, eps=3, findings=[function]
    )
    assert (pd.read_csv(tmp_path / "one/table.csv").status == "answered").all()


def test_the_comparison_sees_a_true_count(monkeypatch, tmp_path):
    counts = iter([1237, 1236])
    monkeypatch.setattr(secure_method, "_noisy_rows", lambda secure: next(counts))
    frame = people(1237)
    with pytest.raises(AssertionError):
        assert_the_same_given_the_answers(survey(frame), survey(frame[1:]), "mst", tmp_path)


def test_the_noise_is_new_even_if_all_else_is_seeded(tmp_path):
    one, other = (run(survey(), "mst", tmp_path / name) for name in "ab")
    assert one.files["table.csv"] != other.files["table.csv"]
