"""Follow JSON lines on standard input, and print each answer as it changes."""

import argparse
import signal
import sys

from .._core import Result
from ..extras import require
from ..io.reading import simulate
from ..io.saving import replacing
from ..pipeline.history import History
from ..report.tables import write_results
from . import options
from .console import Console


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="the output is always JSON lines")
    parser.add_argument(
        "--max-age",
        type=float,
        default=86400,
        metavar="SECONDS",
        help="finish a cascade after this long without a post (default: a day)",
    )
    parser.add_argument(
        "--max-rows",
        type=options.whole,
        default=2_000_000,
        metavar="N",
        help="finish the quietest cascades beyond this (default: 2000000)",
    )
    parser.add_argument(
        "--latency",
        type=float,
        default=0.01,
        metavar="SECONDS",
        help="gather posts this long before scoring (default: 0.01)",
    )
    parser.add_argument(
        "--checkpoint", metavar="FILE", help="keep the live cascades here, and take them up on the next start"
    )
    parser.add_argument("--checkpoint-every", type=float, default=10, metavar="SECONDS", help="default: 10")
    parser.add_argument("--learn", metavar="FILE", help="a saved history to use, which finished cascades are added to")
    parser.add_argument(
        "--queue",
        type=options.whole,
        default=100,
        metavar="N",
        help="cascades that may wait for the LLM (default: 100)",
    )
    parser.add_argument("--metrics-port", type=options.whole, metavar="PORT", help="serve Prometheus metrics")
    parser.add_argument("--metrics-address", default="127.0.0.1", metavar="ADDRESS", help="default: 127.0.0.1")
    parser.add_argument(
        "--metrics-file", metavar="FILE", help="write them here, at each checkpoint interval and at the end"
    )
    options.add_columns(parser)
    options.add_locator(parser)
    parser.set_defaults(paths=["-"])


def run(args: argparse.Namespace, console: Console) -> None:
    from ..monitor import Monitor
    from ..monitor.stream import Stream

    locator = options.make_locator(args, console)
    if args.learn:
        locator.history = locator.history or History()
        locator.history.join(args.learn)
    client = require("prometheus_client", "metrics") if args.metrics_port or args.metrics_file else None
    registry = client and client.CollectorRegistry()
    limits = {"max_age": args.max_age, "max_rows": args.max_rows, "latency": args.latency, "llm_queue": args.queue}
    monitor = Monitor(
        locator,
        learn=bool(args.learn),
        **options.reading(args, console),
        registry=registry,
        **limits,
    )
    if client and args.metrics_port:
        client.start_http_server(args.metrics_port, args.metrics_address, registry)
    stream = Stream(monitor, sys.stdin.fileno(), args.checkpoint, args.checkpoint_every)
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: stream.stop())
    # Loading the model takes a moment that the first open cascade should not wait for.
    locator.rank(simulate(1, 3, "si").view("blind"))

    def emit(results: list[Result]) -> None:
        if results:
            write_results(results, None)
            sys.stdout.flush()

    def save() -> None:
        if args.learn:
            monitor.save_history(args.learn)
        if client and args.metrics_file:
            with replacing(args.metrics_file, private=False) as file:
                file.write(client.generate_latest(registry))

    stream.run(emit, save)
    save()
    console.say(monitor.summary)
