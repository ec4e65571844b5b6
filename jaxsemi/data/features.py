"""Named features of nodes and edges become labels and attributes that mean the same anywhere.

Saved models hold these codes: changing a hash changes the model format.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np
from jaxtyping import Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.tables import plain_name
from jaxsemi.data.values import plain_value

EDGE_LABEL_NAMES = ("edge_label", "edge_type", "bond_type", "type")


def is_label_name(name: str) -> bool:
    """Whether a feature's name says that its values are categories, even if they are numbers."""
    return bool(re.fullmatch(r"(.*_)?(label|type|tag|kind|category)s?", plain_name(name)))


class Codebook(dict[int, int]):
    """Turns text into codes, and notes for each code that of the same text in lower case."""

    def __call__(self, values: Iterable[Any]) -> Int[np.ndarray, "values"]:
        """A 64-bit hash of each value's text. 1 and 1.0 are equal, as are all missing values."""
        texts = ["" if value is None else str(value) for value in values]
        plain = {text: plain_value(text) or "" for text in set(texts)}
        self |= {_hash(t): _hash(t.casefold()) for t in plain.values() if t != t.casefold()}
        code_of = {text: _hash(key) for text, key in plain.items()}
        return np.fromiter(map(code_of.get, texts), np.int64, len(texts))


def row_codes(table: Int[np.ndarray, "rows columns"]) -> Int[np.ndarray, "rows"]:
    """One label for each row of several: the label itself where there is just one."""
    codes = np.zeros(len(table), np.int64)
    for column in table.T:
        codes = codes * 0x2545F4914F6CDD1D + column.astype(np.int64)
    return codes


def with_node_features(
    graphs: GraphSet, labels: Mapping[str, np.ndarray], attributes: Mapping[str, np.ndarray]
) -> GraphSet:
    """The graphs with these columns, which are put in the order of their names."""

    def table(columns: Mapping[str, np.ndarray], dtype: type) -> np.ndarray:
        rows: np.ndarray = np.array([columns[name] for name in sorted(columns)], dtype)
        return np.ascontiguousarray(rows.reshape(len(columns), graphs.offsets[-1]).T)

    return replace(
        graphs,
        node_labels=table(labels, np.int64),
        node_attributes=table(attributes, np.float64),
        schema=graphs.schema._replace(
            node_labels=tuple(sorted(labels)), node_attributes=tuple(sorted(attributes))
        ),
    )


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)
