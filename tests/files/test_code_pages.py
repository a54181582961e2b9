"""Text in another code page is never garbled in silence."""

import json
from pathlib import Path

import pandas as pd
import pytest

from synrd_pytest import Categorical, Study
from synrd_pytest.cli import main
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files import read_table

CITIES = {"cp1250": "Łódź", "cp1251": "Москва", "shift_jis": "東京"}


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
    assert "book.json: Some text was read as Windows-1252" in capsys.readouterr().out


@pytest.mark.filterwarnings("error")
def test_a_study_whose_declared_letters_are_read_loads_in_silence():
    Path("t.csv").write_text("city\nKöln\n", "cp1252")
    study = Study("t", data=Path("t.csv").resolve(), columns={"city": Categorical(["Köln"])})
    assert study.load().city.tolist() == ["Köln"]


@pytest.mark.parametrize("name", ["city", "płeć"])
def test_an_error_about_garbled_letters_names_the_encoding(name):
    with pytest.raises(SynrdError, match="read as Windows-1252"):
        read_table(saved("cp1250"), Schema({name: Categorical(["Łódź", "Riga"])}))
