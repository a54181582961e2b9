"""The privacy statement of a set of answers. Like a release's, it holds nothing from the rows."""

from dataclasses import dataclass

from synrd_pytest.release import guarantee
from synrd_pytest.release.ledger import Totals
from synrd_pytest.release.markup import code, table
from synrd_pytest.release.secure_method import Spend
from synrd_pytest.study.units import Unit

READING = """\
`estimate` is a private estimate from the real table. `low` and `high` are the ends of its 95%
interval, which is for the population that the real units were drawn from, and counts sampling,
noise and clipping. Units are taken to be drawn independently. Each interval stands alone, with no
correction for asking many questions. `released` is the statistic on the synthetic table, and may
lie outside the interval. A statistic that is `unsupported` has no estimate; `reason` says why."""
WITHHELD = """\
`released` is left empty, since the ledger has no record of the synthetic table and it cannot be
told from real rows. Work those values out from that table, as `synrd verify --preview` does."""
_PUBLIC = (
    "The questions, the names of the findings and their statistics, the study's columns and domains"
    " and the synthetic table are all taken as public."
)


@dataclass(frozen=True)
class Verification:
    """What may be said of a set of answers. With no `spend`, nothing was measured.

    `release` is the name of the released table's file, if it was given as one. `is_withheld` says
    that the answers leave out the values on that table.
    """

    study: str
    date: str
    unit: Unit | None
    release: str | None
    spend: Spend | None
    totals: Totals | None
    is_withheld: bool = False


def answers_statement(facts: Verification) -> str:
    """The whole statement."""
    blocks = [f"# Privacy statement for answers from {code(facts.study)}", "## The guarantee"]
    if facts.spend is None or facts.totals is None:
        blocks.append("No statistic could be asked of the real table, so no budget was spent.")
    else:
        unit = guarantee.unit_name(facts.unit)
        rows = {
            **guarantee.spend_facts(facts.spend),
            "Unit of privacy": f"one {unit} with all its rows" if facts.unit else "one row",
            "Neighbours": f"tables that differ by adding or removing one {unit}",
            "Synthetic table": code(facts.release) if facts.release else "given in memory",
            **guarantee.noise_facts(),
            "Total spend": guarantee.totals_fact(facts.totals),
            "Date": facts.date,
        }
        blocks += guarantee.promise("answers", facts.spend, facts.unit)
        blocks += [table(["Item", "Value"], rows.items()), guarantee.not_covered(_PUBLIC)]
    blocks += ["## Reading the answers", READING]
    if facts.is_withheld:
        blocks.append(WITHHELD)
    return "\n\n".join(blocks) + "\n"
