"""Making the fits behind a saved violation again, to see whether it still shows."""

import json
from dataclasses import replace
from typing import NamedTuple

from synrd_pytest.audit import bounds, pairs, tables
from synrd_pytest.audit.attacks import bound_per_step
from synrd_pytest.audit.fitting import Fitter
from synrd_pytest.audit.plan import AuditPlan, Batch
from synrd_pytest.audit.records import AuditRecord, Side, Violation
from synrd_pytest.audit.replay.replaying import replay_test
from synrd_pytest.audit.scores import OutputScores, shows
from synrd_pytest.audit.violations import SYMBOLS, describe_counts
from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.synthesizers.protocol import About

CANNOT_REFIT = "its tables were made elsewhere, and an audit has to fit it on tables of its own"


class Repeated(NamedTuple):
    """Whether a violation showed again, with the new bound if it has one, and a sentence."""

    shows_again: bool
    bound: float | None
    sentence: str


def repeat(record: AuditRecord, fitter: Fitter) -> list[Repeated]:
    """Refit on the tables and seeds of each violation. A fit that fails raises `FitError`."""
    about = fitter.synthesizer.about
    if fitter.synthesizer.runs_locally:
        raise SynrdError(f"{about.name} cannot be replayed: {CANNOT_REFIT}")
    try:
        if record["design"] != tables.DESIGN:
            raise SynrdError(
                f"the audit was saved by design {record['design']}, and this version has design "
                f"{tables.DESIGN}; run the audit again"
            )
        if not record["violations"]:
            return [_replay_again(record, fitter)]
        batches: dict[str, Batch] = {}
        names = [
            [
                _add_batch(batches, each, side)
                for side in (each["without_canary"], each["with_canary"])
            ]
            for each in record["violations"]
        ]
        scores, note = fitter.scores(batches), _changed_claim(record, about)
        return [
            _judge_again(record, violation, scores[without], scores[with_canary], note)
            for violation, (without, with_canary) in zip(record["violations"], names, strict=True)
        ]
    except (KeyError, IndexError, TypeError) as error:
        raise SynrdError(f"the saved audit is damaged ({describe(error)})") from error


def _replay_again(record: AuditRecord, fitter: Fitter) -> Repeated:
    """A violation of the replay test is repeated by that test, with the same seed."""
    about = fitter.synthesizer.about
    if not about.noise:
        raise SynrdError(
            f"the replay test found this violation, and {about.name} has no synrd_noise"
        )
    plan = AuditPlan(about, record["epsilon"], record["delta"], record["seed"], fits=0)
    replay = replay_test(plan, fitter)
    opening = {"violation": "shows a violation again", "none found": "shows no violation now"}
    sentence = f"The replay test {opening.get(replay['verdict'], 'is inconclusive')}."
    return Repeated(replay["verdict"] != "none found", None, f"{sentence} {replay['summary']}")


def _add_batch(batches: dict[str, Batch], violation: Violation, side: Side) -> str:
    """The name of the batch for one side. Violations that share their fits share a batch."""
    examples = [pair.table(has_canary=False, is_added=True) for pair in pairs.PAIRS.values()]
    examples += [tables.canary_table(None, is_added=True), tables.noise_table(1, 0)]
    example = {tuple(each.schema): each for each in examples}[tuple(violation["columns"])]
    name = f"ending in {json.dumps(side['rows'][-2:])}, from seed {side['seeds']['first']}"
    table = replace(example, shared=violation["shared_rows"], own=side["rows"])
    batches[name] = Batch(table, violation["epsilon"], side["seeds"])
    return name


def _changed_claim(record: AuditRecord, about: About) -> str:
    """A sentence for a synthesizer that no longer declares what was audited."""
    if (record["claim"], record["neighbours"]) == (about.claim, about.neighbours):
        return ""
    return (
        f' This tests the saved claim ("{record["claim"]}", with '
        f"{record['neighbours'] or 'undeclared'} neighbours), which differs from what the "
        "synthesizer declares; only a new audit tests that."
    )


def _judge_again(
    record: AuditRecord,
    violation: Violation,
    without: OutputScores,
    with_canary: OutputScores,
    note: str,
) -> Repeated:
    counts = bounds.count(
        shows(violation["event"], without), shows(violation["event"], with_canary)
    )
    measure, risk = violation["measure"], round(1 - violation["confidence"], 4)
    bound = bound_per_step(
        counts, measure, violation["steps"], violation["epsilon"], record["delta"], risk
    )
    shows_again = bound > violation["allowed"]
    sentence = (
        f'The violation of the "{violation["test"]}" test ({violation["likely_bug"]}) '
        f"{'shows' if shows_again else 'does not show'} again: {SYMBOLS[measure]} is at least "
        f"{bound:.3g}, where the claim allows {violation['allowed']:.3g}, "
        f"from {describe_counts(counts)}.{note}"
    )
    return Repeated(shows_again, bound, sentence)
