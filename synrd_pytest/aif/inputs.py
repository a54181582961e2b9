"""Checks of the matrices and numbers that users pass in."""

import math
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def as_labels(values: ArrayLike, name: str = "Y") -> Bools:
    """Return a people × tasks matrix of 0/1 labels as Booleans."""
    matrix = _as_matrix(values, name)
    refuse_cells(matrix, (matrix != 0) & (matrix != 1), f"{name} must hold only 0 and 1")
    return matrix == 1


def as_probabilities(values: ArrayLike, name: str) -> Floats:
    """Return a people × tasks matrix of probabilities."""
    matrix = _as_matrix(values, name)
    rounding = 1e-9
    outside = (matrix < -rounding) | (matrix > 1 + rounding)
    refuse_cells(matrix, outside, f"{name} must lie between 0 and 1")
    return matrix.clip(0, 1)


def check_number(value: Any, name: str, *, most: float = math.inf, zero: bool = False) -> None:
    """Refuse anything but a finite number above 0 (or 0 itself, if `zero`) and up to `most`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if is_number and (0 < value <= most or (zero and value == 0)):
        return
    low = "of at least 0" if zero else "above 0"
    high = f" and at most {most:g}" if math.isfinite(most) else ""
    raise ValueError(f"{name} must be a number {low}{high}, not {value!r}")


def _as_matrix(values: Any, name: str) -> Floats:
    try:
        if hasattr(values, "iloc"):  # pandas, whose own missing value NumPy cannot convert
            values = values.astype(float)
        elif hasattr(values, "toarray"):
            values = values.toarray()
        matrix = np.asarray(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a matrix of numbers: {error}") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(
            f"{name} must have one row a person and one column a task, not shape {matrix.shape}"
        )
    refuse_cells(matrix, np.isnan(matrix), f"{name} must have no missing values (NaN)")
    return matrix


def refuse_cells(matrix: Floats, wrong: Bools, rule: str) -> None:
    """Name the first cell that breaks a rule."""
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(f"{rule}, but row {row}, column {column} is {matrix[row, column]:g}")
