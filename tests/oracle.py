"""The paper's node scorers in PyG's own layers, with the weights of one of ours."""

import torch
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

LAYERS = {"gcn": GCNConv, "sage": SAGEConv, "gat": GATConv}
NAMES = {
    "gcn": {"weight": "lin.weight", "bias": "bias"},
    "sage": {"weight": "lin_l.weight", "bias": "lin_l.bias", "root": "lin_r.weight"},
    "gat": {"weight": "lin.weight", "bias": "bias", "source": "att_src", "target": "att_dst"},
}


class Scorer(torch.nn.Module):
    def __init__(self, architecture, inputs, dropout=0.0):
        super().__init__()
        self.layers = torch.nn.ModuleList(LAYERS[architecture](width, 128) for width in (inputs, 128))
        self.score, self.dropout = torch.nn.Linear(128, 1), torch.nn.Dropout(dropout)

    def forward(self, x, edge_index):
        for layer in self.layers:
            x = self.dropout(layer(x, edge_index).relu())
        return self.score(x).reshape(-1)


def counterpart(scorer, architecture, name):
    part, own = name.split(".")
    return scorer.get_parameter(name if part == "score" else f"layers.{part}.{NAMES[architecture][own]}")


def like(model, dropout=0.0):
    scorer = Scorer(model.config.architecture, model.input_width, dropout)
    for name, values in model.weights.items():
        parameter = counterpart(scorer, model.config.architecture, name)
        parameter.data = torch.tensor(values.T.copy()).reshape(parameter.shape)
    return scorer.eval()
