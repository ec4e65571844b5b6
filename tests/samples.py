"""Small collections that several test modules use."""

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import canonical
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.targets.classes import Classes
from jaxsemi.targets.columns import Target


def random_graphs(count=12, seed=0, *, sizes=(1, 12), labels=3, attributes=0, edge_labels=0):
    """Sparse random graphs of two classes, "a" and "b". Those of class "b" are denser."""
    rng = np.random.default_rng(seed)
    sizes, dense = rng.integers(*sizes, count), np.arange(count) % 2
    starts, nodes = np.cumsum(sizes) - sizes, sizes.sum()
    edges = np.concatenate(
        [
            start + rng.integers(0, size, (size * (1 + 2 * more) - 1, 2))
            for start, size, more in zip(starts, sizes, dense, strict=True)
        ]
    )
    return GraphSet.from_edges(
        sizes,
        edges,
        node_labels=rng.integers(0, labels, nodes) if labels else None,
        node_attributes=rng.integers(0, 2, (nodes, attributes)) * 1.5,
        edge_labels=rng.integers(0, edge_labels, len(edges)) if edge_labels else None,
        labels=np.array(["a", "b"])[dense].tolist(),
    )


def shuffle_nodes(graphs, seed=0):
    """The same graphs, with the nodes of each in another order."""
    noise = np.random.default_rng(seed).random(graphs.offsets[-1])
    order = np.lexsort((noise, graphs.graph_of_node))
    cells = graphs.adjacency.tocoo()
    return GraphSet.from_edges(
        graphs.sizes,
        np.argsort(order)[np.stack(cells.coords, axis=1)],
        node_labels=graphs.node_labels[order],
        node_attributes=graphs.node_attributes[order],
        edge_labels=graphs.edge_labels,
        labels=graphs.labels,
    )


# Tests that share these settings and sizes share compiled programs too.
TINY = {"width": 8, "alpha_gin": 2, "clusters": 3}


def one_batch(graphs, *, merge=True, steps_per_octave=32, smallest=0):
    """All of the graphs in one padded batch, in order, and their encoding."""
    encoding = Encoding.of(graphs)
    packer, everything = Packer(fold(graphs, encoding, merge=merge)), np.arange(len(graphs))
    room = packer.capacity(np.maximum(packer.need(everything), smallest), steps_per_octave)
    return packer.pack(everything, room), encoding


def classes(codes, count=None):
    """A target from codes, with -1 where unlabelled."""
    codes = np.asarray(codes)
    return Target(Classes(np.arange(count or max(codes.max() + 1, 2))), codes.clip(0), codes >= 0)


def molecules(count, seed=0):
    """Distinct invented molecules: a ring, and up to three chains with groups on them."""
    rng, found = np.random.default_rng(seed), {}
    rings = [
        "c1cc({})c({})cc1",
        "C1CC({})C({})CC1",
        "c1nc({})c({})n1",
        "C1CN({})C({})C1",
        "c1cc({})nc({})c1",
    ]
    links = ["", "C", "CC", "CCC", "C(C)", "CO", "CN", "C(=O)N", "CSC", "C=C", "c2ccc(cc2)"]
    groups = ["C", "CO", "CN", "CF", "CCl", "C(=O)O", "C#N", "CBr", "C(F)(F)F", "COC"]
    while len(found) < count:
        chains = [rng.choice(links) + rng.choice(links[:-1]) + rng.choice(groups) for _ in range(3)]
        smiles = rng.choice(rings).format(*chains[:2]) + chains[2]
        found[canonical(smiles)] = smiles
    return list(found.values())


def trees(count, seed=0, sizes=(10, 20)):
    """Random trees as (parent, child) pairs, with node 0 for the root."""
    rng = np.random.default_rng(seed)
    return [
        [(int(rng.integers(i)), i) for i in range(1, rng.integers(*sizes))] for _ in range(count)
    ]


def first(labels, count):
    """With all but the first few hidden."""
    return np.where(np.arange(len(labels)) < count, np.array(labels, object), None)
