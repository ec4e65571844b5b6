"""Trained networks, applied to any graphs."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxsemi.data.graphset import GraphSet, offsets_of, spans
from jaxsemi.graphs.batches import Capacity
from jaxsemi.graphs.dealing import deal, shapes
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.architecture import Architecture
from jaxsemi.models.network import Forward, Networks
from jaxsemi.models.norm import EPSILON
from jaxsemi.records import stored
from jaxsemi.targets.columns import Kind
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import view_name

BATCH_SIZE = 127  # with the padding graph, a power of two
BATCH_NODES = 8192  # smaller batches stay in the processor's cache
STEPS_PER_OCTAVE = 2  # coarse, so that like inputs meet a program that is already compiled
# Below this, padding costs less than compiling for another shape.
SMALLEST = Capacity._make([1023] * len(Capacity._fields))._replace(
    graphs=3, chunks=31, nodes=255, first_rows=255, second_rows=255, tokens=255
)


@partial(jax.jit, static_argnums=(0, 1))
def _predict(networks: Networks, layers: bool, *arguments: Any) -> Forward:
    out = networks.predict(*arguments)
    return out if layers else out._replace(layers=())


@stored("networks", "architecture encoding chunk parameters statistics targets")
class TrainedNetworks(NamedTuple):
    """The outputs are the mean of the views', and the embeddings are theirs side by side."""

    architecture: Architecture
    encoding: Encoding
    chunk: int
    params: Any = None
    statistics: Any = None
    kinds: tuple[Kind, ...] = ()

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        folded = fold(graphs, self.encoding, merge=self.architecture.build().folds)
        return self.predict_packed(Packer(folded, self.chunk))

    def predict_packed(self, packer: Packer) -> Prediction:
        hands, outs = zip(*self._batches(packer), strict=True)
        order = np.argsort(np.concatenate(hands))
        parts = [
            (o.scores[:, : len(h)], np.hstack(o.embeddings)[: len(h)])
            for h, o in zip(hands, outs, strict=True)
        ]
        scores = np.hstack([part[0] for part in parts])[:, order].astype(float)
        views: dict[str, tuple] = {}
        for name, said in zip(map(view_name, self.architecture.views), scores, strict=True):
            outputs = (
                kind.from_scores(said[:, self._span(i)]) for i, kind in enumerate(self.kinds)
            )
            views[name + " 2" * (name in views)] = tuple(outputs)
        means = tuple(np.mean(said, axis=0) for said in zip(*views.values(), strict=True))
        embeddings = np.vstack([part[1] for part in parts])[order]
        return Prediction(means, views, None, embeddings, packer.folded.unknown)

    def explain(self, graphs: GraphSet, column: int, aims: np.ndarray) -> np.ndarray:
        """A head is a sum over its embedding's columns, and a column a sum over the nodes."""
        packer = Packer(fold(graphs, self.encoding, merge=False), self.chunk)
        total = np.zeros(graphs.offsets[-1])
        for chosen, out in self._batches(packer, layers=True):
            nodes, sizes = spans(graphs.offsets, chosen), graphs.sizes[chosen]
            for v, layers in enumerate(out.layers):
                if layers:
                    claims = np.abs(np.hstack(layers)[: len(nodes)]).astype(float)
                    parts = self._parts(v, out.embeddings[v][: len(chosen)], column, aims[chosen])
                    sums = np.add.reduceat(claims, offsets_of(sizes)[:-1]) + 1e-6
                    total[nodes] += (
                        claims * (parts[:, -claims.shape[1] :] / sums).repeat(sizes, 0)
                    ).sum(1)
        return total / len(self.architecture.views)

    def _parts(self, v: int, x: Any, column: int, aims: np.ndarray) -> np.ndarray:
        weights = self.params.networks
        if self.architecture.normalised:
            norm = self.statistics["batch_stats"][name := f"head_norm_{v}"]
            x = (
                (np.arcsinh(x) - norm["mean"])
                * weights[name]["scale"]
                / np.sqrt(norm["variance"] + EPSILON)
            )
        return x * (aims @ weights[f"head_{v}"]["kernel"][:, self._span(column)].T)

    def _span(self, column: int) -> slice:
        return slice(*offsets_of(self.architecture.outputs)[column : column + 2])

    def _batches(
        self, packer: Packer, layers: bool = False
    ) -> Iterator[tuple[np.ndarray, Forward]]:
        networks, count = self.architecture.build(), len(packer.sizes)
        batches = min(max(-(-count // BATCH_SIZE), packer.sizes.sum() // BATCH_NODES), count)
        hands = deal(packer, [np.arange(count)], batches, seed=0)
        weights = jax.device_put((self.params, self.statistics))
        for places, capacity in shapes(packer, [hands], STEPS_PER_OCTAVE, SMALLEST):
            for chosen in (hands[i] for i in places):
                out = _predict(networks, layers, *weights, packer.pack(chosen, capacity))
                yield chosen, jax.device_get(out)
