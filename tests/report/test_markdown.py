"""The Markdown view, as a Markdown parser reads it."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from synrd_pytest.gates.verdict import verdict
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.report import markdown, words
from synrd_pytest.report.views import render
from synrd_pytest.results.notices import notice
from tests.report import documents

GITHUB_LIMIT = 65_536


def markdown_of(document):
    return render("markdown", document)


@pytest.fixture(scope="module")
def parser():
    return pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])


def markup(parser, text):
    """The kinds of element in some Markdown, in order."""
    tokens = (each for token in parser.parse(text) for each in (token, *(token.children or ())))
    return [token.type for token in tokens if token.type not in ("text", "code_inline")]


def test_users_text_adds_no_markup(parser):
    plain = markdown_of(documents.odd_text("x" * len(documents.ODD)))
    odd = markdown_of(documents.odd_text())
    assert markup(parser, odd) == markup(parser, plain)
    commands = re.compile(r"^  - `+ synrd plan .*", re.MULTILINE)  # GitHub links nothing in code
    assert not re.search(r"@me|#1|:tada:|(?<!\\)\$", commands.sub("", odd))
    assert not re.search(r"[\x00\x1b]", odd)


@pytest.mark.parametrize("name", ["GH-26", "see gh-26", "#26", "owner/repo#26", "@someone"])
def test_a_name_links_no_issue_and_summons_nobody(parser, name):
    shown = parser.renderInline(markdown.text(name))
    assert not re.search(r"(?i)gh-\d|#\d|@\w", shown)
    assert shown.replace("\u2060", "") == name


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab1 \n\\`*_[]()<>|~&$#+-=!.:;@", min_size=1, max_size=12).filter(str.strip))
@example(documents.ODD)
def test_text_reads_back_as_it_was_written(parser, text):
    tokens = parser.parse(f"- {markdown.text(text)}")
    assert len(tokens) == 7  # a list, an item and a paragraph around the text
    (only,) = tokens[3].children
    assert only.content.replace("\u2060", "") == words.shortened(text, 1000)


def test_the_whole_grid_fits_a_comment_with_no_rate_lost():
    text = markdown_of(documents.whole_grid(findings=15))
    assert len(text) < GITHUB_LIMIT
    assert len(re.findall(r"^\| author20\d\dfindings \|", text, re.MULTILINE)) == 15
    assert re.findall(r"^\| (\S+) .*†", text, re.MULTILINE) == ["patectgan"] * 4


def test_a_flood_of_text_is_cut_and_counted():
    document = documents.whole_grid(studies=3, findings=3)
    flood = [f"{at} " + "*" * 1200 for at in range(100)]
    document["partial"] = flood
    document["warning_details"] = [notice(kind, t) for kind in ("copies", "rule") for t in flood]
    document["gates"] = [verdict("strict", [notice("other", t) for t in flood], flood)] * 4
    document["audits"] = [
        documents.audit(name, "violation") | {"summary": summary}
        for name, summary in zip(documents.SYNTHESIZERS, flood, strict=False)
    ]
    for synthesizer in document["synthesizers"]:
        synthesizer["caveats"] = flood[:2]
    for at, result in enumerate(document["results"]):
        result["claim"] = flood[0]
        if at % 7 == 0:
            result |= {"verdict": "error", "reason": flood[at % 100]}
    text = markdown_of(document)
    assert len(text) < GITHUB_LIMIT
    assert text.count("GATE FAILED") == 4 and re.search(r"\n9\d more in the HTML report", text)
    assert "| At ε = 1 | Conclusion" in text and "not itself private" in text


@pytest.mark.parametrize("suffix", ["", "[A b-GH-26]"])
def test_a_gates_failure_links_to_the_findings_that_are_listed(parser, suffix):
    document = documents.league()
    for result in document["results"]:
        result["finding"] += suffix
    gap, age = f"toy::gap{suffix}", f"toy::same_age{suffix}"
    failed = f"these failed: {gap}, {gap}_in_towns, {gap}[old], toy::unlisted, {age}"
    document["gates"] = [
        verdict("strict", [notice("findings", failed, SynthesizerRun("weak", 1.0))])
    ]
    page = parser.render(markdown_of(document)).replace("\u2060", "")
    targets = dict(re.findall(r'<strong>([^<]*)</strong>[^<]*<a name="([\w-]+)">', page))
    assert len(set(targets.values())) == 2
    links = re.findall(r'<a href="#([^"]*)">([^<]*)</a>', page.partition("keeps")[0])
    assert links == [(targets[gap], gap), (targets[age], age)]


def test_partial_results_are_flagged_beside_the_headline():
    lead = markdown_of(documents.sample()).partition("| At ε")[0]
    assert "**Partial results**" in lead
    assert "Partial" not in markdown_of(documents.league())
