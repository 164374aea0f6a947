"""Options that several commands share."""

import argparse
from typing import Any

from .._core import Cascades
from ..locator import Locator
from ..reading import read
from .console import Console


def whole(text: str) -> int:
    """A whole number that the core can hold."""
    if not 0 <= (number := int(text)) < 2**63:
        raise ValueError(text)
    return number


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a post table, or a corpus, event, thread or file")
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--article-as-root", action="store_true", help="FakeNewsNet as in the TSR-RSD paper: the article is the source"
    )


def read_inputs(args: argparse.Namespace, console: Console) -> Cascades:
    with console.progress("reading", "files") as progress:
        return read(
            args.paths,
            on_error=console.problem,
            on_skip=console.skipped,
            progress=progress,
            article_as_root=args.article_as_root,
        )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON lines instead of a table")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=whole, default=0, help="for every random choice (default: 0)")


def add_locator(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("ranking")
    group.add_argument("--model", help="a model file from `train` (default: the bundled model)")
    group.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N (default: cpu)")
    group.add_argument("--threads", type=whole, help="for ranking on the CPU (default: one for each core)")
    group.add_argument("--top-k", type=whole, default=5, metavar="K", help="candidates listed and gated (default: 5)")
    group.add_argument(
        "--threshold", type=float, default=1.2, help="the entropy above which an answer is uncertain (default: 1.2)"
    )
    group.add_argument(
        "--paper-gate", action="store_true", help="do not scale the threshold for fewer than five candidates"
    )
    group.add_argument(
        "--coverage", type=float, metavar="SHARE", help="add a set of candidates that holds the source this often"
    )


def make_locator(args: argparse.Namespace, **changes: Any) -> Locator:
    names = ("device", "threads", "top_k", "threshold", "paper_gate", "coverage")
    return Locator(args.model, **{name: getattr(args, name) for name in names} | changes)
