"""Downloading one table."""

import gzip
import re
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pandas as pd
import pytest

from synrd_pytest import Study, SynrdError
from synrd_pytest.errors import TableMissing
from synrd_pytest.files import receiving
from synrd_pytest.study.download import fetch
from tests.download.conftest import COLUMNS, TABLE, files_in, study_at

EXPECTED = pd.DataFrame({"group": [0, 1, 1], "score": [1.5, 2.25, 7.125]})
CHUNKED = {"Content-Length": None, "Transfer-Encoding": "chunked"}
REFUSAL = b'{"status": "ERROR", "message": "Sign the guestbook first."}'


def test_a_table_is_kept_as_served_in_a_new_folder(server, tmp_path):
    study, folder = study_at(server.offer()), tmp_path / "new" / "data"
    with pytest.raises(TableMissing):
        study.load(folder)
    assert fetch(study, folder).read_bytes() == TABLE
    assert files_in(folder) == ["tiny.tsv"]
    pd.testing.assert_frame_equal(study.load(folder), EXPECTED)


def test_a_redirect_is_followed(server, tmp_path):
    url = server.offer(b"", path="/moved", status=303, headers={"Location": server.offer()})
    assert fetch(study_at(url), tmp_path).read_bytes() == TABLE
    assert server.requests == ["/moved", "/table"]


@pytest.mark.parametrize(
    "answer",
    [
        {"body": b"\tgroup\tscore\n4\t0\t1.5\n8\t1\t2.25\n9\t1\t7.125\n"},
        {"body": b"group\tscore\n4\t0\t1.5\n8\t1\t2.25\n9\t1\t7.125\n"},
        {"body": b"\xef\xbb\xbf" + TABLE.replace(b"\n", b"\r\n")},
        {"headers": {"Content-Length": None}},
        {"body": b"%x\r\n%s\r\n0\r\n\r\n" % (len(TABLE), TABLE), "headers": CHUNKED},
    ],
    ids=["unnamed-index", "headless-index", "windows", "no-length", "chunked"],
)
def test_harmless_differences_are_accepted(server, tmp_path, answer):
    def prepare(frame):
        pd.testing.assert_frame_equal(frame, EXPECTED)
        return frame

    study = study_at(server.offer(**answer), prepare=prepare)
    fetch(study, tmp_path)
    pd.testing.assert_frame_equal(study.load(tmp_path), EXPECTED)


BAD_ANSWERS = {
    # What is left is a valid table whose last score is 7.1.
    "stopped at 30 of 33 bytes": {"body": TABLE[:-3], "headers": {"Content-Length": len(TABLE)}},
    "connection broke": {"body": b"ff\r\n" + TABLE, "headers": CHUNKED},
    "expected 3 rows, found 2": {"body": TABLE[:-8], "headers": {"Content-Length": None}},
    "expected 3 rows, found 4": {"body": TABLE + b"0\t1\n"},
    "a web page, not a table": {"body": b"\n<!DOCTYPE html>\n<html><p>Down for works</html>"},
    "answered 404 Not Found": {"status": 404},
    "answered 302": {"status": 302, "headers": {"Location": "/table"}},
    "no column 'score'": {"body": TABLE.replace(b"score", b"mark")},
    "column 'score', row 3: 77.125 is outside": {"body": TABLE.replace(b"7.", b"77.")},
    "answered 200 OK but sent no file": {"body": b""},
    "answered 202 Accepted but sent no file; .* only to browsers": {"status": 202, "body": b""},
    "answered 202 Accepted but sent a web page": {"status": 202, "body": b"<html>Wait</html>"},
    "answered 204 No Content but sent no file": {"status": 204, "body": b""},
    r"400 Bad Request \(Sign the guestbook first\.\)": {"status": 400, "body": REFUSAL},
    r"a message, not a table \(Sign the guestbook first\.\)": {"body": REFUSAL},
    r"403 Forbidden \(Embargoed \[2J until May\)": {
        "status": 403,
        "body": b"Embargoed\x1b[2J\nuntil May",
        "headers": {"Content-Type": "text/plain; charset=utf-8"},
    },
    r"500 Internal Server Error\. To get": {"status": 500, "body": b"[1, 2]"},
    "not a tab-separated table .UnicodeDecode": {"body": b"\xff\xfe\x80\n\x81"},
}


@pytest.mark.parametrize("message", BAD_ANSWERS)
def test_a_bad_answer_gives_one_line_and_leaves_nothing(server, tmp_path, message):
    url = server.offer(**BAD_ANSWERS[message])
    with pytest.raises(SynrdError, match=message) as caught:
        fetch(study_at(url), tmp_path)
    assert "\n" not in str(caught.value)
    assert f"save {url} as {tmp_path / 'tiny.tsv'}" in str(caught.value)
    assert files_in(tmp_path) == []


def busy_once(server, status, retry_after):
    return server.offer(
        b"", status=status, headers={"Retry-After": retry_after}, before=server.offer
    )


@pytest.mark.parametrize("status", [202, 429, 503])
def test_a_busy_server_is_asked_again_after_its_wait(server, waits, tmp_path, capsys, status):
    assert fetch(study_at(busy_once(server, status, 7)), tmp_path).read_bytes() == TABLE
    assert waits == [7]
    assert "trying again in 7 seconds" in capsys.readouterr().err


@pytest.mark.parametrize(("ahead", "least", "most"), [(100, 40, 100), (-100, 0, 0)])
def test_a_wait_may_be_a_date(server, waits, tmp_path, ahead, least, most):
    fetch(study_at(busy_once(server, 429, formatdate(time.time() + ahead, usegmt=True))), tmp_path)
    assert len(waits) == 1 and least <= waits[0] <= most


@pytest.mark.parametrize(
    ("status", "retry_after", "expected_waits", "message"),
    [
        (503, None, [1, 2, 4], "503 Service Unavailable, after 4 attempts"),
        (429, "soon", [1, 2, 4], "429 Too Many Requests, after 4 attempts"),
        (429, 3600, [], "asks for a wait of 3,600 seconds"),
        (404, 1, [], "404 Not Found"),
    ],
)
def test_waiting_has_an_end(server, waits, tmp_path, status, retry_after, expected_waits, message):
    url = server.offer(status=status, headers={"Retry-After": retry_after})
    with pytest.raises(SynrdError, match=f"{message}. To get it by hand"):
        fetch(study_at(url), tmp_path)
    assert waits == expected_waits
    assert len(server.requests) == len(waits) + 1


@pytest.mark.parametrize(
    ("served", "convert"),
    [(TABLE, None), (gzip.compress(TABLE.replace(b"\t", b",")), pd.read_csv)],
    ids=["as-kept", "converted"],
)
def test_a_file_saved_where_the_error_says_is_used(server, tmp_path, served, convert):
    study = study_at(server.offer(b"", path="/raw.csv.gz", status=202), convert=convert)
    with pytest.raises(SynrdError) as caught:
        fetch(study, tmp_path)
    place = Path(re.search(r" as (\S+), and run this again$", str(caught.value))[1])
    place.write_bytes(served)
    fetch(study, tmp_path)
    pd.testing.assert_frame_equal(study.load(tmp_path), EXPECTED)
    assert len(server.requests) == 1
    assert place.read_bytes() == served


def test_no_network(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # Ours, and not listening.
        with pytest.raises(SynrdError, match=r"cannot download http://127.*refused"):
            fetch(study_at(f"http://127.0.0.1:{deaf.getsockname()[1]}/"), tmp_path)
    assert files_in(tmp_path) == []


def test_a_silent_server_is_given_up(server, tmp_path, monkeypatch):
    monkeypatch.setattr(receiving, "SILENCE_SECONDS", 0.05)
    release = threading.Event()
    with pytest.raises(SynrdError, match=r"no answer for 0\.05 seconds"):
        fetch(study_at(server.offer(before=lambda: release.wait(60))), tmp_path)
    release.set()
    assert files_in(tmp_path) == []


def test_an_interruption_leaves_nothing(server, tmp_path):
    def interrupt(path):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(study_at(server.offer(), convert=interrupt), tmp_path)
    assert files_in(tmp_path) == []


def test_what_a_killed_process_left_is_cleared(server, tmp_path):
    (tmp_path / ".tiny.partial").mkdir()
    (tmp_path / ".tiny.partial" / "received").write_bytes(TABLE * 2)
    assert fetch(study_at(server.offer()), tmp_path).read_bytes() == TABLE
    assert files_in(tmp_path) == ["tiny.tsv"]


def test_a_sound_table_is_not_fetched_again(server, tmp_path):
    (tmp_path / "tiny.tsv").write_bytes(TABLE)
    assert fetch(study_at(server.offer(b"<html>")), tmp_path).read_bytes() == TABLE
    assert server.requests == []


@pytest.mark.parametrize("damaged", [TABLE[:-8], TABLE[:-7], b"", b"\xff\x80"])
def test_a_damaged_table_is_an_error_until_a_sound_one_replaces_it(server, tmp_path, damaged):
    kept = tmp_path / "tiny.tsv"
    kept.write_bytes(damaged)
    study = study_at(server.offer(status=503))
    with pytest.raises(SynrdError, match=r"tiny\.tsv: .*--synrd-download replaces") as caught:
        study.load(tmp_path)
    assert "`synrd fetch tiny`" in str(caught.value)
    assert not isinstance(caught.value, TableMissing)
    with pytest.raises(SynrdError, match="503"):
        fetch(study, tmp_path)
    assert kept.read_bytes() == damaged
    server.offer()
    assert fetch(study, tmp_path).read_bytes() == TABLE


def test_convert_is_kept_and_prepare_is_applied_on_each_load(server, tmp_path):
    study = study_at(
        server.offer(gzip.compress(b"0,15\n1,22.5\n1,71.25\n"), path="/raw.csv.gz"),
        convert=lambda path: pd.read_csv(path, names=["group", "tenths"]),
        prepare=lambda frame: frame.assign(score=frame["tenths"] / 10),
    )
    assert fetch(study, tmp_path).read_text().startswith("group\ttenths\n")
    pd.testing.assert_frame_equal(study.load(tmp_path), EXPECTED)


@pytest.mark.parametrize("step", ["convert", "prepare"])
def test_a_failing_step_is_named(server, tmp_path, step):
    with pytest.raises(SynrdError, match=f"{step}= failed .KeyError: 'absent'"):
        fetch(study_at(server.offer(), **{step: lambda _: {}["absent"]}), tmp_path)
    assert files_in(tmp_path) == []


@pytest.mark.parametrize("progress", [True, False])
def test_the_progress_bar(server, tmp_path, capsys, progress):
    fetch(study_at(server.offer()), tmp_path, progress=progress)
    out, err = capsys.readouterr()
    assert out == "" and ("tiny: 100%" in err if progress else err == "")


def test_a_folder_that_cannot_be_made(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SynrdError, match=r"cannot write .*tiny\.tsv"):
        fetch(study_at(server.offer()), tmp_path / "file")


def test_a_study_without_a_download(tmp_path):
    with pytest.raises(SynrdError, match="no table to download"):
        fetch(Study("local", data="local.csv", columns=COLUMNS), tmp_path)


FETCHER = """
import sys
from pathlib import Path
from synrd_pytest.study import download
from tests.download.conftest import study_at

def announced(path, lock=download.FileLock):
    print("found no table", flush=True)
    return lock(path)

download.FileLock = announced
print(download.fetch(study_at(sys.argv[1]), Path(sys.argv[2]), progress=False).stat().st_size)
"""


@pytest.mark.slow
def test_two_processes_at_once_make_one_download(server, tmp_path):
    release = threading.Event()
    command = [sys.executable, "-c", FETCHER, server.offer(before=lambda: release.wait(120))]
    options = {"stdout": subprocess.PIPE, "text": True, "cwd": Path(__file__).parents[2]}
    pair = [subprocess.Popen([*command, tmp_path], **options) for _ in range(2)]
    started = [process.stdout.readline() for process in pair]
    release.set()
    assert started == ["found no table\n"] * 2
    assert [process.communicate()[0] for process in pair] == [f"{len(TABLE)}\n"] * 2
    assert server.requests == ["/table"]
    assert files_in(tmp_path) == ["tiny.tsv"]
