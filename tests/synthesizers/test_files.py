"""`files:`: tables made elsewhere are cut up, and never resampled."""

import pytest

from synrd_pytest.errors import FitError, SynrdError, TableMissing
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import JOB, all_rows, job, make_table


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "toy").mkdir()
    return tmp_path / "toy"


@pytest.fixture
def files(tmp_path):
    return resolve(f"files:{tmp_path}", {})


@pytest.mark.parametrize(
    ("rows", "lengths"), [(15, [15]), (40, [40]), (99, [40, 40]), (500, [40, 40, 40])]
)
def test_a_file_is_cut_into_whole_tables(folder, files, rows, lengths):
    made = make_table(rows)
    made.iloc[:, ::-1].to_csv(folder / "a.csv", index=False)
    draw = files.draw(JOB)
    assert [len(table) for table in draw.tables(JOB)] == lengths
    assert all_rows(draw).wage.is_unique
    assert len(all_rows(draw).merge(made)) == sum(lengths)


def test_each_file_is_a_fit_in_natural_order(folder, files):
    make_table(2).to_parquet(folder / "fit2.parquet")
    make_table(10).to_csv(folder / "fit10.csv", index=False)
    for other in ("README.md", ".fit1.csv", "fit10.csv.answers.csv"):
        (folder / other).touch()
    assert (files.fits("toy", 5), files.fits("toy", 1)) == (2, 1)
    assert [len(files.draw(job(fit=fit)).arrays[0]) for fit in (0, 1)] == [2, 10]
    assert files.code_version() is None


def test_only_a_study_without_a_folder_is_skipped(folder, files):
    with pytest.raises(TableMissing, match=r"there is no folder .*other"):
        files.fits("other", 5)
    with pytest.raises(SynrdError, match="holds no table") as caught:
        files.fits("toy", 5)
    assert not isinstance(caught.value, TableMissing)


@pytest.mark.parametrize(
    ("rows", "message"), [("", "no rows"), ("east,1,0.5\n", "'east' is outside the domain")]
)
def test_a_bad_file_fails_its_fit(folder, files, rows, message):
    (folder / "bad.csv").write_text(f"region,age,wage\n{rows}")
    with pytest.raises(FitError, match=rf"bad\.csv.*{message}"):
        files.draw(JOB)
