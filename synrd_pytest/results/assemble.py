"""Assembling a results document from evidence, in an order that no schedule affects."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.coverage import mean_coverage
from synrd_pytest.parity.measurements import Invented, InventedRates, Result
from synrd_pytest.parity.rates import counted, grouped, invented_over, rates_of
from synrd_pytest.results.document import FORMAT, Document, Evidence, SettingsRecord, Summary
from synrd_pytest.results.notices import sentence
from synrd_pytest.results.warnings import warnings_of
from synrd_pytest.study import bundled

_IDENTITY = ("study", "synthesizer", "epsilon", "finding", "fit", "rule")


def no_evidence() -> Evidence:
    """Evidence with nothing in it yet."""
    return cast(Evidence, {key: [] for key in Evidence.__annotations__})


def assemble(settings: SettingsRecord, pieces: Iterable[Evidence]) -> Document:
    """Join pieces of evidence, keep the first of any repeated record, and add the summaries."""
    pieces = list(pieces)
    evidence = _joined(pieces)
    runs = grouped(evidence["results"], SynthesizerRun.of)
    cells = grouped(evidence["results"], lambda r: (r["study"], *SynthesizerRun.of(r)))
    warnings = warnings_of(evidence, settings["threshold"])
    document = {
        "format": FORMAT,
        "private": _is_private(evidence, pieces),
        "settings": settings,
        "summary": [_summary(results, evidence["invented"]) for results in runs.values()],
        "by_study": [
            {"study": cell[0], **_summary(results, evidence["invented"])}
            for cell, results in cells.items()
        ],
        "partial": list(map(sentence, evidence["partial_details"])),
        "warnings": list(map(sentence, warnings)),
        "warning_details": warnings,
        "gates": [],
        **evidence,
    }
    return cast(Document, document)


def _is_private(joined: Evidence, pieces: list[Any]) -> bool:
    """A piece can be a whole document, whose private study may share its id with another's."""
    return any(piece.get("private") for piece in pieces) or is_private(
        joined["studies"], joined["results"], joined["skipped"], joined["partial_details"]
    )


def _joined(pieces: list[Any]) -> Evidence:
    names = [each["synthesizer"] for piece in pieces for each in piece["synthesizers"]]
    rank = {name: position for position, name in enumerate(dict.fromkeys(names))}

    def identity(record: dict[str, Any]) -> tuple[Any, ...]:
        ranked = record | {"synthesizer": rank.get(record.get("synthesizer"), 0)}
        return tuple(ranked[key] for key in _IDENTITY if key in ranked)

    joined = {}
    for key in Evidence.__annotations__:
        records = [record for piece in pieces for record in piece[key]]
        if key == "discoveries":  # A cell that took several passes has a fuller record after each.
            records.sort(key=lambda record: -len(record["nulls"]))
        if key == "partial_details":
            joined[key] = [same[0] for same in grouped(records, lambda r: r["text"]).values()]
        elif key == "skipped":
            joined[key] = _first_of_each(records, lambda r: (r["study"], r["reason"]))
        else:
            joined[key] = _first_of_each(records, identity)
    return cast(Evidence, joined)


def _first_of_each(records: list[Any], identity: Any) -> list[Any]:
    by_identity = grouped(records, identity)
    return [by_identity[each][0] for each in sorted(by_identity)]


def invented_in(results: list[Result], scans: Iterable[Invented]) -> InventedRates:
    """The invented associations in the studies behind the rates of one synthesizer and budget."""
    runs = set(map(SynthesizerRun.of, results))
    own = {scan["study"]: scan for scan in scans if SynthesizerRun.of(scan) in runs}
    studies = dict.fromkeys(each["study"] for each in counted(results) or results)
    return invented_over(list(map(own.get, studies)))


def _summary(results: list[Result], scans: list[Invented]) -> Summary:
    return {
        "synthesizer": results[0]["synthesizer"],
        "epsilon": results[0]["epsilon"],
        "findings": len(counted(results)),
        **rates_of(results),
        **invented_in(results, scans),
        "coverage": mean_coverage(results),
    }


def is_private(
    studies: Iterable[Mapping[str, Any]],
    results: Iterable[Mapping[str, Any]],
    skipped: Iterable[Mapping[str, Any]],
    partial: Iterable[Mapping[str, Any]],
) -> bool:
    """Whether these records of a run are about anything but bundled studies.

    A study that failed to load has no record, and its errors can quote a cell.
    """
    studies, gaps = list(studies), [why.get("kind") for why in partial]
    public = [study.get("study") for study in studies]
    # Of a study that was skipped whole, only the name is told.
    named = [*public, *bundled.paths()]
    return (
        any(study["private"] for study in studies)
        or any(result.get("study") not in public for result in results)
        or any(each.get("study") not in (public if each["finding"] else named) for each in skipped)
        or "uncollected" in gaps
        or ("unfinished" in gaps and not studies)
    )
