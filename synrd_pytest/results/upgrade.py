"""Filling in what a results file from an earlier version lacks. No value that it has is changed."""

from typing import Any

import msgspec

from synrd_pytest.audit.plan import FEWEST_FITS
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import Discoveries, Invented, Result, Slot
from synrd_pytest.results.assemble import invented_in, is_private
from synrd_pytest.results.notices import notice

_RATE_GATES = {
    "conclusion rate of at least ": "conclusion_rate",
    "tolerance rate of at least ": "tolerance_rate",
}
# The rows of each table that 0.1.0 or 0.2.0 bundled. Their files do not say which studies are own.
_BUNDLED_ROWS = {
    "abadie2003semiparametric": 9275,
    "altonji2005evaluation": 7430,
    "angrist1998children": 31857,
    "assari2019baseline": 3361,
    "botswana1988fertility": 4361,
    "broockman2013black": 5593,
    "card1995using": 3010,
    "fairman2019marijuana": 293581,
    "fruiht2018naturally": 4173,
    "hamermesh1994beauty": 1260,
    "hernan2020causal": 1566,
    "iverson22football": 1762,
    "jeong2021math": 15054,
    "kane1995labor": 6763,
    "kearns2019average": 1994,
    "lee2004voters": 13566,
    "lee2021ability": 14575,
    "meyer1995workers": 7150,
    "munnell1996mortgage": 1989,
    "newhouse2004consumer": 20190,
    "pierce2019who": 1585,
    "saw2018cross": 20242,
    "stevenson2008happiness": 17137,
    "wooldridge2002econometric": 753,
    "wooldridge2016arrests": 2725,
    "wooldridge2016fertility": 1129,
    "wooldridge2016panel": 4360,
    "wooldridge2016recidivism": 1445,
}


def upgrade(document: dict[str, Any]) -> dict[str, Any]:
    """Add the keys that came after version 0.1.0, in place. Damage is left for the shape check."""
    _fill(document, fidelity=[], rules=[], audits=[])
    _fill(document, warning_details=[notice("other", t) for t in _texts(document, "warnings")])
    _fill(document, partial_details=list(map(_partial_notice, _texts(document, "partial"))))
    if isinstance(document.get("settings"), dict):
        _fill(document["settings"], outside="error")
    for result in _records(document, "results"):
        _fill(result, behaviour=None, columns=[], costly_bins=[])
        if isinstance(result["behaviour"], dict):
            _fill(result["behaviour"], code=None)
        for statistic in _records(result, "statistics"):
            _fill(statistic, se_ratio=None)
            _fill(statistic, coverage=None, coverage_interval=None, no_interval_rate=None)
            if isinstance(statistic.get("combined"), dict):
                _fill(statistic["combined"], confidence=None, is_95_percent=False)
    for summary in [*_records(document, "summary"), *_records(document, "by_study")]:
        _fill(summary, coverage=None)
    for fit in _records(document, "fits"):
        _fill(fit, cpu_seconds=None, outside_share=0.0, near_copies=None, epsilon_to_copy=None)
        _fill(fit, copies_invented_rows=False)
    for fidelity in _records(document, "fidelity"):
        _fill(fidelity, detail=None)
    for study in _records(document, "studies"):
        _fill(study, unit=None, units=study.get("rows"), rows_cut=0, levels={})
        _fill(study, file=None, inferred_uses={})
        levels = study["levels"]
        if isinstance(levels, dict) and all(isinstance(each, dict) for each in levels.values()):
            for key, column in levels.items():
                _fill(column, slot=_slot(key, levels) if study["unit"] else None)
        _fill(study, private=not _was_bundled(study))
    for synthesizer in _records(document, "synthesizers"):
        _fill(synthesizer, spec=synthesizer.get("synthesizer"), packages={})
        _fill(synthesizer, **_claim(synthesizer))
    for skipped in _records(document, "skipped"):
        _fill(skipped, finding=None, required=False)
    for audit in _records(document, "audits"):
        _fill(audit, replay=None, planned_fits=_planned_fits(document, audit))
        for violation in _records(audit, "violations"):
            _fill(violation, epsilon=audit.get("epsilon"))
    for gate in _records(document, "gates"):
        failures = [notice("other", text) for text in _texts(gate, "failures")]
        _fill(gate, **_gate_kind(gate), failure_details=failures, warning_details=[])
    if "invented" not in document:
        _fill_invented(document)
    keys = ("studies", "results", "skipped", "partial_details")
    _fill(document, private=is_private(*(_records(document, key) for key in keys)))
    return document


def _planned_fits(document: dict[str, Any], audit: dict[str, Any]) -> int | None:
    """The fits that an earlier audit was asked for, where its file shows them."""
    replay, settings = audit.get("replay"), document.get("settings")
    if isinstance(replay, dict) and replay.get("summary") == audit.get("summary"):
        return 0
    # `synrd audit` keeps its --fits in the settings, where any other run has those of its studies.
    fits = settings.get("fits") if isinstance(settings, dict) else None
    is_own = isinstance(fits, int) and fits >= FEWEST_FITS and not document.get("results")
    return fits if is_own else None


def _fill_invented(document: dict[str, Any]) -> None:
    """Earlier versions measured invented associations only under --synrd-discoveries."""
    try:
        details = msgspec.convert(document.get("discoveries"), list[Discoveries])
        results = msgspec.convert(document.get("results"), list[Result]) if details else []
    except msgspec.ValidationError:
        details, results = [], []
    scans: list[Invented] = [
        {
            "study": each["study"],
            "synthesizer": each["synthesizer"],
            "epsilon": each["epsilon"],
            "unassociated_pairs": each["unassociated_pairs"],
            "invented_rate": each["rate"],
            "resample_invented_rate": each["resample"]["rate"],
        }
        for each in details
    ]
    document["invented"] = scans
    for summary in [*_records(document, "summary"), *_records(document, "by_study")]:
        run, study = (summary.get("synthesizer"), summary.get("epsilon")), summary.get("study")
        own = [r for r in results if SynthesizerRun.of(r) == run and study in (None, r["study"])]
        _fill(summary, **invented_in(own, scans))


def _was_bundled(study: dict[str, Any]) -> bool:
    """An own study can have a bundled id, and has no `file` in 0.1.0 or if built in memory."""
    is_same_table = (study.get("study"), study.get("rows")) in list(_BUNDLED_ROWS.items())
    return is_same_table and study["file"] is None


def _fill(record: dict[str, Any], **defaults: Any) -> None:
    for key, default in defaults.items():
        record.setdefault(key, default)


def _items(record: dict[str, Any], key: str) -> list[Any]:
    value = record.get(key)
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _records(record: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [each for each in _items(record, key) if isinstance(each, dict)]


def _texts(record: dict[str, Any], key: str) -> list[str]:
    return [each for each in _items(record, key) if isinstance(each, str)]


# Earlier versions wrote sentences where there are now fields. Their wording can no longer change,
# so these functions may read it.


def _claim(synthesizer: dict[str, Any]) -> dict[str, bool]:
    text = str(synthesizer.get("privacy"))
    return {
        "claims_privacy": not text.startswith("Not private"),
        "claim_is_false": text.startswith("Not differentially private"),
    }


def _slot(key: str, levels: dict[str, Any]) -> Slot | None:
    """The slot of a wide column, from its name. Only periods have a presence column each."""
    if levels[key].get("column") == key or "." not in key:
        return None
    presence = [name for name, each in levels.items() if each.get("column") is None]
    has_periods = all("." in name for name in presence)
    return {"kind": "period" if has_periods else "row", "label": key.rpartition(".")[2].rstrip("_")}


def _partial_notice(text: str) -> Any:
    if text.startswith("it is shard "):
        return notice("shard", text)
    is_selection = text.endswith(" were selected") or text.startswith("--lf selected")
    return notice("selection" if is_selection else "other", text)


def _gate_kind(gate: dict[str, Any]) -> dict[str, Any]:
    name = str(gate.get("gate"))
    for start, kind in _RATE_GATES.items():
        if name.startswith(start):
            try:
                return {"kind": kind, "least": float(name.removeprefix(start))}
            except ValueError:
                break
    return {"kind": name if name in ("strict", "baseline") else "unknown", "least": None}
