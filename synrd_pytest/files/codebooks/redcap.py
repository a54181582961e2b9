"""A REDCap data dictionary, as it is downloaded or as the API gives it."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import fold_name, is_blank
from synrd_pytest.files.codebooks.branching import box_column, parse_logic
from synrd_pytest.files.codebooks.entries import Description, Entry, day_in, number_in, one_line
from synrd_pytest.files.formats import open_sheet

_HEADINGS = {
    "name": ("Variable / Field Name", "field_name"),
    "form": ("Form Name",),
    "type": ("Field Type",),
    "label": ("Field Label",),
    "choices": ("Choices, Calculations, OR Slider Labels", "select_choices_or_calculations"),
    "validation": ("Text Validation Type OR Show Slider Number",),
    "low": ("Text Validation Min",),
    "high": ("Text Validation Max",),
    "identifier": ("Identifier?", "identifier"),
    "logic": ("Branching Logic (Show field only if...)", "branching_logic"),
}
_FIXED_CHOICES = {"yesno": {0: "No", 1: "Yes"}, "truefalse": {0: "False", 1: "True"}}
_STATUSES = {0: "Incomplete", 1: "Unverified", 2: "Complete"}
_UNRELEASABLE = {"notes": "free text", "file": "an uploaded file", "descriptive": "no question"}
_IDENTIFYING = re.compile("email|phone|ssn|mrn")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
# An export with one of these has rows in which whole forms are empty.
_ROW_KINDS = {"redcap_event_name", "redcap_repeat_instrument"}


def read_redcap(path: Path, header: Sequence[str]) -> Description:
    """The columns of a raw export that has this header."""
    fields = _fields(path)
    entries = [entry for each in fields for entry in _entries(each, header)]
    if not entries:
        raise SynrdError(f"{path}: the data dictionary has no fields")
    entries[0] = Entry(entries[0].name, exclusion="the codebook's record id")
    for form in dict.fromkeys(each["form"] for each in fields):
        entries.append(Entry(f"{form}_complete", categories=_STATUSES))
        entries.append(Entry(f"{form}_timestamp", exclusion="the moment of a person's answer"))
    entries.append(Entry("redcap_survey_identifier", exclusion="an identifier"))
    return Description(entries, unit=entries[0].name)


def _fields(path: Path) -> list[dict[str, str]]:
    with open_sheet(path, [name for names in _HEADINGS.values() for name in names]) as sheet:
        places = {fold_name(name): at for at, name in enumerate(sheet.names)}
        positions = []
        for names in _HEADINGS.values():
            found = [places[name] for name in map(fold_name, names) if name in places]
            if not found:
                raise SynrdError(
                    f"{path}: it has no column {names[0]!r}, so it is not a REDCap data "
                    "dictionary. The other codebooks are DDI (.xml) and Table Schema (.json)"
                )
            positions.append(found[0])
        columns = [column.cells.to_numpy(object, na_value="") for column in sheet.load(positions)]
    rows = (
        dict(zip(_HEADINGS, map(_text, row), strict=True)) for row in zip(*columns, strict=True)
    )
    return [row for row in rows if row["name"]]


def _text(cell: Any) -> str:
    return "" if is_blank(cell) else str(cell).strip()


def _label(text: str) -> str:
    return one_line(html.unescape(_TAG.sub(" ", text)))


def _entries(field: Mapping[str, str], header: Sequence[str]) -> Iterator[Entry]:
    kind, validation = field["type"].lower(), field["validation"].lower()
    entry = Entry(field["name"], _label(field["label"]), asked_if=parse_logic(field["logic"]))
    if field["logic"] and entry.asked_if is None:
        entry = replace(entry, remark="Its branching logic is not simple, so it has no rule.")
    if field["identifier"].lower() in ("y", "yes", "1", "true"):
        entry = replace(entry, exclusion="the codebook marks it as an identifier")
    elif kind in _UNRELEASABLE:
        entry = replace(entry, exclusion=f"{_UNRELEASABLE[kind]}, by the codebook")
    elif _IDENTIFYING.search(validation):
        entry = replace(entry, exclusion="an identifier, by its validation in the codebook")
    if kind == "checkbox":
        for code, label in _choices(field["choices"]).items():
            yield replace(
                entry,
                name=box_column(entry.name, code),
                label=f"{entry.label}: {label}",
                categories={0: "Unchecked", 1: "Checked"},
                may_be_blank=bool(_ROW_KINDS.intersection(header)),
                is_tick_box=True,
            )
    elif kind in ("radio", "dropdown"):
        yield replace(entry, categories=_typed(_choices(field["choices"])))
    elif kind in _FIXED_CHOICES:
        yield replace(entry, categories=_FIXED_CHOICES[kind])
    elif kind == "slider":
        low, high = number_in(field["low"] or 0), number_in(field["high"] or 100)
        yield replace(entry, kind="whole", low=low, high=high)
    elif kind == "calc":
        remark = "REDCap calculates it, so consider derived= in place of a domain."
        yield replace(entry, kind="number", remark=remark, asked_if=None)
    else:
        yield _validated(entry, validation, field["low"], field["high"])


def _validated(entry: Entry, validation: str, low: str, high: str) -> Entry:
    if validation.startswith("date"):
        return replace(entry, kind="date", low=day_in(low), high=day_in(high))
    if not validation.startswith(("int", "number", "float")):
        return entry
    if "comma" in validation:
        low, high = low.replace(",", "."), high.replace(",", ".")
    places = re.search(r"(\d)dp", validation)
    return replace(
        entry,
        kind="whole" if validation.startswith("int") else "number",
        low=number_in(low),
        high=number_in(high),
        step=float(f"1e-{places[1]}") if places else None,
    )


def _choices(text: str) -> dict[str, str]:
    pairs = (choice.partition(",") for choice in re.split(r"\||\n", text))
    return {code.strip(): _label(label) for code, _, label in pairs if code.strip()}


def _typed(choices: dict[str, str]) -> Mapping[Any, str]:
    """The codes as numbers, unless one would lose something, as 01 would."""
    if all(str(number_in(code)) == code for code in choices):
        return {number_in(code): label for code, label in choices.items()}
    return choices
