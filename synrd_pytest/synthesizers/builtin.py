"""The adapter for the built-in methods, which fit on codes and in this process."""

import inspect
import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from synrd_pytest.domains import Domain
from synrd_pytest.errors import FitError, describe, timed_out
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.methods.balancing import balanced
from synrd_pytest.methods.binning.stage import ROWS_TO_LEARN_FROM, Binning
from synrd_pytest.methods.binning.survey import Counter
from synrd_pytest.methods.constrained import Constrained, Stepwise
from synrd_pytest.methods.households.fitting import fit_households
from synrd_pytest.methods.households.members import Slots
from synrd_pytest.methods.marginals import Codes, Columns
from synrd_pytest.methods.moments.chain import Chain
from synrd_pytest.methods.panels import Filled, Panel
from synrd_pytest.study.estimates import Answerable, Coefficient
from synrd_pytest.synthesizers.options import keyword_defaults, parse
from synrd_pytest.synthesizers.protocol import About, Draw, Job, Synthesizer
from synrd_pytest.synthesizers.row_order import shuffled
from synrd_pytest.synthesizers.shapes import shaped_columns
from synrd_pytest.synthesizers.versions import own_code, package_version
from synrd_pytest.synthesizers.weighting import Weighing

MODULES = {
    "mst": "synrd_pytest.methods.mst",
    "aim": "synrd_pytest.methods.aim",
    "privbayes": "synrd_pytest.methods.privbayes",
    "privmrf": "synrd_pytest.methods.privmrf",
    "moments": "synrd_pytest.methods.moments.method",
    "aim-findings": "synrd_pytest.methods.aim_findings",
    "independent": "synrd_pytest.methods.independent",
}

# This method is a control, which relates no columns, not even by a rule.
FLOOR = "independent"

_ACCOUNTANT = "synrd_pytest.methods.accountant:Accountant"
_NOISE = {
    f"{_ACCOUNTANT}.gaussian": "values",
    f"{_ACCOUNTANT}.laplace": "values",
    f"{_ACCOUNTANT}.exponential": "scores",
}
_OF_FINDINGS = {"uses", "estimates", "has_questions"}
_FROM_THE_JOB = {*_OF_FINDINGS, "domains", "constraints", "breakdowns", "together", "slots"}
_LONGEST_ALARM = 10**8


@dataclass(frozen=True)
class Fit:
    """A method's model, and the domains that it saw, whose bins `binning` may have chosen.

    `uses` holds the sets of columns that it was tuned for. If `rounds_counts`, the model has its
    own way to draw rows with little sampling noise. `totals` holds what was measured of the survey
    weights, if there are any to calibrate.
    """

    model: Any
    domains: Sequence[Domain]
    binning: Binning | None
    uses: Sequence[Columns]
    rounds_counts: bool
    accountant: Accountant
    totals: dict[str, float] | None = None
    spent_on_totals: float = 0.0

    @property
    def spent(self) -> float:
        """What the method says that it spent, and the cost of the totals."""
        return float(self.model.spent) + self.spent_on_totals

    def table(self, rows: int, rng: np.random.Generator) -> Draw:
        """One table as a release draws it, with the least sampling noise that the model allows."""
        if self.rounds_counts:
            return self.rows_of(self.model.sample_by_rounding(rows, rng), rng)
        used = [column for columns in self.uses for column in columns]
        related = list(dict.fromkeys([*used, *range(len(self.domains))]))
        draw = partial(self.model.sample, rng=rng)
        return self.rows_of(balanced(draw, rows, self.domains, related, rng), rng)

    def rows_of(self, codes: Codes, rng: np.random.Generator) -> Draw:
        """The model's rows in random order: as values where the bins are the fit's own."""
        if self.binning:
            values = shuffled(self.binning.values_of(codes, rng), rng)
            return Draw("packed", values, 0.0, 0.0, totals=self.totals)
        pairs = zip(codes.T, self.domains, strict=True)
        columns = [np.ascontiguousarray(each, np.min_scalar_type(d.size)) for each, d in pairs]
        return Draw("codes", shuffled(columns, rng), 0.0, 0.0, totals=self.totals)


class BuiltIn(Synthesizer):
    """A module with `PRIVACY`, `accountant_for(epsilon, delta, rng)` and `fit`.

    `fit(codes, sizes, *, accountant, rng, ...)` returns a model. It may spend `accountant.left`,
    which can be less than the budget. It gets those of `domains`, `constraints`, `breakdowns` and
    `together` that it names, and `uses`, any `estimates` and `has_questions` if the module sets
    `TUNED_TO_FINDINGS`. Its other keywords that have a plain default are the user's options.
    Of a household, it is given the household's columns and those of its first member, unless it
    names `slots`. Its model must then have `steps()`.
    A `fit` that takes `domains` also has the shape inside a very wide stated bin measured for it.
    If it sets `DRAWS_AS_RELEASED`, an evaluation draws each table as a release would. Otherwise it
    cuts one long draw into tables, as the published benchmark did.
    A module that is not Gaussian DP or zCDP for adding or removing a row must set `CLAIM` and
    `NEIGHBOURS`.
    """

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        self._module_name = MODULES[name]
        module = self._module
        defaults = {k: v for k, v in keyword_defaults(module.fit).items() if k not in _FROM_THE_JOB}
        settings = defaults | parse(name, options, defaults)
        self.about = About(
            name,
            package_version(),
            module.PRIVACY,
            settings,
            caveats=tuple(getattr(module, "CAVEATS", ())),
            claim=getattr(module, "CLAIM", "gaussian"),
            neighbours=getattr(module, "NEIGHBOURS", "add-remove"),
            noise=_NOISE,
        )
        self.reads_workload = getattr(module, "TUNED_TO_FINDINGS", False)
        self.reads_breakdowns = "breakdowns" in inspect.signature(module.fit).parameters
        self._draws_as_released = getattr(module, "DRAWS_AS_RELEASED", False)
        self.keeps_rules = name != FLOOR
        # Hash the files now: by the first fit they may no longer be what was imported.
        self.code_version()

    @property
    def _module(self) -> ModuleType:
        return import_module(self._module_name)

    def code_version(self) -> str:
        return own_code()

    def draw(self, job: Job) -> Draw:
        try:
            with _time_limit(job.timeout):
                return self._draw(job)
        except FitError:
            raise
        except Exception as error:
            raise FitError(describe(error)) from error

    def _draw(self, job: Job) -> Draw:
        cpu_started, started = time.thread_time(), time.perf_counter()
        rng = np.random.default_rng(job.seed)
        fit = self._fit(job, rng)
        fitted = time.perf_counter()
        if self._draws_as_released:
            rows = job.table_rows + job.spare_rows // job.bootstraps
            draw = Draw.joined([fit.table(rows, rng) for _ in range(job.bootstraps)])
        else:
            draw = fit.rows_of(fit.model.sample(job.rows + job.spare_rows, rng), rng)
        return replace(
            draw,
            fit_seconds=fitted - started,
            sample_seconds=time.perf_counter() - fitted,
            cpu_seconds=time.thread_time() - cpu_started,
        )

    def _fit(self, job: Job, rng: np.random.Generator) -> Fit:
        """The model of the job's rows, for an evaluation and for a release alike."""
        accountant = self._module.accountant_for(job.epsilon, job.delta, rng)
        weighing = Weighing(job)
        if not (weighing.has_weights and self.keeps_rules):
            return self._unweighted_fit(job, accountant, rng)
        with accountant.keeping(weighing.share):
            fit = self._unweighted_fit(job, accountant, rng)
        # Where a row is replaced, their number is public.
        is_replaced, before = self.about.neighbours == "replace", accountant.spent
        units = len(job.table) if is_replaced else accountant.noisy_rows()
        drawn = fit.rows_of(fit.model.sample(ROWS_TO_LEARN_FROM, rng), rng)
        table = drawn.table(replace(job, table_rows=ROWS_TO_LEARN_FROM), 0)
        totals = weighing.measure(table, units, Counter(accountant, is_replaced))
        return replace(fit, totals=totals, spent_on_totals=accountant.spent - before)

    def _unweighted_fit(self, job: Job, accountant: Accountant, rng: np.random.Generator) -> Fit:
        named = {*inspect.signature(self._module.fit).parameters}
        named |= _OF_FINDINGS if self.reads_workload else set()
        public, binning = _declared(job) | self._findings(job), None
        counter = Counter(accountant, is_replaced=self.about.neighbours == "replace")
        if shaped := shaped_columns(job.schema, job.layout, in_stated_bins="domains" in named):
            values = job.schema.pack(job.table, "the table")
            estimates = public.get("estimates", ())
            binning = Binning(
                public["domains"], values, shaped, counter, job.constraints, estimates
            )
            public |= {"domains": tuple(binning.domains), "constraints": binning.constraints}
            public |= {"estimates": binning.estimates} if estimates else {}
            codes = binning.codes_of(values)
        else:
            codes = job.schema.encode(job.table)
        domains = public["domains"]
        if panel := self.keeps_rules and _panel_with_gaps(job, domains, codes, counter):
            codes = panel.marked(codes)
            public |= {
                "domains": panel.domains,
                "constraints": panel.constraints(public["constraints"]),
                "estimates": tuple(map(panel.estimate, public.get("estimates", ()))),
            }
        sizes, constraints = tuple(each.size for each in public["domains"]), public["constraints"]

        def fit(codes: Codes, sizes: Sequence[int], **known: Any) -> Any:
            told = {key: each for key, each in known.items() if key in named}
            options = self.about.options | told
            return self._module.fit(codes, sizes, accountant=accountant, rng=rng, **options)

        # Later members are measured with Gaussian noise, and the floor relates no columns.
        slots = None if accountant.is_pure or not self.keeps_rules else _slots_of(job)
        if slots and "slots" not in named:
            known = {key: public[key] for key in ("domains", "constraints", "breakdowns")}
            model: Any = fit_households(fit, codes, slots, accountant, rng, **known)
        else:
            model = fit(codes, sizes, slots=slots, **public)
        rounds_counts = hasattr(model, "sample_by_rounding")
        # A model that is not stepwise is a pool of rows, which was drawn under the constraints.
        if constraints and isinstance(model, Stepwise):
            # That rounds within groups of rows with the same chances, and a chain has few such.
            rounds_counts = not isinstance(model, Chain)
            model = Constrained(model, sizes, constraints, rng)
        if panel:
            model = Filled(model, panel)
        if binning:
            sample = getattr(model, "sample_by_rounding", model.sample)
            binning.learn(sample(ROWS_TO_LEARN_FROM, rng))
        uses = public.get("uses", ())
        return Fit(model, domains, binning, uses, rounds_counts, accountant)

    def _findings(self, job: Job) -> dict[str, Any]:
        if not self.reads_workload:
            return {}
        position = {name: at for at, name in enumerate(job.schema)}
        entries: tuple[Any, ...] = job.workload
        sets = [entry for entry in entries if not isinstance(entry, Coefficient | Answerable)]
        uses = tuple(tuple(position[name] for name in names) for names in sets)
        keywords: dict[str, Any] = {"uses": uses}
        if estimates := tuple(entry for entry in entries if isinstance(entry, Coefficient)):
            keywords["estimates"] = estimates
        if any(isinstance(entry, Answerable) for entry in entries):
            keywords["has_questions"] = True
        return keywords


def _declared(job: Job) -> dict[str, Any]:
    """What the study's declaration tells a method, with columns as their positions."""
    position = {name: at for at, name in enumerate(job.schema)}
    together = job.layout.workload([list(job.layout.long_columns)]) if job.layout else ()
    return {
        "domains": tuple(job.schema.values()),
        "constraints": job.constraints,
        "breakdowns": tuple(position[name] for name in job.breakdowns),
        "together": tuple(tuple(position[name] for name in names) for names in together),
    }


def _slots_of(job: Job) -> Slots | None:
    """Where the job's wide rows hold the members of a household, if they do."""
    if job.layout is None or not (copies := job.layout.member_columns):
        return None
    position = {name: at for at, name in enumerate(job.schema)}
    size = position[job.layout.size_column]
    fixed = tuple(position[name] for name in job.layout.unit.fixed)
    return Slots(fixed, size, tuple(tuple(position[name] for name in each) for each in copies))


def _panel_with_gaps(
    job: Job, domains: Sequence[Domain], codes: Codes, counter: Counter
) -> Panel | None:
    """Where the job's wide rows hold the periods of a panel, if people clearly lack some."""
    if job.layout is None or not (columns := job.layout.period_columns):
        return None
    position = {name: at for at, name in enumerate(job.schema)}
    presence, *copies = (tuple(position[name] for name in each) for each in columns)
    panel = Panel(domains, presence, copies)
    return panel if copies and panel.has_gaps(codes, counter) else None


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Raise after `seconds`, where an alarm can be set: on a POSIX main thread that has none."""
    possible = (
        hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    )
    if not possible or seconds > _LONGEST_ALARM or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def ring(*_: object) -> None:
        raise FitError(timed_out(seconds))

    before = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
