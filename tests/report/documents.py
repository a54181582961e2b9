"""Results documents of every size, made from the sample file.

`format-1.json` was written by a real run on a simulated table, with every key in use. Every
later release must read it, so it is never regenerated.
"""

import copy
import random
from pathlib import Path

from synrd_pytest.gates import Demands, judge
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.labels import parse_epsilons
from synrd_pytest.parity.rates import StudyRates, both
from synrd_pytest.results import file
from synrd_pytest.results.assemble import assemble, no_evidence
from synrd_pytest.results.side_by_side import before_and_after

SAMPLE = Path(__file__).with_name("format-1.json")
SYNTHESIZERS = (
    *("resample", "binned", "mst", "aim", "privbayes", "privmrf", "aim-findings"),
    *("smartnoise-mst", "patectgan", "independent"),
)
# Markup of HTML, Markdown, Jinja, XML and Matplotlib, and characters that XML cannot hold.
ODD = (
    '<b id="odd">x</b></script> "\' &amp; ]]> {{ 7*7 }} *a* _b_ `c` [d](e) | $\\frac{$ @me #1 '
    ":tada: 漢 \x1b[31m\x00"
)


def sample():
    return file.load(SAMPLE)


def narrowed(keep):
    """The sample, with the records that `keep` accepts."""
    document, evidence = sample(), no_evidence()
    for key in ("results", "fits", "invented", "discoveries", "synthesizers"):
        evidence[key] = list(filter(keep, document[key]))
    evidence["studies"] = document["studies"]
    return assemble(document["settings"], [evidence])


def one_cell():
    return narrowed(
        lambda each: (
            each["synthesizer"] == "toys:Meddler"
            and each.get("epsilon", 1) == 1
            and each.get("finding", "gap") == "gap"
        )
    )


def errors_only():
    return narrowed(lambda each: each["synthesizer"] == "toys:Meddler" and each.get("epsilon") != 1)


def no_results():
    return assemble(sample()["settings"], [])


def one_fit():
    document = narrowed(lambda each: each.get("fit", 0) == 0)
    for result in document["results"]:
        _set_fits(result, result["per_fit"][:1])
        for statistic in result["statistics"].values():
            statistic["combined"] = None
    return assemble(document["settings"] | {"fits": 1}, [document])


def whole_grid(studies=15, findings=170, source=None, synthesizers=SYNTHESIZERS):
    """Ten synthesizers at four budgets, with made-up rates. One of them lacks some cells."""
    source, evidence, rng = source or sample(), no_evidence(), random.Random(0)
    first = {
        key: [r for r in source[key] if (r["synthesizer"], r["epsilon"]) == ("resample", 1)]
        for key in ("results", "fits", "invented", "discoveries")
    }
    ids = [f"author{2000 + at}findings" for at in range(studies)]
    evidence["studies"] = [source["studies"][0] | {"study": study} for study in ids]
    for rank, name in enumerate(synthesizers):
        about = {"synthesizer": name, "spec": name}
        evidence["synthesizers"].append(source["synthesizers"][0] | about)
        for step, epsilon in enumerate(parse_epsilons("paper")):
            for at, study in enumerate(ids):
                if name == "patectgan" and (at % 2 or step == 3):
                    continue
                cell = {"study": study, "synthesizer": name, "epsilon": epsilon}
                evidence["fits"] += [each | cell for each in first["fits"][:3]]
                evidence["fits"][-3:] = [each | {"checks": None} for each in evidence["fits"][-3:]]
                evidence["invented"].append(first["invented"][0] | cell)
                evidence["discoveries"].append(first["discoveries"][0] | cell)
                for number in range(at, findings, studies):
                    result = first["results"][number % len(first["results"])] | cell
                    result["finding"] += f"_{number}"
                    _make_up(result, rng, 1 - rank / 12 + step / 20 - number % 5 / 20)
                    evidence["results"].append(result)
    return assemble(source["settings"], [evidence])


def _make_up(result, rng, level):
    rates = [min(1, max(0, rng.gauss(level, 0.1))) for _ in result["per_fit"]]
    fits = zip(result["per_fit"], rates, strict=True)
    _set_fits(result, [fit | {"conclusion_rate": r, "tolerance_rate": r**2} for fit, r in fits])
    if result["scored"]:
        reached = sum(result[rate] >= 0.8 for rate in ("conclusion_rate", "tolerance_rate"))
        result["verdict"] = ("lost", "drifted", "reproduced")[reached]


def _set_fits(result, fits):
    result["per_fit"] = fits
    if fits:
        rates = ("conclusion_rate", "tolerance_rate")
        result |= both(*([StudyRates.of([fits], rate)] for rate in rates))


def odd_text(text=ODD):
    """The sample, with `text` after all that a user or a synthesizer can word."""
    fixed = {"verdict", "status", "fault", "spec"}
    known = ("resample", "independent", "conclusion_rate", "tolerance_rate", "strict", "baseline")

    def rewrite(value, key=None):
        if isinstance(value, dict):
            named = key in ("statistics", "nulls", "options", "versions")
            return {k + text * named: rewrite(v, k) for k, v in value.items()}
        if isinstance(value, list):
            return [rewrite(each, key) for each in value]
        if isinstance(value, str) and key not in fixed and value not in known:
            return value + text
        return value

    return rewrite(copy.deepcopy(sample()))


def audit(synthesizer, verdict, epsilon=1.0):
    return {
        **dict.fromkeys(("neighbours", "epsilon_bound", "epsilon_reach", "noise", "planned_fits")),
        **{"synthesizer": synthesizer, "epsilon": epsilon, "delta": 1e-9, "claim": "dp"},
        **{"outside": "error", "design": 1, "seed": 0, "fits": 400, "verdict": verdict},
        **{"summary": f"The audit's account of {synthesizer}.", "warnings": [], "violations": []},
        "replay": None,
    }


def audits_only():
    evidence = no_evidence()
    evidence["audits"] = [audit("sound", "none found"), audit("leaky", "violation")]
    source = sample()
    evidence["synthesizers"] = [
        source["synthesizers"][1] | {"synthesizer": name, "spec": name}
        for name in ("sound", "leaky")
    ]
    return assemble(source["settings"], [evidence])


# Each synthesizer of `league`: what it stands for, its rates on two findings, and its audit.
LEAGUE = {
    "top": ("resample", (1.0, 1.0), "not private"),
    "weak": ("dpmm-mst@0.1.9", (0.75, 0.0), "violation"),
    "tuned": ("aim-findings", (1.0, 0.5), "none found"),
    "bottom": ("independent", (0.0, 0.5), "none found"),
}


def league():
    """Two synthesizers between labelled controls, with every key that release 0.1.0 lacked."""
    source, evidence = sample(), no_evidence()
    levels = {"labels": ["low", "high"], "shares": [0.5, 0.5], "has_missing": False, "slot": None}
    errors = {"score": 0.05, "group": 0.02, "hours": 0.3}
    study = {"unit": "pupil", "units": 300, "file": "my findings/test_toy.py"}
    study["levels"] = {name: levels | {"column": name} for name in errors}
    evidence["studies"] = [source["studies"][0] | study]
    for name, (spec, rates, verdict) in LEAGUE.items():
        cell = {"study": "toy", "synthesizer": name, "epsilon": 1.0}
        about = {"synthesizer": name, "spec": spec, "privacy": "(ε, δ)-DP."}
        about["claims_privacy"] = True
        about["caveats"] = ["It is tuned to the findings."] if name == "tuned" else []
        about["packages"] = {"dpmm": "0.1.9"} if name == "weak" else {}
        evidence["synthesizers"].append(source["synthesizers"][0] | about)
        evidence["audits"].append(audit(name, verdict))
        for result, rate in zip(copy.deepcopy(source["results"][:2]), rates, strict=True):
            both_rates = {"conclusion_rate": rate, "tolerance_rate": rate}
            _set_fits(result, [fit | both_rates for fit in result["per_fit"]])
            result["verdict"] = "reproduced" if rate == 1 else "lost"
            if result["finding"] == "gap":
                result["columns"] = ["score", "group"]
                result["statistics"]["gap"]["se_ratio"] = 0.41 if name == "weak" else 1.0
            evidence["results"].append(result | cell)
        fit = {"checks": None, "cpu_seconds": 12.0 if name == "weak" else 0.5}
        fit["outside_share"] = 0.076 if name == "weak" else 0.0
        evidence["fits"].append(source["fits"][0] | cell | fit)
        columns = {
            column: {"error": e, "missing": 0.0, "pair_error": 2 * e, "shares": [0.5 - e, 0.5 + e]}
            for column, e in errors.items()
        }
        evidence["fidelity"].append(
            cell | {"fit": 0, "rows": 600, "pair_error": 0.2, "columns": columns, "detail": None}
        )
        invented = {"invented_rate": 0.5 if name == "weak" else 0.2, "resample_invented_rate": 0.2}
        evidence["invented"].append(cell | invented | {"unassociated_pairs": 2})
        share = 0.25 if name == "weak" else 0.0
        evidence["rules"].append(
            cell | {"rule": "no idle hours", "share": share, "by_fit": [share]}
        )
    evidence["skipped"] = source["skipped"]
    document = assemble(source["settings"], [evidence])
    document["gates"] = list(judge(document, Demands(fail_under=0.6, fail_under_tolerance=0.1)))
    return document


def version(seed, *, is_broken=False):
    """Five fits of one class. A broken one shifts `score` by a level, which costs `toy::gap`."""
    source, evidence, rng = sample(), no_evidence(), random.Random(seed)
    real = {"group": [0.5, 0.5], "score": [0.1, 0.7, 0.2], "hours": [0.3, 0.3, 0.4]}
    levels = {
        name: {"column": name, "labels": ["low", "middle", "high"][: len(shares)], "shares": shares}
        | {"has_missing": False, "slot": None}
        for name, shares in real.items()
    }
    name = "a_long_package_name.methods:Synthesizer"
    cell = {"study": "toy", "synthesizer": name, "epsilon": 1.0}
    evidence["studies"] = [source["studies"][0] | {"levels": levels}]
    evidence["synthesizers"] = [source["synthesizers"][1] | {"synthesizer": name, "spec": name}]
    for result in source["results"][:2]:
        is_gap = result["finding"] == "gap"
        # The other finding stays near the threshold, so that luck changes its verdict.
        level = (0.05 if is_broken else 0.95) if is_gap else 0.78 + 0.04 * (seed % 2)
        rates = [level + step / 50 for step in rng.sample(range(-2, 3), 5)]
        fit = result["per_fit"][0] | {"tables": 25}
        _set_fits(result, [fit | {"conclusion_rate": r, "tolerance_rate": r} for r in rates])
        verdict = "reproduced" if level > 0.8 else "lost"
        columns = ["score", "group"] if is_gap else ["group"]
        evidence["results"].append(result | cell | {"verdict": verdict, "columns": columns})
    for fit in range(5):
        columns = {}
        for column, (first, second, *rest) in real.items():
            noise = rng.uniform(0.008, 0.012)
            shares = [first + noise, second - noise, *rest]
            is_shifted = is_broken and column == "score"
            shares = [shares[-1], *shares[:-1]] if is_shifted else shares
            error = sum(abs(a - b) for a, b in zip(shares, real[column], strict=True)) / 2
            pairs = 2 * noise + is_broken * (0.6 if is_shifted else 0.3)
            columns[column] = {
                "error": error,
                "missing": 0.0,
                "pair_error": pairs,
                "shares": shares,
            }
        pairs = sum(each["pair_error"] for each in columns.values()) / 3
        measured = {"rows": 15_000, "pair_error": pairs, "columns": columns, "detail": None}
        evidence["fidelity"].append(cell | {"fit": fit} | measured)
    return assemble(source["settings"] | {"seed": seed}, [evidence])


def comparison():
    """What `synrd compare --html` shows of a sound version and a broken one."""
    old, new = version(0), version(1, is_broken=True)
    return before_and_after(("before.json", old), ("after.json", new), baseline_gate(old, new))


SHAPES = (sample, league, audits_only, one_cell, errors_only, no_results, one_fit, odd_text)
