"""The records that the statistics fill in. They hold JSON types alone, for results files."""

from typing import Annotated, Final, Literal, TypedDict

from msgspec import Meta

FindingVerdict = Literal["reproduced", "drifted", "lost", "fragile", "unreplicated", "error"]
RateName = Literal["conclusion_rate", "tolerance_rate"]
# These limits are checked when a file is read.
Rate = Annotated[float, Meta(ge=0, le=1)]
Epsilon = Annotated[float, Meta(gt=0)]
Ends = Annotated[list[float], Meta(min_length=2, max_length=2)]
Interval = Ends | None
CopyKind = Literal["exact", "rounded", "jittered", "redrawn"]

RATES: Final[tuple[RateName, RateName]] = ("conclusion_rate", "tolerance_rate")


class ParityRates(TypedDict):
    conclusion_rate: Rate | None
    conclusion_interval: Interval
    tolerance_rate: Rate | None
    tolerance_interval: Interval


class FitRates(TypedDict):
    fit: int
    tables: int
    conclusion_rate: Rate
    tolerance_rate: Rate
    undefined_rate: Rate


class Combined(TypedDict):
    """One estimate from several fits. `T` and `df` are those of the fully synthetic rule.

    `confidence` is the level that the real table gives `interval`, which may be called a 95%
    interval only if `is_95_percent`. A file from before that check has None and False.
    """

    m: int
    estimate: float
    within: float
    between: float
    T: float
    df: float | None
    se: float
    interval: Ends
    real_interval: Ends
    overlap: float | None
    warning: str | None
    confidence: Rate | None
    is_95_percent: bool


class Coverage(TypedDict):
    """How often the ordinary interval on one synthetic table holds the real table's value."""

    coverage: Rate | None
    coverage_interval: Interval
    no_interval_rate: Rate | None


class StatisticRecord(Coverage):
    real: float
    published: float | None
    alpha: Annotated[float, Meta(ge=0)] | None
    se: float | None
    mean: float | None
    low: float | None
    high: float | None
    alpha_needed: float | None
    combined: Combined | None
    se_ratio: float | None


class ProbeOutcome(TypedDict):
    """What a finding gave on one probe table. `holds` is None where it gave no answer."""

    holds: bool | None
    values: dict[str, float]


class Behaviour(TypedDict):
    """What a finding does, and a hash of the code that it reaches, which 0.2.0 did not store."""

    probes: list[ProbeOutcome]
    code: str | None


class Result(ParityRates):
    study: str
    finding: str
    kind: str
    claim: str
    null: bool
    fragile: bool
    scored: bool
    definition: str
    synthesizer: str
    epsilon: Epsilon
    verdict: FindingVerdict
    reason: str | None
    undefined_rate: Rate | None
    undefined_reason: str | None
    per_fit: list[FitRates]
    statistics: dict[str, StatisticRecord]
    behaviour: Behaviour | None
    columns: list[str]
    costly_bins: list[str]


class ExactCopies(TypedDict):
    """The share of a table's rows that are real, and whether that is far above chance."""

    copied_share: float
    chance_share: float
    copies: bool


class Checks(ExactCopies):
    """What a fit's rows look like, whatever the findings say."""

    digest: str
    one_way_error: float


class Slot(TypedDict):
    """Which of a person's periods or rows a column belongs to."""

    kind: Literal["period", "row"]
    label: str


class Levels(TypedDict):
    """A column of the table that synthesizers see: its levels, and their shares of the real rows.

    `column` is the declared column that it comes from. If `has_missing`, the last level is that.
    """

    column: str | None
    labels: list[str]
    shares: list[float]
    has_missing: bool
    slot: Slot | None


class ColumnFidelity(TypedDict):
    error: float
    missing: float
    pair_error: float | None
    shares: list[float]


class BinnedValues(TypedDict):
    """A column's values inside its bins, in one table and as many real rows."""

    distinct: int
    real_distinct: int
    error: float


class Detail(TypedDict):
    """What the errors of columns and pairs cannot show of a fit. Each dict is by column."""

    groups: dict[str, list[float | None]]
    values: dict[str, BinnedValues]
    distinct_rows: float
    clumping: dict[str, float]


class Fidelity(TypedDict):
    """How far all the rows of one fit are from the real table."""

    study: str
    synthesizer: str
    epsilon: Epsilon
    fit: int
    rows: int
    pair_error: float | None
    columns: dict[str, ColumnFidelity]
    detail: Detail | None


class PairRecord(TypedDict):
    columns: list[str]
    fault: Literal["invented", "reversed"]
    rate: Rate
    real: float
    synthetic: float


class ScanRates(TypedDict):
    rate: Rate | None
    reversed_rate: Rate | None
    null_rate: Rate | None


class Discoveries(ScanRates):
    study: str
    synthesizer: str
    epsilon: Epsilon
    unassociated_pairs: int
    signed_pairs: int
    nulls: dict[str, Rate]
    resample: ScanRates
    worst: list[PairRecord]


class InventedRates(TypedDict):
    """How often a pair of columns that is not significant in the real table is in a synthetic one.

    `unassociated_pairs` counts the pairs behind both rates, and is None if they were not measured.
    """

    unassociated_pairs: Annotated[int, Meta(ge=0)] | None
    invented_rate: Rate | None
    resample_invented_rate: Rate | None


class Invented(InventedRates):
    study: str
    synthesizer: str
    epsilon: Epsilon


class CopyRecord(TypedDict):
    """Whether a table holds near copies of real rows.

    `near_share` of its rows single out one real row, as `chance_share` of the real rows do among
    the others. If it is `flagged`, `kind` says how the copies differ from their sources, `columns`
    says where, and `summary` is a sentence for reports. Otherwise these are None or empty.
    """

    flagged: bool
    near_share: float
    chance_share: float
    kind: CopyKind | None
    columns: list[str]
    summary: str
