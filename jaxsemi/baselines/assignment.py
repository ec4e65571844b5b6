"""The WL optimal assignment kernel (Kriege, Giscard and Wilson, 2016), as explicit features."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from jaxsemi.baselines.words import Words, wl_words
from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import has_node_labels
from jaxsemi.graphs.tokens import Vocabulary, tokens_of
from jaxsemi.records import stored

MOLECULE_DEGREE = 6  # where no degree is larger, deep neighbourhoods still recur


@stored("wl_assignment", "by_degree rounds vocabulary")
class WLAssignment(NamedTuple):
    """Vectors whose dot products are the normalised sums of min(count, count) over colours."""

    by_degree: bool
    rounds: int
    vocabulary: Vocabulary

    @classmethod
    def fit(cls, graphs: GraphSet, seed: int = 0) -> tuple[Self, sp.csr_array]:
        by_degree = not has_node_labels(graphs)
        rounds = 5 if graphs.degrees.max() <= MOLECULE_DEGREE else 2
        tokens = tokens_of(graphs, wl_words(graphs, by_degree, rounds).T)
        self = cls(by_degree, rounds, Vocabulary(np.unique(tokens)))
        return self, self._vectors(graphs, tokens)

    def embed(self, graphs: GraphSet) -> sp.csr_array:
        words = wl_words(graphs, self.by_degree, self.rounds)
        return self._vectors(graphs, tokens_of(graphs, words.T))

    def _vectors(self, graphs: GraphSet, tokens: Words) -> sp.csr_array:
        # Unknown tokens count towards the length, which keeps the kernel exact for new graphs.
        lengths = np.sqrt(graphs.sizes * (self.rounds + 1), dtype=np.float32)
        return sp.diags_array(1 / lengths, format="csr") @ self.vocabulary.encode(graphs, tokens)
