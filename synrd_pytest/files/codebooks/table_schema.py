"""A Frictionless Table Schema of version 1 or 2, alone or in a data package."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import TRUTHS, means_missing
from synrd_pytest.files.codebooks.entries import (
    Description,
    Entry,
    Kind,
    day_in,
    number_in,
    one_line,
)
from synrd_pytest.files.text import read_text

_Scalar = str | int | float | bool
_KINDS: dict[str, Kind] = {
    "integer": "whole",
    "year": "whole",
    "number": "number",
    "date": "date",
    "datetime": "date",
}


class _Labelled(msgspec.Struct):
    value: _Scalar
    label: str | None = None


class _Constraints(msgspec.Struct, rename="camel"):
    required: bool = False
    unique: bool = False
    minimum: _Scalar | None = None
    maximum: _Scalar | None = None
    exclusive_minimum: _Scalar | None = None
    exclusive_maximum: _Scalar | None = None
    enum: list[Any] = []


class _Field(msgspec.Struct, rename="camel"):
    name: str
    type: str = "any"
    format: str | None = None
    title: str | None = None
    description: str | None = None
    constraints: _Constraints = msgspec.field(default_factory=_Constraints)
    categories: list[_Scalar | _Labelled] = []
    categories_ordered: bool = False
    missing_values: list[_Scalar | _Labelled] | None = None
    true_values: list[str] = []
    false_values: list[str] = []

    def __post_init__(self) -> None:
        self.type = self.type.strip().lower()


class _Schema(msgspec.Struct, rename="camel"):
    fields: list[_Field]
    missing_values: list[_Scalar | _Labelled] = []
    primary_key: str | list[str] = []


class _Resource(msgspec.Struct):
    path: str | list[str] = ""
    schema: _Schema | str | None = None


class _Package(msgspec.Struct):
    resources: list[_Resource]


def read_table_schemas(path: Path) -> list[Description]:
    """The table of a schema or a resource, or each table of a package."""
    content = _parsed(path, dict[str, Any])
    if "fields" in content:
        return [_description(_parsed(path, _Schema), "")]
    is_package = "resources" in content
    found = []
    for resource in _parsed(path, _Package).resources if is_package else [_parsed(path, _Resource)]:
        schema = resource.schema
        if isinstance(schema, str):
            schema = _parsed(_beside(path, schema), _Schema)
        if schema is not None:
            found.append(
                _description(schema, resource.path if isinstance(resource.path, str) else "")
            )
    if not found:
        raise SynrdError(f'{path}: it has no "fields" and no "schema", so it describes no table')
    return found


def _parsed(path: Path, shape: Any) -> Any:
    try:
        return msgspec.json.decode(read_text(path).content, type=shape)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise SynrdError(f"{path}: not a Table Schema or a data package: {error}") from None


def _beside(package: Path, reference: str) -> Path:
    target = (package.parent / reference).resolve()
    if not target.is_relative_to(package.parent.resolve()) or not target.is_file():
        raise SynrdError(
            f"{package}: the schema {reference!r} is not a file in the package's folder, and "
            "nothing is fetched; save it there, or give it as the codebook"
        )
    return target


def _description(schema: _Schema, file: str) -> Description:
    return Description([_entry(each, schema) for each in schema.fields], file)


def _entry(field: _Field, schema: _Schema) -> Entry:
    limits, kind = field.constraints, _KINDS.get(field.type)
    listed = schema.missing_values if field.missing_values is None else field.missing_values
    codes = [code for code in _labels(listed) if not means_missing(code)]
    entry = Entry(
        field.name,
        one_line(field.title or field.description),
        _categories(field),
        field.categories_ordered,
        kind,
        missing=[] if limits.required else [_as_number(code) for code in codes],
        may_be_blank=not limits.required,
    )
    if entry.categories:
        return entry
    is_key = limits.unique or schema.primary_key in (field.name, [field.name])
    if (is_key and field.type not in ("number", "date", "year")) or field.format in (
        "email",
        "uuid",
    ):
        return replace(entry, exclusion="an identifier, by the codebook")
    low = _limit(kind, limits.minimum, limits.exclusive_minimum, 1)
    return replace(entry, low=low, high=_limit(kind, limits.maximum, limits.exclusive_maximum, -1))


def _limit(kind: Kind | None, included: Any, excluded: Any, inwards: int) -> float | str | None:
    value = excluded if included is None else included
    if kind == "date":
        return day_in(value)
    number = number_in(value) if kind else None
    if number is None or kind != "whole":
        return number
    if included is None and number == int(number):
        return number + inwards
    return math.ceil(number) if inwards > 0 else math.floor(number)


def _labels(values: list[Any]) -> dict[Any, str]:
    labelled = (each if isinstance(each, _Labelled) else _Labelled(each) for each in values)
    return {
        each.value: one_line(each.label) for each in labelled if isinstance(each.value, _Scalar)
    }


def _as_number(value: Any) -> Any:
    number = number_in(value)
    return number if str(number) == str(value) else value


def _categories(field: _Field) -> dict[Any, str]:
    if field.type == "boolean":
        words = [*field.false_values, *field.true_values]
        return dict.fromkeys(
            [False, True] if {w.lower() for w in words} <= TRUTHS.keys() else words, ""
        )
    labels, allowed = _labels(field.categories), _labels(field.constraints.enum)
    if _KINDS.get(field.type) in ("whole", "number"):
        labels, allowed = (
            {_as_number(v): text for v, text in each.items()} for each in (labels, allowed)
        )
    return {value: labels.get(value, "") for value in allowed or labels}
