"""Train a model on complete or labelled cascades."""

import argparse

from .._core import VIEWS
from . import options
from .console import Console


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_json(parser)
    parser.add_argument(
        "-o",
        "--out",
        default="model.safetensors",
        help="the model file; a stopped run resumes (default: model.safetensors)",
    )
    parser.add_argument(
        "--preset", choices=["default", "paper"], default="default", help="paper: the settings of TSR-RSD"
    )
    parser.add_argument("--init", metavar="MODEL", help="go on from this model file, or from `bundled`")
    group = parser.add_argument_group("settings, which override the preset's")
    group.add_argument("--architecture", help="tracer, gcn, sage or gat")
    group.add_argument(
        "--features",
        type=lambda text: text.split(","),
        help="some of structure,time,account,profile,text,content,bert,spacy",
    )
    group.add_argument("--view", dest="views", choices=[*VIEWS, "mixed"], action="append", help="may be repeated")
    group.add_argument(
        "--split", choices=["auto", "event", "cascade"], help="auto is by event where there are three or more"
    )
    group.add_argument("--validation", type=float, metavar="SHARE")
    group.add_argument("--test", type=float, metavar="SHARE", help="keep this share out, and score the model on it")
    group.add_argument("--device", help="cpu, cuda or cuda:N")
    for name in ("epochs", "patience", "batch-size", "seed"):
        group.add_argument(f"--{name}", type=options.whole)
    for name in ("learning-rate", "weight-decay", "dropout"):
        group.add_argument(f"--{name}", type=float)


def run(args: argparse.Namespace, console: Console) -> None:
    from ..evaluation import evaluate
    from ..locator import Locator
    from ..training import Settings, train
    from ..training.settings import resolve

    changes = {
        name: value for name, value in vars(args).items() if name in Settings.__dataclass_fields__ and value is not None
    }
    settings = resolve(args.preset, changes)
    cascades = options.read_inputs(args, console)
    model = train(cascades, args.out, init=args.init, preset=args.preset, report=console.say, **changes)
    console.say(f"wrote {args.out}")
    if settings.test:
        views = [view for view in settings.views if view != "mixed"] or ["blind", "sparse", "text"]
        console.rows(evaluate(settings.divide(cascades).test, Locator(model, device=settings.device), views), args.json)
