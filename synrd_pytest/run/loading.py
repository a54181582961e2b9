"""A study with its real table, and all that is worked out from that table once."""

import inspect
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from synrd_pytest.domains import Array
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError, TableMissing, describe
from synrd_pytest.parity.copies import CopyCheck
from synrd_pytest.parity.detail import GroupMeter, VarietyMeter
from synrd_pytest.parity.fidelity import FidelityMeter, rounded, telling_levels
from synrd_pytest.parity.measurements import Levels
from synrd_pytest.results.column_errors import slot_of
from synrd_pytest.results.document import StudyRecord
from synrd_pytest.run.collecting import runnable_cases
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import Finding, in_workload
from synrd_pytest.study.study import Study, is_own
from synrd_pytest.synthesizers.protocol import Draw, Job, Workload
from synrd_pytest.synthesizers.rules.sampler import Sampler, check_drawable
from synrd_pytest.workload.inference import Inference


@dataclass(frozen=True, eq=False)
class LoadedStudy:
    """`table` is what findings see. `declared` holds all its findings, whichever were selected.

    `is_workload_read` says that a synthesizer of the run is tuned to them. Only then does the
    record show what was inferred, so that no other run pays for it.
    """

    study: Study
    table: pd.DataFrame
    declared: Sequence[Finding] = ()
    is_workload_read: bool = False

    @cached_property
    def units(self) -> pd.DataFrame:
        """The table that synthesizers see, with one row for each unit of privacy."""
        return self.study.to_units(self.table)

    @cached_property
    def scored_study(self) -> Study:
        """The study in the levels by which synthetic tables are compared with the real one."""
        columns = self.study.columns
        if not columns.has_open_bins:
            return self.study
        levels = {name: telling_levels(each, self.table[name]) for name, each in columns.items()}
        return self.study.with_columns(Schema(levels))

    @property
    def scored_columns(self) -> Schema:
        """The columns of `units` in those levels."""
        return self.scored_study.unit_columns

    @cached_property
    def codes(self) -> list[Array]:
        """The codes of each column of `units`, in its `scored_columns`."""
        return list(self.scored_columns.encode(self.units).T)

    @cached_property
    def workload(self) -> Workload:
        """What a synthesizer that is tuned to the findings is told."""
        return self._inference.workload()

    @cached_property
    def inferred_uses(self) -> dict[str, list[list[str]]]:
        """The sets of columns that stand in the workload for each finding that declares none."""
        undeclared = (finding for finding in in_workload(self.declared) if not finding.uses)
        return {each.id: list(map(list, self._inference.uses(each))) for each in undeclared}

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.study, runnable_cases(in_workload(self.declared)))

    @cached_property
    def sampler(self) -> Sampler | None:
        """How built-in methods keep the rules, or None if they cannot, as a warning then says."""
        try:
            sampler = Sampler(self.study)
            check_drawable(self.study, sampler.constraints, self.units)
        except SynrdError:
            return None
        return sampler

    def completed(self, job: Job, draw: Draw) -> Draw:
        """A fit's rows as they are scored, which for a built-in method is as they are released."""
        return self.sampler.completed(job, draw) if job.constraints and self.sampler else draw

    @cached_property
    def copy_check(self) -> CopyCheck:
        return CopyCheck(self.study.unit_columns, self.units)

    @cached_property
    def meter(self) -> FidelityMeter:
        return FidelityMeter(self.scored_columns, self.codes)

    @cached_property
    def group_meter(self) -> GroupMeter:
        return GroupMeter(self.scored_columns, self.codes)

    @cached_property
    def variety_meter(self) -> VarietyMeter:
        return VarietyMeter(self.scored_columns, self.units, self.codes)

    @cached_property
    def record(self) -> StudyRecord:
        study = self.study
        return {
            "study": study.id,
            "citation": str(study.citation),
            "rows": len(self.table),
            "columns": len(study.columns),
            "digest": study.columns.digest(self.table)[:16],
            "domains_checked": bool(study.domains_checked),
            "verified": bool(study.verified),
            "unit": study.unit.id if study.unit else None,
            "units": len(self.units),
            "rows_cut": study.rows_cut(self.table),
            "levels": self._levels(),
            "file": self._file(),
            "inferred_uses": self.inferred_uses if self.is_workload_read else {},
            "private": is_own(study),
        }

    def _file(self) -> str | None:
        """The findings file of a study that is not bundled, without the folders above this one."""
        if not self.declared:
            return None
        file = Path(inspect.unwrap(self.declared[0].function).__code__.co_filename)
        if not file.is_file() or file.resolve() in bundled.paths().values():
            return None
        here = Path.cwd()
        return file.relative_to(here).as_posix() if file.is_relative_to(here) else file.name

    def _levels(self) -> dict[str, Levels]:
        columns = zip(self.scored_columns.items(), self.meter.shares, strict=True)
        return {
            name: {
                "column": self.study.long_column(name),
                "labels": list(domain.code_labels()),
                "shares": rounded(shares),
                "has_missing": bool(domain.missing),
                "slot": slot_of(self.study.layout, name),
            }
            for (name, domain), shares in columns
        }


@contextmanager
def explaining_data(study: Study) -> Iterator[None]:
    """Turn a failure of the function that is given as data= into one line."""
    try:
        yield
    except SynrdError:
        raise
    except Exception as error:
        raise SynrdError(f"study {study.id}: data= failed: {describe(error)}") from error


@contextmanager
def explaining_load(study: Study, folder: Path | None) -> Iterator[None]:
    """For a command that cannot go on without the table: say what to do. `folder` is --data."""
    try:
        with explaining_data(study):
            yield
    except TableMissing:
        raise SynrdError(f"no table yet; {_how_to_download(study, folder)}") from None


def _how_to_download(study: Study, folder: Path | None) -> str:
    """`synrd fetch` knows only the bundled studies."""
    if study.id in bundled.paths():
        return f"run `synrd fetch {study.id}{_naming('--data', folder)}`"
    return f"run `pytest --synrd-download{_naming('--synrd-data', folder)}` on its findings file"


def _naming(option: str, folder: Path | None) -> str:
    return f" {option}={shlex.quote(str(folder))}" if folder else ""
