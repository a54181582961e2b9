"""Finding the row of names in a grid, and the declared columns among the names."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest
from typing import Any

from synrd_pytest.domains.schema import some
from synrd_pytest.domains.spelling import readings
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.cells import (
    fold_name,
    is_blank,
    is_word,
    means_missing,
    shown_decimal,
    unguarded,
)
from synrd_pytest.files.conventions import are_enough

Rows = Sequence[Sequence[Any]]

_DIGITS = re.compile(r"\d+")
HEAD_ROWS = 100
NO_HEADER = "there is no header; put a row of column names above the values"


def names_in(row: Sequence[Any]) -> list[str]:
    """A header's cells as text."""
    return ["" if cell is None else str(cell) for cell in row]


def _folded(name: str) -> str:
    return fold_name(unguarded(name))


def find_header(head: Rows, wanted: Collection[str]) -> tuple[int, int]:
    """How many `wanted` names the best of the first rows holds, and that row's index."""
    folded = {_folded(name) for name in wanted}
    best = (0, 0)
    for index, row in enumerate(head):
        count = len(folded.intersection(map(_folded, names_in(row))))
        # Of two rows with the names, the narrower is a title or a note that mentions them.
        if count > best[0] or (count == best[0] > 0 and _is_above_table(head[best[1]], row)):
            best = (count, index)
    return best


def _is_above_table(row: Sequence[Any], later: Sequence[Any]) -> bool:
    return _filled(row) == 1 and _filled(later) > 1 and _words(later) == _filled(later)


def guess_header(head: Rows) -> int | None:
    """The index of the row that looks like column names, when none are declared."""
    rows = [index for index, row in enumerate(head) if _filled(row)]
    if not rows:
        return None
    # The first cell is not counted, since the header of an index column is often empty.
    full = max(rows, key=lambda index: _filled(head[index][1:]))
    if not _filled(head[full][1:]):
        is_title = len(rows) > 2 and rows[1] > rows[0] + 1 and _words(head[rows[1]])
        return rows[1] if is_title else rows[0]
    above = [index for index in rows if index <= full and _filled(head[index][1:])]
    above.sort(key=lambda index: (-_words(head[index]), -_filled(head[index][1:])))
    if not _is_record(head, above[0]):
        return above[0]
    # A note in the margin makes a record fuller than the header.
    usual = _usual_columns(head[above[0] :])
    spanning = (index for index in above if index < above[0] and _fills(head[index], usual))
    return next((index for index in spanning if not _is_record(head, index)), None)


def _usual_columns(rows: Rows) -> list[int]:
    """The columns after the first that most rows fill."""
    counts = [_filled(column) for column in zip_longest(*rows)]
    return [at for at, count in enumerate(counts) if at and count > max(counts) / 2]


def _fills(row: Sequence[Any], columns: Sequence[int]) -> bool:
    return all(at < len(row) and not is_blank(row[at]) for at in columns)


def _is_record(head: Rows, index: int) -> bool:
    """Whether a row is more like the other cells of its columns than like names for them."""
    row = head[index]
    columns = zip_longest(*head[index + 1 :])
    pairs = [(cell, below) for cell, below in zip(row, columns, strict=False) if not is_blank(cell)]
    if not _words(row):
        return True
    if _words(row) == _filled(row) and any(_heads_numbers(*pair) for pair in pairs):
        return False
    earlier = zip_longest(*head[:index], [None] * len(row))
    seen = {cell for cell, column in zip(row, earlier, strict=False) if cell in column}
    numbered = _are_numbered_names(row)
    votes = [
        1 if cell in seen else _likeness(cell, below)
        for cell, below in pairs
        if _filled(below) and not (numbered and readings(cell))
    ]
    if index >= 3 and -1 not in votes:
        # No title fills the table's columns in three rows running.
        usual = _usual_columns(head[index:])
        if len(usual) > 1 and all(_fills(each, usual) for each in head[index - 3 : index]):
            return True
    return sum(votes) > 0 and 2 * votes.count(1) >= len(votes)


def _likeness(cell: Any, below: Sequence[Any]) -> int:
    """1 if a cell looks like one of the values beneath it, -1 if like their name, and else 0."""
    values = [each for each in below if not is_blank(each)]
    if cell in values:
        # Under a tick box's name, a form writes that name or nothing.
        return 0 if set(values) == {cell} and len(values) < len(below) else 1
    numbers = [min(found.values()) for found in map(readings, values) if found]
    if found := readings(cell):
        if not numbers:
            return 0
        reach = max(max(numbers) - min(numbers), abs(max(numbers)) / 2)
        return 1 if min(numbers) - reach <= min(found.values()) <= max(numbers) + reach else 0
    if _heads_numbers(cell, below) or len(set(values)) <= len(values) / 4:
        return 0 if means_missing(cell) else -1
    # Ids and dates differ from one another only in their digits.
    return int({_DIGITS.sub("0", str(each)) for each in values} == {_DIGITS.sub("0", str(cell))})


def _are_numbered_names(row: Sequence[Any]) -> bool:
    """Whether the numbers in a row rise in equal steps, as years and question numbers do."""
    numbers = [min(found.values()) for found in map(readings, row) if found]
    steps = {later - number for number, later in pairwise(numbers)}
    if numbers and min(steps, default=1) > 0 and all(1900 <= number <= 2100 for number in numbers):
        return len(numbers) > 1
    return len(steps) == 1 and min(steps) > 0 and len(numbers) > 2


def _heads_numbers(cell: Any, column: Sequence[Any]) -> bool:
    """Whether a word has only numbers beneath it, but for itself in a repeated header."""
    others = [each for each in column if each != cell and not is_blank(each)]
    return is_word(cell) and not means_missing(cell) and bool(others) and all(map(readings, others))


def header_end(head: Rows, index: int) -> int:
    """The index of the header's last row. Qualtrics puts questions and ids below the names."""
    for at, row in enumerate(head[index + 1 : index + 3], start=index + 1):
        if any(str(cell).startswith('{"ImportId"') for cell in row):
            return at
    return index


def _filled(row: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in row)


def _words(row: Sequence[Any]) -> int:
    return sum(map(is_word, row))


def decimal_of(rows: Rows, *, trust_points: bool = False) -> str | None:
    """The decimal mark that enough of `rows` show, and none denies, in their columns of numbers.

    With `trust_points`, any point in those columns, even that of 1.234, is a decimal point.
    """
    showing: dict[str, set[int]] = {}
    points = False
    for column in zip_longest(*rows):
        texts = [cell for cell in set(column) if isinstance(cell, str) and not means_missing(cell)]
        numbers = {text: readings(text) for text in texts}
        if all(numbers.values()):
            points = points or any("." in text for text in texts)
            for at, cell in enumerate(column):
                if mark := shown_decimal(numbers.get(cell, {})):
                    showing.setdefault(mark, set()).add(at)
    if trust_points and points:
        return None if "," in showing else "."
    if len(showing) != 1:
        return None
    [(mark, shown_in)] = showing.items()
    return mark if are_enough(len(shown_in), len(rows)) else None


def _names_one_of(wanted: Collection[str], cell: str) -> bool:
    return cell.strip() in wanted or unguarded(cell) in wanted


def locate(wanted: Collection[str], names: Sequence[str], source: str) -> list[int]:
    """The position of each wanted name. An exact spelling goes before a loose one."""
    alike: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        alike.setdefault(_folded(name), []).append(position)
    found: dict[str, int] = {}
    for name in wanted:
        near = alike.get(_folded(name), [])
        matches = (
            [at for at in near if names[at] == name]
            or [at for at in near if name in (names[at].strip(), unguarded(names[at]))]
            or [at for at in near if not _names_one_of(wanted, names[at])]
        )
        if len(matches) > 1:
            both = " and ".join(f"{at + 1} ({names[at]!r})" for at in matches[:2])
            raise SynrdError(f"{source}: columns {both} could both be {name!r}; rename one")
        if matches and matches[0] not in found.values():
            found[name] = matches[0]
    if absent := [name for name in wanted if name not in found]:
        raise SynrdError(f"{source}: no column {some(absent)}; its columns are {some(names)}")
    return list(found.values())
