"""Trained networks, applied to any graphs."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from jaxsemi.graphs.batches import Packer
from jaxsemi.graphs.dealing import deal, shapes
from jaxsemi.models.network import Networks, Params

BATCH_SIZE = 127
BATCH_NODES = 8192  # smaller batches stay in the cache
STEPS_PER_OCTAVE = 2  # coarse, so that like inputs meet a program that is already compiled
SMALLEST = 255  # below this, padding costs less than compiling for another shape

_predict = jax.jit(Networks.predict, static_argnums=0)


class Views(NamedTuple):
    """What the views say of some graphs."""

    probabilities: Float[np.ndarray, "views graphs classes"]
    embeddings: Float[np.ndarray, "graphs width"]  # of both views, side by side


def infer(networks: Networks, params: Params, statistics: Any, packer: Packer) -> Views:
    count = len(packer.sizes)
    batches = min(max(-(-count // BATCH_SIZE), packer.sizes.sum() // BATCH_NODES), count)
    hands = deal(packer, [np.arange(count)], batches, seed=0)
    params, statistics = jax.device_put((params, statistics))
    probabilities = np.empty((len(networks.views), count, networks.classes))
    embeddings = None
    for places, capacity in shapes(packer, [hands], STEPS_PER_OCTAVE, SMALLEST):
        for chosen in (hands[i] for i in places):
            out = _predict(networks, params, statistics, packer.pack(chosen, capacity))
            vectors = np.hstack(out.embeddings)[: len(chosen)]
            if embeddings is None:
                embeddings = np.empty((count, vectors.shape[1]), np.float32)
            embeddings[chosen] = vectors
            probabilities[:, chosen] = np.exp(np.asarray(out.log_p, float)[:, : len(chosen)])
    assert embeddings is not None
    return Views(probabilities / probabilities.sum(-1, keepdims=True), embeddings)
