"""What a child does with a user's class: import it, build it, fit it and check its rows."""

import inspect
import pickle
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from synrd_pytest.errors import FitError
from synrd_pytest.methods.accountant import rho_for
from synrd_pytest.processes import steps
from synrd_pytest.synthesizers.adapters import rows
from synrd_pytest.synthesizers.adapters.declarations import attributes_of
from synrd_pytest.synthesizers.protocol import Draw, Exposed, Job, Returned


@dataclass(frozen=True)
class ClassRecipe:
    """`Class(epsilon=...)`, then `.fit(frame)`, then `.sample(rows)`.

    A class that cannot be imported is given as the bytes of `pickled`. `unread` is why its
    declarations could not be read when the run began, if they could not.
    """

    module: str
    attribute: str
    options: dict[str, Any]
    from_working_directory: bool = False
    pickled: bytes = b""
    unread: str | None = None

    def attributes(self) -> dict[str, Any]:
        """What the class declares about itself."""
        return attributes_of(steps.prepare(self._load, self.module, 0, watch=True))

    def expose(self, function: Callable[[Exposed], Returned]) -> Returned:
        """Let `function` at the class, for as many fits as it likes."""
        return function(Exposed(steps.prepare(self._load, self.module, 0, watch=True), self.draw))

    def draw(self, job: Job) -> Draw:
        """Do one fit."""
        cls = steps.prepare(self._load, self.module, job.seed, watch=True)
        declared = attributes_of(cls)
        codes = declared["input"] == "codes"
        declares = declared["claim"] != "dp" or declared["neighbours"] or declared["noise"]
        if self.unread and declares:
            raise FitError(
                f"its declarations could not be read when the run began ({self.unread}), so "
                "reports and audits would ignore them; let it import from the working directory"
            )
        started, cpu_before = time.perf_counter(), steps.cpu_seconds()
        with warnings.catch_warnings():  # A filter that one fit sets must not reach the next.
            with steps.step("its constructor"):
                model = cls(**(self._keywords(cls, job, codes) | self.options))
            with steps.step("fit()"):
                model.fit(rows.code_table(job) if codes else job.table)
            fitted = time.perf_counter()
            with steps.step("sample()"):
                sample = model.sample(job.rows)
        with steps.step("the check of its rows"):
            checked = rows.check(sample, job, "sample()", codes=codes)
        rows.require_all(checked.given, job, "sample()")
        cpu_seconds = steps.cpu_seconds() - cpu_before
        return checked.to_draw(job, fitted - started, time.perf_counter() - fitted, cpu_seconds)

    def _load(self) -> Any:
        if self.from_working_directory:
            sys.path.insert(0, str(Path.cwd()))
        if self.pickled:
            return pickle.loads(self.pickled)
        return reduce(getattr, self.attribute.split("."), import_module(self.module))

    def _keywords(self, cls: Any, job: Job, codes: bool) -> dict[str, Any]:
        """What the run gives to the constructor."""
        try:
            named = dict(inspect.signature(cls).parameters)
        except ValueError:  # A class of an extension module may have no signature.
            named = {}
        offered: dict[str, Any] = {"delta": job.delta, "seed": job.seed}
        offered["schema"] = job.schema.describe()
        if codes:
            offered["sizes"] = rows.code_sizes(job)
        # In a class that takes values, a `rho` with a default may be any setting of its own.
        wants_rho = "rho" in named and (codes or named["rho"].default is inspect.Parameter.empty)
        if wants_rho and "rho" not in self.options:
            offered["rho"] = rho_for(job.epsilon, job.delta)
        keywords = {key: value for key, value in offered.items() if key in named}
        if "epsilon" in named or "rho" not in keywords:
            keywords["epsilon"] = float(job.epsilon)
        return keywords
