"""A fault in one column fails the baseline gate, which names it, its level and its users."""

import textwrap

import pytest

from tests.plugin.project import FINDINGS, SMALL

STUDY = """
def survey():
    rng = np.random.default_rng(2)
    table = pd.concat([load()] * 10, ignore_index=True)
    table["married"] = rng.choice([0, 1, np.nan], len(table), p=[0.37, 0.6, 0.03])
    table["income"] = rng.uniform(0, 9, len(table)) * (rng.random(len(table)) > 0.2)
    return table

more = dict(married=Categorical([0, 1], missing=True), income=Continuous(0, 9, bins=3, spikes=[0]))
rules = {"the poor are young": lambda t: t.age <= 24, "scores are high": lambda t: t.score > 0.5}
study = Study("toy", data=survey, columns=COLUMNS | more, rules=rules)
"""
RELEASES = """
import numpy as np
from synrd_pytest.methods import mst

class Sound:
    synrd_input = "codes"
    share = 1

    def __init__(self, epsilon, seed, sizes):
        self.epsilon, self.rng, self.sizes = epsilon, np.random.default_rng(seed), sizes

    def fit(self, codes):
        codes = np.array(codes)
        self.spoil(codes)
        accountant = mst.accountant_for(self.epsilon * self.share, 1e-9, self.rng)
        sizes = tuple(self.sizes.values()) if isinstance(self.sizes, dict) else tuple(self.sizes)
        self.model = mst.fit(codes, sizes, accountant=accountant, rng=self.rng)

    def spoil(self, codes): ...

    def sample(self, rows):
        return self.model.sample(rows, self.rng)

class Missing(Sound):
    def spoil(self, codes):
        codes[codes[:, 3] == 2, 3] = 0

class Spike(Sound):
    def spoil(self, codes):
        codes[codes[:, 4] == 3, 4] = 0

class Shifted(Sound):
    def spoil(self, codes):
        codes[:, 1] = np.maximum(codes[:, 1], 1) - 1

class Wasteful(Sound):
    share = 0.3

class Noiseless(Sound):
    share = 3000
"""
SIZE = ("--synrd-fits=5", "--synrd-bootstraps=2", "--synrd-workers=1")


@pytest.fixture
def compared(project):
    project.write(STUDY + FINDINGS)
    project.pytester.makepyfile(releases=RELEASES)
    project.run("--synth=mst", *SIZE, json="old.json")

    def run(release):
        arguments = (f"--synth=releases:{release}", "--synrd-baseline=old.json", "--synrd-seed=1")
        return project.run(*arguments, *SIZE).document["gates"][0]

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "column", "words"),
    [
        ("Missing", "married", "level 'missing' went from"),
        ("Spike", "income", "0 went from 20% to 0"),
        ("Shifted", "score", "It is used by toy::gap"),
    ],
)
def test_the_faulty_column_is_named_first(compared, release, column, words):
    first = compared(release)["failure_details"][0]
    assert first["columns"] == [column] and words in first["text"]


@pytest.mark.slow
def test_more_noise_fails_and_so_does_less_than_the_budget_allows(compared):
    assert compared("Sound")["passed"]
    assert "table error" in {each["kind"] for each in compared("Wasteful")["failure_details"]}
    assert [each["kind"] for each in compared("Noiseless")["failure_details"]] == ["error fell"]


def test_the_header_gives_the_tables_that_were_really_scored(project):
    (project.path / "made/toy").mkdir(parents=True)
    (project.path / "made/toy/one.csv").write_text("group,score,age\n0,3,20\n1,7,21\n")
    assert "1 fit x 1 table;" in project.run("--synth=files:made", "--eps=1").text


@pytest.mark.slow
def test_a_gate_sees_sorted_rows_in_runs_that_write_no_results_file(project):
    source = """
        class Sorted(Sound):
            def sample(self, rows):
                codes = super().sample(rows)
                return codes[codes[:, 3].argsort()]
    """
    project.write(STUDY + FINDINGS)
    (project.path / "releases.py").write_text(RELEASES + textwrap.dedent(source))
    gate = (*SMALL, "--synrd-baseline=last.json")
    assert project.pytester.runpytest("--synth=releases:Sound", *gate, "--synrd-accept").ret == 0
    assert all(fit["detail"] for fit in project.read("last.json")["fidelity"])
    run = project.pytester.runpytest("--synth=releases:Sorted", *gate)
    assert run.ret == 1
    assert "random order, most of all by married" in " ".join(run.stdout.str().split())
