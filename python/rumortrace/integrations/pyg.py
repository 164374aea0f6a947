"""To and from PyTorch Geometric, and a PyG module as stage 1."""

import copy
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._core import Cascade, Cascades, Error
from ..arguments import AnyCascades, StrPath, as_cascades
from ..extras import require
from ..io.records import from_records
from ..kernels import Csr
from ..models import files, store
from ..models.base import Array, Config, Model, Output, no_noise, torch_device
from ..models.batch import Batch
from ..models.ops import Noise

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "pyg")
pyg = require("torch_geometric", "pyg")


def edge_index(graph: Csr) -> np.ndarray:
    return np.stack([graph.indices, np.repeat(np.arange(graph.count), np.diff(graph.ptr))]).astype(np.int64)


def _featuriser(features: Sequence[str] | None, given: int) -> Model:
    return Model(Config("pyg", 0, 0, **store.inputs(features, given)), {})


def to_pyg(cascades: AnyCascades, features: Sequence[str] | None = None) -> Any:
    """A `Data` for one cascade, or a list of them for several.

    Each has `x`, an undirected `edge_index`, `source_idx` (-1 if not known), `candidate`, `ids` and `name`.
    The features hold all the evidence that the cascades do, so take a view first to train on them.
    """
    if isinstance(cascades, Cascade):
        return to_pyg([cascades], features)[0]
    cascades = as_cascades(cascades)
    model = _featuriser(features, cascades[:1].vectors().shape[1])
    batch = model.batch(cascades)
    x, edges, candidate = map(torch.from_numpy, (model.inputs(batch), edge_index(batch.graph), batch.mask == 0))
    return [
        pyg.data.Data(
            x=x[start:end],
            edge_index=edges[:, batch.graph.ptr[start] : batch.graph.ptr[end]] - start,
            source_idx=torch.tensor([max(label, -1)]),
            candidate=candidate[start:end],
            ids=cascade.ids,
            name=cascade.name,
        )
        for cascade, label, (start, end) in zip(
            cascades, cascades.labels(), pairwise(batch.segments.ptr.tolist()), strict=True
        )
    ]


def from_pyg(graphs: Any | Iterable[Any]) -> Cascades:
    """Cascades from a `Data`, a `Batch`, a dataset or a list.

    An edge is a parent link, unless its reverse is there too. `x` is kept as the features `given`.
    `ids`, `name`, `source_idx`, `time`, `user` and `text` are used where present. The edges may be given as
    `edge_index` or as `adj_t`. A `time` for each edge dates the node that the edge leads to; with as many edges as
    nodes, it is taken for the nodes', as PyG takes it.
    """
    if isinstance(graphs, pyg.data.Data):
        graphs = graphs.to_data_list() if isinstance(graphs, pyg.data.Batch) else [graphs]
    built = []
    for number, data in enumerate(graphs):
        ids = [str(id_) for id_ in _listed(data.get("ids", range(data.num_nodes)))]
        name, source = data.get("name", number), int(data.get("source_idx", -1))
        rows = [
            {"cascade": name, "id": id_, "parent": [], "links": [], "is_source": i == source}
            for i, id_ in enumerate(ids)
        ]
        listed = _edges(data)
        edges, fields = (
            set(listed),
            {field: _listed(data[field]) for field in {"time", "user", "text"} & set(data.keys())},
        )
        if len(set(ids)) != data.num_nodes or not ids or any(not 0 <= end < len(ids) for edge in edges for end in edge):
            raise Error(f"graph {name}: expected at least one node, a distinct id for each, and edges among them")
        for a, b in edges:
            rows[b]["links" if (b, a) in edges else "parent"].append(ids[a])
        if "time" in fields and (times := _edge_times(data, fields["time"], listed)):
            fields["time"] = times
        for field, values in fields.items():
            if len(values) != len(ids):
                raise Error(f"graph {name}: `{field}` has {len(values)} values for {len(ids)} nodes")
            for row, value in zip(rows, values, strict=True):
                row[field] = value
        cascades = from_records(rows)
        if data.x is not None:
            place = {id_: index for index, id_ in enumerate(ids)}
            x = data.x.detach().cpu().float().reshape(len(ids), -1).numpy()
            cascades = cascades.with_vectors(x[[place[id_] for id_ in cascades[0].ids]])
        built.append(cascades[0])
    return Cascades(built)


def _edges(data: Any) -> list[tuple[int, int]]:
    if data.edge_index is not None:
        return list(map(tuple, data.edge_index.T.tolist()))
    if (transposed := data.get("adj_t")) is None:
        return []
    # torch_sparse's tensors have `coo`. A row of the transposed matrix is an edge's end, and a column its start.
    ends, starts = (
        transposed.coo()[:2] if hasattr(transposed, "coo") else transposed.to_sparse().coalesce().indices()[:2]
    )
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _edge_times(data: Any, times: list[Any], edges: list[tuple[int, int]]) -> list[Any] | None:
    """If `times` belong to the edges, each node's: that of the earliest one-way edge that leads to it."""
    if len(times) != len(edges) or len(times) == data.num_nodes:
        return None
    pairs, dated = set(edges), [None] * data.num_nodes
    for time, (start, end) in sorted(zip(times, edges, strict=True), reverse=True):
        if (end, start) not in pairs:
            dated[end] = time
    return dated


def _listed(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)


class PygDataset(pyg.data.InMemoryDataset):  # type: ignore[name-defined]
    """Cascades in one view as a PyG dataset. The default view hides the answer; `full` does not."""

    def __init__(
        self,
        cascades: AnyCascades,
        view: str = "blind",
        features: Sequence[str] | None = None,
        seed: int = 0,
        transform: Any = None,
    ) -> None:
        super().__init__(None, transform, log=False)
        self.data, self.slices = self.collate(to_pyg(as_cascades(cascades).view(view, seed), features))


class PygModel(Model):
    """Your own module as stage 1: `module(x, edge_index)` must give one score for each node.

    `PygModel.width(features)` is the width of `x`. Train it with `train(cascades, init=PygModel(module))`.
    """

    runs_in_core = False

    def __init__(self, module: torch.nn.Module, features: Sequence[str] | None = None, given: int = 0) -> None:
        super().__init__(_featuriser(features, given).config, {})
        self.module, self.device = copy.deepcopy(module).cpu(), torch.device("cpu")
        # A first call gives lazy layers their shapes, and finds a wrong output early.
        with torch.no_grad():
            self._score(torch.zeros(3, self.input_width), Csr([0, 1, 3, 4], [1, 0, 2, 1]))
        self.weights = dict(self.module.state_dict())

    @staticmethod
    def width(features: Sequence[str] | None = None, given: int = 0) -> int:
        return _featuriser(features, given).input_width

    def _score(self, x: torch.Tensor, graph: Csr, training: bool = False) -> torch.Tensor:
        scores = self.module.train(training)(x, self.put(edge_index(graph)))
        if scores.shape not in ((len(x),), (len(x), 1)):
            raise Error(
                f"the module must give one score for each node; for {len(x)} it gave shape {tuple(scores.shape)}"
            )
        return scores.reshape(-1)

    def forward(self, batch: Batch, noise: Noise = no_noise) -> Output:
        return Output(self._score(self.inputs(batch), batch.graph, noise is not no_noise))

    def parameters(self) -> dict[str, Array]:
        return {name: values for name, values in self.module.named_parameters() if values.requires_grad}

    def to(self, device: str | None) -> Self:
        moved = copy.copy(self)
        moved.config, moved.device = copy.deepcopy(self.config), torch_device(device or "cpu")
        moved.module = copy.deepcopy(self.module).to(moved.device)
        moved.weights = dict(moved.module.state_dict())
        return moved

    def load(self, path: StrPath) -> Self:
        """This module with the weights and calibration that `save` or `train` wrote."""
        header, arrays = files.read(path, "model")
        loaded = self.to(None)
        try:
            loaded.module.load_state_dict(
                {name: torch.from_numpy(files.as_array(values)) for name, values in arrays.items()}
            )
        except RuntimeError as error:
            raise Error(f"{path}: its weights do not fit this module ({error})") from error
        Model.__init__(loaded, Config(**header), loaded.weights)
        loaded.device = torch.device("cpu")
        return loaded
