"""`synrd fairness`: the experiment of Kearns, Roth and Sharifi-Malvajerdi (2019)."""

import argparse
import io
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from synrd_pytest.aif import datasets
from synrd_pytest.aif.experiment import SHOWN_SPREADS, compare, markdown_table
from synrd_pytest.aif.figures import FIGURES
from synrd_pytest.aif.inputs import Floats
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import write_bytes
from synrd_pytest.options import DATA_HELP
from synrd_pytest.study import bundled
from synrd_pytest.study.download import is_sound
from synrd_pytest.study.sources import data_folder, table_path

STUDY = "kearns2019average"
# The allowed spreads of the paper's runs on each table.
PAPER_SPREADS = {
    "communities": [hundredths / 100 for hundredths in range(4, 45, 2)],
    "generated": [hundredths / 100 for hundredths in range(6, 35, 2)],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table",
        nargs="?",
        choices=list(PAPER_SPREADS),
        default="communities",
        help=f"Choose the table. The default, communities, needs `synrd fetch {STUDY}` first.",
    )
    parser.add_argument(
        "--spreads",
        metavar="LIST",
        help="Allow these spreads of the error rates, such as 0.1,0.2. "
        "The default is those of the paper.",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("fairness-figures"),
        metavar="DIR",
        help="Write the figures to this folder. The default is fairness-figures.",
    )
    parser.add_argument("--data", metavar="DIR", help=DATA_HELP)


def run(args: argparse.Namespace) -> int:
    """Print the experiment's table, and write its three figures."""
    chosen = None if args.spreads is None else _parse_spreads(args.spreads)
    if args.table == "generated":
        training, held_out = datasets.generated()
    else:
        training, held_out = datasets.communities(load_communities(args.data))
    try:
        args.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SynrdError(f"cannot make the folder {args.output}: {error.strerror}") from None

    spreads = chosen or PAPER_SPREADS[args.table]
    progress = tqdm(spreads, unit="spread", leave=False, disable=not sys.stderr.isatty())
    # Matrices this small are slower on several threads.
    with threadpool_limits(1):
        comparison = compare(training, held_out, progress)
    print(f"{args.table}: error / spread (the coin mixture's error at that spread)\n")
    print(markdown_table(comparison, chosen or SHOWN_SPREADS), end="\n\n")
    for name, plot in FIGURES.items():
        image, path = io.BytesIO(), args.output / f"aif-{args.table}-{name}.png"
        plot(comparison).savefig(image, format="png", dpi=90)
        try:
            write_bytes(path, image.getvalue())
        except OSError as error:
            raise SynrdError(f"cannot write {path}: {error.strerror}") from None
        print(f"Wrote {path}")
    return 0


def load_communities(folder: str | None) -> Floats:
    """Read the downloaded Communities and Crime table, or say how to get it."""
    study = bundled.module_of(STUDY).study
    if not is_sound(study, data_folder(folder)):
        path = table_path(STUDY, folder)
        state = "is damaged" if path.exists() else "is not downloaded"
        option = f" --data {folder}" if folder else ""
        raise SynrdError(
            f"the Communities and Crime table {state} ({path}); run `synrd fetch {STUDY}{option}`, "
            "or try `synrd fairness generated`, which needs no download"
        )
    return study.load(folder).to_numpy(dtype=float)


def _parse_spreads(text: str) -> list[float]:
    rule = f"--spreads takes numbers from 0.001 to 1, such as 0.1,0.2, not {text!r}"
    try:
        spreads = sorted({float(word) for word in text.split(",")})
    except ValueError:
        raise SynrdError(rule) from None
    if not all(0.001 <= spread <= 1 for spread in spreads):
        raise SynrdError(rule)
    return spreads
