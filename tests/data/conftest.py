import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, exactly as given, to a file in the test's folder."""

    def write(text, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def edges_of():
    """The edges of a collection as sorted pairs, or as a dict from pair to label."""

    def edges_of(graphs, labels=False):
        pairs = list(zip(*(axis.tolist() for axis in graphs.adjacency.tocoo().coords), strict=True))
        assert sorted(pairs) == sorted((b, a) for a, b in pairs)
        if labels:
            return {p: v for p, v in zip(pairs, graphs.edge_labels, strict=True) if p[0] < p[1]}
        return [pair for pair in pairs if pair[0] < pair[1]]

    return edges_of
