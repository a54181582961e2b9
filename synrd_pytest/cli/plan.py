"""`synrd plan`: the rows, or the budget, that findings need."""

import argparse
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import write_bytes, write_text
from synrd_pytest.options import (
    Options,
    add_options,
    checked,
    is_files,
    options_of,
    path_type,
    unlabelled,
)
from synrd_pytest.planning import choosing, release_advice
from synrd_pytest.planning import report as power
from synrd_pytest.planning.plan_file import PowerPlan, plans_in
from synrd_pytest.planning.power import Planner
from synrd_pytest.release.public_study import obstacle_to_release
from synrd_pytest.release.reads import Watch
from synrd_pytest.report import terminal
from synrd_pytest.report.outline import Section
from synrd_pytest.run.collecting import STUDY_HELP, collect
from synrd_pytest.run.loading import explaining_load
from synrd_pytest.run.outputs import check_outputs
from synrd_pytest.run.runner import Runner, open_runner

_FEWEST_ROWS = 10
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help=STUDY_HELP)
    for option, metavar, text in (
        ("--finding", "IDS", "Plan for these findings, separated by commas. The default is all."),
        (
            "--rows",
            "SIZES",
            "Try these numbers of rows. Each is a count, or a multiple of the real size. "
            "The default is 0.25x,0.5x,1x,2x.",
        ),
    ):
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=text)
    add_options(parser, "option", synth="mst", eps="paper", bootstraps="5")
    parser.add_argument(
        "--fits",
        type=checked(int, "a whole number above 1", lambda value: value > 1),
        default=20,
        metavar="N",
        help="Make this many fits for each method, budget and number of rows. "
        "The default is %(default)s.",
    )
    parser.add_argument(
        "--target",
        type=checked(float, "a power above 0, up to 1", lambda value: 0 < value <= 1),
        default=0.8,
        metavar="POWER",
        help="Aim for this power, which is the share of tables that keep a finding. "
        "The default is %(default)s.",
    )
    parser.add_argument(
        "--rate",
        choices=("conclusion", "tolerance"),
        default="conclusion",
        help="Choose the rate that must reach the target. With tolerance, a table counts only if "
        "the statistics keep their size. The default is %(default)s.",
    )
    for option, text in (
        ("--json", "Write the plan to this JSON file."),
        ("--plot", "Write a plot to this .png, .svg or .pdf file."),
    ):
        parser.add_argument(option, type=path_type, metavar="PATH", help=text)
    add_options(
        parser, "seed", "delta", "timeout", "outside", "data", "workers", "dask", "cache_size"
    )


def run(args: argparse.Namespace) -> int:
    """A target that is not reached is an answer. Only an error at some setting gives status 1."""
    options, plot = options_of(args), args.plot
    if any(map(is_files, options.synthesizers.values())):
        raise SynrdError("a plan fits to new samples, which files: cannot do; try cmd:COMMAND")
    settings = replace(options.settings, threshold=args.target)
    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise SynrdError(f"--plot takes a .png, .svg or .pdf file, not {plot}")
    check_outputs({"--json": options.json, "--plot": plot}, {"the study": Path(args.study)})
    with open_runner(replace(options, settings=settings)) as runner, _quiet():
        plan, refusal = _make_plan(args, runner)
    points = [p for one in plans_in(plan) for each in one["findings"] for p in each["points"]]
    if all(point["error"] for point in points if point["epsilon"]):
        raise SynrdError(f"no setting gave a power: {points[0]['error']}")
    try:
        _write(plan, options.json, plot)
    finally:  # Neither a full disk nor a closed pipe may cost the other output.
        advice = release_advice.outline(plan, _release_words(args, options), refusal)
        terminal.show([*power.outline(plan), Section("release", "", advice)], spaced=True)
    return int(any(point["error"] for point in points))


def _make_plan(args: argparse.Namespace, runner: Runner) -> tuple[PowerPlan, str | None]:
    """The plan, and why its study could not be released. That is also said before any fit."""
    watch = Watch()
    with watch.watching():
        collected = collect(args.study)
        if not collected.findings:
            raise SynrdError(f"{args.study} has no findings")
        asked = choosing.named(collected, _split(args.finding))
        with explaining_load(collected.study, runner.options.data):
            loaded = runner.load(collected.study, collected.declared)
    is_tolerance = args.rate == "tolerance"
    rows = _sizes(args.rows, len(loaded.units))
    planner = Planner(runner, loaded, rows, "tolerance_rate" if is_tolerance else "conclusion_rate")
    planner.check_limits()
    with watch.watching():
        real, left_out = choosing.holding(collected, asked, runner, loaded)
    for mistake in runner.behaviour(loaded, real).values():
        if isinstance(mistake, SynrdError):
            raise mistake
    if args.plot and len(real) * len(runner.synthesizers) > power.MOST_PANELS:
        raise SynrdError(f"a plot holds {power.MOST_PANELS} panels; choose with --finding")
    if refusal := obstacle_to_release(collected, watch):
        warning = f"warning: {collected.study.id} could not be released: {refusal}"
        print(f"synrd plan: {warning}", file=sys.stderr)
    return planner.plan(real, left_out), refusal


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


def _release_words(args: argparse.Namespace, options: Options) -> dict[str, list[str]]:
    """For each synthesizer, the arguments that its release must share with this plan."""
    shared = [f"--{name}={text}" for name in ("delta", "data") if (text := getattr(args, name))]
    words = {}
    for name, choice in options.synthesizers.items():
        spec = unlabelled(str(choice.spec))
        own = [f"--option={spec}.{key}={value}" for key, value in choice.options.items()]
        words[name] = [args.study, f"--synth={spec}", *own, *shared]
    return words


def _write(plan: PowerPlan, json_path: Path | None, plot_path: Path | None) -> None:
    private = plan["study"]["private"]
    if json_path:
        write_text(json_path, json.dumps(plan, indent=1, allow_nan=False) + "\n", private=private)
    if plot_path:
        image = io.BytesIO()
        power.figure(plan).savefig(image, format=plot_path.suffix[1:].lower(), dpi=120)
        write_bytes(plot_path, image.getvalue(), private=private)


@contextmanager
def _quiet() -> Iterator[None]:
    """Drop what findings print, which would come once for every table."""
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        yield
