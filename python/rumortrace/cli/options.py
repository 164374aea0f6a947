"""Options that several commands share."""

import argparse
from typing import Any

from .._core import Cascades, Error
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
    group = parser.add_argument_group("the LLM, for uncertain cascades")
    group.add_argument("--llm", metavar="GGUF", help="a GGUF file, or a hub name such as Qwen/Qwen3-32B-GGUF")
    group.add_argument(
        "--budget", type=float, metavar="SHARE", help="send this share of the cascades, the least sure first"
    )
    group.add_argument(
        "--llm-mode", choices=["fast", "paper"], help="fused logits, or the paper's three calls (default: fast)"
    )
    group.add_argument(
        "--llm-explain", "--explain", action="store_true", default=None, help="in fast mode, also write why"
    )
    group.add_argument(
        "--llm-weight", type=float, metavar="W", help="its weight in the fusion (default: measured on probes)"
    )
    group.add_argument("--llm-fit", metavar="PATH", help="fit that weight on these complete cascades")
    group.add_argument("--llm-cache", metavar="FILE", help="keep its answers, so that a stopped run resumes")
    group.add_argument("--llm-context", type=whole, metavar="TOKENS", help="default: 4096")
    group.add_argument("--llm-threads", type=whole, metavar="N", help="default: half of the cores")
    group.add_argument("--llm-gpu-layers", type=int, metavar="N", help="-1 is all (default: all if there is a GPU)")
    group.add_argument("--llm-tensor-split", type=shares, metavar="A,B", help="each card's share of the layers")


def shares(text: str) -> list[float]:
    return [float(share) for share in text.split(",")]


def make_locator(args: argparse.Namespace, console: Console, **changes: Any) -> Locator:
    given = {name[4:]: value for name, value in vars(args).items() if name.startswith("llm_") and value is not None}
    fit_on, llm = given.pop("fit", None), None
    if args.llm:
        from ..llm import LLM

        llm = LLM(args.llm, **given)
    elif given or fit_on or args.budget is not None:
        raise Error("the LLM's options need --llm")
    names = ("device", "threads", "top_k", "threshold", "paper_gate", "budget", "coverage")
    locator = Locator(args.model, llm, **{name: getattr(args, name) for name in names} | changes)
    if llm and fit_on:
        view = args.view[0] if isinstance(args.view, list) else args.view
        with console.progress("fitting", "cascades") as progress:
            weight = llm.fit(
                read(fit_on, on_error=console.problem),
                locator,
                "text" if view in (None, "full") else view,
                progress=progress,
            )
        console.say(f"the fitted weight is {weight:.3f}; pass --llm-weight to use it again")
    return locator
