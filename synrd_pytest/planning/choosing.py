"""Choosing the findings that a plan is made for."""

import warnings
from collections.abc import Sequence

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.observe import Observation
from synrd_pytest.parity.score import check_real
from synrd_pytest.run.collecting import Collected, did_you_mean
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.run.runner import Runner
from synrd_pytest.study.findings import Finding


def named(collected: Collected, names: Sequence[str]) -> list[Finding]:
    """The findings with these ids. A parametrized function's name stands for all its cases."""
    chosen: list[Finding] = []
    for name in names:
        found = [
            each
            for each in collected.findings
            if {name, name.removeprefix("test_")} & {each.id, each.id.partition("[")[0]}
        ]
        if not found:
            ids = [each.id for each in collected.findings]
            hint = did_you_mean(name, ids) or f"; it has {', '.join(ids)}"
            raise SynrdError(f"{collected.study.id} has no finding {name!r}{hint}")
        chosen += found
    return list(dict.fromkeys(chosen))


def holding(
    collected: Collected, asked: Sequence[Finding], runner: Runner, loaded: LoadedStudy
) -> tuple[dict[Finding, Observation], dict[str, str]]:
    """The findings that hold on the real table, and why each of the others is left out.

    One that was `asked` for is never left out, but refused. With none asked for, all are tried.
    """
    kept, left_out = {}, {}
    for finding in asked or collected.findings:
        reason = collected.pytest_only.get(finding)
        if not asked and (finding.declared.slow or not finding.declared.scored):
            reason = f"it is {'slow' if finding.declared.slow else 'unscored'}; --finding adds it"
        if not reason and (real := _checked(runner, loaded, finding)).holds:
            kept[finding] = real
            continue
        left_out[finding.id] = reason or "it is false on the real table"
        if asked:
            raise SynrdError(f"cannot plan for {finding.id}: {left_out[finding.id]}")
    if not kept:
        name, why = next(iter(left_out.items()))
        raise SynrdError(f"no finding is left to plan for ({name}: {why})")
    return kept, left_out


def _checked(runner: Runner, loaded: LoadedStudy, finding: Finding) -> Observation:
    """A plan leaves out a finding that is false, and refuses one with any other fault."""
    with warnings.catch_warnings(action="ignore"):
        real = runner.observe_real(loaded, finding)
    if real.exception and real.undefined:
        raise SynrdError(f"finding {finding.id}: on the real table, {real.undefined}")
    if real.holds or real.undefined:
        check_real(finding, real)
    return real
