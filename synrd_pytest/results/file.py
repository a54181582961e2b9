"""Reading a results file, checking its shape, and writing it."""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import msgspec

from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import RATES, Interval
from synrd_pytest.results.document import FORMAT, Document
from synrd_pytest.results.upgrade import upgrade


class NotFinite(float):
    """NaN or an infinity in a file. Its own type makes the shape check refuse it, by its place."""


def as_json(document: Document) -> str:
    """A document as strict JSON."""
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def load(path: str | os.PathLike[str]) -> Document:
    """Read a results file of any version and check its shape. Unknown keys are kept."""
    document = _parse(path)
    version = document.get("format") if isinstance(document, dict) else None
    if version is None:
        raise SynrdError(f"{path} is not a results file: it has no format number")
    if type(version) is not int or version < 1:
        raise SynrdError(
            f"{path} is not a results file: its format is {version!r:.40}, not {FORMAT}"
        )
    if version > FORMAT:
        raise SynrdError(f"{path} has format {version}; upgrade synrd-pytest to read it")
    if fault := _fault_of(upgrade(document)):
        raise SynrdError(f"{path} is a damaged results file: {fault}")
    return cast(Document, document)


def _parse(path: str | os.PathLike[str]) -> Any:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise SynrdError(f"cannot read {path}: {error.strerror}") from None
    # This finds UTF-16 and byte-order marks, as PowerShell writes them.
    encoding = json.detect_encoding(content)
    try:
        return json.loads(content.decode(encoding), parse_float=_number, parse_constant=_number)
    except (ValueError, RecursionError) as error:
        text = content.decode(encoding, "ignore").strip()
        if not text:
            raise SynrdError(f"{path} is not a results file: it is empty") from None
        if '"format":' not in text:
            raise SynrdError(
                f"{path} is not a results file: it is not the JSON that --synrd-json writes"
            ) from None
        cause = "it is cut short" if text.count("{") > text.count("}") else "it is not valid JSON"
        raise SynrdError(f"{path} is a damaged results file: {cause} ({error})") from None


def _number(text: str) -> float:
    value = float(text)
    return value if math.isfinite(value) else NotFinite(value)


def _fault_of(document: dict[str, Any]) -> str | None:
    """The first thing that no run could have written, and where it is."""
    try:
        # The converted copy is not used, since it lacks the keys that this version does not know.
        msgspec.convert(document, Document)
    except msgspec.ValidationError as error:
        return str(error)
    return next(_contradictions(document), None)


def _contradictions(document: Any) -> Iterator[str]:
    """The records that a report or a gate would misread, though each value is possible."""
    fits: dict[tuple[Any, ...], int] = {}
    seen = set()
    cells = {(each["study"], *SynthesizerRun.of(each)) for each in document["by_study"]}
    for at, result in enumerate(document["results"]):
        cell = (result["study"], *SynthesizerRun.of(result))
        per_fit = result["per_fit"]
        if cell not in cells:
            yield f"results[{at}] belongs to {cell!r:.120}, which is not in by_study"
        if (cell, result["finding"]) in seen:
            yield f"results[{at}] repeats an earlier result"
        seen.add((cell, result["finding"]))
        if result["verdict"] != "error" and (not per_fit or None in map(result.get, RATES)):
            yield f"results[{at}] has a verdict but lacks its rates"
        if per_fit and fits.setdefault(cell, len(per_fit)) != len(per_fit):
            yield f"results[{at}] has a different number of fits from the rest of its study"
        if any(fit["tables"] < 1 for fit in per_fit):
            yield f"results[{at}] has a fit with no tables"
    levels = {each["study"]: each["levels"] for each in document["studies"]}
    for at, fit in enumerate(document["fidelity"]):
        real = {name: len(each["shares"]) for name, each in levels.get(fit["study"], {}).items()}
        if real != {name: len(each["shares"]) for name, each in fit["columns"].items()}:
            yield f"fidelity[{at}] does not have the columns and levels of its study"
        groups = fit["detail"]["groups"] if fit["detail"] else {}
        if any(len(kept) != real.get(name) for name, kept in groups.items()):
            yield f"fidelity[{at}] has groups that are not levels of its study"
    for key in ("results", "summary", "by_study"):
        for at, record in enumerate(document[key]):
            if any(ends and ends[0] > ends[1] for ends in _intervals(record)):
                yield f"{key}[{at}] has an interval whose ends are in the wrong order"
    for at, audit in enumerate(document["audits"]):
        if any(each["epsilon"] <= 0 for each in (audit, *audit["violations"])):
            yield f"audits[{at}] has an epsilon that is not above 0"
    for at, gate in enumerate(document["gates"]):
        if gate["passed"] and gate["failures"]:
            yield f"gates[{at}] passed but has failures"


def _intervals(record: Any) -> Iterator[Interval]:
    yield from (record["conclusion_interval"], record["tolerance_interval"])
    for statistic in record.get("statistics", {}).values():
        yield statistic["coverage_interval"]
        if combined := statistic["combined"]:
            yield from (combined["interval"], combined["real_interval"])
