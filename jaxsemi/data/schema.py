"""How an input was turned into graphs. A model saves it, and new graphs are made to match."""

from typing import NamedTuple

from jaxsemi.records import stored


@stored("schema", "node_labels node_attributes edge_labels")
class Schema(NamedTuple):
    """What the nodes and edges of a collection carry."""

    node_labels: tuple[str, ...] = ()
    node_attributes: tuple[str, ...] = ()
    edge_labels: bool = False

    def __str__(self) -> str:
        return (
            f"{_listed('node label columns', self.node_labels)}, "
            f"{_listed('node attributes', self.node_attributes)} and "
            f"{'edge labels' if self.edge_labels else 'no edge labels'}"
        )


def _listed(kind: str, names: tuple[str, ...]) -> str:
    listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
    return f"{len(names)} {kind} ({listed})" if names else f"no {kind}"
