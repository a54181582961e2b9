"""Good rates that should not be believed come with a warning, in every report."""

import pytest

from tests.plugin.project import FINDINGS, by_finding

AGE = FINDINGS[FINDINGS.index("@finding(Kind.DESCRIPTIVE)") :]
CHEATS = """
import numpy as np

class Copier:
    def __init__(self, epsilon, seed):
        self.rng = np.random.default_rng(seed)

    def fit(self, frame):
        self.frame = frame

    def sample(self, rows):
        return self.frame.sample(rows, replace=True, random_state=self.rng)

class Stuck(Copier):
    def sample(self, rows):
        self.rng = np.random.default_rng(0)
        return super().sample(rows).assign(score=self.rng.uniform(2, 8, rows))
"""


@pytest.mark.slow
def test_copied_rows_and_identical_fits_are_named_in_every_report(project):
    project.pytester.makepyfile(cheats=CHEATS)
    views = ["--synrd-markdown=out.md", "--synrd-html=out.html"]
    result = project.run("--synth=mst,resample,cheats:Copier,cheats:Stuck", *views)
    copying, identical = (
        line for line in result.document["warnings"] if "copies" in line or "identical" in line
    )
    assert copying.startswith("cheats:Copier at eps 1: it copies real rows: 100% of its rows")
    assert identical.startswith("cheats:Stuck at eps 1: it gives identical fits")
    for text in (result.text, *((project.path / n).read_text() for n in ("out.md", "out.html"))):
        assert "copies real rows" in text and "gives identical fits" in text


def test_matching_rows_of_a_small_domain_is_not_copying(project):
    project.write("study = Study('toy', data=load, columns={'age': COLUMNS['age']})\n" + AGE)
    document = project.run("--synth=mst", "--eps=10").document
    assert all(fit["checks"]["copied_share"] == 1 for fit in document["fits"])
    assert document["warnings"] == []


def test_columns_with_a_large_error_are_named(project):
    study = "study = Study('toy', data=load, columns=COLUMNS | {'age': Integer(15, 34)})\n"
    project.write(study + FINDINGS)
    details = project.run("--synth=mst", "--eps=0.01,3").document["warning_details"]
    (warning,) = (each for each in details if each["kind"] == "large error")
    assert (warning["epsilon"], warning["columns"][0]) == (0.01, "age")
    assert "toy.age (" in warning["text"] and "noise" not in warning["text"].lower()


def test_guessed_domains_are_named(project):
    study = "study = Study('toy', data=load, columns=COLUMNS, domains_checked=False)\n"
    project.write(study + FINDINGS)
    text = " ".join(project.run("--synth=mst").text.split())
    assert "The domains of toy were guessed from the rows" in text
    assert "their spikes and steps, and any bins or lookups" in text


def test_what_was_inferred_for_a_tuned_synthesizer_is_shown(project):
    assert project.run("--synth=mst").document["studies"][0]["inferred_uses"] == {}
    result = project.run("--synth=aim-findings", "--synrd-fits=1", "--synrd-markdown=out.md")
    assert result.document["studies"][0]["inferred_uses"] == {"age": [["age"]]}
    assert "toy::age: age" in (project.path / "out.md").read_text()
    assert by_finding(result.document, "columns") == {"age": ["age"], "gap": ["score", "group"]}
