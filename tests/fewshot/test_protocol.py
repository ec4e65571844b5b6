"""Episodes, what each stage may see, and the command."""

import json
import zipfile

import numpy as np
import pytest

import jaxsemi
from jaxsemi.cli.main import main
from jaxsemi.errors import InputError
from jaxsemi.fewshot import benchmarks, methods
from jaxsemi.fewshot.episodes import Roles
from jaxsemi.fewshot.learner import Joined, Learner
from jaxsemi.fewshot.protocol import accuracies
from jaxsemi.fewshot.prototypes import SoftKMeans
from jaxsemi.fewshot.structure import StructureVectors
from tests import samples

GRAPHS = jaxsemi.minigc(96)
SMALL = {"shots": 2, "unlabelled": 2, "queries": 3, "episodes": 20, "methods": "structure"}


def evaluate(**options):
    return jaxsemi.evaluate_few_shot(GRAPHS, **SMALL | {"test_classes": ["star", "grid"]} | options)


def test_an_episode_has_distinct_graphs_of_distinct_classes():
    codes, roles = np.arange(35) % 5, Roles(3, 2, 1, 4)
    for episode in roles.sample(samples.classes(codes), 30, np.random.default_rng(0)):
        examples, queries = roles.split(episode)
        classes, support = codes[episode[:, 0]], roles.labels >= 0
        assert len(set(classes)) == 3
        assert len({*examples, *queries}) == 21
        assert support.sum() == 6
        assert (codes[examples[support]] == classes[roles.labels[support]]).all()
        assert (codes[queries] == classes[roles.answers]).all()


def test_no_test_class_reaches_training(monkeypatch):
    seen, structure = [], methods.structure

    def spy(base, s, progress):
        seen.append(base)
        return structure(base, s, progress)

    monkeypatch.setattr(methods, "structure", spy)
    evaluate()
    [base] = seen
    old = GRAPHS[~np.isin(GRAPHS.labels, ["star", "grid"])]
    assert base.graphs.ids.tolist() == old.ids.tolist()
    assert (base.targets[0].names[base.targets[0].values] == old.labels).all()


def test_no_query_and_no_hidden_label_reaches_a_prototype():
    told = []

    def rule(examples, labels, classes, key):
        told.append((len(examples[0]), labels.tolist()))
        return SoftKMeans()(examples, labels, classes, key)

    vectors, roles = StructureVectors.fit(GRAPHS, np.arange(96) % 8), Roles(2, 1, 1, 2)
    learner = Learner(Joined(vectors), rule)
    stars, cliques = (np.flatnonzero(GRAPHS.labels == name)[:4] for name in ("star", "clique"))
    honest = np.stack([stars, cliques])
    queries_swapped, unlabelled_swapped = honest.copy(), honest.copy()
    queries_swapped[:, 2:], unlabelled_swapped[:, 1] = honest[::-1, 2:], honest[::-1, 1]
    episodes = np.stack([honest, queries_swapped, unlabelled_swapped])
    assert accuracies(learner, GRAPHS, episodes, roles).tolist() == [1, 0, 1]
    assert told == [(4, [0, -1, 1, -1])]


def test_methods_meet_the_same_episodes():
    options = {"test_classes": ["hypercube", "circular ladder"], "seeds": 2}
    together = evaluate(methods=["wl-svm", "rgm"], **options)["results"]
    assert (
        together["rgm"]["accuracy"]
        == evaluate(methods="rgm", **options)["results"]["rgm"]["accuracy"]
    )
    assert len(set(together["wl-svm"]["accuracy"])) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"queries": 9}, "Class 'grid' has 12 graphs, but an episode needs 13"),
        ({"ways": 3}, r"need 3 test classes, but there are 2: \['grid', 'star'\]"),
        ({"test_classes": []}, "need 2 test classes, but there are 0.*--test-classes"),
        ({"test_classes": ["star", "tree"]}, "no class 'tree'.*clique"),
        ({"test_classes": sorted(set(GRAPHS.labels))[:-1]}, r"needs 2 classes.*\['wheel'\]"),
        ({"ways": 1}, "ways must be at least 2"),
        ({"shots": 0}, "shots must be a whole number above 0"),
        ({"episodes": 1}, "episodes must be at least 2"),
        ({"methods": "gin+"}, "Unknown method"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(**options)


def test_a_small_training_class_is_named():
    y = np.where(np.arange(96) == 0, "rare", GRAPHS.labels)
    with pytest.raises(InputError, match="Class 'rare' has 1 graphs, but an episode needs 7"):
        evaluate(y=y, methods="paper")


def write_tu(folder, name, per_class):
    count = 11 * per_class
    with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
        archive.writestr(
            f"{name}_A.txt", "".join(f"{2 * i + 1}, {2 * i + 2}\n" for i in range(count))
        )
        archive.writestr(
            f"{name}_graph_indicator.txt", "".join(f"{i + 1}\n" * 2 for i in range(count))
        )
        archive.writestr(
            f"{name}_graph_labels.txt", "".join(f"{i % 11 + 1}\n" for i in range(count))
        )


def test_mini_rem12k_takes_the_sample_unless_the_full_set_is_at_hand(tmp_path, monkeypatch):
    monkeypatch.setenv("JAXSEMI_DATA", str(tmp_path))
    monkeypatch.setenv("JAXSEMI_CACHE", str(tmp_path))
    monkeypatch.setattr("pooch.HTTPDownloader", lambda **_: pytest.fail("tried to download"))
    for name, per_class in ((benchmarks.REDDIT_SAMPLE, 101), (benchmarks.REDDIT, 120)):
        write_tu(tmp_path, name, per_class)
        graphs, _, source = benchmarks.mini_rem12k()
        assert source == name
        assert np.unique(graphs.labels, return_counts=True)[1].tolist() == [101] * 11


def test_the_command(capsys, monkeypatch):
    monkeypatch.setattr("jaxsemi.cli.main._log_to_stderr", lambda: None)
    monkeypatch.setattr("jaxsemi.cli.main.keep_compiled_programs", lambda: None)
    command = ["fewshot", "mini-MGCD", "--method", "structure", "--episodes", "50"]
    main([*command, "--json"])
    result = json.loads(capsys.readouterr().out)
    [accuracy], [interval] = (result["results"]["structure"][k] for k in ("accuracy", "interval"))
    assert accuracy > 0.9
    assert 0 < interval < 0.05
    assert (result["settings"]["ways"], result["source"], result["devices"]) == (4, "MiniGC", 1)
    main(command)
    assert f"{100 * accuracy:.1f} ± {100 * interval:.1f}" in capsys.readouterr().out
