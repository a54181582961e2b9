"""Fetching a study's public table into the data folder."""

import shutil
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from filelock import FileLock
from tqdm import tqdm

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.study.sources import Download, read_download, table_path
from synrd_pytest.study.study import Study

SILENCE_SECONDS = 60.0
_CHUNK_BYTES = 1 << 16


def fetch(study: Study, folder: Path, *, progress: bool = True) -> Path:
    """Make sure that `folder` holds the study's table, and return the table's path.

    A sound table that is already there is kept, and the network is not touched. Anything else is
    replaced in one step, and only by a download that has the declared rows, columns and domains.
    Of several processes that ask at once, one downloads while the others wait.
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
        raise SynrdError(f"cannot write {path}: {error.strerror or error}") from None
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
    try:
        # Readers choose a decompressor by the suffix.
        suffix = "".join(PurePosixPath(urlsplit(download.url).path).suffixes)
        received = scratch / f"received{suffix if download.convert else ''}"
        _receive(download.url, received, study.id, progress)
        table = _tab_separated(download, received)
        read_download(download, table, study.columns, download.url)
        table.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _receive(url: str, target: Path, label: str, progress: bool) -> None:
    """Write the body at `url` to `target`, following redirects."""
    with target.open("wb") as file:
        try:
            request = Request(url, headers={"User-Agent": "synrd-pytest"})
            with urlopen(request, timeout=SILENCE_SECONDS) as response:
                length = response.headers.get("Content-Length", "")
                size = int(length) if length.isdecimal() else None
                with tqdm(
                    desc=label, total=size, unit="B", unit_scale=True, disable=not progress
                ) as bar:
                    while chunk := response.read(_CHUNK_BYTES):
                        bar.update(file.write(chunk))
        except (OSError, HTTPException, ValueError) as error:
            raise SynrdError(f"cannot download {url}: {_cause(error)}") from None
        # A connection that closes early reads as an ordinary end of the body.
        if size is not None and file.tell() < size:
            raise SynrdError(f"{url}: the download stopped at {file.tell():,} of {size:,} bytes")


def _cause(error: Exception) -> str:
    if isinstance(error, HTTPError):
        error.close()
        return f"the server answered {error.code} {str(error.reason).partition(chr(10))[0]}"
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, TimeoutError):
        return f"no answer for {SILENCE_SECONDS:g} seconds"
    if isinstance(reason, HTTPException):
        return f"the connection broke ({type(reason).__name__})"
    return getattr(reason, "strerror", None) or str(reason)


def _tab_separated(download: Download, received: Path) -> Path:
    """The received file in the form in which it is kept."""
    with received.open("rb") as file:
        start = file.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        raise SynrdError(f"{download.url}: the server sent a web page, not a table")
    if not download.convert:
        return received
    converted = received.with_name("converted")
    try:
        download.convert(received).to_csv(converted, sep="\t", index=False)
    except Exception as error:
        raise SynrdError(f"{download.url}: convert= failed ({describe(error)})") from error
    return converted
