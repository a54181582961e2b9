"""Reading and writing results files."""

import json
import math
import os
import types
import typing
import uuid
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.records import FORMAT, Document

_hints = cache(typing.get_type_hints)


def write_text(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    path = path.resolve() if path.is_symlink() and path.is_file() else path
    content = text.encode("utf-8", "backslashreplace")
    if path.exists() and not path.is_file() and not path.is_dir():
        path.write_bytes(content)  # a pipe or a device must not be replaced
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def as_json(document: Document) -> str:
    """A document as strict JSON."""
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def load(path: str | os.PathLike[str]) -> Document:
    """Read a results file and check its shape. Keys that this release does not know are kept."""
    try:
        # From bytes, json finds UTF-16 and byte-order marks, as PowerShell writes them.
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise SynrdError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise SynrdError(f"{path} is not a results file: it is not JSON ({error})") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise SynrdError(f"{path} is not a results file: it has no format number")
    if version > FORMAT:
        raise SynrdError(f"{path} has format {version}; upgrade synrd-pytest to read it")
    if fault := _fault(document, Document, "") or _out_of_range(document):
        raise SynrdError(f"{path} is a damaged results file: {fault.removeprefix('.')}")
    return cast(Document, document)


def _fault(value: Any, shape: Any, where: str) -> str | None:
    """The first place where a value departs from its annotation."""
    origin, parts = typing.get_origin(shape), typing.get_args(shape)
    if origin in (types.UnionType, typing.Union):  # always `X | None`
        return None if value is None else _fault(value, parts[0], where)
    if typing.is_typeddict(shape) and isinstance(value, dict):
        if absent := [key for key in _hints(shape) if key not in value]:
            return f"{where}.{absent[0]} is missing"
        inner = [(value[key], hint, f"{where}.{key}") for key, hint in _hints(shape).items()]
    elif origin is list and isinstance(value, list):
        inner = [(item, parts[0], f"{where}[{at}]") for at, item in enumerate(value)]
    elif origin is dict and isinstance(value, dict):
        inner = [(item, parts[1], f"{where}.{key}") for key, item in value.items()]
    else:
        return None if _is_scalar(value, shape) else f"{where} cannot be {value!r:.40}"
    return next(filter(None, (_fault(*each) for each in inner)), None)


def _is_scalar(value: Any, shape: Any) -> bool:
    if typing.get_origin(shape) is Literal:
        return value in typing.get_args(shape)
    if shape is float:
        return type(value) in (int, float) and math.isfinite(value)
    return shape is Any or type(value) is shape


def _out_of_range(document: Any) -> str | None:
    fits: dict[tuple[Any, ...], int] = {}
    for at, result in enumerate(document["results"]):
        cell, per_fit = (
            (result["study"], result["synthesizer"], result["epsilon"]),
            result["per_fit"],
        )
        rates = [rate for fit in per_fit for key, rate in fit.items() if key.endswith("_rate")]
        if result["epsilon"] <= 0 or not all(0 <= rate <= 1 for rate in rates):
            return f"results[{at}] has an impossible rate or epsilon"
        if per_fit and fits.setdefault(cell, len(per_fit)) != len(per_fit):
            return f"results[{at}] has other fits than the rest of its study"
        if any(fit["tables"] < 1 for fit in per_fit):
            return f"results[{at}] has a fit with no tables"
    return None
