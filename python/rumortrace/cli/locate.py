"""Name the source of each cascade."""

import argparse
from typing import Any

from .._core import VIEWS, Result
from ..io.writing import kind_of
from ..report.tables import RESULT_KINDS, write_results
from . import options
from .console import Console


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_json(parser)
    parser.add_argument(
        "-o", "--out", help="write the results to a .jsonl, .csv, .tsv, .parquet, .arrow or .gexf file instead"
    )
    parser.add_argument("--html", metavar="FILE", help="also write a report that opens in a browser, with no network")
    parser.add_argument(
        "--group-by", choices=["cascade", "claim"], help="claim: one result for all cascades that carry one claim"
    )
    parser.add_argument(
        "--claim-threshold", type=float, metavar="T", help="how alike their wording must be, up to 1 (default: 0.25)"
    )
    parser.add_argument("--view", choices=VIEWS, default="full", help="hide part of the evidence first (default: full)")
    options.add_seed(parser)
    options.add_locator(parser)


#: The least width of each column that may give way on a narrow terminal, the first to go first.
LEAST = {"stage": 6, "cascade": 12, "unseen source": 13, "reason": 30, "text": 12, "account": 15, "source": 19}
LONGEST_TEXT = 200


def summary(result: Result) -> dict[str, Any]:
    words = " ".join((result.text or "").split())
    row = {
        "cascade": result.cascade,
        "posts": result.posts,
        "source": result.source,
        "account": result.handle or result.user,
        "probability": result.probability,
        "unseen source": result.source_absent,
        "stage": result.stage,
        "basis": result.basis + (", uncertain" if result.uncertain else ""),
    }
    if result.candidate_set is not None:
        row["set size"] = len(result.candidate_set)
    text = words[: LONGEST_TEXT - 1] + "…" if len(words) > LONGEST_TEXT else words or None
    return row | {"text": text if result.observed else "(absent)", "reason": result.reason}


def run(args: argparse.Namespace, console: Console) -> None:
    kind_of(args.out, RESULT_KINDS)
    locator = options.make_locator(args, console)
    cascades = options.read_inputs(args, console)
    with console.progress("ranking", "cascades") as progress:
        results = locator.locate(
            cascades,
            view=args.view,
            seed=args.seed,
            group_by=args.group_by,
            claim_threshold=args.claim_threshold,
            progress=progress,
        )
    if args.html:
        from ..report.page import write_html

        write_html(results, args.html)
    if args.out or args.json:
        write_results(results, args.out)
    else:
        console.table([summary(result) for result in sorted(results, key=lambda result: -result.posts)], LEAST)
