"""graph2vec (Narayanan et al., 2017): PV-DBOW on documents of WL colours."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxsemi.baselines.words import (
    DIMENSIONS,
    gensim_models,
    shared_words,
    sum_of_words,
    wl_words,
)
from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels
from jaxsemi.structure.tokens import Vocabulary

EPOCHS = 30
SUBSAMPLE = 1e-4  # words more frequent than this are thinned out
LONGEST = 10_000  # gensim ignores the words of a document beyond this
RIDGE = 0.01


class Graph2Vec(NamedTuple):
    """Word vectors whose sum over a graph points along the graph's PV-DBOW vector.

    PV-DBOW itself has vectors only for the graphs it trained on, and infers others by a random
    process. One linear map for all graphs gives equal graphs equal vectors, old or new.
    """

    by_degree: bool
    vocabulary: Vocabulary
    word_vectors: Float[np.ndarray, "words dimensions"]

    @classmethod
    def fit(cls, graphs: GraphSet, seed: int) -> tuple[Self, np.ndarray]:
        from sklearn.linear_model import Ridge
        from sklearn.preprocessing import normalize

        by_degree = not has_node_labels(graphs)
        words = wl_words(graphs, by_degree)
        vocabulary = shared_words(graphs, words)
        documents, outputs = _pv_dbow(vocabulary.encode(graphs, words), seed)
        sums = normalize(sum_of_words(graphs, words, vocabulary, outputs.astype(np.float64)))
        ridge = Ridge(RIDGE, fit_intercept=False).fit(sums, normalize(documents))
        self = cls(by_degree, vocabulary, (outputs @ ridge.coef_.T).astype(np.float32))
        return self, self.embed(graphs)

    def embed(self, graphs: GraphSet) -> np.ndarray:
        words = wl_words(graphs, self.by_degree)
        return sum_of_words(graphs, words, self.vocabulary, self.word_vectors)


def _pv_dbow(counts: sp.csr_array, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The vector of each graph, and the output vector of each word."""
    models, rng = gensim_models("graph2vec"), np.random.default_rng(seed)
    documents = []
    for graph in rng.permutation(counts.shape[0]).tolist():
        row = slice(*counts.indptr[graph : graph + 2])
        words = rng.permutation(counts.indices[row].repeat(counts.data[row].astype(int)))
        for part in np.array_split(words, len(words) // LONGEST + 1):
            documents.append(models.doc2vec.TaggedDocument(part.tolist(), [graph]))
    model = models.Doc2Vec(
        documents,
        dm=0,
        vector_size=DIMENSIONS,
        min_count=1,
        sample=SUBSAMPLE,
        epochs=EPOCHS,
        workers=1,  # threads would race, and the seed would not fix the result
        seed=int(rng.integers(2**31)),
    )
    return model.dv.vectors, model.syn1neg[np.argsort(model.wv.index_to_key)]
