"""Fetching a study's public table into the data folder."""

import shutil
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.receiving import receive
from synrd_pytest.study.sources import Download, read_download, table_path
from synrd_pytest.study.study import Study
from synrd_pytest.study.units import id_columns


def fetch(study: Study, folder: Path, *, progress: bool = True) -> Path:
    """Make sure that `folder` holds the study's table, and return the table's path.

    A sound table that is already there is kept, and the network is not touched. Anything else is
    replaced in one step, and only by a download that has the declared rows, columns and domains.
    Of several processes that ask at once, one downloads while the others wait.
    A failure says where to save the file by hand.
    """
    if not isinstance(study.data, Download):
        raise SynrdError(f"study {study.id} has no table to download")
    path = table_path(study.id, folder)
    if is_sound(study, folder):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{study.id}.lock")):
            if not is_sound(study, folder):
                _replace(study, study.data, path, progress)
    except OSError as error:
        raise SynrdError(
            f"cannot write {path}: {error.strerror or error}. Name another folder in SYNRD_DATA, "
            f"or save {study.data.url} by hand as {_place_to_save(study.data, path)}"
        ) from None
    return path


def is_sound(study: Study, folder: Path) -> bool:
    """Whether the study's table is in `folder` and passes its checks."""
    try:
        study.load(folder)
    except SynrdError:
        return False
    return True


def _replace(study: Study, download: Download, path: Path, progress: bool) -> None:
    # Beside the table, so that the rename is atomic. The name is fixed, which the lock allows, so
    # that what a killed process left is cleared by the next.
    scratch = path.with_name(f".{study.id}.partial")
    scratch.mkdir(exist_ok=True)
    by_hand = _place_to_save(download, path)
    try:
        if download.convert and by_hand.exists():
            received, source = by_hand, str(by_hand)
        else:
            received, source = scratch / by_hand.name, download.url
            receive(download.url, received, study.id, progress)
        table = _tab_separated(download, received, scratch, source)
        keep = id_columns(study.unit)
        read_download(download, table, study.columns, source, keep, study.conventions)
        table.replace(path)
    except SynrdError as error:
        remedy = f"To get it by hand, save {download.url} as {by_hand}, and run this again"
        raise SynrdError(f"{error}. {remedy}") from error.__cause__
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _place_to_save(download: Download, path: Path) -> Path:
    """Where a user puts the file as the server has it. One that needs converting has its own."""
    if not download.convert:
        return path
    # Readers choose a decompressor by the suffix.
    suffix = "".join(PurePosixPath(urlsplit(download.url).path).suffixes)
    return path.with_name(f"{path.stem}.original{suffix}")


def _tab_separated(download: Download, received: Path, scratch: Path, source: str) -> Path:
    """The received file in the form in which it is kept."""
    if not download.convert:
        return received
    converted = scratch / "converted"
    try:
        download.convert(received).to_csv(converted, sep="\t", index=False)
    except Exception as error:
        raise SynrdError(f"{source}: convert= failed ({describe(error)})") from error
    return converted
