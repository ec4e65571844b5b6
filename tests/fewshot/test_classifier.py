"""Training on episodes, and `FewShotClassifier`."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import jaxsemi
from jaxsemi import FewShotClassifier, GraphSet, InputError
from jaxsemi.fewshot.settings import FewShotSettings
from jaxsemi.fewshot.structure import StructureVectors, hashed, whitening
from jaxsemi.fewshot.training import EpisodeTrainer, train_on_episodes
from jaxsemi.methods.task import Task
from jaxsemi.progress import Callbacks
from jaxsemi.targets.columns import the_classes
from jaxsemi.training.devices import Grid
from tests.samples import random_graphs, shuffle_nodes

GRAPHS = jaxsemi.minigc(96)
IS_NEW = np.isin(GRAPHS.labels, ["wheel", "clique", "circular ladder"])
BASE, NEW = GRAPHS[~IS_NEW], GRAPHS[IS_NEW]
TINY = {"width": 8, "alpha_gin": 1, "epochs": 2, "shots": 2, "unlabelled": 2, "queries": 2}


@pytest.fixture(scope="module")
def model():
    fitted = FewShotClassifier(views=("gin", "gcn"), **TINY).fit(BASE)
    return fitted.adapt(NEW[:6], unlabelled=NEW[6:18])


def test_new_classes_are_learnt_from_two_examples_each(model):
    assert model.classes_.tolist() == ["circular ladder", "clique", "wheel"]
    assert (model.predict(NEW[18:]) == NEW.labels[18:]).all()


def test_queries_are_independent_of_each_other_and_of_node_order(model):
    together = model.predict_proba(NEW[18:])
    np.testing.assert_allclose(
        model.predict_proba(shuffle_nodes(NEW[20])), together[2:3], atol=1e-4
    )


def test_a_saved_model_keeps_its_classes(model, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded = FewShotClassifier.load(tmp_path / "model.npz")
    assert loaded.get_params() == clone(model).get_params()
    np.testing.assert_array_equal(loaded.predict_proba(NEW[18:]), model.predict_proba(NEW[18:]))


def test_a_pool_is_the_same_as_examples_without_labels():
    model, y = FewShotClassifier("structure").fit(BASE), [*NEW.labels[:6], *[None] * 12]

    def centres(*examples, **pool):
        return model.adapt(*examples, **pool).model_.fitted.prototypes.centres[0]

    wrong = replace(NEW[6:18], labels=np.full(12, "wheel", object))
    np.testing.assert_allclose(centres(NEW[:6], unlabelled=wrong), centres(NEW[:18], y), atol=1e-6)
    assert not np.allclose(centres(NEW[:6]), centres(NEW[:18], y), atol=1e-3)


def test_awkward_input():
    model = FewShotClassifier("structure").fit(BASE)
    with pytest.raises(NotFittedError, match="adapt"):
        model.predict(NEW)
    with pytest.raises(InputError, match="two classes"):
        model.adapt(NEW[:1])
    with pytest.raises(InputError, match="same features"):
        model.adapt(random_graphs())
    with_empty = GraphSet.concatenate([GraphSet.from_edges([0], np.empty((0, 2))), NEW[:1]])
    assert model.adapt(NEW[:6]).predict(with_empty).tolist() == [None, "wheel"]


def test_a_mapped_seed_equals_that_seed_alone_and_compiles_once(monkeypatch):
    traces, step = [], EpisodeTrainer.step
    monkeypatch.setattr(EpisodeTrainer, "step", lambda *a: traces.append(1) or step(*a))
    tasks = Task.several(BASE, [(the_classes(BASE),)] * 2, [0, 1])
    s = FewShotSettings(views=("gin",), **TINY | {"unlabelled": 0})
    alone = list(train_on_episodes(s, Callbacks(), tasks))
    assert len(traces) == 1
    monkeypatch.setattr(Grid, "of", lambda seeds: Grid(1, 1, 2))
    mapped = list(train_on_episodes(s, Callbacks(), tasks))
    first, second, again = (run.networks.params.tables for run in (*alone, mapped[1]))
    np.testing.assert_allclose(again, second, atol=1e-3)
    assert not np.allclose(first, second, atol=0.1)
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(mapped[0].networks.statistics))


def test_the_structure_view_sees_labels_and_attributes_that_training_never_met():
    graphs = random_graphs(20, attributes=1)
    encoder, one = StructureVectors.fit(graphs, np.arange(20) % 2), graphs[1]
    variants = [
        *(replace(one, node_labels=one.node_labels + shift) for shift in (10, 20)),
        *(replace(one, node_attributes=one.node_attributes + shift) for shift in (0, 1)),
    ]
    assert len(np.unique(encoder.embed(GraphSet.concatenate(variants)), axis=0)) == 4


def test_whitening_shrinks_what_varies_within_a_class():
    x, codes = np.array([[0.0, 0], [0, 6], [1, 0], [1, 6]]), np.array([0, 0, 1, 1])
    metric = whitening(x, codes)  # the variances within classes are 0 and 12
    np.testing.assert_allclose(metric @ metric.T, np.diag([1 / 6, 1 / 18]), atol=1e-8)


def test_a_sketch_keeps_dot_products():
    x = np.random.default_rng(0).random((3, 10_000)) ** 9
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    rows, keys = np.indices(x.shape).reshape(2, -1)
    dense = hashed(rows, keys, x.ravel(), (3, 2048))
    np.testing.assert_allclose(dense @ dense.T, x @ x.T, atol=0.1)
