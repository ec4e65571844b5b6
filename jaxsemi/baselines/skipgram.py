"""Skip-gram vectors of WL colours, with the colours of neighbouring nodes as context."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

from jaxsemi.baselines.words import DIMENSIONS, gensim_models, shared_words, sum_of_words, wl_words
from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels
from jaxsemi.structure.tokens import Vocabulary

WALK_LENGTH = 20
MAX_WALKS = 50_000  # up to this, one for each node
EPOCHS = 3


class SkipGram(NamedTuple):
    """A graph is the sum of its colours' vectors."""

    by_degree: bool
    vocabulary: Vocabulary
    word_vectors: Float[np.ndarray, "words dimensions"]

    @classmethod
    def fit(cls, graphs: GraphSet, seed: int) -> tuple[Self, np.ndarray]:
        models, rng = gensim_models("skipgram"), np.random.default_rng(seed)
        by_degree = not has_node_labels(graphs)
        words = wl_words(graphs, by_degree)
        vocabulary = shared_words(graphs, words)
        walks = random_walks(graphs, rng)
        seen = words[walks, rng.integers(words.shape[1], size=walks.shape)]
        # Rare colours become one extra word: dropping them would join nodes that are not adjacent.
        rare = len(vocabulary.tokens)
        sentences = np.where(
            np.isin(seen, vocabulary.tokens), vocabulary.tokens.searchsorted(seen), rare
        )
        model = models.Word2Vec(
            sentences.tolist(),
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
        self = cls(by_degree, vocabulary, vectors[:rare])
        return self, self.embed(graphs)

    def embed(self, graphs: GraphSet) -> np.ndarray:
        words = wl_words(graphs, self.by_degree)
        return sum_of_words(graphs, words, self.vocabulary, self.word_vectors)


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
