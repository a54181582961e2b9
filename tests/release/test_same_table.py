"""Spends follow their table to any folder and id, and reach no other table."""

import json
import re
import shutil
import stat
from pathlib import Path

import pytest

from synrd_pytest import Study, SynrdError, Unit, verify
from synrd_pytest.cli import main
from tests.answers.towns import recording
from tests.release.surveys import COLUMNS, people, released

pytestmark = pytest.mark.release
FRAME = people(300).assign(home=range(300))


def study(data, name="survey", columns=("sex", "works"), **keywords):
    return Study(name, data=data, columns={each: COLUMNS[each] for each in columns}, **keywords)


def spends(given, **keywords):
    """Release a study at an eps of 1, and give the total in its statement."""
    said = released(given, findings=[], rows=20, **keywords).attrs["privacy"]
    return int(re.search(r"ε = (\d+) and δ = \S+ over the", said)[1])


def saved(path, frame=FRAME, **keywords):
    frame.to_csv(path, index=False, **keywords)
    return path


def forget_the_folder(user_data, ledger="survey-ledger.json"):
    """Leave a study's own ledger behind, as a move of its findings file does."""
    (user_data / "ledgers" / ledger).unlink()


@pytest.mark.slow
def test_a_copied_findings_file_counts_on_and_keeps_the_budget(tmp_path, monkeypatch, capsys):
    (first := tmp_path / "first").mkdir()
    saved(first / "survey.csv")
    (first / "test_it.py").write_text(
        "from synrd_pytest import Categorical, Study\n"
        "study = Study('survey', data='survey.csv', columns={'works': Categorical([0, 1])})\n"
    )
    copy = shutil.copytree(first, tmp_path / "copy")
    command = ["release", "test_it.py", "--synth=mst", "--eps=1", "--output=out.csv"]
    monkeypatch.chdir(first)
    assert main([*command, "--budget=2"]) == 0
    monkeypatch.chdir(copy)
    shutil.rmtree(first)
    assert main(command) == 0
    assert f"same table under {first / 'survey-ledger.json'}" in capsys.readouterr().out
    assert "over the 2 releases" in Path("out.csv.privacy.md").read_text("utf-8")


@pytest.mark.parametrize(
    "again",
    [
        lambda path: study(path, "renamed"),
        lambda path: study(shutil.copy(path, path.with_name("copy.csv")), "copy", ["children"]),
        lambda path: study(saved(path.with_name("resaved.csv"), sep=";"), "resaved"),
        lambda path: study(FRAME, "loaded"),
        lambda path: study(saved(path, FRAME[1:])),
    ],
    ids=["new id", "copied file and other columns", "saved anew", "in memory", "edited"],
)
def test_the_same_table_is_counted_on(tmp_path, user_data, again):
    path = saved(tmp_path / "survey.csv")
    spends(study(path))
    forget_the_folder(user_data)
    assert spends(again(path)) == 2


def test_a_frame_is_known_under_other_columns_whatever_else_it_holds():
    frame = FRAME.assign(tags=[[at] * (at % 3) for at in range(len(FRAME))])
    assert [spends(study(frame)), spends(study(frame, "other", ["children"]))] == [1, 2]


def test_another_table_or_unit_is_not_charged(tmp_path, user_data):
    path = saved(tmp_path / "survey.csv")
    spends(study(path), budget=1)
    forget_the_folder(user_data)
    assert spends(study(saved(tmp_path / "unrelated.csv", people(300, seed=1)))) == 1
    assert spends(study(path, "homes", unit=Unit("home", max_rows=1))) == 1
    assert spends(study(saved(path, people(300, seed=2)), "next_wave")) == 1


def test_two_copies_share_one_budget_and_a_refusal_says_what_to_do(tmp_path, user_data):
    first, second, third = (study(FRAME, name) for name in ("first", "second", "third"))
    assert [spends(first, budget=3), spends(second), spends(first)] == [1, 2, 3]
    share = recording(share=lambda table: table.works.mean())
    with pytest.raises(SynrdError, match=r"give --raise-budget=4\. .*first-ledger\.json"):
        verify(third, release=people(300, seed=1), eps=1, findings=[share])
    with pytest.raises(SynrdError, match="would pass the budget of 3") as refusal:
        spends(third, ledger=tmp_path / "named.json")
    assert not [*tmp_path.glob("*.json"), *user_data.rglob("third-ledger.json")]
    for path in str(refusal.value).split("delete ")[1].split():
        Path(path).unlink()
    assert spends(third) == 1


def test_trials_that_name_a_new_ledger_each_stay_apart(tmp_path):
    assert spends(study(FRAME, "unnamed")) == 1
    for name in ("first", "second"):
        assert spends(study(FRAME, name), ledger=tmp_path / f"{name}.json", budget=1) == 1
    assert spends(study(FRAME, "unnamed"), ledger=tmp_path / "later.json") == 2
    assert spends(study(FRAME, "copy")) == 3


def test_only_private_files_tell_of_the_table(user_data):
    spends(study(FRAME))
    private = list((user_data / "ledgers/tables").glob("*.json"))
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [*private, private[0].parent]}
    assert modes == {0o600, 0o700}
    text = (user_data / "ledgers/survey-ledger.json").read_text()
    assert set(json.loads(text)) == {"format", "study", "unit", "releases", "released", "checksum"}
    assert not any(path.stem in text for path in private)


def test_a_data_folder_that_cannot_be_written_to_stops_nothing(user_data, caplog):
    (user_data / "ledgers").mkdir()
    (user_data / "ledgers/tables").touch()
    assert [spends(study(FRAME)), spends(study(FRAME))] == [1, 2]
    assert caplog.text.count("will not know of this spend") == 2
