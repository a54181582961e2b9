"""A finding with no `uses` is tied to the columns that its code names."""

from synrd_pytest import Integer, Kind, Study, finding, per_table
from synrd_pytest.study.findings import Finding, columns_of

NAMES = ["wage", "years at school", "age", "south", "union", "unused"]
STUDY = Study("any", data="never read.csv", columns=dict.fromkeys(NAMES, Integer(0, 9)))
CONTROLS = ["age^2", "years at school"]


def terms():
    return [*CONTROLS]


@per_table
def model(table):
    return table.wage, terms()


def test_attributes_terms_constants_helpers_and_parameters_count_and_the_claim_does_not():
    @finding(Kind.DESCRIPTIVE)
    def claim(model, table, stat, group):
        """The column unused plays no part."""
        return [table["south"] for _ in model]

    found = columns_of(Finding.of(claim, STUDY, "case", {"group": "union"}))
    assert sorted(found) == sorted(NAMES[:-1])
