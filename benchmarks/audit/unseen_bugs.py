"""The audit and the baseline gate on a library that neither was built for. Exits 1 on a miss.

A model wrote `benchmarks/unseen/` from the manual's description of a class, without sight of the
audit, the gates or the faults that they were developed on. Every run is a user's command, at its
defaults.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import unseen
from benchmarks.surveys import verdict

LEAST_WITH_REPLAY, LEAST_WITHOUT, LEAST_OF_UTILITY, MOST_FALSE_ALARMS = 0.9, 0.5, 5 / 6, 0.02
SYNRD = ["-c", "import sys; from synrd_pytest.cli import main; sys.exit(main())"]
SEEDS_OF_REPLAY, SEEDS_OF_GATE = range(3), range(1, 3)


def run(folder, *arguments):
    """The exit status of Python with these arguments."""
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stdout + done.stderr)
    return done.returncode


def audit_verdict(folder, spec, *options):
    run(folder, *SYNRD, "audit", f"--synth={spec}", "--eps=1", "--json=audit.json", *options)
    return json.loads((folder / "audit.json").read_text("utf-8"))["audits"][0]["verdict"]


def replay_verdict(folder, cls, seed=0):
    return audit_verdict(folder, f"unseen:{cls.__name__}", "--fits=0", f"--seed={seed}")


def outputs_verdict(folder, cls):
    """The verdict on the same class if its maintainer had named no noise."""
    module = f"unnamed_{cls.__name__}"
    source = f"import unseen\nclass Unnamed(unseen.{cls.__name__}):\n    synrd_noise = {{}}\n"
    (folder / f"{module}.py").write_text(source, "utf-8")
    return audit_verdict(folder, f"{module}:Unnamed")


def results_of(folder, cls, seed):
    path = folder / f"{cls.__name__}-{seed}.json"
    if not path.exists():
        options = ["--eps=1", "--synrd-study=offline", f"--synrd-seed={seed}"]
        synth = f"--synth=unseen:{cls.__name__}"
        run(folder, "-m", "pytest", synth, *options, f"--synrd-json={path}")
    return path


def gate_fails(folder, parent, changed, seed):
    old, new = results_of(folder, parent, 0), results_of(folder, changed, seed)
    return run(folder, *SYNRD, "compare", old, new) == 1


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def score_audit(folder):
    """Lists of hits, by the name of what is counted. Only a violation counts as a catch."""
    hits = {"with replay": [], "without replay": [], "audit's false alarms": []}
    print("| class | kind | replay | outputs |\n|---|---|---|---|")
    for cls in unseen.PRIVACY_BUGS:
        replay, outputs = replay_verdict(folder, cls), outputs_verdict(folder, cls)
        row(cls.__name__, "bug", replay, outputs)
        hits["with replay"].append("violation" in (replay, outputs))
        hits["without replay"].append(outputs == "violation")
    for cls in [*unseen.SOUND, *unseen.HARMLESS]:
        replays = [replay_verdict(folder, cls, seed) for seed in SEEDS_OF_REPLAY]
        outputs = outputs_verdict(folder, cls)
        row(cls.__name__, "sound", ", ".join(replays), outputs)
        hits["audit's false alarms"] += [each != "none found" for each in [*replays, outputs]]
    return hits


def score_gate(folder):
    hits = {"utility bugs": [], "gate's false alarms": []}
    print("\n| class | kind | the gate fails |\n|---|---|---|")
    for cls, parent in unseen.UTILITY_BUGS.items():
        hits["utility bugs"].append(gate_fails(folder, parent, cls, seed=1))
        row(cls.__name__, "bug", hits["utility bugs"][-1])
    for cls, parent in ({each: each for each in unseen.SOUND} | unseen.HARMLESS).items():
        failures = [gate_fails(folder, parent, cls, seed) for seed in SEEDS_OF_GATE]
        hits["gate's false alarms"] += failures
        row(cls.__name__, "sound", f"{sum(failures)} of {len(failures)}")
    return hits


def is_met(name, share):
    least = {
        "with replay": LEAST_WITH_REPLAY,
        "without replay": LEAST_WITHOUT,
        "utility bugs": LEAST_OF_UTILITY,
    }
    return share >= least[name] if name in least else share <= MOST_FALSE_ALARMS


def main():
    parts = {"audit": score_audit, "gate": score_gate}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    hits = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "unseen").symlink_to(Path(unseen.__file__).parent)
        for part in [only] if only else parts:
            hits |= parts[part](folder)
    print("\n| count | result | target |\n|---|---|---|")
    met = {name: is_met(name, sum(each) / len(each)) for name, each in hits.items()}
    for name, each in hits.items():
        row(name, f"{sum(each)} of {len(each)}", verdict(met[name]))
    return 0 if all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
