"""The command that runs the paper's experiment, on fewer spreads."""

import importlib
from pathlib import Path

# pytester forgets the modules that an in-process run imports, and these break if imported twice.
import matplotlib.backends.backend_agg
import matplotlib.figure  # noqa: F401
import pytest
from matplotlib.image import imread


@pytest.fixture
def command(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    script = importlib.import_module("aif_experiment")
    monkeypatch.setattr(script, "SPREADS", dict.fromkeys(script.SPREADS, (20,)))
    monkeypatch.setattr(script, "SHOWN", [0.2])
    monkeypatch.setattr("sys.argv", ["aif_experiment", f"--out={tmp_path}", f"--data={tmp_path}"])
    return script.main


def test_without_the_download_the_generated_table_is_still_drawn(command, tmp_path, capsys):
    assert command() == 2
    printed = capsys.readouterr()
    assert printed.err.startswith("communities: ") and printed.err.endswith("add --download\n")
    assert "| Unconstrained |  | 0.191 / 0.34 |" in printed.out
    for figure in "convergence", "individuals", "frontier":
        assert imread(tmp_path / f"aif-generated-{figure}.png").std() > 0.05
