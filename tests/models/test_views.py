"""The folded, sparse, padded networks against plain dense ones that know of none of that."""

from dataclasses import replace

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.scipy.special import entr

from jaxsemi.data.graphset import GraphSet
from jaxsemi.models.architecture import Architecture
from jaxsemi.models.diffpool import DiffPool
from tests.samples import one_batch, random_graphs

WIDTH, CLUSTERS = 6, 3
NODE_DATA = ("adjacency", "node_labels", "node_attributes", "edge_labels")


def norm(p, h):
    return (h - h.mean(0)) / jnp.sqrt(h.var(0) + 1e-5) * p["scale"] + p["bias"]


def linear(p, h):
    return h @ p["kernel"] + p.get("bias", 0)


def sage(p, h, a, from_edges=0, layers=None, damping=0.5):
    for i in range(3):
        around = (a @ h + from_edges) / (1 + a.sum(1, keepdims=True)) ** damping
        h = linear(p[f"Linear_{2 * i}"], h) + linear(p[f"Linear_{2 * i + 1}"], around)
        if layers is not None:
            layers.append(jax.nn.relu(h))
        h = norm(p[f"BatchNorm_{i}"], jax.nn.relu(h))
    return h


def plain_gin(p, h, a, from_edges, member):
    readouts = []
    for i in range(2):
        h = (h + a @ h + from_edges) / np.sqrt(1 + a.sum(1, keepdims=True))
        h = norm(p[f"BatchNorm_{i}"], linear(p[f"Linear_{2 * i}"], h))
        h = jax.nn.relu(linear(p[f"Linear_{2 * i + 1}"], jax.nn.relu(h)))
        readouts.append(member @ h / member.sum(1).mean())
    return jnp.hstack(readouts), 0


def plain_gcn(p, h, a, from_edges, member):
    readouts, d = [], (1 + a.sum(1, keepdims=True)) ** -0.5
    for i in range(3):
        h = linear(p[f"Linear_{i}"], (d * (a + np.eye(len(a))) * d.T) @ h + d * from_edges)
        h = jax.nn.relu(norm(p[f"BatchNorm_{i}"], h))
        readouts.append(member @ h / member.sum(1).mean())
    return jnp.hstack(readouts), 0


def plain_sage(p, h, a, from_edges, member):
    return member @ sage(p["SageStack_0"], h, a, from_edges) / member.sum(1).mean(), 0


def plain_diffpool(p, h, a, from_edges, member):
    z, s = sage(p["features"], h, a, from_edges, early := []), sage(p["assign"], h, a, from_edges)
    s, size = jax.nn.softmax(s), member.sum(1).mean()
    pooled_x, pooled_a, penalty = [], [], []
    for nodes in map(np.flatnonzero, member):
        own_s, own_a = s[nodes], a[np.ix_(nodes, nodes)]
        pooled_x.append(own_s.T @ z[nodes] / size)
        pooled_a.append(own_s.T @ own_a @ own_s / size)
        link = jnp.linalg.norm(own_a - own_s @ own_s.T) / len(nodes) ** 2
        penalty.append(link + 0.01 * entr(own_s).sum(1).mean())
    h = sage(p["pooled"], jnp.vstack(pooled_x), jax.scipy.linalg.block_diag(*pooled_a), damping=0)
    vectors = [h.reshape(len(member), CLUSTERS, -1).mean(1), *(member @ x / size for x in early)]
    return jnp.hstack(vectors), jnp.stack(penalty)


PLAIN = {"gin": plain_gin, "gcn": plain_gcn, "sage": plain_sage, "diffpool": plain_diffpool}


def plain(view, params, graphs, encoding):
    encoded, table = (
        encoding.encode(graphs),
        0.3 * params.tables[:, 0] + params.networks["shared"][0],
    )
    h = table[encoded.node_tokens].sum(1)
    if encoded.attributes.size:
        h += encoded.attributes @ params.networks["attributes_0"]
    from_edges = 0
    if encoded.edge_tokens is not None:
        from_edges = (
            jnp.zeros_like(h).at[graphs.adjacency.nonzero()[0]].add(table[encoded.edge_tokens])
        )
    member = (graphs.graph_of_node == np.arange(len(graphs))[:, None]).astype(float)
    a = graphs.adjacency.toarray().astype(float)
    vectors, penalty = PLAIN[view](params.networks["views_0"], h, a, from_edges, member)
    vectors = norm(params.networks["head_norm_0"], jnp.arcsinh(vectors))
    return jax.nn.log_softmax(linear(params.networks["head_0"], vectors)), penalty + jnp.zeros(
        len(graphs)
    )


def twice_in_one_graph(graph):
    two = GraphSet.concatenate([graph, graph])
    return replace(
        graph, **{name: getattr(two, name) for name in NODE_DATA}, offsets=two.offsets[::2]
    )


def random_params(networks, batch, tokens, seed):
    shapes = jax.eval_shape(lambda b: networks.create(jax.random.key(0), b, tokens), batch)
    rng = np.random.default_rng(seed)
    return jax.tree.map(lambda leaf: rng.normal(0.1, 0.5, leaf.shape).astype(np.float32), shapes)


@pytest.mark.parametrize(
    ("view", "levels", "features"),
    [
        *((view, 1, {"labels": 0}) for view in ("gin", "diffpool")),
        *((view, 3, {"labels": 2, "attributes": 1, "edge_labels": 2}) for view in PLAIN),
        ("gin", 2, {"labels": 2}),
    ],
)
def test_values_and_gradients_equal_the_dense_unfolded_networks(
    view, levels, features, monkeypatch
):
    graphs = random_graphs(4, seed=6, sizes=(1, 24), **features)
    graphs = GraphSet.concatenate([graphs, twice_in_one_graph(graphs[1])])
    monkeypatch.setattr("jaxsemi.graphs.folding.SHARED_DEPTHS", levels - 1)
    monkeypatch.setattr("jaxsemi.graphs.packing.WORTH_SHARING", 99)
    batch, encoding = one_batch(graphs, steps_per_octave=1)
    assert len(batch.globals.levels) == levels
    assert batch.globals.levels[-1].multiplicity.max() > 1, "the sample must fold"
    networks = Architecture((view,), (2,), WIDTH, 2, CLUSTERS).build()
    params, statistics = random_params(networks, batch, encoding.tokens, seed=1)

    def ours(params):
        out, _ = networks.train(params.used_by(batch), statistics, batch, jax.random.key(0))
        return jax.nn.log_softmax(out.calm)[0, : len(graphs)], out.penalty[: len(graphs)]

    def with_gradient(network):
        def loss(params):
            log_p, penalty = network(params)
            return log_p[::2, 0].sum() + log_p[1::2, 1].sum() + penalty.sum(), (log_p, penalty)

        return jax.jit(jax.grad(loss, has_aux=True))(params)

    expected = with_gradient(lambda params: plain(view, params, graphs, encoding))
    chex.assert_trees_all_close(with_gradient(ours), expected, rtol=2e-3, atol=2e-4)


def test_the_dense_diffpool_module_equals_the_sparse_one():
    graphs = random_graphs(4, seed=1)
    batch, encoding = one_batch(graphs)
    networks = Architecture(("diffpool",), (2,), WIDTH, 2, CLUSTERS).build()
    params, statistics = random_params(networks, batch, encoding.tokens, seed=0)
    statistics = jax.tree.map(np.abs, statistics)
    sparse = jax.jit(networks.predict)(params, statistics, batch)

    n = graphs.sizes.max()
    mask = np.arange(n) < graphs.sizes[:, None]
    x = np.zeros((*mask.shape, WIDTH))
    x[mask] = (
        0.3 * params.tables[encoding.encode(graphs).node_tokens[:, 0], 0]
        + params.networks["shared"][0]
    )
    adjacency = np.stack([np.pad(g.adjacency.toarray(), (0, n - g.sizes[0])) for g in graphs])
    variables = {
        "params": params.networks["views_0"],
        "batch_stats": statistics["batch_stats"]["views_0"],
    }
    inputs = x, adjacency.astype(float), mask, encoding.mean_size
    dense = jax.jit(lambda: DiffPool(WIDTH, CLUSTERS).apply(variables, *inputs, method="dense"))()
    np.testing.assert_allclose(dense.vectors, sparse.embeddings[0][:4], rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(dense.penalty, sparse.penalty[:4], rtol=1e-3)


def test_two_views_of_one_kind_share_no_weights():
    batch, encoding = one_batch(random_graphs(2))
    params, _ = random_params(Architecture(("gin", "gin"), (2,)).build(), batch, encoding.tokens, 0)
    assert {"views_0", "views_1"} <= set(params.networks)


@pytest.mark.parametrize(("tokens", "length"), [(100, 1), (512, 1), (5120, 0.1)])
def test_the_embeddings_of_a_large_vocabulary_start_short(tokens, length):
    batch, networks = one_batch(random_graphs(2))[0], Architecture(("sage",), (2,)).build()
    tables = jax.jit(lambda key: networks.create(key, batch, tokens)[0].tables)(jax.random.key(0))
    assert np.linalg.norm(tables[1:], axis=-1).mean() == pytest.approx(length, rel=0.05)
