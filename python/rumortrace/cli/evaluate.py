"""Score a model on complete or labelled cascades, beside simple methods."""

import argparse

from .._core import VIEWS
from . import options
from .console import Console


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_json(parser)
    parser.add_argument("--view", choices=VIEWS, action="append", help="may be repeated (default: blind)")
    parser.add_argument("--sample", type=options.whole, metavar="N", help="score only N cascades, drawn by the seed")
    parser.add_argument("--plot", metavar="FILE", help="also draw Hit@1 with its intervals, as PNG, SVG or PDF")
    options.add_seed(parser)
    options.add_locator(parser)


def run(args: argparse.Namespace, console: Console) -> None:
    from ..evaluation import evaluate

    locator = options.make_locator(args, console)
    cascades = options.read_inputs(args, console)
    with console.progress("scoring", "steps") as progress:
        rows = evaluate(
            cascades, locator, args.view or ["blind"], seed=args.seed, sample=args.sample, progress=progress
        )
    if not args.sample and (left_out := len(cascades) - rows[0]["cascades"]):
        console.say(f"left out {left_out} of {len(cascades)} cascades, which have one post or no single known source")
    console.rows(rows, args.json)
    if args.plot:
        from ..evaluation import plots

        plots.methods(rows, args.plot)
