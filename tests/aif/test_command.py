"""`synrd fairness`, on fewer spreads than the paper's."""

import argparse

# pytester forgets the modules that an in-process run imports, and these break if imported twice.
import matplotlib.backends.backend_agg
import matplotlib.figure  # noqa: F401
import pytest
from matplotlib.image import imread

from synrd_pytest import SynrdError
from synrd_pytest.cli import fairness


@pytest.fixture
def command(tmp_path):
    def run(*words):
        parser = argparse.ArgumentParser()
        fairness.add_arguments(parser)
        return fairness.run(parser.parse_args([f"--output={tmp_path / 'figures'}", *words]))

    return run


@pytest.mark.slow
def test_the_generated_table_needs_no_download(command, tmp_path, capsys):
    assert command("generated", "--spreads=0.2", f"--data={tmp_path}") == 0
    printed = capsys.readouterr().out
    assert "| Unconstrained |  | 0.191 / 0.34 |" in printed
    assert "| Defaults | 0.2 | 0.164 / 0.20 (0.318) |" in printed
    for figure in "convergence", "individuals", "frontier":
        assert imread(tmp_path / f"figures/aif-generated-{figure}.png").std() > 0.05


@pytest.mark.real_tables
def test_communities_is_the_default_and_gives_the_authors_results(command, capsys):
    assert command("--spreads=0.2") == 0
    assert "| Authors' loop | 0.2 | 0.301 / 0.20 (0.351) |" in capsys.readouterr().out


def test_a_missing_or_damaged_table_is_named_with_two_remedies(command, tmp_path):
    remedies = "synrd fetch kearns2019average --data .*synrd fairness generated"
    with pytest.raises(SynrdError, match=f"is not downloaded.*{remedies}"):
        command(f"--data={tmp_path}")
    (tmp_path / "kearns2019average.tsv").write_text("population\n0.1\n")
    with pytest.raises(SynrdError, match=f"is damaged.*{remedies}"):
        command(f"--data={tmp_path}")
    assert not (tmp_path / "figures").exists()


@pytest.mark.parametrize("spreads", ["", "wide", "0", "0.1,10", "nan"])
def test_bad_spreads_are_refused(command, spreads):
    with pytest.raises(SynrdError, match="--spreads takes numbers"):
        command("generated", f"--spreads={spreads}")


def test_an_output_that_is_a_file_is_refused_before_any_work(command, tmp_path, capsys):
    (tmp_path / "figures").write_text("mine")
    with pytest.raises(SynrdError, match="cannot make the folder"):
        command("generated")
    assert capsys.readouterr().out == ""
