"""Time each stage on your own cascades: latency per graph, throughput and peak memory."""

import argparse
import time

from .._core import VIEWS, Error
from . import options
from .console import Console


def sizes(text: str) -> list[int]:
    return [int(size) for size in text.split(",")]


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_json(parser)
    parser.add_argument(
        "--batch-size", type=sizes, default=[1, 64], metavar="N,N", help="cascades in a call (default: 1,64)"
    )
    parser.add_argument("--view", choices=VIEWS, help="default: full, or blind if the record settles every cascade")
    parser.add_argument("--seconds", type=float, default=1.0, help="the most time for each row (default: 1)")
    options.add_locator(parser)
    parser.epilog = "--device takes several, with commas: cpu,cuda"


def run(args: argparse.Namespace, console: Console) -> None:
    if min(args.batch_size) < 1:
        raise Error("a batch holds at least one cascade")
    from ..evaluation.timing import peak_memory, reset_peak_memory, time_stages

    reset_peak_memory()
    start = time.perf_counter()
    cascades = options.read_inputs(args, console)
    spent = time.perf_counter() - start
    if not cascades:
        raise Error("there are no cascades to time")
    read = {
        "device": "cpu",
        "batch": len(cascades),
        "stage": "read",
        "calls": 1,
        **dict.fromkeys(["p50 us", "p95 us", "p99 us"]),
    }
    rows = [
        read
        | {"cascades/s": len(cascades) / spent, "posts/s": sum(map(len, cascades)) / spent, "peak MB": peak_memory()}
    ]
    if args.view is None and "inferred" not in cascades.bases():
        console.say("the record settles every cascade, so they are timed in the blind view; see --view")
        args.view = "blind"
    cascades = cascades.view(args.view or "full")
    for device in args.device.split(","):
        rows += time_stages(cascades, options.make_locator(args, console, device=device), args.batch_size, args.seconds)
    console.rows(rows, args.json)
