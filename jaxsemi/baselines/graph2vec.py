"""graph2vec (Narayanan et al., 2017): PV-DBOW on documents of WL colours."""

import numpy as np
import scipy.sparse as sp
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from jaxsemi.baselines.words import DIMENSIONS, ROUNDS, WordSum, shared_words, wl_words
from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels

EPOCHS = 30
SUBSAMPLE = 1e-4  # words more frequent than this are thinned out
LONGEST = 10_000  # gensim ignores the words of a document beyond this
RIDGE = 0.01  # keeps the map defined where there are fewer graphs than dimensions


def fit(graphs: GraphSet, seed: int) -> tuple[WordSum, np.ndarray]:
    """Word vectors whose sum over a graph points along the graph's PV-DBOW vector.

    PV-DBOW itself has vectors only for the graphs it trained on, and infers others by a random
    process. One linear map for all graphs gives equal graphs equal vectors, old or new.
    """
    words = wl_words(graphs, by_degree := not has_node_labels(graphs))
    counts = (vocabulary := shared_words(graphs, words)).encode(graphs, words)
    documents, outputs = _pv_dbow(counts, seed)
    sums = normalize(counts.sqrt() @ outputs.astype(np.float64))
    ridge = Ridge(RIDGE, fit_intercept=False).fit(sums, normalize(documents))
    embedder = WordSum(by_degree, ROUNDS, vocabulary, (outputs @ ridge.coef_.T).astype(np.float32))
    return embedder, embedder.embed(graphs)


def _pv_dbow(counts: sp.csr_array, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The vector of each graph, and the output vector of each word."""
    rng, documents = np.random.default_rng(seed), []
    for graph in rng.permutation(counts.shape[0]).tolist():
        row = slice(*counts.indptr[graph : graph + 2])
        words = rng.permutation(counts.indices[row].repeat(counts.data[row].astype(int)))
        for part in np.array_split(words, len(words) // LONGEST + 1):
            documents.append(TaggedDocument(part.tolist(), [graph]))
    model = Doc2Vec(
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
