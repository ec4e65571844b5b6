"""What `jaxsemi inspect` counts."""

from typing import Any

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import are_measurements, encode_labels


def describe(graphs: GraphSet) -> dict[str, Any]:
    """Counts of graphs, nodes, edges, features and classes."""
    classes, codes = encode_labels(graphs.label_table[:, 0])
    measured = are_measurements(classes[codes[codes >= 0]]) and not graphs.task
    columns = zip(graphs.schema.node_labels, graphs.node_labels.T, strict=True)
    return {
        "graphs": len(graphs),
        "nodes": int(graphs.offsets[-1]),
        "edges": int(graphs.edge_counts.sum()),
        "largest_graph": int(graphs.sizes.max(initial=0)),
        "self_loops_dropped": graphs.self_loops,
        "node_labels": {name: len(np.unique(column)) for name, column in columns},
        "node_attributes": len(graphs.schema.node_attributes),
        "edge_labels": 0 if graphs.edge_labels is None else len(np.unique(graphs.edge_labels)),
        "edge_values": len(graphs.schema.edge_values),
        "classes": {}
        if measured
        else dict(zip(classes, np.bincount(codes[codes >= 0]).tolist(), strict=True)),
        "measurements": int(measured * (codes >= 0).sum()),
        "unlabelled": int((codes < 0).sum()),
        "unusable": dict(graphs.unusable),
    }
