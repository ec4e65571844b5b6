"""Trained networks, applied to any graphs."""

from typing import Any, NamedTuple

import jax
import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.batches import Capacity
from jaxsemi.graphs.dealing import deal, shapes
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.architecture import Architecture
from jaxsemi.models.network import Networks, Params
from jaxsemi.records import stored
from jaxsemi.targets.prediction import Prediction
from jaxsemi.training.settings import view_name

BATCH_SIZE = 127  # with the padding graph, a power of two
BATCH_NODES = 8192  # smaller batches stay in the processor's cache
STEPS_PER_OCTAVE = 2  # coarse, so that like inputs meet a program that is already compiled
# Below this, padding costs less than compiling for another shape.
SMALLEST = Capacity._make([1023] * len(Capacity._fields))._replace(
    graphs=3, chunks=31, nodes=255, first_rows=255, second_rows=255, tokens=255
)

_predict = jax.jit(Networks.predict, static_argnums=0)


@stored("networks", "architecture encoding chunk parameters statistics")
class TrainedNetworks(NamedTuple):
    """The outputs are the mean of the views', and the embeddings are theirs side by side."""

    architecture: Architecture
    encoding: Encoding
    chunk: int
    params: Params | None = None
    statistics: Any = None

    def predict(self, graphs: GraphSet, embed: bool = False) -> Prediction:
        folded = fold(graphs, self.encoding, merge=self.architecture.build().folds)
        return self.predict_packed(Packer(folded, self.chunk))

    def predict_packed(self, packer: Packer) -> Prediction:
        networks, count = self.architecture.build(), len(packer.sizes)
        batches = min(max(-(-count // BATCH_SIZE), packer.sizes.sum() // BATCH_NODES), count)
        hands = deal(packer, [np.arange(count)], batches, seed=0)
        params, statistics = jax.device_put((self.params, self.statistics))
        log_p = np.empty((len(networks.views), count, networks.classes))
        embeddings = np.empty(0)
        for places, capacity in shapes(packer, [hands], STEPS_PER_OCTAVE, SMALLEST):
            for chosen in (hands[i] for i in places):
                out = _predict(networks, params, statistics, packer.pack(chosen, capacity))
                vectors = np.hstack(out.embeddings)
                if not embeddings.size:
                    embeddings = np.empty((count, vectors.shape[1]), np.float32)
                embeddings[chosen] = vectors[: len(chosen)]
                log_p[:, chosen] = np.asarray(out.log_p)[:, : len(chosen)]
        probabilities = np.exp(log_p)
        probabilities /= probabilities.sum(-1, keepdims=True)
        views: dict[str, tuple] = {}
        for name, said in zip(map(view_name, self.architecture.views), probabilities, strict=True):
            views[name + " 2" * (name in views)] = (said,)
        return Prediction((probabilities.mean(0),), views, None, embeddings, packer.folded.unknown)
