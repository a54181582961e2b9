"""An own study's rows leave this machine only encrypted. Other machines are mocks here."""

import shutil
import subprocess
import sys
from unittest import mock

import pytest

from synrd_pytest import SynrdError, evaluate
from synrd_pytest.cli import main
from synrd_pytest.errors import FitError
from synrd_pytest.fitting import dask as cluster_module
from synrd_pytest.fitting import routes
from synrd_pytest.fitting.dask import DaskExecutor
from synrd_pytest.synthesizers.registry import resolve
from tests.plugin.conftest import project  # noqa: F401
from tests.synthesizers.jobs import JOB, eventually

ELSEWHERE = "tcp://cluster.invalid:8786"
HERE = "tcp://127.0.0.1:8786"


@pytest.fixture
def client(monkeypatch):
    """Stands in for Dask's client, so that no connection is made."""
    made = mock.Mock(status="running")
    made.nthreads.return_value = {"tcp://127.0.0.1:4001": 1}
    made.connect = mock.Mock(return_value=made)
    monkeypatch.setattr(cluster_module, "_connect", made.connect)
    monkeypatch.setattr(cluster_module, "_RECOUNT_SECONDS", -1)
    return made


def test_only_encrypted_and_local_addresses_are_safe(monkeypatch):
    monkeypatch.setattr(routes, "hosts_here", lambda: {"localhost", "192.0.2.1"})
    safe = ["tls://a.invalid:1", "wss://a.invalid:1", HERE, "127.0.0.2:1", "tcp://[::1]:1"]
    safe += ["LOCALHOST:1", "tcp://192.0.2.1:1"]
    unsafe = [ELSEWHERE, "a.invalid:1", "ws://a.invalid:1", "ucx://192.0.2.2:1", "192.0.2.2:1"]
    unsafe += ["tcp://localhost.invalid:1", "tcp://127.0.0.1.invalid:1", "tls.invalid:1", "[:1"]
    assert list(filter(routes.is_safe, safe + unsafe)) == safe


def test_pytest_plan_and_evaluate_refuse_before_they_connect(project, client, capsys):  # noqa: F811
    run = project.run("--synth=mst", f"--synrd-dask={ELSEWHERE}")
    assert run.ret == 4 and "rows of toy would travel unencrypted" in run.text
    assert "tls://" in run.text and run.document is None
    capsys.readouterr()
    assert main(["plan", "test_toy.py", f"--dask={ELSEWHERE}"]) == 2
    assert "would travel unencrypted" in capsys.readouterr().err
    with pytest.raises(SynrdError, match="would travel unencrypted"):
        evaluate(
            "test_toy.py",
            synth=type("Local", (), {"fit": id, "sample": id}),
            args=[f"--synrd-dask={ELSEWHERE}"],
        )
    client.connect.assert_not_called()


@pytest.mark.dask
def test_a_local_scheduler_with_a_plain_worker_elsewhere_is_refused(project, client):  # noqa: F811
    client.nthreads.return_value["tcp://worker.invalid:4002"] = 1
    run = project.run("--synth=mst", f"--synrd-dask={HERE}")
    assert run.ret == 4 and "the Dask worker at tcp://worker.invalid:4002" in run.text
    client.submit.assert_not_called()


@pytest.mark.dask
def test_a_worker_that_joins_from_elsewhere_is_given_nothing(client):
    fit = DaskExecutor(HERE, {JOB.study}).submit(resolve("mst", {}), JOB, urgent=True)
    allowed = [set(call.kwargs["workers"]) for call in client.submit.call_args_list]
    assert allowed == [routes.hosts_here() | {"127.0.0.1"}] * 2
    client.nthreads.return_value = {"tcp://worker.invalid:4002": 1}
    with pytest.raises(FitError, match="unencrypted to the Dask worker"):
        fit.wait(0)


@pytest.mark.dask
def test_only_a_private_table_is_kept_from_a_plain_scheduler_elsewhere(client):
    with pytest.raises(FitError, match="unencrypted to the Dask scheduler"):
        DaskExecutor(ELSEWHERE, {JOB.study}).submit(resolve("mst", {}), JOB, urgent=True)
    client.submit.assert_not_called()
    DaskExecutor(ELSEWHERE, {"another"}).submit(resolve("mst", {}), JOB, urgent=True)
    assert [call.kwargs["workers"] for call in client.submit.call_args_list] == [None, None]


SERVE_TLS = """
import asyncio, pathlib
from distributed import Scheduler, Security, Worker
files = {f"tls_{role}_{part}": f"{part}.pem" for role in ("scheduler", "worker")
         for part in ("cert", "key")}
async def serve():
    local = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0",
             "protocol": "tls", "security": Security(tls_ca_file="cert.pem", **files)}
    async with Scheduler(**local) as scheduler, Worker(scheduler.address, **local):
        pathlib.Path("address").write_text(scheduler.address + "\\n")
        await scheduler.finished()
asyncio.run(serve())
"""


@pytest.mark.dask
@pytest.mark.skipif(not shutil.which("openssl"), reason="install openssl")
def test_the_advised_variables_reach_a_cluster_with_tls(project, monkeypatch):  # noqa: F811
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    subprocess.run(["openssl", *request.split()], check=True, capture_output=True)
    server = subprocess.Popen([sys.executable, "-c", SERVE_TLS], stderr=subprocess.DEVNULL)
    try:
        file = project.path / "address"
        eventually(lambda: file.exists() and file.read_text().endswith("\n"))
        address = file.read_text().strip()
        with pytest.raises(SynrdError, match=r"to use TLS, .*CA_FILE"):
            DaskExecutor(address)
        names = [word.strip(",") for word in routes.HOW_TO_USE_TLS.split() if "DASK_" in word]
        for name, value in zip(names, ["cert.pem", "cert.pem", "key.pem"], strict=True):
            monkeypatch.setenv(name, value)
        run = project.pytester.runpytest_subprocess(
            "--synth=binned", "--synrd-fits=2", f"--synrd-dask={address}"
        )
        run.assert_outcomes(passed=2)
    finally:
        server.kill()
        server.wait()
