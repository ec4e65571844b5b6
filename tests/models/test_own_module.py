import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
import numpy as np
import pytest

from jaxsemi import GraphClassifier, InputError
from jaxsemi.data.minigc import minigc
from tests.samples import TINY, random_graphs


def per_graph(graph, values):
    owner = jnp.repeat(jnp.arange(len(graph.n_node)), graph.n_node, total_repeat_length=len(values))
    return jraph.segment_sum(values, owner, len(graph.n_node))


class Counts(nn.Module):
    """Nodes and squared degrees, which come out wrong on folded graphs."""

    def __call__(self, graph):
        degrees = jraph.segment_sum(jnp.ones(len(graph.senders)), graph.receivers, len(graph.nodes))
        return per_graph(graph, jnp.stack([jnp.ones_like(degrees), degrees**2], axis=1))


class Stateful(nn.Module):
    @nn.compact
    def __call__(self, graph, train):
        h = jraph.segment_sum(
            graph.edges + graph.nodes[graph.senders], graph.receivers, len(graph.nodes)
        )
        mask = jraph.get_node_padding_mask(graph)[:, None]
        h = nn.BatchNorm(use_running_average=not train, momentum=0.9)(nn.Dense(8)(h), mask=mask)
        return graph._replace(globals=per_graph(graph, nn.Dropout(0.1)(nn.relu(h), not train)) / 10)


class OneVectorInAll(nn.Module):
    def __call__(self, graph):
        return graph.nodes.sum(0)


def test_a_plain_module_sees_every_node_and_edge():
    graphs = minigc(16)
    model = GraphClassifier("paper", views=(Counts(), "gin"), epochs=1, **TINY).fit(graphs)
    squares = np.add.reduceat(graphs.degrees**2, graphs.offsets[:-1])
    np.testing.assert_array_equal(model.transform(graphs)[:, :2].T, [graphs.sizes, squares])


def test_a_module_with_dropout_and_batch_norm_learns_and_is_saved_without_its_code(tmp_path):
    graphs, view = random_graphs(40, sizes=(8, 16), edge_labels=2), Stateful()
    settings = TINY | {"epochs": 60, "learning_rate": 0.02}
    model = GraphClassifier("paper", views=(view, view), **settings).fit(graphs)
    assert model.score(graphs) > 0.9
    first, second = (model.model_.fitted.model.params.networks[f"views_{v}"] for v in (0, 1))
    assert (jax.tree.leaves(first)[-1] != jax.tree.leaves(second)[-1]).all()

    model.save(tmp_path)
    with pytest.raises(InputError, match=r"views=\[Stateful\(\)\]"):
        GraphClassifier.load(tmp_path)
    loaded = GraphClassifier.load(tmp_path, views=[Stateful()])
    np.testing.assert_allclose(
        loaded.predict_proba(graphs[:3]), model.predict_proba(graphs)[:3], atol=1e-5
    )


def test_a_wrong_shape_is_explained():
    with pytest.raises(InputError, match="OneVectorInAll must return one vector for each"):
        GraphClassifier("paper", views=(OneVectorInAll(), "gin")).fit(minigc(16))
