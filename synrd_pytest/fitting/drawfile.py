"""A draw as a file: an uncompressed NumPy archive, which has checksums and holds no pickles."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from synrd_pytest.files import atomic
from synrd_pytest.synthesizers.protocol import Draw


def write(path: Path, draw: Draw, *, private: bool = True, **notes: str) -> None:
    """Save a draw and some notes on it. A reader sees the whole file or none."""
    header = {
        "form": draw.form,
        "columns": len(draw.arrays),
        "fit_seconds": draw.fit_seconds,
        "sample_seconds": draw.sample_seconds,
        "output": draw.output,
        "outside_share": draw.outside_share,
        "cpu_seconds": draw.cpu_seconds,
        "clumping": draw.clumping,
        "notes": notes,
    }
    with atomic.replacing(path, private=private) as draft, draft.open("wb") as file:
        np.savez(file, *draw.arrays, header=np.frombuffer(json.dumps(header).encode(), np.uint8))


def read(path: Path) -> tuple[Draw, dict[str, Any]]:
    """The draw and its notes. A damaged file raises, in one of many ways."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        header = json.loads(archive["header"].tobytes())
        arrays = [archive[f"arr_{at}"] for at in range(header.pop("columns"))]
    notes = header.pop("notes")
    return Draw(arrays=arrays, **header), notes
