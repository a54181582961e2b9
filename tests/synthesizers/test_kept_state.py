"""Which changes to a user's modules and classes are noticed, and so cost a warm child."""

import importlib
import sys

import cloudpickle
import pytest

from synrd_pytest.processes.kept_state import KeptState

SOURCE = """
import copy, dataclasses, enum, functools, logging, re, threading, warnings
import numpy as np, pandas as pd
import kept_helper

RNG = None
COUNTS = {"lock": threading.Lock(), "by column": {}}
WEIGHTS = np.zeros(3)
PUBLIC = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
LOG, WORD = logging.getLogger("kept"), re.compile("a")
Mode = enum.Enum("Mode", "FAST SLOW")

@dataclasses.dataclass
class Budget:
    spent: float = 0.0

BUDGET = Budget()

@functools.cache
def compiled(size):
    return size

class Base:
    fits = 0

class Model(Base):
    tables = []
    def __init__(self, seen=[]):
        self.seen = seen
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "kept_model.py").write_text(SOURCE)
    (tmp_path / "kept_helper.py").write_text("CACHE = {}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("kept_model")
    del sys.modules["kept_model"], sys.modules["kept_helper"]


@pytest.mark.parametrize(
    "fit",
    [
        "RNG = np.random.default_rng(0)",
        "NEW = 1",
        "COUNTS['by column']['age'] = 3",
        "WEIGHTS[1] += 1",
        "PUBLIC.loc[0, 'a'] = 5",
        "BUDGET.spent += 1",
        "Base.fits += 1",
        "Model().tables.append(1)",
        "Model().seen.append(1)",
        "kept_helper.CACHE[1] = 2",
    ],
)
def test_a_change_is_noticed(module, fit):
    kept = KeptState(module.Model, "kept_model")
    assert not kept.has_changed()
    exec(fit, vars(module))
    assert kept.has_changed()


@pytest.mark.filterwarnings("default:slow")
def test_ordinary_use_is_no_change(module, recwarn):
    kept = KeptState(module.Model, "kept_model")
    fit = (
        "copy.deepcopy(Model()).own = 1; compiled(3); LOG.info('fit'); warnings.warn('slow');"
        "WORD.match('a'); Mode(1); PUBLIC.a.sum(); PUBLIC.groupby('b').size(); WEIGHTS.sum()"
    )
    exec(fit, vars(module))
    assert not kept.has_changed()


@pytest.mark.slow
def test_the_globals_of_a_class_from_a_notebook_are_watched():
    cell = {"__name__": "__main__"}
    exec("SEEN = []\nclass Model:\n    def fit(self): SEEN.append(1)", cell)
    cls = cloudpickle.loads(cloudpickle.dumps(cell["Model"]))
    kept = KeptState(cls, "__main__")
    assert not kept.has_changed()
    cls().fit()
    assert kept.has_changed()
