"""Skip-gram vectors of WL colours, with the colours of neighbouring nodes as context."""

import numpy as np
from gensim.models import Word2Vec
from jaxtyping import Int

from jaxsemi.baselines.words import DIMENSIONS, ROUNDS, WordSum, shared_words, wl_words
from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels

WALK_LENGTH = 20
MAX_WALKS = 50_000  # up to this, one for each node
EPOCHS = 3


def fit(graphs: GraphSet, seed: int) -> tuple[WordSum, np.ndarray]:
    words = wl_words(graphs, by_degree := not has_node_labels(graphs))
    vocabulary, rng = shared_words(graphs, words), np.random.default_rng(seed)
    walks = random_walks(graphs, rng)
    seen = words[walks, rng.integers(words.shape[1], size=walks.shape)]
    # Rare colours become one extra word: dropping them would join nodes that are not adjacent.
    known, rare = vocabulary.tokens, len(vocabulary.tokens)
    model = Word2Vec(
        np.where(np.isin(seen, known), known.searchsorted(seen), rare).tolist(),
        sg=1,
        window=1,
        vector_size=DIMENSIONS,
        min_count=1,
        sample=0,
        epochs=EPOCHS,
        workers=1,
        seed=int(rng.integers(2**31)),
    )
    vectors = np.zeros((rare + 1, DIMENSIONS), np.float32)
    vectors[model.wv.index_to_key] = model.wv.vectors - model.wv.vectors.mean(0)
    embedder = WordSum(by_degree, ROUNDS, vocabulary, vectors[:rare])
    return embedder, embedder.embed(graphs)


def random_walks(graphs: GraphSet, rng: np.random.Generator) -> Int[np.ndarray, "walks steps"]:
    """Walks from distinct random nodes. One that starts at an isolated node stays there."""
    adjacency, starts = graphs.adjacency, rng.permutation(graphs.offsets[-1])[:MAX_WALKS]
    walks = np.repeat(starts[:, None], WALK_LENGTH, axis=1)
    moving = graphs.degrees[starts] > 0
    for step in range(1, WALK_LENGTH):
        nodes = walks[moving, step - 1]
        entries = adjacency.indptr[nodes] + rng.integers(graphs.degrees[nodes])
        walks[moving, step] = adjacency.indices[entries]
    return walks
