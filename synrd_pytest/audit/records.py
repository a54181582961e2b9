"""What the audit stores in a results file. All of it is in JSON types."""

from typing import Any, Literal, TypedDict

AuditVerdict = Literal["violation", "inconclusive", "none found", "not private", "error"]
FAILING_VERDICTS = ("violation", "inconclusive", "error")
ReplayVerdict = Literal["violation", "inconclusive", "none found"]
TestName = Literal[
    "claimed epsilon",
    "noise",
    "domain",
    "memorised rows",
    "ignored epsilon",
    "wide",
    "percentiles",
    "ties",
    "large domains",
    "order",
]

# Each entry holds the values of a row, with None for a missing one, and then its repeats.
CountedRows = list[list[Any]]


class Event(TypedDict):
    """Something that an output may show: one of its scores is above, below or equal to a value."""

    score: str
    relation: Literal["above", "below", "equal to"]
    value: float


class Seeds(TypedDict):
    """The `count` seeds `first`, `first + step`, `first + 2 * step` and so on, modulo 2^31."""

    first: int
    step: int
    count: int


class Side(TypedDict):
    """One of two tables: the rows that end it, its seeds, and how many fits showed the event."""

    rows: CountedRows
    seeds: Seeds
    hits: int


class Violation(TypedDict):
    """Proof that a claim is false, and all that is needed to repeat it.

    With probability `confidence`, the `measure` for one step between neighbours is at least
    `bound`, while the claim at `epsilon` allows `allowed`. The two tables are `steps` steps apart.
    Each consists of `shared_rows` and then the rows of its side.
    """

    test: TestName
    epsilon: float
    measure: Literal["epsilon", "mu"]
    bound: float
    allowed: float
    confidence: float
    likely_bug: str
    summary: str
    event: Event
    steps: int
    columns: list[str]
    shared_rows: CountedRows
    without_canary: Side
    with_canary: Side


class Separation(TypedDict):
    """How many standard deviations one score moves between the two tables of the noise test.

    If its true value is d, the estimate has the variance a + b·d + c·d², for `variance` [a, b, c].
    """

    distance: float
    variance: list[float]


class NoiseRecord(TypedDict):
    """The size of the noise, as the μ of one step and its standard error. Less noise raises μ."""

    mu: float
    error: float
    fits: int
    scores: dict[str, Separation]


class ReplayRecord(TypedDict):
    """The replay test. `spent` is the largest share of ε that its noise was seen to spend.

    That leaves out the `unmeasured` functions, and is None unless the test found nothing.
    """

    verdict: ReplayVerdict
    summary: str
    fits: int
    spent: float | None
    unmeasured: list[str]


class AuditRecord(TypedDict):
    """The audit of one synthesizer at one ε.

    `summary` and `warnings` are whole sentences for reports. `design` changes whenever the tables
    or the scores do. `epsilon_bound` is the highest lower bound on ε that a test gave, and
    `epsilon_reach` is the highest that so many fits can give. They are None if no audit ran, and
    `noise` is also None if the fits were too few to estimate it. `replay` is None unless the
    synthesizer names its noise. `fits` counts all fits, the replayed and the further ones too.
    `planned_fits` is the number that was asked for, or None if an old file does not show it.
    """

    synthesizer: str
    epsilon: float
    delta: float
    claim: str
    neighbours: str | None
    outside: Literal["error", "drop", "clip"]
    design: int
    seed: int
    fits: int
    planned_fits: int | None
    verdict: AuditVerdict
    summary: str
    warnings: list[str]
    epsilon_bound: float | None
    epsilon_reach: float | None
    noise: NoiseRecord | None
    violations: list[Violation]
    replay: ReplayRecord | None
