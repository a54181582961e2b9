"""The order of the answers on common rating scales."""

from collections.abc import Collection

from synrd_pytest.domains.spelling import fold

_SCALES = [
    scale.split(", ")
    for scale in (
        "never, almost never, rarely, seldom, sometimes, often, very often, almost always, always",
        "very poor, very bad, poor, bad, fair, good, very good, excellent",
        "strongly disagree, disagree, somewhat disagree, neither agree nor disagree, neutral, "
        "somewhat agree, agree, strongly agree",
        "very dissatisfied, dissatisfied, somewhat dissatisfied, neutral, somewhat satisfied, "
        "satisfied, very satisfied",
        "none, very low, low, medium, moderate, high, very high",
        "none, mild, moderate, severe",
    )
]


def in_scale_order(answers: Collection[str]) -> list[str] | None:
    """The answers from lowest to highest, if there are three or more and one scale has them all."""
    for scale in _SCALES:
        if len(answers) > 2 and all(fold(answer) in scale for answer in answers):
            return sorted(answers, key=lambda answer: scale.index(fold(answer)))
    return None
