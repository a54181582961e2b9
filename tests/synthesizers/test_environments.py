"""Environments, built by the real uv from wheels that the tests make."""

import base64
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from synrd_pytest.cli import main
from synrd_pytest.errors import SynrdError
from synrd_pytest.synthesizers.adapters import environments, pip_settings
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import eventually


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    """The only source of packages, which pip's settings name."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    (folder := tmp_path / "wheels").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setattr(environments, "home", lambda: tmp_path / "environments")
    make_wheel(folder, "helper", "1.0")
    for version in ("1.0", "2.0"):
        make_wheel(folder, "sdv", version, "Requires-Dist: helper\n")
    return folder


def make_wheel(folder, name, version, more="", code=""):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", code := code or f"print({version!r})")
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        digest = base64.urlsafe_b64encode(hashlib.sha256(code.encode()).digest()).rstrip(b"=")
        wheel.writestr(f"{info}/RECORD", f"{name}.py,sha256={digest.decode()},{len(code)}\n")


def test_each_release_is_installed_once_and_its_packages_are_recorded(capsys):
    old, new, again = (resolve(f"sdv-copula@{each}", {}) for each in ("1.0", "2.0", "2.0"))
    assert (new.about.name, new.about.version) == ("sdv-copula@2.0", "sdv 2.0")
    assert old.about.packages == {"helper": "1.0", "sdv": "1.0"}
    assert old.code_version() != new.code_version() == again.code_version()
    assert capsys.readouterr().err.splitlines() == [
        f"synrd: Installing sdv=={each} with uv in {environments.home() / f'sdv-{each}'}"
        for each in ("1.0", "2.0")
    ]
    python = environments.existing()[0].python
    assert subprocess.check_output([python, "-c", "import sdv"], text=True) == "1.0\n"


@pytest.mark.slow
def test_an_interrupted_install_is_done_again_and_draws_follow_its_packages(wheels, capsys):
    before = resolve("sdv-copula@2.0", {})
    (environments.home() / "sdv-2.0" / "synrd-requirements.json").unlink()
    assert main(["list"]) == 0
    assert "sdv-2.0 unfinished" in " ".join(capsys.readouterr().out.split())
    make_wheel(wheels, "helper", "1.1")
    after = resolve("sdv-copula@2.0", {})
    assert after.about.packages["helper"] == "1.1"
    assert after.code_version() != before.code_version()


def test_draws_do_not_outlive_a_wheel_that_was_built_again_under_its_version(wheels):
    def after_removal():
        shutil.rmtree(environments.home(), ignore_errors=True)
        return resolve("sdv-copula@2.0", {}).code_version()

    first = after_removal()
    assert after_removal() == first
    make_wheel(wheels, "sdv", "2.0", "Requires-Dist: helper\n", code="print('mended')")
    assert after_removal() != first


@pytest.mark.slow
def test_a_run_that_is_killed_in_an_install_leaves_no_process_and_no_whole_environment(tmp_path):
    script = (
        "import pathlib, sys; from synrd_pytest.synthesizers.adapters import environments as e\n"
        "e.home = lambda: pathlib.Path(sys.argv[1]); e.ensure('sdv-2.0', ['sdv==2.0'], '>=3')"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(90)
        index = {"PIP_FIND_LINKS": f"http://127.0.0.1:{silent.getsockname()[1]}/", "no_proxy": "*"}
        command = [sys.executable, "-c", script, environments.home()]
        run = subprocess.Popen(command, env=os.environ | index)
        try:
            connection, _ = silent.accept()
            started = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()
            run.wait()
        with connection:
            assert len(started) == 2 and eventually(lambda: not any(map(is_at_work, started)))
    assert [each.requirements() for each in environments.existing()] == [None]
    assert resolve("sdv-copula@2.0", {}).about.version == "sdv 2.0"


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("password", ["SECRET", "SEC#RET", "x/SECRET", "x'y SECRET@z"])
def test_the_password_in_a_mistyped_index_is_not_shown(monkeypatch, password):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:{password}@127.0.0.1:port/simple")
    with pytest.raises(SynrdError, match=r"invalid value 'http://127\.0\.0\.1:port/") as caught:
        resolve("sdv-copula@2.0", {})
    assert "SEC" not in str(caught.value) and "RET" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("fetch: http://host:80/simple/?token=SECRET failed", "fetch: http://host:80/... failed"),
        ("(https://host/SECRET/) or `https://SECRET@b`", "(https://host/...) or `https://b`"),
        ("invalid value 'me:SECRET@host/simple'", "invalid value 'host/simple'"),
        ("no file:///wheels/a.whl for sdv==9", "no file:///wheels/a.whl for sdv==9"),
    ],
)
def test_tokens_anywhere_in_an_address_are_not_shown(text, shown):
    assert pip_settings.without_secrets(text) == shown


def test_a_faulty_line_of_pip_settings_is_not_quoted(tmp_path, monkeypatch):
    (file := tmp_path / "pip.conf").write_text("index-url = http://me:SECRET@127.0.0.1/simple")
    monkeypatch.setattr(pip_settings, "_files", lambda: [file])
    with pytest.raises(SynrdError, match=r"settings in .*pip\.conf \(MissingSection") as caught:
        resolve("sdv-copula@2.0", {})
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("variable", ["UV_OFFLINE", "UV_SYSTEM_PYTHON"])
def test_common_settings_of_uv_still_fill_the_environment(monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    assert resolve("sdv-copula@2.0", {}).about.packages == {"helper": "1.0", "sdv": "2.0"}


def test_runs_that_ask_at_once_share_one_install(capsys):
    with ThreadPoolExecutor(3) as threads:
        found = list(threads.map(lambda _: resolve("sdv-copula@2.0", {}), range(3)))
    assert {each.about.version for each in found} == {"sdv 2.0"}
    assert capsys.readouterr().err.count("Installing") == 1


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sdv-copula@9", {}, "cannot install sdv==9 in .*no version of sdv==9"),
        ("sdv-copula@3.0", {}, "cannot install sdv==3.0 in .*absent"),
        ("sdv-copula@latest", {}, "@ must be followed by a version"),
        ("sdv-copula@", {}, "@ must be followed by a version"),
        ("sdv-copula@2.0", {"k": "1"}, "has no option 'k'"),
        ("sdv-copula", {}, "sdv-copula needs sdv: name a version, as in sdv-copula@VERSION"),
        ("mst@1.0", {}, "only a library's adapter takes @VERSION: patectgan, "),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_environment(wheels, name, options, message):
    make_wheel(wheels, "sdv", "3.0", "Requires-Dist: absent\n")
    with pytest.raises(SynrdError, match=message) as caught:
        resolve(name, options)
    assert "\n" not in str(caught.value) and environments.existing() == []


def test_pip_settings_reach_uv_unless_it_has_its_own(tmp_path, monkeypatch):
    file = tmp_path / "pip.conf"
    file.write_text(
        "[global]\nindex-url = file:///general\nextra-index-url =\n file:///a\n file:///b\n"
        "find-links = overridden\n[install]\nindex_url = file:///for-installs\n"
    )
    monkeypatch.setattr(pip_settings, "_files", lambda: [file])
    monkeypatch.setenv("PIP_FIND_LINKS", "one two")
    arguments, variables = pip_settings.for_uv()
    assert arguments == ["--no-index"]
    assert variables["UV_DEFAULT_INDEX"] == "file:///for-installs"
    assert variables["UV_EXTRA_INDEX_URL"] == "file:///a file:///b"
    assert variables["UV_FIND_LINKS"] == "one,two"
    monkeypatch.setenv("UV_INDEX_URL", "file:///for-uv")
    assert "UV_DEFAULT_INDEX" not in pip_settings.for_uv()[1]


def test_pips_constraints_hold_in_the_environment(wheels, tmp_path, monkeypatch):
    make_wheel(wheels, "helper", "1.1")
    (file := tmp_path / "constraints.txt").write_text("helper<1.1\n")
    monkeypatch.setenv("PIP_CONSTRAINT", str(file))
    monkeypatch.setenv("PIP_REQUIRE_HASHES", "no")
    assert resolve("sdv-copula@2.0", {}).about.packages["helper"] == "1.0"


@pytest.mark.parametrize(
    ("variable", "value", "reason"),
    [
        ("PIP_REQUIRE_HASHES", "yes", "require-hashes"),
        ("PIP_ONLY_BINARY", ":all:", "no usable wheels"),
        ("PIP_ONLY_BINARY", "other,sdv", "no usable wheels"),
        ("PIP_NO_BINARY", "helper", "no source distribution"),
    ],
)
def test_what_pip_is_told_to_refuse_is_not_installed(wheels, monkeypatch, variable, value, reason):
    (wheels / "sdv-3.0.tar.gz").touch()
    monkeypatch.setenv(variable, value)
    version = "3.0" if variable == "PIP_ONLY_BINARY" else "2.0"
    with pytest.raises(SynrdError, match=reason):
        resolve(f"sdv-copula@{version}", {})
    assert environments.existing() == []


def test_the_list_shows_suites_adapters_and_environments(capsys):
    resolve("sdv-copula@2.0", {})
    assert main(["list"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "offline abadie2003semiparametric, " in shown
    assert "dpmm-mst, dpmm-aim, dpmm-privbayes" in shown
    assert f"{environments.home()}" in shown and "sdv-2.0 2 packages" in shown
