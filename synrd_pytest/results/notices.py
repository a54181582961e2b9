"""Making notices, and the sentences that show them."""

from collections.abc import Iterable

from synrd_pytest.labels import BudgetSpelling, SynthesizerRun, plain_budgets
from synrd_pytest.parity.measurements import Result
from synrd_pytest.parity.rates import grouped
from synrd_pytest.results.document import Notice, Shard

# The kinds of partial run that the user chose. Any other kind is evidence that went missing.
CHOSEN = ("selection", "shard")


def notice(
    kind: str,
    text: str,
    run: SynthesizerRun | None = None,
    *,
    studies: Iterable[str] = (),
    findings: Iterable[str] = (),
    columns: Iterable[str] = (),
) -> Notice:
    """A notice, which is about one synthesizer and budget if it has a `run`."""
    return {
        "kind": kind,
        "text": text,
        "synthesizer": run.synthesizer if run else None,
        "epsilon": run.epsilon if run else None,
        "studies": list(dict.fromkeys(studies)),
        "findings": list(dict.fromkeys(findings)),
        "columns": list(dict.fromkeys(columns)),
    }


def shard_notice(shard: Shard) -> Notice:
    """Why a shard's results are partial. Merging takes this reason away."""
    return notice("shard", f"it is shard {shard['index']} of {shard['count']}")


def sentence(each: Notice) -> str:
    """A notice's text, after the synthesizer and budget that it is about."""
    return sentences([each])[0]


def sentences(notices: Iterable[Notice], budgets: BudgetSpelling = plain_budgets) -> list[str]:
    """The notices as sentences. Those that differ in the budget alone are said once."""
    lines = []
    alike = grouped(notices, lambda each: (each["synthesizer"], each["text"]))
    for (synthesizer, text), group in alike.items():
        epsilons = [each["epsilon"] for each in group if each["epsilon"]]
        lines.append(f"{synthesizer} at {budgets(epsilons)}: {text}" if synthesizer else text)
    return lines


def finding_name(result: Result) -> str:
    """A finding's name across studies."""
    return f"{result['study']}::{result['finding']}"


def percent(share: float) -> str:
    """A share to two digits, so that a small one does not show as none."""
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"
