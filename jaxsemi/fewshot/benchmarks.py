"""The two few-shot sets that are known by name, each with its test classes."""

import logging
from typing import NamedTuple

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.data.labels import encode_labels
from jaxsemi.data.minigc import minigc
from jaxsemi.data.readers.names import locate
from jaxsemi.data.sources import load

REDDIT, REDDIT_SAMPLE = "REDDIT-MULTI-12K", "REDDIT-MULTI-12K-sample"
REDDIT_PER_CLASS = 101

logger = logging.getLogger(__name__)


class Benchmark(NamedTuple):
    graphs: GraphSet
    test_classes: tuple[str, ...]
    source: str  # the collection that it was built from


def mini_mgcd() -> Benchmark:
    return Benchmark(minigc(), ("wheel", "hypercube", "clique", "circular ladder"), "MiniGC")


def mini_rem12k() -> Benchmark:
    """From the full set if it is at hand, or else from the sample, or else from a download."""
    at_hand = (name for name in (REDDIT, REDDIT_SAMPLE) if locate(name, download=False).exists())
    if (source := next(at_hand, REDDIT)) == REDDIT_SAMPLE:
        logger.info("Building mini-REM12K from %s, as the full set is not at hand.", source)
    graphs, rng = load(source), np.random.default_rng(0)
    classes, codes = encode_labels(graphs.labels)
    groups = (np.flatnonzero(codes == code) for code in range(len(classes)))
    chosen = np.concatenate([rng.permutation(group)[:REDDIT_PER_CLASS] for group in groups])
    return Benchmark(graphs[np.sort(chosen)], ("2", "4", "8", "10"), source)


BENCHMARKS = {"mini-rem12k": mini_rem12k, "mini-mgcd": mini_mgcd}
