"""Reading a results file, checking its shape, and writing it."""

import json
import os
import sys
import types
import typing
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import RATES
from synrd_pytest.results.document import FORMAT, Document
from synrd_pytest.results.upgrade import upgrade

_hints = cache(typing.get_type_hints)


def as_json(document: Document) -> str:
    """A document as strict JSON."""
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def load(path: str | os.PathLike[str]) -> Document:
    """Read a results file of any release and check its shape. Unknown keys are kept."""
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
    if fault := fault_of(upgrade(document)):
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
        return json.loads(content.decode(encoding))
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


def fault_of(document: dict[str, Any]) -> str | None:
    """The first thing that no run could have written, and where it is."""
    fault = next(_faults(document, Document, ""), None) or next(_contradictions(document), None)
    return fault and fault.removeprefix(".")


def _faults(value: Any, shape: Any, where: str) -> Iterator[str]:
    """The places where a value departs from its annotation. Only the first may be taken."""
    origin, parts = typing.get_origin(shape), typing.get_args(shape)
    if origin in (types.UnionType, typing.Union):  # always `X | None`
        if value is not None:
            yield from _faults(value, parts[0], where)
    elif typing.is_typeddict(shape) and isinstance(value, dict):
        for key, hint in _hints(shape).items():
            if key not in value:
                yield f"{where}.{key} is missing"
                continue
            yield from _faults(value[key], hint, f"{where}.{key}")
            if value[key] is not None and not _in_range(key, value[key]):
                yield f"{where}.{key} cannot be {value[key]!r:.40}"
    elif origin is list and isinstance(value, list):
        for at, item in enumerate(value):
            yield from _faults(item, parts[0], f"{where}[{at}]")
    elif origin is dict and isinstance(value, dict):
        for key, item in value.items():
            yield from _faults(item, parts[1], f"{where}[{key!r:.40}]")
    elif not _is_scalar(value, shape):
        yield f"{where} cannot be {value!r:.40}"


def _is_scalar(value: Any, shape: Any) -> bool:
    if typing.get_origin(shape) is Literal:
        return value in typing.get_args(shape)
    if shape is float:
        return type(value) in (int, float) and abs(value) <= sys.float_info.max
    return shape is Any or type(value) is shape


def _in_range(key: str, value: Any) -> bool:
    """Whether a value of the right type is one that its key can have."""
    if key.endswith("rate") or key == "threshold":
        return 0 <= value <= 1
    if key.endswith("interval"):
        return len(value) == 2 and value[0] <= value[1]
    if key == "nulls":
        return all(0 <= rate <= 1 for rate in value.values())
    if key == "alpha":
        return value >= 0
    return key != "epsilon" or value > 0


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
    for at, gate in enumerate(document["gates"]):
        if gate["passed"] and gate["failures"]:
            yield f"gates[{at}] passed but has failures"
