"""Runs whose real tables come from a server, or whose fits come from a cluster."""

import pytest

from tests.download.conftest import server, waits  # noqa: F401
from tests.plugin.project import FINDINGS, numbers
from tests.synthesizers.test_cluster import started

DOWNLOADED = """
from synrd_pytest import Download
study = Study("toy", data=Download({!r}, rows=4), columns=COLUMNS)
"""
TABLE = b"group\tscore\tage\n0\t1.5\t20\n0\t2\t21\n1\t7.25\t22\n1\t8\t24\n"


def test_a_table_is_downloaded_only_on_request_and_only_once(project, server):  # noqa: F811
    project.write(DOWNLOADED.format(server.offer(TABLE)) + FINDINGS)
    without = project.run("--synth=resample")
    assert "Skipped toy: no table yet; run `synrd fetch`" in without.text
    assert server.requests == []
    for _ in range(2):
        result = project.run("--synth=resample", "--synrd-download")
        assert result.ret == 0 and result.document["studies"][0]["rows"] == 4
    assert server.requests == ["/table"]


def test_a_failed_download_fails_the_run(project, server):  # noqa: F811
    project.write(DOWNLOADED.format(server.offer(b"", status=503)) + FINDINGS)
    result = project.run("--synth=resample", "--synrd-download")
    assert result.ret == 1 and "503" in result.text and "Traceback" not in result.text


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # Before pytester notes sys.modules and sys.meta_path, which it puts back after a test.
    import distributed  # noqa: F401

    with started(tmp_path_factory.mktemp("dask"), workers=2) as running:
        yield running


@pytest.mark.dask
def test_a_cluster_gives_the_serial_numbers(cluster, project):
    project.write(study="other")
    run = ("--synth=mst,resample", "--eps=1,e", "--cache-clear")
    serial = project.run(*run)
    # Any fit that is made here now fails.
    project.pytester.makeconftest(
        "from synrd_pytest.methods import mst\n"
        "def pytest_collection_finish(session):\n"
        "    fit, mst.fit = mst.fit, None\n"
        "    session.config.add_cleanup(lambda: setattr(mst, 'fit', fit))\n"
    )
    remote = project.run(*run, f"--synrd-dask={cluster.address}")
    assert numbers(remote.document) == numbers(serial.document)
    assert "the real tables travel to the workers" in remote.text
