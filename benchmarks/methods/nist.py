"""One year of NIST's national census excerpt: its releases, and their k-marginal scores."""

import json
import os
import runpy
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.release import rules
from benchmarks.runs import cost_of
from benchmarks.surveys import output_of

DELTA = 1e-5
STUDY = Path(__file__).with_name("census_study.py")
# NIST's sets of columns. DENSITY counts among the 21 and the 24, but is not released: it follows
# from PUMA, and the scorer looks it up, since the codebook does not give it.
TEN = "AGEP SEX MSP RAC1P HOUSING_TYPE OWN_RENT EDU PINCP_DECILE DVET DEYE"
TWENTY_ONE = (
    "PUMA AGEP SEX MSP HISP RAC1P NOC NPF HOUSING_TYPE OWN_RENT INDP_CAT EDU PINCP PINCP_DECILE "
    "POVPIP DVET DREM DPHY DEYE DEAR"
)
COLUMNS = {10: TEN, 21: TWENTY_ONE, 24: f"{TWENTY_ONE} INDP PWGTP WGTP"}


def add_options(parser):
    add = parser.add_argument
    add("--nist", type=Path, required=True, help="the folder of NIST's data_dictionary.json")
    add("--sdnist", required=True, help="a Python that has sdnist 2.3.0")
    add("--year", type=int, choices=[2018, 2019], default=2018, help="2018 (default) is for tuning")


@contextmanager
def opened(options):
    """The excerpt that the options name. All that is made from it goes when the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        root = options.nist.resolve()
        if options.year == 2018:
            root = _posing_as_2019(root, Path(folder, "nist"))
        yield Excerpt(root, options.sdnist, Path(folder))


class Excerpt:
    """`root` is laid out as sdnist wants it, and `folder` takes the releases."""

    def __init__(self, root, sdnist, folder):
        self.root, self.sdnist, self.folder = root, sdnist, folder
        self.table = root / "national" / "national2019.csv"
        self.codebook = root / "data_dictionary.json"

    def _declare(self, columns, breakdowns, table):
        os.environ["CENSUS"], os.environ["CENSUS_CODEBOOK"] = str(table), str(self.codebook)
        os.environ["CENSUS_COLUMNS"], os.environ["CENSUS_BREAKDOWNS"] = COLUMNS[columns], breakdowns

    def study(self, columns):
        """The study of so many columns, in this process."""
        self._declare(columns, "", self.table)
        return runpy.run_path(str(STUDY))["study"]

    def release(self, method, columns, breakdowns, epsilon=1, table=None):
        """The path of a new release by `synrd release`, and the cost of that whole command."""
        self._declare(columns, breakdowns, table or self.table)
        folder = tempfile.mkdtemp(dir=self.folder)
        # A copy, so that the ledger goes with the folder.
        file, path = shutil.copy(STUDY, folder), Path(folder, "released.parquet")
        asked = [f"--synth={method}", f"--eps={epsilon}", f"--delta={DELTA}", f"--output={path}"]
        return path, cost_of("-c", rules.COMMAND, "release", file, *asked)

    def scores(self, paths):
        """The k-marginal score of each Parquet file."""
        printed = output_of(self.sdnist, rules.HERE / "k_marginal.py", self.root, *paths)
        return list(map(float, printed.split()))


def _posing_as_2019(nist, root):
    """A folder in which the table of 2018 has a name that sdnist knows, and a schema."""
    (root / "national").mkdir(parents=True)
    for name in ("config.json", "data_dictionary.json", "mappings.json"):
        shutil.copy(nist / name, root)
    shutil.copy(nist / "national2018.csv", root / "national" / "national2019.csv")
    codebook = json.loads((nist / "data_dictionary.json").read_text("utf-8"))
    schema = {
        name: _sdnist_column(name, each.get("values", ["N"])) for name, each in codebook.items()
    }
    (root / "national" / "national2019.json").write_text(json.dumps({"schema": schema}), "utf-8")
    return root


def _sdnist_column(name, values):
    """What sdnist reads of a column's schema. A column that is no amount has `values`."""
    column = {"dtype": {"PUMA": "object", "DENSITY": "float64"}.get(name, "int64")}
    if "N" in values:
        column = {"dtype": "object", "has_null": True, "null_value": "N"}
    is_amount = "min" in values and name not in ("NOC", "NPF")
    return column | ({"min": values["min"]} if is_amount else {"values": list(values)})
