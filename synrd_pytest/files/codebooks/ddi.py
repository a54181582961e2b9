"""DDI Codebook: the XML that IPUMS, Dataverse and most data archives write."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.codebooks.entries import Description, Entry, number_in, one_line

_NO_ANSWER = re.compile(
    r"\W*(n\.? ?i\.? ?u\b|n/a\b|not in universe|missing|unknown|blank|refus|illegible|no response"
    r"|no answer|(don.?t|do not) know|not (applicable|available|ascertained|reported|stated))",
    re.IGNORECASE,
)
# IPUMS runs its heading into the first code, as in "Codes999 = NIU".
_CODE_IN_PROSE = re.compile(r"(?<![\d.,$-])(-?\d+(?:,\d{3})*(?:\.\d+)?) *= *(?=([^\n=]*))")
_IPUMS_IDS = re.compile(r"SERIAL|^CPSID|^HRHHID|^HISTID|^CLUSTER$|^NHIS[HP]ID$|^(CASE|MEPS)ID$")
_IPUMS_POINTERS = re.compile(r"^(MOM|POP|SP)LOC\d?$|^PE(LNMOM|LNDAD|COHAB)$|^ASPOUSE$")
_FEWEST_COUNTED = 13
_MOST_MISSING = 100


@dataclass(frozen=True)
class Field:
    """Where a variable stands in a line of fixed width, from 0 and without the `end`."""

    name: str
    label: str
    start: int
    end: int
    decimals: int
    is_text: bool


@dataclass(frozen=True)
class Layout:
    """The lines of a file of fixed width."""

    fields: list[Field]
    encoding: str
    is_hierarchical: bool


def parse(path: Path) -> Element:
    """The `codeBook` element. Nothing is expanded or fetched."""
    try:
        parser = ElementTree.DefusedXMLParser(forbid_dtd=True)
        root = ElementTree.parse(path, parser).getroot()
    except DefusedXmlException:
        raise SynrdError(
            f"{path}: it has a DOCTYPE, which can declare entities and refer to other files, so it "
            "is not read; remove the DOCTYPE if the codebook does not need it"
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise SynrdError(f"{path}: cannot be read as XML: {error}") from None
    for element in root.iter():
        if element.tag == "{http://www.w3.org/2001/XInclude}include":
            raise SynrdError(f"{path}: it includes another file, so it is not read; join the two")
        element.tag = element.tag.rpartition("}")[2]
    book = next(root.iter("codeBook"), None)
    if book is None or book.find("dataDscr/var") is None:
        raise SynrdError(f"{path}: it is not a DDI Codebook with variables (codeBook/dataDscr/var)")
    return book


def read_layout(path: Path) -> Layout:
    """The places of the variables."""
    book, fields = parse(path), []
    for var in book.iterfind("dataDscr/var"):
        name, place = var.get("name", ""), var.find("location")
        start, end = (_whole(place, key) for key in ("StartPos", "EndPos"))
        end = end or start + _whole(place, "width") - 1
        if not 0 < start <= end:
            raise SynrdError(f"{path}: it does not say where {name!r} starts and ends in a line")
        label = one_line(_text(var, "labl"))
        fields.append(Field(name, label, start - 1, end, _whole(var, "dcml"), _is_text(var)))
    is_utf8 = any("utf" in each.get("charset", "").lower() for each in book.iter("fileType"))
    is_hierarchical = any(each.get("type") == "hierarchical" for each in book.iter("fileStrc"))
    return Layout(fields, "utf-8" if is_utf8 else "latin-1", is_hierarchical)


def read_ddi(path: Path) -> list[Description]:
    """The variables of each data file that the codebook describes."""
    book = parse(path)
    variables = book.findall("dataDscr/var")
    if book.find("dataDscr/var/concept[@vocab='IPUMS']") is not None:
        dates = [each.get("date", "") for each in book.iter("timePrd")]
        entries = [_ipums_entry(var, dates) for var in variables]
        is_linked = len({entry.is_of_household for entry in entries}) == 2
        return [Description(entries, unit="SERIAL" if is_linked else None)]
    # A program that has counted the rows has also filled in the ranges from them.
    is_computed = any(book.find(f".//{tag}") is not None for tag in ("sumStat", "catStat"))
    names = {each.get("ID"): _text(each, "fileTxt/fileName") for each in book.iter("fileDscr")}
    files: dict[str, list[Entry]] = {}
    for var in variables:
        place = var.find("location")
        ids = var.get("files") or ("" if place is None else place.get("fileid", ""))
        for each in ids.split() or [""]:
            files.setdefault(each, []).append(_entry(var, is_computed))
    return [Description(entries, names.get(each, "")) for each, entries in files.items()]


def _text(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else "".join(found.itertext()).strip()


def _whole(element: Element | None, key: str) -> int:
    return 0 if element is None else int(number_in(element.get(key)) or 0)


def _is_text(var: Element) -> bool:
    return var.find("varFormat[@type='character']") is not None


def _code(text: str, var: Element, decimals: int = 0) -> Any:
    """A code as the data hold it. Without a point, it has the implied `decimals`."""
    number = None if _is_text(var) else number_in(text)
    if number is None:
        return text
    return number if "." in text else number_in(Decimal(text).scaleb(-decimals))


def _codes(var: Element, decimals: int) -> tuple[dict[Any, str], list[Any]]:
    """The categories with their labels, and the codes that are declared missing."""
    labels, missing = {}, []
    for each in var.iterfind("catgry"):
        text = _text(each, "catValu")
        if each.get("missing") == "Y":
            missing.append(_code(text, var, decimals))
        elif text:
            labels[_code(text, var, decimals)] = one_line(_text(each, "labl"))
    missing += [_code(each.get("VALUE", ""), var) for each in var.iterfind("invalrng/item")]
    for each in var.iterfind("invalrng/range"):
        first, last = (number_in(each.get(key)) for key in ("min", "max"))
        if isinstance(first, int) and isinstance(last, int) and last - first < _MOST_MISSING:
            missing += range(first, last + 1)
    missing = [
        code for code in dict.fromkeys(missing) if str(code).lower() not in ("", ".", "sysmiss")
    ]
    return {code: label for code, label in labels.items() if code not in missing}, missing


def _entry(var: Element, is_computed: bool, decimals: int = 0) -> Entry:
    labels, missing = _codes(var, decimals)
    is_whole = var.get("dcml") == "0" or var.get("intrvl") == "discrete"
    entry = Entry(
        var.get("name", ""),
        one_line(_text(var, "labl")),
        kind=None if _is_text(var) else "whole" if is_whole else "number",
        missing=missing,
        is_weight=var.get("wgt") == "wgt",
    )
    answers = {code: label for code, label in labels.items() if not _NO_ANSWER.match(label)}
    as_amount = replace(
        entry, missing=[*missing, *(code for code in labels if code not in answers)]
    )
    if is_computed and _may_follow_rows(labels):
        return replace(
            as_amount, remark="The codebook's categories may be those that the rows had."
        )
    if _are_counted(answers):
        return replace(as_amount, kind="whole", low=min(answers), high=max(answers))
    ranges = [] if is_computed else var.findall("valrng/range")
    low, high = (
        number_in(ranges[0].get(key)) if len(ranges) == 1 else None for key in ("min", "max")
    )
    has_gaps = low is not None and high is not None and high - low >= 2 * len(answers)
    if answers and var.get("intrvl") != "contin" and not has_gaps:
        return replace(entry, categories=labels, is_ordered=var.get("nature") == "ordinal")
    return replace(as_amount, low=low, high=high)


def _may_follow_rows(labels: dict[Any, str]) -> bool:
    """Whether a program may have listed the values that occur, and not a person those that can.

    Such values have no labels, or are text that was sorted and numbered, as R and Stata do it.
    """
    texts = list(labels.values())
    if any(label in ("", str(code)) for code, label in labels.items()):
        return True
    is_sorted = texts in (sorted(texts), sorted(texts, key=str.casefold))
    return len(texts) > 2 and is_sorted and list(labels) == list(range(1, len(texts) + 1))


def _are_counted(labels: dict[Any, str]) -> bool:
    """Whether the categories are an amount, such as an age, whose labels repeat the numbers."""
    if len(labels) < _FEWEST_COUNTED or not all(isinstance(code, int) for code in labels):
        return False
    repeating = sum(label.split()[:1] == [str(code)] for code, label in labels.items())
    return repeating >= 0.8 * len(labels) and max(labels) - min(labels) < 2 * len(labels)


def _ipums_entry(var: Element, dates: list[str]) -> Entry:
    decimals, group = _whole(var, "dcml"), _text(var, "concept")
    entry = _entry(var, is_computed=False, decimals=decimals)
    entry = replace(
        entry,
        # A cell is blank only in a sample that lacks the variable.
        may_be_blank=len(dates) > 1 or _is_text(var),
        is_of_household=group.upper().endswith("HOUSEHOLD") or var.get("rectype") == "H",
    )
    name = entry.name.upper()
    if _IPUMS_POINTERS.search(name):
        return replace(entry, exclusion="it points to a member's number, and those are drawn anew")
    if entry.categories or entry.high is not None:
        return entry
    if _IPUMS_IDS.search(name) or (
        group.startswith("Linking") and "weight" not in entry.label.lower()
    ):
        return replace(entry, exclusion="an identifier, by the codebook")
    if name == "YEAR" and dates and all(re.match(r"\d{4}(-\d\d|$)", date) for date in dates):
        years = sorted({int(date[:4]) for date in dates})
        return replace(entry, categories=dict.fromkeys(years, ""), may_be_blank=False)
    codes = {
        _code(code.replace(",", ""), var, decimals): one_line(meaning)
        for code, meaning in _CODE_IN_PROSE.findall(_text(var, "codInstr"))
    }
    missing = [code for code, meaning in codes.items() if _NO_ANSWER.match(meaning)]
    others = [f"{code} {meaning!r}" for code, meaning in codes.items() if code not in missing]
    return replace(
        entry,
        kind=entry.kind and ("number" if decimals else "whole"),
        missing=list(dict.fromkeys([*entry.missing, *missing])),
        is_weight=group.startswith("Technical") and "weight" in entry.label.lower(),
        remark=f"The codebook also explains {', '.join(others[:6])}." if others else "",
    )
