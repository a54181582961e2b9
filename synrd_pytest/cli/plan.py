"""`synrd plan`: the rows, or the budget, that findings need."""

import argparse
import io
import json
import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from synrd_pytest.cli import choosing
from synrd_pytest.errors import SynrdError, TableMissing, describe
from synrd_pytest.parity.cell import Subject
from synrd_pytest.parity.labels import parse_epsilons
from synrd_pytest.parity.power import Design, Plan, make_plan
from synrd_pytest.parity.settings import Settings
from synrd_pytest.report import file, power
from synrd_pytest.study.findings import workload_of
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Synthesizer

_FEWEST_ROWS = 10
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_LOG_SECONDS = 20
_PROGRESS = "synrd plan: {n} of {total} fits, {remaining} left"


class _Number(NamedTuple):
    """A numeric option, read in the type of its default."""

    default: float
    valid: Callable[[float], bool]
    wanted: str
    help: str


_NUMBERS = {
    "target": _Number(0.8, lambda x: 0 < x <= 1, "a power above 0, up to 1", "the power wanted"),
    "fits": _Number(20, lambda x: x > 1, "a whole number above 1", "fits at each setting"),
    "bootstraps": _Number(5, lambda x: x > 0, "a whole number above 0", "tables from each fit"),
    "seed": _Number(Settings.seed, lambda x: True, "a whole number", "the seed of all others"),
    "delta": _Number(
        Settings.delta, lambda x: 0 < x < 1, "a number above 0 and below 1", "the privacy delta"
    ),
    "timeout": _Number(Settings.timeout, lambda x: x > 0, "a number above 0", "seconds a fit"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="a bundled study's id, or a findings file")
    for option, metavar, text in (
        ("--finding", "IDS", "findings, separated by commas (default: all that are scored)"),
        ("--synth", "NAME", "one synthesizer (default: mst)"),
        ("--option", "NAME.KEY=VALUE", "the synthesizer's own setting"),
        ("--rows", "SIZES", "counts, or multiples of the real size (default: 0.25x,0.5x,1x,2x)"),
        ("--eps", "BUDGETS", "numbers, e^-1, e^2, or paper (default: paper)"),
    ):
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=text)
    for name, number in _NUMBERS.items():
        text = f"{number.help} (default: {number.default:g})"
        parser.add_argument(f"--{name}", default=str(number.default), metavar="N", help=text)
    parser.add_argument(
        "--data", metavar="DIR", help="where tables are kept (default: SYNRD_DATA, or your cache)"
    )
    parser.add_argument("--json", type=Path, metavar="OUT", help="write the plan as JSON")
    parser.add_argument("--plot", type=Path, metavar="OUT", help="write a .png, .svg or .pdf plot")


def run(args: argparse.Namespace) -> int:
    """A target that is not reached is an answer. Only an error at some setting gives status 1."""
    numbers = {name: _number(name, getattr(args, name)) for name in _NUMBERS}
    settings = Settings(threshold=numbers.pop("target"), **numbers)
    epsilons = parse_epsilons(",".join(args.eps or ["paper"]))
    synthesizer = _synthesizer(args.synth, args.option)
    _check_outputs(args)
    with _quiet():
        offer = choosing.offer_of(args.study)
        asked = choosing.named(offer, _split(args.finding))
        study = offer.findings[0].study
        subject = Subject(study, _load(study, args.data), workload_of(offer.module))
        rows = _sizes(args.rows, len(subject.table))
        design = Design(subject, synthesizer, rows, epsilons, settings)
        design.check_limits()
        findings, left_out = choosing.holding(offer, asked, subject.table)
        if args.plot and len(findings) > power.MOST_PANELS:
            raise SynrdError(f"a plot holds {power.MOST_PANELS} findings; choose with --finding")
        # With one thread, sums come out the same on any number of cores.
        with threadpool_limits(limits=1), _Progress(design.fits) as progress:
            plan = make_plan(design, findings, left_out, progress.advance)
    points = [point for each in plan["findings"] for point in each["points"]]
    for point in points:
        point["error"] = point["error"] and point["error"].replace("--synrd-timeout", "--timeout")
    if all(point["error"] for point in points if point["epsilon"]):
        raise SynrdError(f"no setting gave a power: {points[0]['error']}")
    try:
        _write(plan, args.json, args.plot)
    finally:  # Neither a full disk nor a closed pipe may cost the other output.
        print(*power.lines(plan), sep="\n")
    return int(any(point["error"] for point in points))


def _number(name: str, text: str) -> Any:
    number = _NUMBERS[name]
    try:
        if number.valid(value := type(number.default)(text)):
            return value
    except ValueError:
        pass
    raise SynrdError(f"--{name} takes {number.wanted}, not {text!r}")


def _split(arguments: Sequence[str]) -> list[str]:
    """The words between commas, other than those in the brackets of a case's id."""
    return [word.strip() for text in arguments for word in re.split(r",(?![^\[]*\])", text)]


def _sizes(arguments: Sequence[str], real: int) -> list[int]:
    if not arguments:
        return [max(round(real * times), _FEWEST_ROWS) for times in (0.25, 0.5, 2)]
    sizes = []
    for word in _split(arguments):
        try:
            size = round(float(word[:-1]) * real) if word.endswith("x") else float(word)
        except (ValueError, OverflowError):
            size = math.nan
        if not (_FEWEST_ROWS <= size < math.inf and size == int(size)):
            raise SynrdError(
                f"--rows takes sizes of {_FEWEST_ROWS} rows or more, such as 500,2000,2x, "
                f"not {word!r}"
            )
        sizes.append(int(size))
    return sizes


def _synthesizer(names: Sequence[str], settings: Sequence[str]) -> Synthesizer:
    name, *others = names or ["mst"]
    if others or ("," in name and not name.startswith("cmd:")):
        raise SynrdError("--synth takes one synthesizer; make a plan for each")
    if name.startswith("files:"):
        raise SynrdError("a plan fits to new samples, which files: cannot do; try cmd:COMMAND")
    options = {}
    for text in settings:
        key, equals, value = text.removeprefix(f"{name}.").partition("=")
        if not (text.startswith(f"{name}.") and key and equals):
            raise SynrdError(f"--option takes {name}.KEY=VALUE, not {text!r}")
        options[key.strip()] = value.strip()
    return registry.resolve(name, options)


def _load(study: Study, folder: str | None) -> pd.DataFrame:
    try:
        return study.load(folder)
    except TableMissing:
        raise SynrdError(f"no table yet; run `synrd fetch {study.id}`") from None
    except SynrdError as error:
        raise SynrdError(str(error).replace("--synrd-download", "`synrd fetch`")) from None
    except Exception as error:
        raise SynrdError(f"study {study.id}: data= failed: {describe(error)}") from error


def _check_outputs(args: argparse.Namespace) -> None:
    if args.plot and args.plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise SynrdError(f"--plot takes a .png, .svg or .pdf file, not {args.plot}")
    taken = {Path(args.study).resolve()}
    for option, path in (("--json", args.json), ("--plot", args.plot)):
        if path is None:
            continue
        if path.resolve() in taken:
            raise SynrdError(f"{option} needs a file of its own, not {path}")
        taken.add(path.resolve())
        if path.is_dir():
            raise SynrdError(f"{option} takes a file, but {path} is a folder")
        folder = next(each for each in path.absolute().parents if each.exists())
        if not folder.is_dir():
            raise SynrdError(f"{option} cannot write {path}: {folder} is not a folder")
        if not os.access(path if path.exists() else folder, os.W_OK):
            raise SynrdError(f"{option} cannot write {path}: permission denied")


def _write(plan: Plan, json_path: Path | None, plot_path: Path | None) -> None:
    if json_path:
        file.write_text(json_path, json.dumps(plan, indent=1, allow_nan=False) + "\n")
    if plot_path:
        image = io.BytesIO()
        power.figure(plan).savefig(image, format=plot_path.suffix[1:].lower(), dpi=120)
        plot_path.parent.mkdir(parents=True, exist_ok=True)
        plot_path.write_bytes(image.getvalue())


@contextmanager
def _quiet() -> Iterator[None]:
    """Drop what findings print, which would come once for every table."""
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        yield


class _Progress:
    """Counts fits on standard error: in place on a terminal, and now and then in a log."""

    def __init__(self, total: int) -> None:
        self._done, self._total = 0, total
        self._started = self._shown = time.monotonic()
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def __enter__(self) -> "_Progress":
        if self._live:
            self._show()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def advance(self, fits: int) -> None:
        self._done += fits
        if self._live or time.monotonic() - self._shown > _LOG_SECONDS:
            self._show()

    def _show(self) -> None:
        self._shown = time.monotonic()
        seconds = self._shown - self._started
        text = tqdm.format_meter(self._done, self._total, seconds, bar_format=_PROGRESS)
        sys.stderr.write(f"\r{text}\x1b[K" if self._live else f"{text}\n")
        sys.stderr.flush()
