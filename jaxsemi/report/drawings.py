"""A picture of one graph: a structural formula, or nodes and links."""

from base64 import b64encode
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from jaxsemi.data.graphset import GraphSet
from jaxsemi.report.charts import Points, centred, principal_plane

MAX_NODES = 120


class Formula(NamedTuple):
    uri: str


class Diagram(NamedTuple):
    nodes: Points
    links: Float[np.ndarray, "links 2 2"]


def draw(graphs: GraphSet, index: int) -> Formula | Diagram:
    """Of a large graph, only the nodes nearest to its best connected one are drawn."""
    if graphs.smiles is not None and graphs.sizes[index] <= MAX_NODES:
        return _formula(graphs.smiles[index])
    nodes = slice(*graphs.offsets[index : index + 2])
    adjacency = graphs.adjacency[nodes, nodes]
    hops = shortest_path(adjacency, "D", indices=graphs.degrees[nodes].argmax())
    kept = np.argsort(hops, kind="stable")[:MAX_NODES]
    adjacency = adjacency[kept][:, kept]
    points = _layout(adjacency)
    return Diagram(points, points[np.column_stack(sp.triu(adjacency).coords)])


def _formula(smiles: str) -> Formula:
    from rdkit import Chem, rdBase
    from rdkit.Chem.Draw import rdMolDraw2D

    canvas = rdMolDraw2D.MolDraw2DSVG(240, 180)
    canvas.drawOptions().bondLineWidth = 1.4
    with rdBase.BlockLogs():
        canvas.DrawMolecule(Chem.MolFromSmiles(smiles))
    canvas.FinishDrawing()
    svg = canvas.GetDrawingText().encode()
    return Formula(f"data:image/svg+xml;base64,{b64encode(svg).decode()}")


def _layout(adjacency: sp.csr_array) -> Points:
    """Stress majorisation: each node moves to where the others, by their hops, would have it."""
    hops = shortest_path(adjacency, "D")
    hops = np.minimum(hops, hops[np.isfinite(hops)].max() + 1)  # loose parts stay in sight
    weights = np.divide(1, hops**2, out=np.eye(len(hops)), where=hops > 0)
    jitter = np.random.default_rng(0).normal(0, 0.05, (len(hops), 2))  # parts nodes that are twins
    points = principal_plane(hops) / np.sqrt(len(hops)) + jitter
    for _ in range(100):
        push = weights * hops / (cdist(points, points) + 1e-9)
        wanted = (weights - push) @ points + push.sum(1, keepdims=True) * points
        points = wanted / weights.sum(1, keepdims=True)
    return centred(points, np.ptp(points, axis=0).max())
