"""A mistake gets one clear line, and no traceback of ours."""

import pytest


def assert_told(result, message):
    assert result.ret != 0
    assert message in result.text
    assert "synrd_pytest/" not in result.text and "Traceback" not in result.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--synth=mts", "unknown synthesizer 'mts'"),
        ("--synth=mts", "privbayes"),
        ("--synth=", "--synth needs a name"),
        ("--synth=mst --eps=0", "epsilon must be a number above 0"),
        ("--synth=mst --eps=-1", "not '-1'"),
        ("--synth=mst --eps=1,big", "not 'big'"),
        ("--synth=mst --eps=nan", "not 'nan'"),
        ("--synth=mst --eps=inf", "not 'inf'"),
        ("--synth=mst --synrd-fits=0", "--synrd-fits: expected a whole number above 0, not '0'"),
        ("--synth=mst --synrd-fail-under=80", "expected a rate from 0 to 1"),
        ("--synth=mst --synrd-shard=3/2", "K/N with K from 1 to N"),
        ("--synth=mst --synrd-option=steps", "takes NAME.KEY=VALUE"),
        ("--synth=mst --synrd-option=aim.rounds=3", "is for aim, which --synth does not name"),
        ("--synth=mst --synrd-option=mst.colour=red", "colour"),
        ("--synth=files:.", "files: needs --eps"),
        ("--synth=mst --synrd-html=.", "it is a folder"),
        ("--synth=mst --synrd-html=test_toy.py/report.html", "is not a writable folder"),
        ("--synth=mst --synrd-baseline=out.json", "would overwrite the baseline"),
        ("--synth=mst --synrd-bootstraps=9000000", "Lower --synrd-bootstraps"),
        ("--synth=mst --synrd-outside=keep", "--synrd-outside: invalid choice: 'keep'"),
        ("--synth=mst --synrd-study=ofline", "no bundled study or suite is called 'ofline'"),
        ("--synth=mst --synrd-accept", "--synrd-accept has no effect without --synrd-baseline"),
        ("--synth=mst --synrd-audit-fits=99", "has no effect without --synrd-audit"),
        ("--synth=a=mst,a=aim", "two synthesizers are called a"),
        ("--synrd-fail-under=0.5", "--synrd-fail-under has no effect without --synth"),
    ],
)
def test_in_an_option(project, arguments, message):
    assert_told(project.run(*arguments.split()), message)


KIND = "@finding(Kind.DESCRIPTIVE)\n"
SOUND = "(table, stat):\n    assert stat('x', len(table), alpha=1)\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"del study\n{KIND}def test_a{SOUND}", "finding a has no study"),
        (
            f"{KIND}def test_a(stat):\n    stat('x', 1)",
            "finding a records no statistic with an alpha",
        ),
        (f"{KIND}def test_a(stat):\n    stat('x', 1, alpha=-1)", "the alpha of 'x' is -1.0"),
        (
            f"{KIND}def test_a(table, stat):\n    stat('x', table.age)",
            "must be one number, not a Series",
        ),
        (f"{KIND}def test_a(stat):\n    stat('x', np.nan, alpha=1)", "the statistic 'x' is nan"),
        (f"{KIND}def test_a{SOUND}    stat('x', 2)", "'x' is recorded twice"),
        (f"{KIND}def a{SOUND}", "would never run; call it test_a"),
        (f"{KIND}def test_a{SOUND}" * 2, "two findings called a"),
        (f"@finding\ndef test_a{SOUND}", "@finding needs a kind"),
        (f"@finding(Kind.PEARSON, uses=['height'])\ndef test_a{SOUND}", "uses 'height'"),
        (f"@finding(Kind.PEARSON, unreplicated='no')\ndef test_a{SOUND}", "but holds on the table"),
        (f"@per_table\ndef v(v): ...\n{KIND}def test_a(v): ...", "v depends on itself"),
        (f"@per_table\ndef v(tabel): ...\n{KIND}def test_a(v): ...", "v asks for 'tabel'"),
        ("Integer(5, 1)", "test_toy.py:"),
        (
            "study = Study('toy', data=load, columns={'age': Integer(20, 23)})\n"
            f"{KIND}def test_a{SOUND}",
            "24 is outside the domain Integer(20, 23)",
        ),
        (
            f"{KIND}def test_a(gap, stat):\n    assert gap > 1\n    stat('late', gap, alpha=1)",
            "a failed assert skipped the statistic 'late'",
        ),
    ],
)
def test_in_a_findings_file(project, body, message):
    project.write(body)
    assert_told(project.run("--synth=independent"), message)


def test_two_files_cannot_declare_one_study(project):
    project.write(file="test_again.py")
    assert_told(project.run(), "two files declare a study called toy")


def test_a_path_after_a_space_cannot_hide_the_ini_file(project, tmp_path):
    project.pytester.makeini("[pytest]\nsynrd_fail_under = 1")
    (tmp_path / "pytest.ini").touch()
    (elsewhere := tmp_path / "report.md").touch()
    result = project.run("--synth=independent", "--synrd-markdown", str(elsewhere))
    assert_told(result, f"write --synrd-markdown={elsewhere}, with '='")
    (project.path / "tables").mkdir()
    assert "GATE FAILED" in project.run("--synth=independent", "--synrd-data", "tables").text
