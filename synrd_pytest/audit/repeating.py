"""Making the fits behind a saved violation again, to see whether it still shows."""

import json
import math
from typing import NamedTuple

from synrd_pytest.audit import tables
from synrd_pytest.audit.attacks import bound_per_step, count
from synrd_pytest.audit.plan import Batch, DrawAll, draw_in_turn, fit_batches
from synrd_pytest.audit.records import AuditRecord, Side, Violation
from synrd_pytest.audit.scores import Scores, shows
from synrd_pytest.audit.verdict import SYMBOLS, describe_counts
from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.synthesizers.protocol import About, Synthesizer

CANNOT_REFIT = "its tables were made elsewhere, and an audit has to fit it on tables of its own"


class Replayed(NamedTuple):
    """Whether a violation showed again, with the new bound and a sentence for reports."""

    test: str
    shows_again: bool
    bound: float
    sentence: str


def replay(
    synthesizer: Synthesizer,
    record: AuditRecord,
    *,
    timeout: float = math.inf,
    draw_all: DrawAll = draw_in_turn,
) -> list[Replayed]:
    """Refit on the tables and seeds of each violation. A fit that fails raises `FitError`.

    >>> from synrd_pytest.synthesizers.registry import resolve
    >>> replay(resolve("mst", {}), {"design": tables.DESIGN, "violations": []})
    []
    """
    if synthesizer.runs_locally:
        raise SynrdError(f"{synthesizer.about.name} cannot be replayed: {CANNOT_REFIT}")
    try:
        if record["design"] != tables.DESIGN:
            raise SynrdError(
                f"the audit was saved by design {record['design']}, and this release has design "
                f"{tables.DESIGN}; run the audit again"
            )
        if not record["violations"]:
            return []
        batches: dict[str, Batch] = {}
        names = [
            [
                _add_batch(batches, violation, side, record["epsilon"])
                for side in (violation["without_canary"], violation["with_canary"])
            ]
            for violation in record["violations"]
        ]
        delta, outside = record["delta"], record["outside"]
        scores = fit_batches(
            synthesizer, batches, delta=delta, timeout=timeout, outside=outside, draw_all=draw_all
        )
        note = _changed_claim(record, synthesizer.about)
        return [
            _judge_again(record, violation, scores[without], scores[with_canary], note)
            for violation, (without, with_canary) in zip(record["violations"], names, strict=True)
        ]
    except (KeyError, IndexError, TypeError) as error:
        raise SynrdError(f"the saved audit is damaged ({describe(error)})") from error


def _add_batch(batches: dict[str, Batch], violation: Violation, side: Side, epsilon: float) -> str:
    """The name of the batch for one side. Violations that share their fits share a batch."""
    schemas = {tuple(each): each for each in (tables.CANARY_SCHEMA, tables.NOISE_SCHEMA)}
    schema = schemas[tuple(violation["columns"])]
    name = f"ending in {json.dumps(side['rows'])}, from seed {side['seeds']['first']}"
    table = tables.Table(schema, violation["shared_rows"], side["rows"])
    batches[name] = Batch(table, epsilon, side["seeds"])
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
    record: AuditRecord, violation: Violation, without: Scores, with_canary: Scores, note: str
) -> Replayed:
    counts = count(shows(violation["event"], without), shows(violation["event"], with_canary))
    measure, risk = violation["measure"], round(1 - violation["confidence"], 4)
    bound = bound_per_step(
        counts, measure, violation["steps"], record["epsilon"], record["delta"], risk
    )
    shows_again = bound > violation["allowed"]
    sentence = (
        f'The violation of the "{violation["test"]}" test ({violation["likely_bug"]}) '
        f"{'shows' if shows_again else 'does not show'} again: {SYMBOLS[measure]} is at least "
        f"{bound:.3g}, where the claim allows {violation['allowed']:.3g}, "
        f"from {describe_counts(counts)}.{note}"
    )
    return Replayed(violation["test"], shows_again, bound, sentence)
