"""Questions that were put only to some people, which synthetic rows may answer all the same."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Categorical
from synrd_pytest.scaffold.proposal import Proposal, SkipPattern

_MOST_ANSWERS = 12
# With fewer rows than this, a group may have left a question blank by chance.
_FEWEST_ROWS = 30
_ANSWERED_SHARE = 0.8
_SEARCHED_ROWS = 3000


def note_skip_patterns(proposal: Proposal, table: pd.DataFrame) -> None:
    """Record and note each column that some answers to another one always skip."""
    if proposal.branches:
        return  # The codebook has the questionnaire's own.
    guesses = {name: guess for name, guess in proposal.columns.items() if not guess.conflict}
    names = [name for name, guess in guesses.items() if guess.keywords.get("missing")]
    # Patterns are sought in a sample, since a survey can have a million pairs of columns.
    sample = table.sample(min(len(table), _SEARCHED_ROWS), random_state=0)
    is_answered = sample[names].notna().to_numpy(np.float32)
    noted = set()
    for other, guess in guesses.items():
        if guess.kind is not Categorical or len(guess.arguments[0]) > _MOST_ANSWERS:
            continue
        for at, answers in _skipped_columns(sample[other], is_answered):
            name = names[at]
            if name not in noted and table[name][table[other].isin(answers)].isna().all():
                declared = [value for value in guess.arguments[0] if value in answers]
                proposal.skip_patterns.append(pattern := SkipPattern(name, other, declared))
                if not guesses[name].is_settled:
                    guesses[name].notes.append(_note(pattern))
                noted.add(name)


def _skipped_columns(column: pd.Series, is_answered: Array) -> Iterator[tuple[int, list[Any]]]:
    """The columns that are never filled after some answers, and mostly filled after the others."""
    codes, answers = column.factorize()
    has_answer = (codes == np.arange(len(answers))[:, None]).astype(np.float32)
    rows, filled = has_answer.sum(axis=1), has_answer @ is_answered
    skipping_rows = rows @ (filled == 0)
    asked_rows = rows.sum() - skipping_rows
    is_common = np.minimum(skipping_rows, asked_rows) >= _FEWEST_ROWS
    for at in np.flatnonzero(is_common & (filled.sum(axis=0) >= _ANSWERED_SHARE * asked_rows)):
        yield int(at), answers[filled[:, at] == 0].tolist()


def _note(pattern: SkipPattern) -> str:
    answers = " or ".join(map(repr, pattern.answers))
    return (
        f"It is always missing where {pattern.after!r} is {answers}. If the questionnaire skips it "
        "there, use its rule at the end of the Study."
    )
