"""`files:DIR`: tables that were made elsewhere, one file per fit, in `DIR/<study>/`."""

import re
import time
from collections.abc import Mapping
from pathlib import Path

from synrd_pytest.errors import FitError, SynrdError, TableMissing
from synrd_pytest.files import SUFFIXES, is_table
from synrd_pytest.synthesizers.adapters import declarations, rows
from synrd_pytest.synthesizers.protocol import About, Draw, Job, Synthesizer

PRIVACY = "Whatever their maker claims: the tables were made elsewhere, and ε is only a label."


class Files(Synthesizer):
    """A folder with a folder of files for each study."""

    runs_locally = True

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        self._given = name.removeprefix("files:")
        self._folder = Path(self._given).expanduser().absolute()
        if not self._given or not self._folder.is_dir():
            raise SynrdError(f"{name} is not a folder; files:DIR reads DIR/<study>/*.csv")
        version, declared = declarations.from_options("files:", options)
        claim, neighbours = declared["claim"], declared["neighbours"]
        privacy = declarations.in_words(declared, PRIVACY)
        self.about = About(name, version, privacy, {}, claim=claim, neighbours=neighbours)

    def fits(self, study: str, wanted: int) -> int:
        return min(wanted, len(self._files(study)))

    def draw(self, job: Job) -> Draw:
        started = time.perf_counter()
        try:
            files = self._files(job.study)
            if job.fit >= len(files):
                raise SynrdError(f"{self._folder / job.study} has no file for fit {job.fit}")
        except SynrdError as error:
            raise FitError(str(error)) from None
        checked = rows.read_long_or_wide(files[job.fit], job)
        if not checked.given:
            raise FitError(f"{files[job.fit]} has no rows")
        return checked.to_draw(job, 0.0, time.perf_counter() - started)

    def _files(self, study: str) -> list[Path]:
        folder, shown = self._folder / study, Path(self._given) / study
        if not folder.is_dir():
            raise TableMissing(f"there is no folder {shown}")
        paths = (path for path in folder.iterdir() if not path.name.endswith(".answers.csv"))
        files = rows.one_for_each_table(sorted(filter(is_table, paths), key=_natural_order))
        if not files:
            raise SynrdError(
                f"{shown} holds no table; a file's name must end in one of {', '.join(SUFFIXES)}"
            )
        return files


def _natural_order(path: Path) -> tuple[str, str]:
    """Put fit2 before fit10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name
