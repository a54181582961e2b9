"""The replay test: the same noisy answers on a neighbouring table must give the same output.

It follows dp-recorder (Cebere et al. 2026). All of it runs where the synthesizer's code does.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from synrd_pytest.audit.fitting import Fitter
from synrd_pytest.audit.plan import AuditPlan
from synrd_pytest.audit.records import ReplayRecord, ReplayVerdict
from synrd_pytest.audit.replay import runs, tables
from synrd_pytest.audit.replay.costs import Account, Overspend
from synrd_pytest.audit.replay.patching import Intercepted, intercepted
from synrd_pytest.audit.replay.runs import TapedFit, repeated_noise
from synrd_pytest.audit.replay.tables import FIRST_ROW, Scene
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import FitError
from synrd_pytest.study.estimates import Coding, Coefficient, Equation
from synrd_pytest.synthesizers.protocol import Exposed, Job, Outside, Workload

MOST_FITS = 49
# Noise empties small levels and evens out scores, which hides what the code does with them.
_LARGE_EPSILON = 30.0
_OR_UNNAMED = (
    "So the rows reach it outside the noise, or through a function that synrd_noise does not name."
)


class _Fault(Exception):
    """The synthesizer is not what it declares. The message is the whole summary."""


def replay_test(plan: AuditPlan, fitter: Fitter) -> ReplayRecord:
    """Test a synthesizer that names its noise. A failure on the first table raises `FitError`."""
    test = partial(_test, plan, fitter.timeout, fitter.outside)
    return fitter.synthesizer.expose(test, MOST_FITS * fitter.timeout)


def describe_spend(share: float) -> str:
    """A sentence on the share of ε that was measured, where it proves no overspend."""
    if round(share, 2) > 1:
        return (
            "No overspend was found: the noise uses the whole budget, and the estimate "
            f"({share:.0%} of ε) is within measuring error of that."
        )
    return f"No overspend was found: the noise uses about {share:.0%} of ε."


def _compared(where: str, canary: str) -> str:
    return f"The replay test fitted {where}, with and without {canary}."


def _test(plan: AuditPlan, timeout: float, outside: Outside, exposed: Exposed) -> ReplayRecord:
    with intercepted(exposed.owner, plan.about.noise) as noise:
        replay = _Replay(plan, exposed, noise, timeout, outside)
        try:
            for scene, epsilon in _scenes(plan):
                replay.play(scene, epsilon)
        except _Fault as fault:
            return replay.record("violation", str(fault))
    return replay.conclusion()


def _scenes(plan: AuditPlan) -> Iterator[tuple[Scene, float]]:
    """Each table with its budget. The first is the simplest, and every synthesizer must fit it."""

    def invented(name: str, columns: int, rows: int, canaries: int) -> Scene:
        scene = tables.invented(name, tables.mixed_domains(columns), rows)
        return replace(scene, canaries=dict(list(scene.canaries.items())[:canaries]))

    large = max(_LARGE_EPSILON, plan.epsilon)
    yield invented("narrow", 4, 400, 5), plan.epsilon
    yield invented("narrow", 4, 400, 2), plan.lower_epsilon
    yield invented("middling", 7, 2_000, 3), plan.epsilon
    yield invented("middling", 7, 2_000, 4), large
    yield replace(invented("tiny", 2, 15, 2), output_rows=15), plan.epsilon
    for name, epsilon in (("wide", large), ("percentiles", plan.epsilon), ("ties", large)):
        yield tables.scene_of_pair(name), epsilon
    yield tables.scene_of_pair("large domains"), plan.epsilon
    long = tables.invented("long", tables.large_domains(), 12_000)
    yield replace(long, canaries=dict(list(long.canaries.items())[:2])), plan.epsilon
    unbinned = tables.invented("open bins", tables.open_domains(), 300)
    yield replace(unbinned, canaries=dict(list(unbinned.canaries.items())[:2])), large
    yield invented("very wide", 22, 1_000, 3), plan.epsilon


@dataclass
class _Replay:
    plan: AuditPlan
    exposed: Exposed
    noise: Intercepted
    timeout: float
    outside: Outside
    fits: int = 0
    spent: float = 0.0
    unmeasured: set[str] = field(default_factory=set)
    unfitted: list[str] = field(default_factory=list)
    # What differed when a table was replayed on itself, which then says nothing of its neighbours.
    unseeded: str | None = None
    is_noise_seeded: bool = True

    def play(self, scene: Scene, epsilon: float) -> None:
        """Record a fit, replay it on each neighbour, and add up what its calls spend."""
        is_added, is_first = self.plan.about.neighbours == "add-remove", not self.fits
        recorded = self._fit(self._job(scene, epsilon, is_added))
        where = f'the made-up table "{scene.name}" at ε = {epsilon:.3g}'
        if recorded.failure:
            if is_first:
                raise FitError(f"a fit failed on {where}: {recorded.failure}")
            self.unfitted.append(f"{where} ({recorded.failure})")
            return
        if is_first:
            self._replay_on_itself(recorded)
        if epsilon == self.plan.lower_epsilon:
            other = self._fit(replace(recorded.job, seed=self.plan.seed_of("another replay")))
            if repeated := repeated_noise(recorded.calls, other.calls):
                raise _Fault(f"On {where}, {repeated}.")
        replays = {}
        for canary, table in scene.neighbours(is_added=is_added):
            replayed = self._fit(replace(recorded.job, table=table), recorded)
            if self._change(recorded, replayed) and not is_first:
                self._replay_on_itself(recorded)
            if change := self._change(recorded, replayed):
                raise _Fault(
                    f"{_compared(where, canary)} Both fits got the same noisy answers, yet "
                    f"{change}. {_OR_UNNAMED}"
                )
            # A first row moves the others, and with them any random number that each row gets.
            if canary != FIRST_ROW and not runs.change_in_calls(recorded, replayed):
                replays[canary] = replayed.calls
        if replays and epsilon <= self.plan.epsilon:
            account = Account(
                recorded.calls, replays, epsilon, self.plan.delta, self.plan.canary_steps
            )
            self._settle(account, where)

    def conclusion(self) -> ReplayRecord:
        if self.unseeded:
            return self.record(
                "inconclusive",
                f"The replay test needs a synthesizer that follows its seed, but on the same table "
                f"with the same seed and noisy answers, {self.unseeded}. Draw all other random "
                "numbers from the constructor's seed.",
            )
        if self.unmeasured and not self.spent:
            return self.record(
                "inconclusive",
                f"The replay test could not measure the noise of {self._unmeasured}. In "
                "synrd_noise, name functions that just add noise or choose among scores.",
            )
        sentences = [
            f"In {self.fits} replayed fits, the rows reached the output only through the noise.",
            describe_spend(self.spent),
        ]
        if self.unmeasured:
            sentences.append(
                f"That leaves out {self._unmeasured}, whose noise is of no known kind."
            )
        if self.unfitted:
            sentences.append(f"It could not be fitted on {'; or on '.join(self.unfitted)}.")
        return self.record("none found", " ".join(sentences))

    def record(self, verdict: ReplayVerdict, summary: str) -> ReplayRecord:
        return {
            "verdict": verdict,
            "summary": summary,
            "fits": self.fits,
            "spent": self.spent if verdict == "none found" else None,
            "unmeasured": sorted(self.unmeasured),
        }

    @property
    def _unmeasured(self) -> str:
        return " and ".join(sorted(self.unmeasured))

    def _fit(self, job: Job, recorded: TapedFit | None = None) -> TapedFit:
        self.fits += 1
        return runs.taped(self.exposed, self.noise, job, recorded)

    def _replay_on_itself(self, recorded: TapedFit) -> None:
        again = self._fit(recorded.job, recorded)
        self.is_noise_seeded &= not again.tape.astray
        self.unseeded = self._change(recorded, again) or self.unseeded

    def _change(self, recorded: TapedFit, replayed: TapedFit) -> str | None:
        """The first difference that only the rows can have made."""
        if self.unseeded:
            return None
        return (
            runs.change_in_calls(recorded, replayed)
            or (runs.change_in_noise(replayed) if self.is_noise_seeded else None)
            or runs.change_in_output(recorded, replayed)
        )

    def _settle(self, account: Account, where: str) -> None:
        try:
            spent, unmeasured = account.settle()
        except Overspend as fault:
            raise _Fault(f"{_compared(where, fault.canary)} For that row, {fault}.") from None
        self.spent = max(self.spent, spent / account.epsilon)
        self.unmeasured |= unmeasured

    def _job(self, scene: Scene, epsilon: float, is_added: bool) -> Job:
        return Job(
            study="audit",
            table=scene.table(is_added=is_added),
            schema=scene.schema,
            epsilon=epsilon,
            delta=self.plan.delta,
            fit=self.fits,
            seed=self.plan.seed_of(f"replay {self.fits}"),
            bootstraps=1,
            table_rows=scene.output_rows,
            timeout=self.timeout,
            workload=_workload(scene.schema.on_grid()),
            outside=self.outside,
            keeps_order=True,
            breakdowns=tuple(scene.schema)[:1],
        )


def _workload(schema: Schema) -> Workload:
    """What findings would tell a method: a few columns, the mean of one, and a gap in that."""
    outcome, contrast = (
        Coding(at, tuple(np.linspace(low, 1, schema.sizes[at]))) for at, low in ((1, 0), (0, -1))
    )
    estimates = [Coefficient(0.5, (Equation(outcome, each),)) for each in ((), (contrast,))]
    return (tuple(schema)[:5], *estimates)
