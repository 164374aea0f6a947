"""Checks and times everything on a CUDA card: python bench/gpu.py [DATA] [--device cuda]

Without DATA, made-up cascades with the sizes of PHEME's and Weibo's stand in for the corpora.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

ROOT = Path(__file__).parent.parent
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]
import corpora  # noqa: E402
import oracle  # noqa: E402
import peers  # noqa: E402

import rumortrace as rt  # noqa: E402
from rumortrace import kernels, models  # noqa: E402
from rumortrace.cli.console import Console  # noqa: E402
from rumortrace.integrations.pyg import edge_index  # noqa: E402


class Card:
    def __init__(self, device: str) -> None:
        self.device, self.cuda = device, device != "cpu"
        big = torch.empty(2**26, device=device)
        #: Bytes a second of a plain copy.
        self.bandwidth = 2 * big.nbytes / self.seconds(big.clone)

    def seconds(self, run: Callable[[], object], calls: int = 10) -> float:
        rounds = []
        for _ in range(6):
            start = time.perf_counter()
            for _ in range(calls):
                run()
            if self.cuda:
                torch.cuda.synchronize()
            rounds.append((time.perf_counter() - start) / calls)
        return float(np.median(rounds[1:]))

    def replayed(self, run: Callable[[], object]) -> float | None:
        """As a CUDA graph. Capture fails if the step waits for the card, so this checks that too."""
        if not self.cuda:
            return None
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            run()
        return self.seconds(graph.replay) * 1e6

    def row(self, name: str, ours: Callable[[], object], ways: dict, moved: int | None, compiled: bool = True) -> dict:
        if compiled and self.cuda:
            ways |= {"torch.compile": torch.compile(list(ways.values())[-1 if len(ways) == 1 else 1])}
        own, theirs = self.seconds(ours), {peer: self.seconds(way) for peer, way in ways.items()}
        peer = min(theirs, key=theirs.get)
        return {
            "op": name,
            "us": own * 1e6,
            "as a CUDA graph": self.replayed(ours),
            "fastest peer": peer,
            "its us": theirs[peer] * 1e6,
            "ratio": theirs[peer] / own,
            "share of bandwidth": moved and moved / own / self.bandwidth,
        }


@torch.no_grad()
def timings(card: Card, name: str, cascades: rt.Cascades) -> list[dict]:
    ptr = torch.from_numpy(np.cumsum([0, *cascades.sizes()])).to(card.device)
    scores, targets = torch.randn(int(ptr[-1]), device=card.device), ptr.new_zeros(len(ptr) - 1)
    rows = [
        card.row(
            f"{op}, {name}",
            peers.ours(op, scores, ptr, targets),
            peers.peers(op, scores, ptr, targets),
            passes * scores.nbytes,
            op != "top-k gate",
        )
        for op, passes in (("softmax", 2), ("cross-entropy", 1), ("top-k gate", 1))
    ]
    features = models.store.COLUMN_KINDS
    batch = models.create("gcn", features).batch(cascades[: 4000 if name == "pheme" else 200].view("blind"))
    graph, edges = batch.graph, torch.from_numpy(edge_index(batch.graph)).to(card.device)
    x, h = torch.from_numpy(batch.x).to(card.device), torch.randn(graph.count, 128, device=card.device)
    sparse = torch.sparse_coo_tensor(
        edges.flip(0), torch.ones(graph.size, device=card.device), (graph.count,) * 2
    ).to_sparse_csr()
    ways = {
        "torch.sparse": lambda: sparse @ h,
        "index_add": lambda: torch.zeros_like(h).index_add_(0, edges[1], h[edges[0]]),
    }
    rows.append(card.row(f"aggregate, {name}", lambda: kernels.aggregate(h, graph), ways, 2 * h.nbytes))
    for architecture in oracle.LAYERS:
        model = models.create(architecture, features)
        peer, own = oracle.like(model).to(card.device), model.to(card.device)
        rows.append(
            card.row(
                f"{architecture}, {name}",
                lambda m=own: m.define(m.on_tensors(batch, x)),
                {"PyG": lambda m=peer: m(x, edges)},
                None,
                architecture == "gcn",
            )
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--device", default="cuda", help="cpu tries this script itself")
    args = parser.parse_args()
    locator = rt.Locator(device=args.device)
    print(torch.cuda.get_device_name() if args.device != "cpu" else "cpu", "torch", torch.__version__, flush=True)
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-k", args.device, "tests/test_kernels.py", "tests/test_models.py"],
        cwd=ROOT,
        check=True,
    )
    card, rows = Card(args.device), []
    for name, count, posts in (("pheme", 5000, 25), ("weibo", 2500, 600)):
        cascades = (
            corpora.read(args.data, name)
            if args.data
            else rt.simulate(count, posts, "sir") + rt.simulate(1, 30_000, "si", seed=1)
        )
        rows += timings(card, name, cascades)
        shown = cascades[:1000].view("blind")
        agreed = np.mean(
            [a.source == b.source for a, b in zip(locator.locate(shown), rt.Locator().locate(shown), strict=True)]
        )
        print(
            f"{name}: {len(shown) / card.seconds(lambda s=shown: locator.locate(s), 1):,.0f} cascades/s end to end; "
            f"{agreed:.1%} as on the CPU"
        )
    Console().table(rows)


if __name__ == "__main__":
    main()
