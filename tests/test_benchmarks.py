"""The benchmarks are too long to run as tests, but each must still start."""

import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = "\n".join(page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))
SCRIPTS = sorted(set(re.findall(r"python -m (benchmarks\.[a-z_]+\.[a-z_]+)", PAGES)))
PLUGINS_AND_CLASSES = [
    "benchmarks.methods.independent_rows",
    "benchmarks.methods.opendp_gap",
    "benchmarks.methods.shuffled_columns",
    "benchmarks.methods.without_uses",
    "benchmarks.running.bare_loop",
    "benchmarks.running.laborious",
]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_that_the_manual_names_answers_help(name, monkeypatch):
    monkeypatch.setattr("sys.argv", [name, "--help"])
    with pytest.raises(SystemExit) as stopped:
        importlib.import_module(name).main()
    assert stopped.value.code == 0


@pytest.mark.parametrize("name", PLUGINS_AND_CLASSES)
def test_a_module_that_only_a_child_process_loads_still_imports(name):
    assert importlib.import_module(name).__doc__
