"""Trained networks, applied to any graphs."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.batches import Capacity
from jaxsemi.graphs.dealing import deal, shapes
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.choice import Architecture
from jaxsemi.models.network import Networks, Params

BATCH_SIZE = 127
BATCH_NODES = 8192  # smaller batches stay in the processor's cache
STEPS_PER_OCTAVE = 2  # coarse, so that like inputs meet a program that is already compiled
# Below this, padding costs less than compiling for another shape.
SMALLEST = Capacity._make([1023] * len(Capacity._fields))._replace(
    graphs=3, chunks=31, nodes=255, first_rows=255, second_rows=255, tokens=255
)

_predict = jax.jit(Networks.predict, static_argnums=0)


class Views(NamedTuple):
    """What the views say of some graphs."""

    probabilities: Float[np.ndarray, "views graphs classes"]
    embeddings: Float[np.ndarray, "graphs width"]  # of both views, side by side


class TrainedNetworks(NamedTuple):
    architecture: Architecture
    encoding: Encoding
    chunk: int
    params: Params
    statistics: Any

    def infer(self, graphs: GraphSet) -> Views:
        folded = fold(graphs, self.encoding, merge=self.architecture.build().folds)
        return self.infer_packed(Packer(folded, self.chunk))

    def infer_packed(self, packer: Packer) -> Views:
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
        return Views(probabilities / probabilities.sum(-1, keepdims=True), embeddings)
