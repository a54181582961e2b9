"""Running findings on probe tables, to recognise them later and to see that they can fail.

The probes are the real rows, resampled and partly shuffled. They do not depend on the domains, on
the seed, or on a library's random numbers, so every run of a study makes the same ones.
"""

import dis
import hashlib
import inspect
import math
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.measurements import Behaviour, ProbeOutcome
from synrd_pytest.parity.observe import Analyst, Observation, observe_all
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study.definition import is_own_code
from synrd_pytest.study.findings import Finding

# The share of each column's values that each probe shuffles. Baselines hold what findings gave on
# these tables, so a probe may be added at the end, but none may change.
SHUFFLED_SHARES = (0.1, 0.3, 1.0)
# As in `assert_allclose`, `assertGreater` and `pytest.fail`, but not `expected_share`.
_NAME_OF_A_CHECK = re.compile(r"_*(assert|fail|check|expect|verify|validate)(?![a-z])")


def probe(
    loaded: LoadedStudy, real: Mapping[Finding, Observation]
) -> dict[Finding, Behaviour | SynrdError]:
    """Each finding's behaviour, or the mistake that keeps it from ever failing."""
    by_table = [observe_all(real, table) for table in _probe_tables(loaded)]
    found: dict[Finding, Behaviour | SynrdError] = {}
    for finding, seen in zip(real, zip(*by_table, strict=True), strict=True):
        if mistake := _why_it_cannot_fail(loaded, finding, real[finding], list(seen)):
            found[finding] = SynrdError(f"finding {finding.id} cannot fail: {mistake}")
        else:
            found[finding] = {"probes": list(map(_probe_record, seen)), "code": finding.code}
    return found


def _probe_tables(loaded: LoadedStudy) -> Iterator[pd.DataFrame]:
    units, rows = loaded.units, len(loaded.units)
    for number, share in enumerate(SHUFFLED_SHARES):
        resampled = _positions(rows, f"rows {number}")
        columns = {}
        for name in units:
            is_shuffled = _positions(rows, f"which {number} {name}") < share * rows
            taken = np.where(is_shuffled, _positions(rows, f"other {number} {name}"), resampled)
            columns[name] = units[name].array.take(taken)
        yield loaded.study.from_units(pd.DataFrame(columns).astype(units.dtypes))


def _positions(rows: int, name: str) -> Array:
    """Positions below `rows` that look random, and follow from `name` alone (SplitMix64)."""
    start = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
    mixed = np.arange(rows, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(start)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed ^ (mixed >> np.uint64(31))) % np.uint64(rows)).astype(np.intp)


def _probe_record(seen: Observation) -> ProbeOutcome:
    values = {name: each.value for name, each in seen.statistics.items()}
    return {
        "holds": None if seen.undefined else seen.holds,
        "values": {name: value for name, value in values.items() if math.isfinite(value)},
    }


def _why_it_cannot_fail(
    loaded: LoadedStudy, finding: Finding, real: Observation, seen: list[Observation]
) -> str | None:
    if not finding.counts or not real.holds:
        return None
    if sys.flags.optimize:
        return "python -O removes assert statements; run without -O and without PYTHONOPTIMIZE"

    def cannot_drift() -> bool:
        return all(_statistics(each) == _statistics(real) for each in seen)

    def is_never_false() -> bool:
        return all(each.holds or each.undefined for each in seen)

    is_unchecked = is_never_false() and not _runs_a_check(finding, loaded.table)
    if cannot_drift() or is_unchecked:
        # A statistic such as a maximum survives shuffling, so try tables that are far less alike.
        seen += [observe_all([finding], table)[0] for table in _unlike_tables(loaded)]
        is_unchecked &= is_never_false()
    if is_unchecked and real.returned_condition:
        return "it returns its condition, which nothing checks; write `assert` in place of `return`"
    if cannot_drift():
        return (
            "its statistics are the same on every table. Compute them from `table` or from a "
            "per_table value, and not from `real` or other data"
        )
    if is_unchecked:
        return "it asserts nothing. Assert its conclusion, or declare it with scored=False"
    return None


def _runs_a_check(finding: Finding, table: pd.DataFrame) -> bool:
    """Whether a finding enters a function that can fail: its author's, or one that those call."""
    function = inspect.unwrap(finding.function)
    if _can_raise(function.__code__):
        return True
    own, called = set[CodeType](), set[CodeType]()

    def on_call(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and is_own_code(frame.f_globals, function.__globals__):
            own.add(frame.f_code)
        elif event == "call" and frame.f_back and frame.f_back.f_code in own:
            called.add(frame.f_code)

    analyst, profiler = Analyst(table), sys.getprofile()
    with warnings.catch_warnings(action="ignore"):
        analyst.observe(finding)  # What its `per_table` values check is no part of its claim.
        sys.setprofile(on_call)
        try:
            analyst.observe(finding)
        finally:
            sys.setprofile(profiler)
    return any(map(_can_raise, own)) or any(map(_has_assert, called))


def _can_raise(code: CodeType) -> bool:
    raises = any(each.opname == "RAISE_VARARGS" for each in dis.get_instructions(code))
    return raises or any(map(_NAME_OF_A_CHECK.match, code.co_names))


def _has_assert(code: CodeType) -> bool:
    """Most functions of a library can raise on bad input, so only an assertion counts there."""
    return bool(re.search("ASSERTION_ERROR|AssertionError", dis.Bytecode(code).dis()))


def _statistics(seen: Observation) -> dict[str, float]:
    return {name: each.value for name, each in seen.statistics.items() if each.alpha is not None}


def _unlike_tables(loaded: LoadedStudy) -> Iterator[pd.DataFrame]:
    """A table drawn from the domains, and tables whose rows all have the first or the last code."""
    study, rng = loaded.study, np.random.default_rng(0)
    yield study.probe_table(min(len(loaded.units), 1000) + 1, 0)
    for codes in ([0] * len(study.unit_columns), [size - 1 for size in study.unit_columns.sizes]):
        yield study.from_units(study.unit_columns.decode([np.full(30, c) for c in codes], rng))
