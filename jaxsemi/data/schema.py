"""How an input was turned into graphs. A model saves it, and new graphs are made to match."""

from typing import NamedTuple

from jaxsemi.records import stored

type Names = tuple[str, ...]


@stored(
    "schema",
    "node_labels node_attributes edge_labels edge_values graph_features "
    "directed one_hot fold_case parents",
)
class Schema(NamedTuple):
    """What the nodes, edges and graphs of a collection carry, and how that is to be read."""

    node_labels: Names = ()
    node_attributes: Names = ()
    edge_labels: bool = False
    edge_values: Names = ()
    graph_features: Names = ()
    directed: bool = False  # the order of an edge's ends may be looked at
    one_hot: Names = ()  # node attributes that together are one label
    fold_case: bool = False  # categories that differ only in letter case are one
    parents: bool = False  # molecules have lost their salts and charges

    def __str__(self) -> str:
        optional = {"edge values": self.edge_values, "feature columns": self.graph_features}
        parts = [
            _listed("node label columns", self.node_labels),
            _listed("node attributes", self.node_attributes),
            *(_listed(kind, names) for kind, names in optional.items() if names),
        ]
        return f"{', '.join(parts)} and {'edge labels' if self.edge_labels else 'no edge labels'}"


def _listed(kind: str, names: Names) -> str:
    listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
    return f"{len(names)} {kind} ({listed})" if names else f"no {kind}"
