"""Text in another code page is never garbled in silence."""

import json
from pathlib import Path

import pandas as pd
import pytest

from synrd_pytest import Categorical, Integer, Study, synthesize
from synrd_pytest.cli import main
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files import read_table

CITIES = {"cp1250": "Łódź", "cp1251": "Москва", "shift_jis": "東京"}
AGE = {"age": Integer(0, 9)}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(encoding):
    frame = pd.DataFrame({"city": [CITIES[encoding], "Riga"] * 20, "age": [*range(10)] * 4})
    frame.to_csv("t.csv", index=False, encoding=encoding)
    return Path("t.csv").resolve()


@pytest.mark.parametrize("encoding", CITIES)
def test_init_names_the_encoding_once(capsys, encoding):
    main(["init", str(saved(encoding))])
    assert "".join(capsys.readouterr()).count("Windows-1252") == 1


def test_init_names_the_encoding_when_a_garbled_name_stops_it(capsys):
    Path("t.csv").write_text("płeć,age\n1,2\n", "cp1250")
    assert main(["init", "t.csv", "--columns=płeć"]) == 2
    assert "read as Windows-1252" in capsys.readouterr().err


def test_init_names_the_encoding_of_a_codebook(capsys):
    field = {"name": "city", "categories": [{"value": 1, "label": "Łódź"}, {"value": 2}]}
    Path("book.json").write_text(json.dumps({"fields": [field]}, ensure_ascii=False), "cp1250")
    Path("t.csv").write_text("city\n1\n2\n")
    assert main(["init", "t.csv", "--codebook=book.json"]) == 0
    assert "book.json: it is not UTF-8, so its text was read as" in capsys.readouterr().out


def test_a_study_warns_as_it_loads():
    with pytest.warns(UserWarning, match=r"t\.csv: .* read as Windows-1252"):
        Study("t", data=saved("cp1251"), columns=AGE).load()


def test_the_labels_of_a_stata_file_warn_too():
    frame = pd.DataFrame({"age": [1, 2]})
    frame.to_stata("t.dta", write_index=False, value_labels={"age": {1: "QQQQ"}})
    path = Path("t.dta").resolve()
    path.write_bytes(path.read_bytes().replace(b"QQQQ", "Łódź".encode("cp1250")))
    with pytest.warns(UserWarning, match=r"t\.dta: .* read as Windows-1252"):
        Study("t", data=path, columns=AGE).load()


@pytest.mark.release
def test_a_release_warns():
    study = Study("t", data=saved("cp1251"), columns=AGE)
    with pytest.warns(UserWarning, match="read as Windows-1252"):
        synthesize(study, synth="mst", eps=1, rows=10, ledger="ledger.json")


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", ["city", "płeć"])
def test_an_error_names_the_encoding_where_no_warning_is_shown(name):
    with pytest.raises(SynrdError, match="read as Windows-1252"):
        read_table(saved("cp1250"), Schema({name: Categorical(["Łódź", "Riga"])}))
