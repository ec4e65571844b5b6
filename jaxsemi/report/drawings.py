"""What the page's script needs to draw one graph: a structural formula, or nodes and links."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import shortest_path

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import depiction
from jaxsemi.diagnostics.explanations import node_ids

MAX_NODES, MAX_LINKS = 80, 200
_STEREO = np.array(["", "R", "S", "", ""])
_BOND_LINES = {2: 2, 3: 3, 12: 1.5}  # by RDKit's number of the type


def drawing(
    graph: GraphSet, directed: bool, importance: np.ndarray | None = None
) -> dict[str, Any]:
    """Of a large graph, the nodes nearest to its most important one, and the heaviest links.

    A link is its two ends and a width. The script lays out whatever has no positions.
    """
    size, kept = int(graph.sizes[0]), np.arange(graph.sizes[0])
    if size > MAX_NODES:
        centre = (graph.degrees if importance is None else np.abs(importance)).argmax()
        kept = np.argsort(shortest_path(graph.adjacency, "D", indices=centre), kind="stable")[
            :MAX_NODES
        ]
    place = np.full(size, -1)
    place[kept] = np.arange(len(kept))
    found: dict[str, Any] = {
        "size": size,
        "nodes": kept,
        "names": node_ids(graph)[kept].astype(str),
    }
    if graph.smiles is not None and size <= MAX_NODES:
        assert graph.edge_labels is not None and graph.stereo is not None
        (points, symbols), atoms = depiction(graph.smiles[0]), node_ids(graph)
        ends = np.column_stack(graph.adjacency.tocoo().coords)
        lines = [_BOND_LINES.get(kind, 1) for kind in graph.edge_labels.tolist()]
        marks = [symbols[atom] for atom in atoms]
        found |= {
            "points": points[atoms].round(2),
            "symbols": marks,
            "stereo": _STEREO[graph.stereo],
        }
        return found | {"links": np.column_stack([ends, lines])[ends[:, 0] < ends[:, 1]]}
    ends, values = graph.arcs if directed else graph.arcs.undirected()
    inside = np.flatnonzero((place[ends] >= 0).all(1))
    weights = np.abs(values[inside, 0]) if values.shape[1] else np.zeros(len(inside))
    widths = np.sqrt(weights / (weights.max(initial=0) or 1)).round(2)
    heaviest = np.lexsort((place[ends[inside]].min(1), -weights))[:MAX_LINKS]
    links = np.column_stack([place[ends[inside]], widths])[heaviest]
    return found | {"links": links, "directed": directed, "cut": len(links) < len(ends)}
