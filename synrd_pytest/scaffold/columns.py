"""The domain of one column, guessed from its name and its cells."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from synrd_pytest.domains import Array, Categorical, Continuous, Integer
from synrd_pytest.domains.grains import WholeNumbers
from synrd_pytest.domains.limits import MAX_LEVELS
from synrd_pytest.domains.schema import some
from synrd_pytest.domains.spelling import fold, matcher, readings
from synrd_pytest.files.cells import TRUTHS, is_blank, means_missing
from synrd_pytest.files.conventions import placed
from synrd_pytest.files.dates import day_readings
from synrd_pytest.files.numbers import read_numbers
from synrd_pytest.files.sheet import BadCell, StoredColumn
from synrd_pytest.files.values import without_codes
from synrd_pytest.scaffold.code import tidy
from synrd_pytest.scaffold.dates import guess_date
from synrd_pytest.scaffold.examples import may_be_weights
from synrd_pytest.scaffold.excluded_columns import why_integers_are_excluded, why_text_is_excluded
from synrd_pytest.scaffold.no_answer import looks_like_code, plain_codes, suspect_codes
from synrd_pytest.scaffold.proposal import RECODE, Guess, LeftOut
from synrd_pytest.scaffold.ranges import check_outliers, guess_range, guess_steps, round_bounds
from synrd_pytest.scaffold.weights import MAY_BE_WEIGHT
from synrd_pytest.study.names import named_as

_CODE_ROLES = ("stratum", "cluster", "postal code", "code")
_MANY_LEVELS = 100
_MOST_CODES = 12
_MOVE_IT = 'if that means "no answer", move it to missing=[...]'
# Words that are no amount and no rank, as "many" or the grade "K" would be.
_NO_ANSWER = re.compile(
    r"[nxu]|[-?*.]+|n\.? ?[adr]\.?|dk|dk/na|ref|niu|unk|miss(ing)?|unknown|refus(ed|al)|declined"
    r"|skipped|(don'?t|do not) know|no (answer|response|data)|prefer not to (say|answer)"
    r"|not (applicable|available|answered|asked|stated|known|reported|in universe)"
)
_KEEP_APART = (
    "To keep such codes apart in a release, move them from missing= to the levels; findings must "
    "then mask them before a mean."
)
_PASS_IT = "pass it to mean, gap or ols as"
_DIGIT = re.compile(r"\d")
_PADDED = re.compile(r"\s*0\d+\s*")
# A number with a currency, a unit, or an accountant's minus.
_AMOUNT = re.compile(r"(?=.*[^\d., ])[-($€£¥ ]*\d[\d., ]*([-)%$€£¥]|[a-zA-Z]{1,3})? *")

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


def guess_column(
    name: str,
    column: StoredColumn,
    decimal: str | None,
    row: Callable[[int], int],
    *,
    chosen: bool,
    may_presume_missing: bool = True,
) -> Guess:
    """A column's domain, or `LeftOut`. Numbers that the user has `chosen` are never an id."""
    codes = _no_answer_codes(column)
    column = without_codes(column, codes)
    positions, cells = column.distinct()
    counts = dict(zip(cells, np.bincount(positions + 1)[1:].tolist(), strict=True))
    declared = [cell for cell in cells if column.declares_missing(cell)]
    absent = [cell for cell in cells if means_missing(cell) and cell not in declared]
    answers = {c: count for c, count in counts.items() if c not in absent and c not in declared}
    if not answers:
        raise LeftOut("it has no values")
    words = [cell for cell in answers if isinstance(cell, str) and not readings(cell)]
    try:
        if column.levels and len(column.levels) <= MAX_LEVELS:
            answers |= {cell: counts[cell] for cell in absent if cell in column.levels}
            guess = Guess(Categorical, (list(column.levels),), {"ordered": True})
        elif special := guess_date(column, answers) or _guess_labelled(column, answers):
            guess = special
        elif not words and not any(_PADDED.fullmatch(str(cell)) for cell in answers):
            guess = _guess_numbers(name, column, decimal, chosen, may_presume_missing)
        elif named_as(name, *_CODE_ROLES):
            answers |= _answers_among(absent, counts, answers, positions)
            guess = _guess_text(name, answers)
        else:
            _refuse_unclean_numbers(words, len(answers))
            answers |= _answers_among(absent, counts, answers, positions)
            guess = _guess_text(name, answers)
            if 0 < len(words) < len(answers) / 2 and not any(map(_DIGIT.search, words)):
                guess.notes.append(
                    f"The numbers are read as text, because of {some(words)}; {_MOVE_IT}, "
                    "and write the numbers without quotes."
                )
    except BadCell as fault:
        where = placed(fault, lambda cell: row(column.first(cell)))
        raise LeftOut(f"in {where.replace(':', ',', 1)}") from None
    labelled = _labelled_missing_codes(column, guess)
    if guess.presumed_missing or sum(answers.values()) < len(positions):
        guess.keywords["missing"] = [*codes, *labelled, *guess.presumed_missing] or True
    if spelled := [c for c in (*codes, *declared, *absent) if c not in answers and not is_blank(c)]:
        merged = ", merged into one missing value" if len(spelled) > 1 else ""
        guess.notes.append(f"Read as missing: {some(spelled)}{merged}.")
    if labelled and guess.kind is Categorical and guess.keywords.get("missing"):
        guess.notes.append(_KEEP_APART)
    if kept := [cell for cell in absent if cell in answers]:
        guess.notes.append(f"Read as an answer: {some(kept)}; {_MOVE_IT}.")
    guess.notes += column.notes
    _note_role(name, guess)
    if guess.kind is Categorical and len(guess.arguments[0]) > _MANY_LEVELS:
        guess.notes.append("So many levels are mostly noise under privacy: group them if you can.")
    return guess


def _labelled_missing_codes(column: StoredColumn, guess: Guess) -> list[float]:
    """The numbers that the file both labels and declares missing.

    One that an answer spells, as the label "9" of a school grade does, is left to the file.
    """
    levels = guess.arguments[0] if guess.kind is Categorical else []
    spellings = [*levels, *(levels.values() if isinstance(levels, dict) else ())]
    numbers = (code for code in column.labels if not isinstance(code, str))
    codes = sorted(tidy(code) for code in numbers if column.declares_missing(code))
    return [code for code in codes if not any(map(matcher([code]), spellings))]


def _no_answer_codes(column: StoredColumn) -> list[str]:
    """Words such as N or "refused", if all the other answers are numbers or days."""
    if column.cells.dtype.kind in "iuf" or column.levels or column.labels:
        return []
    codes: dict[str, str] = {}
    has_values = False
    for cell in column.distinct()[1]:
        if means_missing(cell) or column.declares_missing(cell):
            continue
        if isinstance(cell, str) and _NO_ANSWER.fullmatch(fold(cell)):
            codes.setdefault(fold(cell), cell.strip())
        elif readings(cell) or day_readings(cell):
            has_values = True
        else:
            return []
    return sorted(codes.values()) if has_values else []


def _refuse_unclean_numbers(words: list[str], distinct: int) -> None:
    """Keep a column of numbers from becoming categories because of its units or a few words."""
    few = (distinct - _MOST_CODES) / 5
    if 0 < len(words) <= few:
        remedy = f'{RECODE}, or list it in missing=[...] if it means "no answer"'
        raise BadCell(words[0], f"{words[0]!r} stands among numbers; {remedy}")
    amounts = list(filter(_AMOUNT.fullmatch, words))
    if amounts and distinct > _MOST_CODES and len(words) - len(amounts) <= few:
        raise BadCell(amounts[0], f"{amounts[0]!r} is not a plain number; {RECODE} as one")


def _note_role(name: str, guess: Guess) -> None:
    """Say how to use a column that describes the sample."""
    if named_as(name, "stratum"):
        guess.notes.append(f"This seems to be the survey's strata: {_PASS_IT} strata=.")
    elif named_as(name, "cluster"):
        guess.notes.append(f"This seems to be the sampling units: {_PASS_IT} clusters=.")
    elif named_as(name, "postal code"):
        guess.notes.append("Postal codes are read as categories, not as amounts.")
    elif may_be_weights(name, guess.domain()):
        guess.notes.append(MAY_BE_WEIGHT)


def _answers_among(
    absent: list[Any], counts: dict[Any, int], answers: dict[Any, int], positions: Array
) -> dict[Any, int]:
    has_blanks = bool((positions < 0).any()) or any(map(is_blank, absent))
    return {cell: counts[cell] for cell in absent if _is_category(cell, answers, has_blanks)}


def _is_category(word: str, answers: dict[Any, int], has_blanks: bool) -> bool:
    """Whether a word that often means "missing" is an answer in this column of text."""
    if fold(word) == "none":
        return True
    among_codes = word == "NA" and all(re.fullmatch("[A-Z]{2,4}", str(cell)) for cell in answers)
    return fold(word) in ("na", "n/a") and (has_blanks or among_codes)


def _guess_labelled(column: StoredColumn, answers: dict[Any, int]) -> Guess | None:
    """The file's own codes and labels, unless they name only a few points of a scale."""
    is_text = isinstance(next(iter(answers)), str)
    labels = {
        code: label
        for code, label in column.labels.items()
        if isinstance(code, str) == is_text and not column.declares_missing(code)
    }
    bare = [code for code in answers if code not in labels]
    if len(bare) > len(labels) or len(labels) + len(bare) > MAX_LEVELS:
        return None
    codes = {code if is_text else tidy(code): code for code in sorted([*labels, *bare])}
    return Guess(Categorical, ({v: labels.get(code, str(v)) for v, code in codes.items()},))


def _guess_numbers(
    name: str, column: StoredColumn, decimal: str | None, chosen: bool, may_presume_missing: bool
) -> Guess:
    values = read_numbers(column, decimal)
    values = values[~np.isnan(values)]
    if not np.isfinite(values).all():
        raise LeftOut("it holds infinite values")
    distinct = np.unique(values)
    whole = bool((distinct == np.floor(distinct)).all())
    if whole and abs(distinct).max() >= 2**53:
        raise LeftOut("an identifier: its numbers are too long to be amounts")
    repeats = len(distinct) < len(values)
    if whole and (named_as(name, "postal code") or (repeats and named_as(name, *_CODE_ROLES))):
        return _guess_codes([int(value) for value in distinct.tolist()])
    doubt = why_integers_are_excluded(name, values) if whole else None
    if doubt and not chosen:
        raise LeftOut(doubt)
    suspects = suspect_codes(values)
    presumed = _presumed_missing(values, suspects, column.labels) if may_presume_missing else []
    codes = [code for code in suspects if code not in presumed]
    guess = _guess_answers(values[~np.isin(values, presumed)], codes, column.labels)
    if presumed:
        guess.presumed_missing = presumed
        shown = [f"{c} {column.labels[c]!r}" if c in column.labels else str(c) for c in presumed]
        place = "the levels" if guess.kind is Categorical else "spikes=[...]"
        guess.notes.append(
            f'Taken for "no answer", and read as missing: {", ".join(shown)}. If the codebook '
            f"gives such a number as an answer, move it from missing= to {place}."
        )
    if doubt:
        guess.notes.append(f"Kept as you asked, though it seems to be {doubt}.")
    return guess


def _presumed_missing(
    values: Array, suspects: list[float], labels: Mapping[Any, str]
) -> list[float]:
    """The numbers that plainly mean "no answer", by their labels or by how far out they lie."""
    distinct = np.unique(values)
    said = [
        tidy(value)
        for value in distinct[np.isin(distinct, [c for c in labels if not isinstance(c, str)])]
        # As a label, a single letter may be a grade.
        if len(labels[value]) > 1 and _NO_ANSWER.fullmatch(fold(labels[value]))
    ]
    rest = distinct[~np.isin(distinct, suspects)]
    # Among a few scattered numbers, which name things, 99 may be one more of them.
    is_amount = len(rest) > _MOST_CODES or _is_count(rest)
    far = plain_codes(values, suspects) if is_amount else []
    # A label such as "999 or more" is that of an amount, and so may be any label of a short code.
    amounts = {c for c in far if c in labels and (0 < c < 100 or _DIGIT.search(labels[c]))}
    found = sorted({*said, *({*far} - amounts)})
    return found if len(found) < len(distinct) else []


def _is_count(distinct: Array) -> bool:
    return bool((distinct % 1 == 0).all() and distinct[-1] - distinct[0] < 2 * len(distinct))


def _guess_answers(values: Array, codes: list[float], named: Mapping[Any, str]) -> Guess:
    """The domain of numbers, of which `codes` may or may not mean "no answer"."""
    distinct = np.unique(values)
    whole, is_count = bool((distinct % 1 == 0).all()), _is_count(distinct)
    listed = [int(value) if whole else value for value in distinct.tolist()]
    labels = {code: named[code] for code in listed if code in named}
    if len(distinct) <= 2 or (len(distinct) <= min(_MOST_CODES, len(values) / 2) and not is_count):
        guess = Guess(Categorical, (listed,))
    else:
        # A label on a few numbers among many marks them as answers of another kind.
        is_apart = len(distinct) > _MANY_LEVELS or not is_count
        apart = (
            {*codes, *labels} if is_apart and len({*codes, *labels}) < len(listed) - 1 else codes
        )
        guess = _guess_amounts(values, sorted(apart), whole)
    if labels:
        shown = ", ".join(f"{code} {label!r}" for code, label in list(labels.items())[:6])
        guess.notes.append(f"The file labels {shown}; they are read as numbers.")
    heaps = [s for s in guess.keywords.get("spikes", ()) if abs(s) > 9 and looks_like_code(s)]
    if unsure := sorted({*codes, *heaps}):
        guess.notes.append(
            f"Check {some(unsure)}, which would count as an answer in a mean; {_MOVE_IT}."
        )
    return guess


def _guess_codes(codes: list[int]) -> Guess:
    """Numbers that name things, and so must never share a bin."""
    if len(codes) > MAX_LEVELS:
        raise LeftOut(f"{len(codes):,} codes, and a column can have {MAX_LEVELS:,}; group them")
    is_run = len(codes) > _MOST_CODES and codes[-1] - codes[0] == len(codes) - 1
    return Guess(Categorical, (range(codes[0], codes[-1] + 1) if is_run else codes,))


def _guess_amounts(values: Array, codes: list[float], whole: bool) -> Guess:
    answers = values[~np.isin(values, codes)]
    bounds = round_bounds(answers, whole=whole)
    steps = guess_steps(answers)
    if steps is None or (whole and steps.spacing == 1):
        low, high, keywords = guess_range(answers, bounds, codes, WholeNumbers() if whole else None)
        step = {}
    else:
        low, high, keywords = guess_range(answers, bounds, codes, steps)
        step = {"step": steps.spacing}
    guess = Guess(Integer if whole else Continuous, (low, high), {**step, **keywords})
    guess.notes += check_outliers(answers, lambda value: repr(tidy(float(value))))
    return guess


def _guess_text(name: str, answers: dict[Any, int]) -> Guess:
    spellings: dict[str, Counter[str]] = {}
    for cell, count in answers.items():
        # Composed, as a keyboard types it: macOS may store ü as u and two dots.
        text = unicodedata.normalize("NFC", str(cell).strip())
        spellings.setdefault(fold(text), Counter())[text] += count
    if spellings.keys() <= TRUTHS.keys():
        return Guess(Categorical, ([False, True],))
    counts = {group.most_common(1)[0][0]: group.total() for group in spellings.values()}
    is_code = named_as(name, *_CODE_ROLES) and len(counts) <= MAX_LEVELS
    # A bare "code" with one row for each value is a respondent's.
    is_code &= len(counts) < sum(counts.values()) or named_as(name, "postal code")
    if not is_code and (reason := why_text_is_excluded(name, counts)):
        raise LeftOut(reason)
    merged = [some(list(group)) for group in spellings.values() if len(group) > 1]
    notes = [f"Read as one value: {'; '.join(merged[:3])}."] if merged else []
    alike: dict[str, list[str]] = {}
    for text in counts:
        alike.setdefault(fold(text).rstrip(".,;:!"), []).append(text)
    if twins := [some(group) for group in alike.values() if len(group) > 1]:
        notes.append(f"Kept apart, though they may be one value: {'; '.join(twins[:3])}.")
    if scale := in_scale_order(counts):
        return Guess(Categorical, (scale,), {"ordered": True}, notes)
    return Guess(Categorical, (sorted(counts, key=_natural_order),), notes=notes)


def _natural_order(text: str) -> list[tuple[int, str]]:
    """Alphabetical, with "5 to 9" before "10 to 14"."""
    parts = re.split("([0-9]+)", unicodedata.normalize("NFD", fold(text)))
    return [(len(part) if part.isdigit() else 0, part) for part in parts]


def in_scale_order(answers: Collection[str]) -> list[str] | None:
    """The answers from lowest to highest, if there are three or more and one scale has them all."""
    for scale in _SCALES:
        if len(answers) > 2 and all(fold(answer) in scale for answer in answers):
            return sorted(answers, key=lambda answer: scale.index(fold(answer)))
    return None
