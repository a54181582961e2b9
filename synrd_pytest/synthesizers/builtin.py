"""The adapter for the built-in methods, which fit on codes and in this process."""

import inspect
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from synrd_pytest.errors import FitError, describe, timed_out
from synrd_pytest.methods.constrained import Constrained, Stepwise
from synrd_pytest.methods.marginals import Codes
from synrd_pytest.study.estimates import Coefficient
from synrd_pytest.synthesizers.options import keyword_defaults, parse
from synrd_pytest.synthesizers.protocol import About, Draw, Job, Synthesizer
from synrd_pytest.synthesizers.row_order import shuffled
from synrd_pytest.synthesizers.versions import own_code, package_version

MODULES = {
    "mst": "synrd_pytest.methods.mst",
    "aim": "synrd_pytest.methods.aim",
    "privbayes": "synrd_pytest.methods.privbayes",
    "privmrf": "synrd_pytest.methods.privmrf",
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
_FROM_THE_JOB = {"uses", "estimates", "domains", "constraints", "breakdowns", "together"}
_LONGEST_ALARM = 10**8


class BuiltIn(Synthesizer):
    """A module with `PRIVACY`, `accountant_for(epsilon, delta, rng)` and `fit`.

    `fit(codes, sizes, *, accountant, rng, ...)` returns a model. It may spend `accountant.left`,
    which can be less than the budget. It gets those of `domains`, `constraints`, `breakdowns` and
    `together` that it names, and `uses` and any `estimates` if the module sets
    `TUNED_TO_FINDINGS`. Its other keywords that have a plain default are the user's options.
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
        cpu_started = time.thread_time()
        rng = np.random.default_rng(job.seed)
        codes, started = job.schema.encode(job.table), time.perf_counter()
        model = self._model(codes, job, rng)
        fitted = time.perf_counter()
        pairs = zip(model.sample(job.rows + job.spare_rows, rng).T, job.schema.sizes, strict=True)
        columns = [np.ascontiguousarray(each, np.min_scalar_type(size)) for each, size in pairs]
        columns = shuffled(columns, rng)
        return Draw(
            "codes",
            columns,
            fit_seconds=fitted - started,
            sample_seconds=time.perf_counter() - fitted,
            cpu_seconds=time.thread_time() - cpu_started,
        )

    def _model(self, codes: Codes, job: Job, rng: np.random.Generator) -> Any:
        """The model of these rows, for an evaluation and for a release alike."""
        module, sizes = self._module, job.schema.sizes
        named = inspect.signature(module.fit).parameters
        keywords = {key: value for key, value in _declared(job).items() if key in named}
        keywords |= self.about.options | self._findings(job)
        accountant = module.accountant_for(job.epsilon, job.delta, rng)
        model = module.fit(codes, sizes, accountant=accountant, rng=rng, **keywords)
        # A model that is not stepwise is a pool of rows, which was drawn under the constraints.
        if job.constraints and isinstance(model, Stepwise):
            return Constrained(model, sizes, job.constraints, rng)
        return model

    def _findings(self, job: Job) -> dict[str, Any]:
        if not self.reads_workload:
            return {}
        position = {name: at for at, name in enumerate(job.schema)}
        entries: tuple[Any, ...] = job.workload
        sets = [entry for entry in entries if not isinstance(entry, Coefficient)]
        uses = tuple(tuple(position[name] for name in names) for names in sets)
        keywords: dict[str, Any] = {"uses": uses}
        if estimates := tuple(entry for entry in entries if isinstance(entry, Coefficient)):
            keywords["estimates"] = estimates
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
