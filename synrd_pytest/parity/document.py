"""Assembling a results document from evidence, in an order that no schedule affects."""

from collections.abc import Iterable
from dataclasses import asdict
from importlib import metadata
from platform import python_version
from typing import Any, cast

from synrd_pytest.parity.rates import counted, grouped, rates_of
from synrd_pytest.parity.records import (
    FORMAT,
    Document,
    Evidence,
    Result,
    SettingsRecord,
    Shard,
    Summary,
)
from synrd_pytest.parity.settings import Settings
from synrd_pytest.parity.warnings import warnings_of

_PACKAGES = ("synrd-pytest", "numpy", "pandas", "scikit-learn", "scipy", "statsmodels", "pytest")
_IDENTITY = ("study", "synthesizer", "epsilon", "finding", "fit")
_RECORDS = ("results", "fits", "studies", "synthesizers", "discoveries", "skipped")


def no_evidence() -> Evidence:
    """Evidence with nothing in it yet."""
    return cast(Evidence, {key: [] for key in (*_RECORDS, "partial")})


def describe_settings(settings: Settings, shard: Shard | None = None) -> SettingsRecord:
    """The settings as a results file holds them, with the versions in use."""
    versions = {"python": python_version()} | {name: metadata.version(name) for name in _PACKAGES}
    kept = {key: value for key, value in asdict(settings).items() if key != "timeout"}
    return cast(SettingsRecord, {**kept, "versions": versions, "shard": shard})


def assemble(settings: SettingsRecord, pieces: Iterable[Evidence]) -> Document:
    """Join pieces of evidence, keep the first of any repeated record, and add the summaries."""
    evidence = _joined(list(pieces))
    runs = grouped(evidence["results"], lambda each: (each["synthesizer"], each["epsilon"]))
    cells = grouped(evidence["results"], lambda r: (r["study"], r["synthesizer"], r["epsilon"]))
    return {
        "format": FORMAT,
        "settings": settings,
        "summary": [_summary(results) for results in runs.values()],
        "by_study": [{"study": cell[0], **_summary(results)} for cell, results in cells.items()],
        "warnings": warnings_of(evidence, settings["threshold"]),
        "gates": [],
        **evidence,
    }


def _joined(pieces: list[Any]) -> Evidence:
    names = [each["synthesizer"] for piece in pieces for each in piece["synthesizers"]]
    rank = {name: position for position, name in enumerate(dict.fromkeys(names))}

    def identity(record: dict[str, Any]) -> tuple[Any, ...]:
        ranked = record | {"synthesizer": rank.get(record.get("synthesizer"), 0)}
        return tuple(ranked[key] for key in _IDENTITY if key in ranked)

    joined: Any = {"partial": list(dict.fromkeys(why for p in pieces for why in p["partial"]))}
    for key in _RECORDS:
        records = [record for piece in pieces for record in piece[key]]
        if key == "discoveries":  # A cell that took several passes has a fuller record after each.
            records.sort(key=lambda record: -len(record["nulls"]))
        # A study can be skipped for several reasons; any other record is one of a kind.
        by_identity = grouped(
            records, (lambda r: tuple(r.values())) if key == "skipped" else identity
        )
        joined[key] = [by_identity[each][0] for each in sorted(by_identity)]
    return cast(Evidence, joined)


def _summary(results: list[Result]) -> Summary:
    return {
        "synthesizer": results[0]["synthesizer"],
        "epsilon": results[0]["epsilon"],
        "findings": len(counted(results)),
        **rates_of(results),
    }
