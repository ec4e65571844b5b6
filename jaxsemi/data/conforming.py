"""Which of a collection's features a model uses, and any graphs as that model must see them."""

import logging
import re
from dataclasses import replace

import numpy as np

from jaxsemi.data.arcs import Direction
from jaxsemi.data.features import row_codes
from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.molecules import from_smiles
from jaxsemi.data.schema import Names, Schema
from jaxsemi.errors import InputError

logger = logging.getLogger(__name__)

WEIGHT_NAMES = r"(edge_)?(weight|amount|value|distance|length|strength|correlation)s?"


def prepared(graphs: GraphSet) -> GraphSet:
    """The graphs as a new model sees them."""
    return conform(graphs, _schema_for(graphs))


def _schema_for(graphs: GraphSet) -> Schema:
    """The choices that depend on values. Training makes them once, and the model keeps them."""
    if graphs.direction == Direction.LISTING:
        logger.info(
            "Edges count as undirected, since the order of their ends follows the nodes' ids. "
            "If it is their direction, pass --directed."
        )
    schema, attributes = graphs.schema, graphs.node_attributes
    binary = _is_binary(attributes)
    one_hot = binary.sum() > 1 and len(np.unique(attributes[:, binary].sum(1))) == 1
    return schema._replace(
        edge_values=_telling_values(graphs),
        directed=graphs.direction >= Direction.MAYBE,
        one_hot=tuple(np.array(schema.node_attributes, object)[binary & one_hot]),
        fold_case=True,
    )


def conform(graphs: GraphSet, schema: Schema) -> GraphSet:
    """The graphs as a model that was trained on `schema` must see them."""
    if graphs.schema is schema:
        return graphs
    if graphs.smiles is not None and graphs.schema.parents and not schema.parents:
        graphs = from_smiles(graphs.smiles.tolist(), parents=False)
    if not graphs.adjacency.nnz:  # then they cannot show what edges carry
        edges = {"edge_labels": schema.edge_labels, "edge_values": schema.edge_values}
        graphs = replace(
            graphs,
            edge_labels=np.empty(0, np.int64) if schema.edge_labels else None,
            arc_counts=np.zeros(len(graphs), int),
            arc_ends=np.empty((0, 2), np.int32),
            arc_values=np.empty((0, len(schema.edge_values))),
            schema=graphs.schema._replace(**edges),  # type: ignore[arg-type]
        )
    has = graphs.schema

    def mismatch() -> InputError:
        return InputError(
            f"The model was trained on graphs with {schema}, but these have {has}. "
            "Give graphs with the same features."
        )

    def places(names: Names, wanted: Names) -> list[int]:
        """Further features do no harm, unless they are known only by their position."""
        spare = (name for name in names if name not in wanted)
        if set(wanted) - set(names) or any(re.fullmatch(r"\d+|x(\[\d+])?", n) for n in spare):
            raise mismatch()
        return [names.index(name) for name in wanted]

    if has.edge_labels != schema.edge_labels or (schema.parents and graphs.smiles is None):
        raise mismatch()
    if graphs.arc_ends is not None or schema.edge_values:
        values = graphs.arcs.values[:, places(has.edge_values, schema.edge_values)]
        direction = graphs.direction if schema.directed else Direction.NONE
        graphs = graphs.with_arcs(graphs.arcs._replace(values=values), direction)
    labels = graphs.node_labels.take(places(has.node_labels, schema.node_labels), 1)
    attributes = graphs.node_attributes.take(places(has.node_attributes, schema.node_attributes), 1)
    features, edge_labels = places(has.graph_features, schema.graph_features), graphs.edge_labels
    if schema.fold_case and graphs.folded:
        labels = _recoded(graphs, labels)
        edge_labels = None if edge_labels is None else _recoded(graphs, edge_labels)
    if schema.one_hot:
        hot = np.isin(schema.node_attributes, schema.one_hot)
        labels = np.column_stack([labels, row_codes(attributes[:, hot])])
        attributes = attributes[:, ~hot]
    return replace(
        graphs,
        schema=schema,
        node_labels=labels,
        node_attributes=attributes,
        edge_labels=edge_labels,
        features=graphs.features[:, features] if features and graphs.features is not None else None,
    )


def _telling_values(graphs: GraphSet) -> Names:
    """Those that vary. One that is fixed in each graph may be its label, unless a weight."""
    if not graphs.schema.edge_values or not graphs.adjacency.nnz:
        return ()
    ends, values = graphs.arcs
    changes, owners = values[1:] != values[:-1], graphs.graph_of_node[ends[:, 0]]
    named = [bool(re.fullmatch(WEIGHT_NAMES, name)) for name in graphs.schema.edge_values]
    telling = changes[owners[1:] == owners[:-1]].any(0) | (changes.any(0) & named)
    names = np.array(graphs.schema.edge_values, object)
    if (fixed := names[changes.any(0) & ~telling]).size:
        logger.info("Not used, as they are fixed within each graph: %s.", ", ".join(fixed))
    return tuple(names[telling & ~(_is_binary(values) & graphs.schema.edge_labels)])


def _is_binary(table: np.ndarray) -> np.ndarray:
    return ((table == 0) | (table == 1)).all(0)


def _recoded(graphs: GraphSet, codes: np.ndarray) -> np.ndarray:
    distinct, inverse = np.unique_inverse(codes)
    return np.array([graphs.folded.get(c, c) for c in distinct.tolist()], np.int64)[inverse]
