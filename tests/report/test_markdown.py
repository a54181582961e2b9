"""The Markdown view, as a Markdown parser reads it."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from synrd_pytest.gates.verdict import verdict
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.report import markdown, words
from synrd_pytest.results.notices import notice
from tests.report import documents

GITHUB_LIMIT = 65_536


@pytest.fixture(scope="module")
def parser():
    return pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])


def markup(parser, text):
    """The kinds of element in some Markdown, in order."""
    tokens = (each for token in parser.parse(text) for each in (token, *(token.children or ())))
    return [token.type for token in tokens if token.type not in ("text", "code_inline")]


def test_it_says_all_that_could_change_a_decision():
    text = markdown.render(documents.sample()).replace("\\", "")
    for part in (
        "**GATE FAILED:** conclusion rate of at least 0.6",
        "- toys:Meddler at eps 1: the conclusion rate is 0.333, below 0.6",
        "**Partial results:** it is shard 1 of 1",
        "**Skipped** absent: no table yet; run `synrd fetch`",
        "resample at eps e copies real rows",
        "MemoryError: the model is too large",
        "| toys:Meddler | 1 | 0.33 [0.14, 0.61] | 0.31 [0.19, 0.43] |",
        "**toy::same_age** The groups are of the same age.",
        "| toys:Meddler | 1 | 1.00 (0.06) | 0.67 (0.00) | 1.00 (0.00) |",
        "Caveat: It keeps no association between columns.",
    ):
        assert part in text


def test_users_text_adds_no_markup(parser):
    plain = markdown.render(documents.odd_text("x" * len(documents.ODD)))
    odd = markdown.render(documents.odd_text())
    assert markup(parser, odd) == markup(parser, plain)
    commands = re.compile(r"^  - `+ synrd plan .*", re.MULTILINE)  # GitHub links nothing in code
    assert not re.search(r"@me|#1|:tada:|(?<!\\)\$", commands.sub("", odd))
    assert not re.search(r"[\x00\x1b]", odd)


@pytest.mark.parametrize("name", ["GH-26", "see gh-26", "#26", "owner/repo#26", "@someone"])
def test_a_name_links_no_issue_and_summons_nobody(parser, name):
    shown = parser.renderInline(markdown.text(name))
    assert not re.search(r"(?i)gh-\d|#\d|@\w", shown)
    assert shown.replace("\u2060", "") == name


def test_it_leads_with_the_verdict_the_answer_and_the_leaderboard():
    text = markdown.render(documents.league())
    unfolded = re.sub(r"<details>.*?</details>", "", text, flags=re.DOTALL)
    parts = (
        "**GATE FAILED:** conclusion rate of at least 0.6",
        "**At ε = 1, tuned keeps the most: 75% of conclusions",
        "**Caveat:** It is tuned to the findings.",
        "between the floor (25%) and the ceiling (100%)",
        "violation in weak",
        "| top (ceiling) | 1 | 1.00",
        "| tuned | 1 | 0.75",
        "| violation | 12 s |",
        "The budget ε is per pupil in toy.",
        "### Why the gate failed",
        "repaired before scoring",
        "### What the audit found",
        "` synrd plan 'my findings/test_toy.py' --finding=gap --synth=dpmm-mst@0.1.9 `",
        "It ran with dpmm 0.1.9.",
    )
    places = [unfolded.index(part) for part in parts]
    assert places == sorted(places)
    for routine in ("tuned at eps 1: the conclusion rate is", "no idle hours: 25%", "(0.41 of"):
        assert routine in text and routine not in unfolded


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab1 \n\\`*_[]()<>|~&$#+-=!.:;@", min_size=1, max_size=12).filter(str.strip))
@example(documents.ODD)
def test_text_reads_back_as_it_was_written(parser, text):
    tokens = parser.parse(f"- {markdown.text(text)}")
    assert len(tokens) == 7  # a list, an item and a paragraph around the text
    (only,) = tokens[3].children
    assert only.content.replace("\u2060", "") == words.shortened(text, 500)


def test_the_whole_grid_fits_a_comment_with_no_row_lost():
    text = markdown.render(documents.whole_grid())
    assert len(text) < GITHUB_LIMIT
    assert text.count("| author20") == 15 and "more in the HTML report" not in text
    assert re.findall(r"^\| (\S+) .*†", text, re.MULTILINE) == ["patectgan"] * 4


def test_the_sections_together_cannot_outgrow_a_comment():
    assert sum(markdown._ROOM.values()) + markdown._ROOM["findings"] + 3000 < GITHUB_LIMIT


def test_a_flood_of_text_is_cut_and_counted():
    document = documents.whole_grid(studies=60, findings=60)
    flood = [f"{at} " + "*" * 5000 for at in range(100)]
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
    text = markdown.render(document)
    assert len(text) < GITHUB_LIMIT
    assert text.count("GATE FAILED") == 4 and re.search(r"\n9\d more in the HTML report", text)
    assert "| Synthesizer | ε | Conclusion" in text and "not itself private" in text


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
    page = parser.render(markdown.render(document)).replace("\u2060", "")
    targets = dict(re.findall(r'<strong>([^<]*)</strong>[^<]*<a name="([\w-]+)">', page))
    assert len(set(targets.values())) == 2
    links = re.findall(r'<a href="#([^"]*)">([^<]*)</a>', page)
    assert links == [(targets[gap], gap), (targets[age], age)]


def test_partial_results_are_flagged_beside_the_headline():
    lead = markdown.render(documents.sample()).partition("| Synthesizer")[0]
    assert "**Partial results:**" in lead
    assert "Partial" not in markdown.render(documents.league())
