"""Reading and writing results files, and `synrd report`."""

import io
import json
import re
import typing
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from synrd_pytest import Results, SynrdError
from synrd_pytest.cli import main
from synrd_pytest.results.document import Document
from tests.report.documents import SAMPLE

TEXT = SAMPLE.read_text()
ROOT = Path(__file__).parents[2]


def keys_of(shape, where=()):
    """The path of every key that a shape declares."""
    if typing.is_typeddict(shape):
        for key, hint in typing.get_type_hints(shape).items():
            yield (*where, key)
            yield from keys_of(hint, (*where, key))
    for part in typing.get_args(shape):
        yield from keys_of(part, where)


def test_the_docs_name_every_key():
    pages = (ROOT / "docs/reference" / name for name in ("results-file.md", "audit.md"))
    named = set(re.findall(r"`(\w+)`", "".join(page.read_text("utf-8") for page in pages)))
    assert {path[-1] for path in keys_of(Document)} <= named


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_saved_on_windows_read_alike(tmp_path, encoding):
    text = json.dumps(json.loads(TEXT), indent=4, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "r.json").write_bytes(text.encode(encoding))
    assert Results.load(tmp_path / "r.json").to_dict() == Results.load(SAMPLE).to_dict()


def test_unknown_keys_are_kept(tmp_path):
    document = json.loads(TEXT) | {"commit": "abc"}
    (tmp_path / "r.json").write_text(json.dumps(document))
    assert Results.load(tmp_path / "r.json").to_dict() == Results.load(SAMPLE).to_dict() | {
        "commit": "abc"
    }


UNREADABLE = {
    "empty": (b" \n", "not a results file: it is empty"),
    "html": (b"<!doctype html>", "not the JSON that --synrd-json writes"),
    "binary": (b"\x1f\x8b\x08\xff\xfe", "not the JSON that --synrd-json writes"),
    "deep": (b"[" * 200_000, "not the JSON that --synrd-json writes"),
    "foreign": (b'{"benchmarks": []}', "it has no format number"),
    "list": (b"[1]", "it has no format number"),
    "other format": (b'{"format": "csv"}', "its format is 'csv', not 1"),
    "future": (b'{"format": 2}', "has format 2; upgrade synrd-pytest"),
    "cut": (TEXT[:9000].encode(), "damaged results file: it is cut short"),
    "cut in a character": (TEXT.encode("utf-16")[:9001], "damaged results file: it is cut short"),
    "twice": (TEXT.encode() * 2, r"damaged results file: it is not valid JSON \(Extra data: line"),
    "bare": (b'{"format": 1}', "damaged results file: .*missing required field `\\w+`"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_an_unreadable_file_gets_one_line(tmp_path, capsys, case):
    content, message = UNREADABLE[case]
    (tmp_path / "r.json").write_bytes(content)
    assert main(["report", str(tmp_path / "r.json"), f"--html={tmp_path / 'r.html'}"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line) and "r.json" in line
    assert not (tmp_path / "r.html").exists()


@pytest.mark.parametrize(
    ("where", "value", "message"),
    [
        (("results", 0, "conclusion_rate"), None, "results[0] has a verdict but lacks its rates"),
        (("results", 0, "per_fit", 0, "tables"), 0, "results[0] has a fit with no tables"),
        (("results", 1, "study"), "Toy", "results[1] belongs to ('Toy', 'resample', 1.0), which"),
        (("results", 1, "finding"), "gap", "results[1] repeats an earlier result"),
        (("summary", 0, "tolerance_interval"), [1, 0], "summary[0] has an interval whose ends"),
        (("gates", 0, "passed"), True, "gates[0] passed but has failures"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_contradiction_is_located(tmp_path, where, value, message):
    with pytest.raises(SynrdError, match=re.escape(f"damaged results file: {message}")):
        load_with(tmp_path, where, value)


@pytest.mark.parametrize(
    ("where", "value"),
    [
        (("results", 0, "verdict"), "fine"),
        (("results", 0, "conclusion_rate"), "0.5"),
        (("results", 0, "per_fit", 0, "tables"), True),
        (("summary", 0, "tolerance_rate"), 80),
        (("summary", 0, "tolerance_rate"), float("nan")),
        (("summary", 0, "tolerance_interval"), [1]),
        (("settings", "threshold"), 2),
        (("fits", 0, "epsilon"), 0),
        (("fits", 0, "fit_seconds"), 10**400),
        (("fits", 0, "fit_seconds"), float("inf")),
        (("fits", 0, "fit_seconds"), float("nan")),
    ],
    ids=lambda value: f"{value!r:.40}",
)
def test_an_impossible_value_is_located(tmp_path, where, value):
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where)
    with pytest.raises(SynrdError, match=f"damaged results file: .*{re.escape(place)}`"):
        load_with(tmp_path, where, value)


def load_with(folder, where, value):
    document = json.loads(TEXT)
    reduce(getitem, where[:-1], document)[where[-1]] = value
    (folder / "r.json").write_text(json.dumps(document))
    return Results.load(folder / "r.json")


def test_the_command_writes_both_reports(tmp_path):
    page, summary = tmp_path / "new folder/r.html", tmp_path / "r.md"
    assert main(["report", str(SAMPLE), "--html", str(page), "--markdown", str(summary)]) == 0
    assert "GATE FAILED" in page.read_text("utf-8")
    assert "GATE FAILED" in summary.read_text("utf-8")


def test_the_command_prints_to_a_pipe_that_has_no_greek(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", pipe)
    assert main(["report", str(SAMPLE)]) == 0
    assert b"GATE FAILED" in pipe.buffer.getvalue()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "cannot read absent.json"),
        (["r.json", "--html=r.json"], "a file of its own"),
        (["r.json", "--html=out", "--markdown=out"], "a file of its own"),
        (["r.json", "--html=out", "--markdown=."], "cannot write .: it is a folder"),
        (["r.json", "--markdown=r.json/out"], "r.json is not a writable folder"),
    ],
)
def test_the_command_names_a_bad_path(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("r.json").write_text(TEXT)
    assert main(["report", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"r.json": TEXT}
