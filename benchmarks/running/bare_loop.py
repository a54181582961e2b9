"""The main job's fits and analyses with no pytest, cache, checks, scores or reports."""

import contextlib
import sys
import warnings

import numpy as np

from synrd_pytest.methods import mst
from synrd_pytest.options import Settings
from synrd_pytest.run.cell import derive_seed
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import findings_of, supplied


def call(function, values):
    for name, value in supplied(function).items():
        if name not in values:
            values[name] = call(value.function, values)
    return function(**{name: values[name] for name in supplied(function)})


def analyse(findings, table):
    values = {"table": table, "stat": lambda name, value, **keywords: value}
    for finding in findings:
        with contextlib.suppress(Exception):
            call(finding.function, values)


def run(module, settings):
    study, findings = module.study, [f for f in findings_of(module) if not f.declared.slow]
    real, schema = study.load(), study.columns
    analyse(findings, real)
    codes = schema.encode(real)
    for fit in range(settings.fits):
        rng = np.random.default_rng(derive_seed(settings.seed, study.id, 1.0, fit))
        model = mst.fit(
            codes, schema.sizes, accountant=mst.accountant_for(1.0, settings.delta, rng), rng=rng
        )
        rows = model.sample(len(real) * settings.bootstraps, rng)
        for part in rng.permutation(len(rows)).reshape(settings.bootstraps, -1):
            analyse(findings, schema.decode(rows[part].T, rng))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:]:
        run(bundled.module_of(name), Settings())
