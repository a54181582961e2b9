"""This package is in no index, and anyone could take its name there."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from synrd_pytest import SynrdError
from synrd_pytest.errors import install_command
from synrd_pytest.synthesizers.adapters import library
from synrd_pytest.synthesizers.adapters.libraries import ADAPTERS
from synrd_pytest.synthesizers.registry import resolve

ROOT = Path(__file__).parent.parent
PATTERNS = ("*.md", "*.yml", ".github/**/*.yml", "docs/**/*.md", "synrd_pytest/**/*.py")
TEXTS = {path: path.read_text("utf-8") for each in PATTERNS for path in ROOT.glob(each)}
FROM_AN_INDEX = re.compile(
    r"synrd[-_]pytest\[|\b(pipx?\d? install|uv (add|tool install))\s+(-\S+\s+)*['\"]?synrd"
)


def test_no_page_or_message_names_the_package_as_a_requirement():
    assert FROM_AN_INDEX.search("pip install -U synrd-pytest") and len(TEXTS) > 100
    assert [path.name for path, text in TEXTS.items() if FROM_AN_INDEX.search(text)] == []


@pytest.mark.parametrize("extra", ["release", "dask", "smartnoise"])
def test_the_command_installs_what_the_extra_requires(extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (required,) = project["optional-dependencies"][extra]
    assert install_command(extra) == f"pip install '{Requirement(required)}'"


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_missing_library_is_advised_in_an_environment_of_its_own(name, monkeypatch):
    monkeypatch.setattr(library, "locate", lambda module: None)
    with pytest.raises(SynrdError, match=f"{name}@VERSION") as caught:
        resolve(name, {})
    is_extra = ADAPTERS[name].requirement == "smartnoise-synth"
    assert ("pip install" in str(caught.value)) == is_extra
