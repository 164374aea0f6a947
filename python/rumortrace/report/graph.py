"""Results as a NetworkX graph, and as GEXF for Gephi."""

import re
from collections.abc import Iterable
from typing import Any

from .._core import Result
from ..arguments import StrPath
from ..extras import require
from ..io.saving import replacing

#: XML 1.0 cannot hold these at all.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(results: Iterable[Result]) -> Any:
    """A node `(cascade, id)` for each post, and an edge from parent to child. A link of unknown direction
    runs both ways. Each later start of a claim hangs from its origin by an edge of the kind `claim`."""
    graph = require("networkx", "graphs").DiGraph()
    for result in results:
        shares = {candidate.id: candidate.probability for candidate in result.candidates}
        for place, cascade in enumerate(result.subject):
            nodes, (parents, links) = cascade.nodes(), cascade.edges()
            keys = [(cascade.name, node.id) for node in nodes]
            for key, node in zip(keys, nodes, strict=True):
                facts = {
                    "user": node.user,
                    "text": node.text or None,
                    "time": node.time,
                    "probability": None if place else shares.get(node.id),
                }
                known = {name: value for name, value in facts.items() if value is not None}
                graph.add_node(
                    key,
                    label=node.id,
                    cascade=result.cascade,
                    observed=node.observed,
                    is_source=not place and node.id == result.source,
                    **known,
                )
            graph.add_edges_from(((keys[a], keys[b]) for a, b in parents), kind="parent")
            graph.add_edges_from(((keys[a], keys[b]) for pair in links for a, b in (pair, pair[::-1])), kind="link")
        for start in result.later_starts or ():
            graph.add_edge((result.subject[0].name, result.source), (start["cascade"], start["source"]), kind="claim")
    return graph


def write_gexf(results: Iterable[Result], path: StrPath) -> None:
    networkx = require("networkx", "graphs")
    graph = networkx.convert_node_labels_to_integers(to_networkx(results))
    for _, facts in graph.nodes(data=True):
        facts.update({name: NOT_XML.sub("\ufffd", value) for name, value in facts.items() if isinstance(value, str)})
    with replacing(path) as file:
        networkx.write_gexf(graph, file)
