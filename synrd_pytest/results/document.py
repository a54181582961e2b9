"""The shape of a results file. Records hold JSON types alone, so they can cross processes.

`docs/reference/results-file.md` explains each key. A published key never changes its meaning, and
a new one needs a default in `upgrade.py`.
"""

from typing import Any, Literal, NotRequired, TypedDict

from synrd_pytest.audit.records import AuditRecord
from synrd_pytest.parity.measurements import (
    Checks,
    CopyRecord,
    Discoveries,
    Epsilon,
    Fidelity,
    Invented,
    InventedRates,
    Levels,
    ParityRates,
    Rate,
    Result,
)

FORMAT = 1

CONTROLS = CEILING, BINNED, FLOOR = "resample", "binned", "independent"


class Shard(TypedDict):
    """Part `index` of `count`. `plan` is a hash of all that the shards divide among them."""

    index: int
    count: int
    plan: str


class SettingsRecord(TypedDict):
    fits: int
    bootstraps: int
    seed: int
    delta: float
    threshold: Rate
    versions: dict[str, str]
    shard: Shard | None
    outside: str


class Summary(InventedRates, ParityRates):
    synthesizer: str
    epsilon: Epsilon
    findings: int
    coverage: Rate | None


class StudySummary(Summary):
    study: str


class FitRecord(TypedDict):
    study: str
    synthesizer: str
    epsilon: Epsilon
    fit: int
    status: Literal["ok", "error"]
    error: str | None
    cached: bool
    tables: int
    fit_seconds: float | None
    sample_seconds: float | None
    checks: Checks | None
    cpu_seconds: float | None
    outside_share: float
    near_copies: CopyRecord | None
    epsilon_to_copy: float | None
    copies_invented_rows: bool


class StudyRecord(TypedDict):
    study: str
    citation: str
    rows: int
    columns: int
    digest: str
    domains_checked: bool
    verified: bool
    unit: str | None
    units: int
    rows_cut: int
    levels: dict[str, Levels]
    file: str | None
    inferred_uses: dict[str, list[list[str]]]
    private: bool


class SynthesizerRecord(TypedDict):
    synthesizer: str
    version: str
    privacy: str
    claims_privacy: bool
    claim_is_false: bool
    caveats: list[str]
    options: dict[str, Any]
    spec: str
    packages: dict[str, str]


class RuleRecord(TypedDict):
    """The share of synthetic rows that break one of a study's rules."""

    study: str
    synthesizer: str
    epsilon: Epsilon
    rule: str
    share: float
    by_fit: list[float]


class Skipped(TypedDict):
    """Something that was not scored. If it is `required`, no gate passes without it."""

    study: str
    reason: str
    finding: str | None
    required: bool


class Notice(TypedDict):
    """A warning, a gate's failure, or a reason why a run is partial.

    `text` is for people, and leaves out the synthesizer and budget. Programs read the other keys.
    """

    kind: str
    text: str
    synthesizer: str | None
    epsilon: Epsilon | None
    studies: list[str]
    findings: list[str]
    columns: list[str]


GateKind = Literal["strict", "conclusion_rate", "tolerance_rate", "baseline", "audit", "unknown"]


class Gate(TypedDict):
    """A gate's verdict: it passed if it has no `failures`. `least` is a rate gate's value."""

    gate: str
    passed: bool
    failures: list[str]
    notes: list[str]
    kind: GateKind
    least: float | None
    failure_details: list[Notice]
    warning_details: list[Notice]


class Evidence(TypedDict):
    """What a run measured. `partial_details` says why it is less than a whole run, if it is."""

    results: list[Result]
    fits: list[FitRecord]
    studies: list[StudyRecord]
    synthesizers: list[SynthesizerRecord]
    invented: list[Invented]
    discoveries: list[Discoveries]
    skipped: list[Skipped]
    fidelity: list[Fidelity]
    rules: list[RuleRecord]
    audits: list[AuditRecord]
    partial_details: list[Notice]


class Source(TypedDict):
    """One of several joined files. `names` gives each synthesizer's name in the file itself."""

    file: str
    title: str
    seed: int
    names: dict[str, str]
    audited: list[str]


class Document(Evidence):
    """A whole results file: the evidence, and what follows from it.

    One that is `private` may tell of a user's own table, so it and its views are the owner's alone.
    """

    format: int
    private: bool
    settings: SettingsRecord
    summary: list[Summary]
    by_study: list[StudySummary]
    partial: list[str]
    warnings: list[str]
    warning_details: list[Notice]
    gates: list[Gate]
    # Only in a document that joins several files for a report. No run writes it.
    sources: NotRequired[list[Source]]


def controls_of(evidence: Evidence) -> dict[str, str]:
    """For each control that was run, its name in the results and the control that it is."""
    specs = {each["synthesizer"]: each["spec"] for each in evidence["synthesizers"]}
    return {name: spec for name, spec in specs.items() if spec in CONTROLS}


def budget_explains_copies(fit: FitRecord) -> bool:
    """Whether a fit has copies that a sound method could give, and nothing shows it a copier."""
    least = fit["epsilon_to_copy"]
    return least is not None and fit["epsilon"] >= least and not fit["copies_invented_rows"]


def claims_privacy(evidence: Evidence, name: str) -> bool:
    """Whether a synthesizer is held to its budget: it is no control, and did not disclaim it."""
    own = [each for each in evidence["synthesizers"] if each["synthesizer"] == name]
    return all(each["claims_privacy"] and each["spec"] not in CONTROLS for each in own)
