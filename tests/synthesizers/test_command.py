"""`cmd:`, and through it the promise that no process of a fit is left running."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from synrd_pytest.errors import FitError
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import JOB, SCHEMA, all_rows, eventually, job

PYTHON = shlex.quote(sys.executable)
COPY = """
import sys
source, target = sys.argv[1:3]
header, *lines = open(source).readlines()
"""
# One descendant stays in the process group. The other leaves it and is orphaned, as daemons are.
SPAWN = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
def note():
    with open("pids", "a") as file:
        print(os.getpid(), file=file)
for daemon in (False, sys.platform == "linux"):
    if not os.fork():
        if daemon:
            os.setsid()
            if os.fork():
                os._exit(0)
        note()
        time.sleep(600)
        os._exit(0)
open("input", "w").write(sys.argv[1])
print("spawned", flush=True)
note()
while len(open("pids").readlines()) < 3:
    time.sleep(0.01)
"""
HANG = SPAWN + "time.sleep(600)"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(script, more=""):
    Path("script.py").write_text(script)
    return resolve(f"cmd:{PYTHON} script.py {{input}} {{output}} {more}", {})


def spawned():
    pids = Path("pids").read_text().split() if Path("pids").exists() else []
    return [int(pid) for pid in pids] if len(pids) == 3 else []


def nothing_is_left():
    assert spawned()
    scratch = Path(Path("input").read_text()).parent
    return not any(map(psutil.pid_exists, spawned())) and not scratch.exists()


def test_the_fields_are_filled_in_and_real_values_come_back_exactly():
    script = COPY + (
        "open(target, 'w').writelines([header, *lines * 3])\n"
        "print(open(sys.argv[3]).read(), sys.argv[4:], sep='\\n')\n"
        "print(sorted({line.split(',')[1] for line in lines}))"
    )
    synthesizer = command(script, "{schema} --eps={epsilon},{delta} {seed} {rows} '{{a}} ${B}'")
    draw = synthesizer.draw(JOB)
    schema, arguments, ages = draw.output.splitlines()
    assert json.loads(schema) == SCHEMA.describe()
    assert arguments == "['--eps=1.0,1e-09', '7', '120', '{a} ${B}']"
    assert ages == "['', '1', '2', '3']"
    assert len(all_rows(draw).merge(JOB.table)) == JOB.rows
    assert synthesizer.code_version() is None


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("sys.exit('no licence')", "the command exited with status 1: no licence"),
        ("import os; os.kill(os.getpid(), 15)", "the command was killed by SIGTERM"),
        ("import os; os.killpg(0, 9)", "the command was killed by SIGKILL"),
        ("input()", "status 1: EOFError"),
        ("pass", "exited with status 0, but did not write {output}"),
        ("open(target, 'w').close()", "{output}"),
        ("open(target, 'w').writelines([header, *lines])", "40 rows, but 120 were asked for"),
        ("open(target, 'w').write('region,wage\\nnorth,0')", "'age'"),
        ("open(target, 'w').write(header + 'north,1,7')", "outside the domain"),
    ],
)
def test_a_fault_is_named(ending, message):
    with pytest.raises(FitError, match=re.escape(message)) as caught:
        command(f"{COPY}print('last words', flush=True)\n{ending}").draw(JOB)
    assert "last words" in caught.value.output


def test_a_file_that_is_no_program_is_named():
    Path("notes").write_text("not a program")
    Path("notes").chmod(0o755)
    with pytest.raises(FitError, match=r"cannot run \./notes: Exec format error"):
        resolve("cmd:./notes {output}", {}).draw(JOB)


def test_only_the_end_of_a_flood_of_bytes_is_kept():
    with pytest.raises(FitError) as caught:
        command("import sys; sys.stdout.buffer.write(b'\\xff' * 10**7 + b'the end')").draw(JOB)
    assert caught.value.output.endswith("the end") and len(caught.value.output) < 70_000


def test_nothing_is_left_after_a_timeout():
    with pytest.raises(FitError, match="timed out after 3 s") as caught:
        command(HANG).draw(job(timeout=3))
    assert "spawned" in caught.value.output
    assert nothing_is_left()


def test_nothing_is_left_after_an_exit():
    with pytest.raises(FitError, match="did not write"):
        command(SPAWN).draw(JOB)
    assert nothing_is_left()


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_nothing_is_left_after_the_run_is_ended(how):
    run = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import JOB
resolve({command(HANG).about.name!r}, {{}}).draw(JOB)
"""
    with subprocess.Popen([sys.executable, "-c", run], stderr=subprocess.DEVNULL) as parent:
        try:
            eventually(spawned)
        finally:
            parent.send_signal(how)
    assert parent.returncode == -how
    assert eventually(nothing_is_left)
