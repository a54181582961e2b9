"""Whether results may tell of a private table. Doubt counts as private."""

from collections.abc import Iterable, Mapping
from typing import Any

from synrd_pytest.study import bundled


def is_private(
    studies: Iterable[Mapping[str, Any]],
    results: Iterable[Mapping[str, Any]],
    skipped: Iterable[Mapping[str, Any]],
    partial: Iterable[Mapping[str, Any]],
) -> bool:
    """Whether these records of a run are about anything but bundled studies.

    A study that failed to load has no record, and its errors can quote a cell.
    """
    studies, gaps = list(studies), [why.get("kind") for why in partial]
    public = [study.get("study") for study in studies]
    # Of a study that was skipped whole, only the name is told.
    named = [*public, *bundled.paths()]
    return (
        any(study["private"] for study in studies)
        or any(result.get("study") not in public for result in results)
        or any(each.get("study") not in (public if each["finding"] else named) for each in skipped)
        or "uncollected" in gaps
        or ("unfinished" in gaps and not studies)
    )
