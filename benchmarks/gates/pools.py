"""Pools of fits on the offline studies, from which runs of five fits each are drawn."""

import json
import os
from unittest import mock

import numpy as np

from benchmarks.runs import OFFLINE, cost_of_plugin
from synrd_pytest.options import Settings
from synrd_pytest.parity.measurements import RATES
from synrd_pytest.parity.rates import StudyRates, both
from synrd_pytest.results import file
from synrd_pytest.results.assemble import assemble, no_evidence


def pool(folder, synthesizer, fits, seed, fault=None, studies=OFFLINE):
    """One real run with many fits, and otherwise the default settings. It is kept in `folder`."""
    path = folder / f"{synthesizer}-{fits}-{seed}.json"
    if not path.exists() or json.loads(path.read_text())["partial"]:
        options = [f"--synth={synthesizer}", f"--synrd-fits={fits}", f"--synrd-seed={seed}"]
        options += [f"--synrd-json={path}", "--synrd-workers=1"]
        with mock.patch.dict(os.environ, FAULT=fault or ""):
            cost_of_plugin(studies, *options, *(["-p", "benchmarks.gates.faults"] if fault else []))
    return file.load(path)


def choose(document, rng, runs=1):
    """For each of some runs, the fits that it takes from each study. No two runs share a fit."""
    shape = (runs, Settings.fits)
    chosen = {
        each["study"]: rng.permutation(document["settings"]["fits"])[: np.prod(shape)].reshape(
            shape
        )
        for each in document["studies"]
    }
    return [{study: fits[run].tolist() for study, fits in chosen.items()} for run in range(runs)]


def evidence_of(document, chosen):
    """What a run would have recorded, had it made just the `chosen` fits of each study."""
    evidence = no_evidence()
    evidence["synthesizers"] = document["synthesizers"]
    evidence["studies"] = [each for each in document["studies"] if each["study"] in chosen]
    for key in ("fits", "fidelity"):
        evidence[key] = [r for r in document[key] if r["fit"] in chosen.get(r["study"], ())]
    for result in document["results"]:
        if result["study"] in chosen:
            per_fit = [result["per_fit"][fit] for fit in chosen[result["study"]]]
            rates = both(*([StudyRates.of([per_fit], rate)] for rate in RATES))
            evidence["results"].append(result | rates | {"per_fit": per_fit})
    return evidence


def run_of(*parts):
    """A run from pairs of a pool and the fits that are chosen from it."""
    settings = parts[0][0]["settings"] | {"fits": Settings.fits}
    return assemble(settings, [evidence_of(*part) for part in parts])
