"""Receiving one file from a web server, or saying why it did not come."""

import json
import sys
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from tqdm import tqdm

from synrd_pytest.errors import SynrdError

SILENCE_SECONDS = 60.0
ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 120.0
_BUSY = (429, 503)
_CHUNK_BYTES = 1 << 16
_LONGEST_REASON = 300


class _Busy(SynrdError):
    """An answer that may be different later. `seconds` is the wait that the server asks for."""

    def __init__(self, message: str, headers: Any) -> None:
        super().__init__(message)
        self.seconds = _retry_after(headers.get("Retry-After", "").strip())


def receive(url: str, target: Path, label: str, progress: bool) -> None:
    """Write the body at `url` to `target`. Redirects are followed, and a busy server retried."""
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _receive_once(url, target, label, progress)
            return
        except _Busy as busy:
            seconds = 2.0 ** (attempt - 1) if busy.seconds is None else busy.seconds
            failure = f"cannot download {url}: {busy}"
            if seconds > LONGEST_WAIT_SECONDS:
                raise SynrdError(
                    f"{failure}, and asks for a wait of {seconds:,.0f} seconds"
                ) from None
            if attempt == ATTEMPTS:
                raise SynrdError(f"{failure}, after {ATTEMPTS} attempts") from None
            if progress:
                print(f"{label}: {busy}; trying again in {seconds:.0f} seconds", file=sys.stderr)
            time.sleep(seconds)
        except SynrdError as error:
            raise SynrdError(f"cannot download {url}: {error}") from None


def _receive_once(url: str, target: Path, label: str, progress: bool) -> None:
    with target.open("w+b") as file:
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
        except HTTPError as error:
            raise _refusal(error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise SynrdError(_cause(error)) from None
        # A connection that closes early reads as an ordinary end of the body.
        if size is not None and file.tell() < size:
            raise SynrdError(f"the transfer stopped at {file.tell():,} of {size:,} bytes")
        file.seek(0)
        _check_body(response, file.read(_CHUNK_BYTES))


def _refusal(error: HTTPError) -> SynrdError:
    with error:
        try:
            body = error.read(_CHUNK_BYTES)
        except (OSError, HTTPException, ValueError):
            body = b""
    reason = _json_of(body).get("message")
    if not reason and error.headers.get("Content-Type", "").startswith("text/plain"):
        reason = body.decode(errors="replace")
    message = _answered(error) + (f" ({_one_line(reason)})" if reason else "")
    return _Busy(message, error.headers) if error.code in _BUSY else SynrdError(message)


def _check_body(response: Any, start: bytes) -> None:
    """Refuse an answer whose status means success, but whose body is not the file."""
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    fields = _json_of(start)
    if not text:
        sent = "no file"
    elif text.startswith((b"<!doctype html", b"<html")):
        sent = "a web page, not a table"
    elif fields.get("status") == "ERROR" or (response.status == 202 and fields):
        sent = f"a message, not a table ({_one_line(fields.get('message', fields))})"
    else:
        return
    message = f"{_answered(response)} but sent {sent}"
    if response.status != 202:
        raise SynrdError(message)
    if "Retry-After" in response.headers:
        raise _Busy(message, response.headers)
    raise SynrdError(f"{message}; it may be preparing the file, or serve it only to browsers")


def _answered(response: Any) -> str:
    # A file: address has no status.
    status = f"{response.status} {response.reason}" if response.status else ""
    return f"the server answered {_one_line(status.partition(chr(10))[0])}".rstrip()


def _json_of(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _one_line(words: object) -> str:
    """A server's words, short and with nothing in them that a terminal would act on."""
    printable = "".join(each if each.isprintable() else " " for each in str(words))
    return " ".join(printable.split())[:_LONGEST_REASON]


def _retry_after(header: str) -> float | None:
    """The wait in a Retry-After header, which holds either seconds or a date."""
    if header.isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except ValueError:
        return None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return max(0.0, (moment - datetime.now(UTC)).total_seconds())


def _cause(error: Exception) -> str:
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, TimeoutError):
        return f"no answer for {SILENCE_SECONDS:g} seconds"
    if isinstance(reason, HTTPException):
        return f"the connection broke ({type(reason).__name__})"
    return getattr(reason, "strerror", None) or str(reason)
