"""The manual's links lead somewhere, and its reference keeps up with the code."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

from synrd_pytest import Kind
from synrd_pytest.cli import COMMANDS
from synrd_pytest.options import OPTIONS, flag
from tests.manual import DOCS, Reader, blocks

ROOT = Path(__file__).parent.parent
PAGES = sorted(DOCS.rglob("*.md"))
MODULES = ("synrd_pytest", "synrd_pytest.analysis", "synrd_pytest.aif")


def text_of(name):
    return (ROOT / name).read_text("utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text_of(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_index_lists_every_page():
    links = [f"({page.relative_to(ROOT / 'docs').as_posix()})" for page in PAGES]
    assert [link for link in links if link not in text_of("docs/index.md")] == ["(index.md)"]


def public_names():
    modules = map(import_module, MODULES)
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


# Each example of `Results` starts pytest.
SLOW = {"synrd_pytest.Results": pytest.mark.slow}


@pytest.mark.parametrize("name", [pytest.param(n, marks=SLOW.get(n, ())) for n in public_names()])
def test_each_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    value = public_names()[name]
    if name in ("synrd_pytest.synthesize", "synrd_pytest.verify"):
        pytest.importorskip("opendp")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path)
    examples = [each for each in doctest.DocTestFinder().find(value, name) if each.examples]
    assert name in [each.name for each in examples]
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert sum(runner.run(each).failed for each in examples) == 0


def test_every_option_command_and_kind_is_documented():
    options, findings = (
        text_of("docs/reference/options.md"),
        text_of("docs/reference/writing-findings.md"),
    )
    assert set(re.findall(r"--synrd-[a-z-]+", options)) == {*map(flag, OPTIONS), "--synrd-option"}
    assert set(re.findall(r"`synrd (\w+)", options)) == set(COMMANDS)
    assert [kind for kind in Kind if f"`{kind.name}`" not in findings] == []


@pytest.mark.slow
def test_the_example_findings_file_runs(tmp_path):
    reader = Reader(tmp_path)
    reader.take(blocks(DOCS / "reference/writing-findings.md", "python")[0])
    printed = reader.run("pytest --synth=resample --synrd-fits=1")
    assert "= 2 passed in" in printed and "misses the alpha" not in printed
