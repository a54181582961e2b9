"""Joining the results of a run's shards."""

from collections.abc import Sequence
from typing import Any

from synrd_pytest.errors import SynrdError
from synrd_pytest.results.assemble import assemble
from synrd_pytest.results.document import Document, Shard, StudyRecord
from synrd_pytest.results.notices import notice

Named = tuple[str, Document]

# The values of these two are too long or too opaque to show.
_SYNTHESIZERS = "the synthesizers, their versions or their options"
_PLAN = "the findings or budgets asked for"


def merge(files: Sequence[Named]) -> Document:
    """Join every shard of one run, each with its file's name. Anything else is refused."""
    shards: dict[int, Named] = {}
    for name, document in files:
        _check_alike(files[0], (name, document))
        index = _shard(name, document)["index"]
        if index in shards:
            raise SynrdError(f"{shards[index][0]} and {name} overlap: both are shard {index}")
        shards[index] = name, document
    count = _shard(*files[0])["count"]
    if absent := [str(index) for index in range(1, count + 1) if index not in shards]:
        raise SynrdError(f"missing shard {', '.join(absent)} of {count}")
    _check_tables(files)
    settings = files[0][1]["settings"].copy()
    settings["shard"] = None
    return assemble(settings, [_piece(*shards[index]) for index in sorted(shards)])


def _shard(name: str, document: Document) -> Shard:
    if (shard := document["settings"]["shard"]) is None:
        if any(why["kind"] == "unfinished" for why in document["partial_details"]):
            raise SynrdError(f"{name} is from a run that did not finish; run it again")
        raise SynrdError(f"{name} is not a shard; it was made without --synrd-shard")
    return shard


def _piece(name: str, document: Document) -> Document:
    shard, piece = _shard(name, document), document.copy()
    piece["partial_details"] = [
        notice(why["kind"], f"in shard {shard['index']}, {why['text']}")
        for why in document["partial_details"]
        if why["kind"] != "shard"
    ]
    return piece


def _check_alike(first: Named, other: Named) -> None:
    expected, found = _settings(*first), _settings(*other)
    for key, value in expected.items():
        if found.get(key) != value:
            values = "" if key in (_SYNTHESIZERS, _PLAN) else f" ({value} and {found.get(key)})"
            names = f"{first[0]} and {other[0]}"
            raise SynrdError(f"{names} have mixed settings: they differ in {key}{values}")


def _settings(name: str, document: Document) -> dict[str, Any]:
    shard, versions = _shard(name, document), document["settings"]["versions"]
    plain = {k: v for k, v in document["settings"].items() if k not in ("shard", "versions")}
    return plain | {
        "number of shards": shard["count"],
        # These two decide the rows that a seed gives.
        "synrd-pytest version": versions.get("synrd-pytest"),
        "numpy version": versions.get("numpy"),
        _SYNTHESIZERS: document["synthesizers"],
        _PLAN: shard["plan"],
    }


def _check_tables(files: Sequence[Named]) -> None:
    """Every shard that needs a study's table must have had it, and the same one."""
    tables: dict[str, object] = {}
    for name, document in files:
        for study, digest in map(_identity, document["studies"]):
            if tables.setdefault(study, digest) != digest:
                raise SynrdError(f"{name} and the other shards used different tables for {study}")
    for name, document in files:
        scored = {result["study"] for result in document["results"]}
        for study, reason in ((each["study"], each["reason"]) for each in document["skipped"]):
            if study in tables and study not in scored:
                raise SynrdError(f"{name} skipped {study}, which other shards ran: {reason}")


def _identity(study: StudyRecord) -> tuple[str, object]:
    return study["study"], (study["digest"], study["unit"], study["units"], study["rows_cut"])
