"""The embedders by method name, with what each needs and gives."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jaxsemi.baselines.assignment import WLAssignment
from jaxsemi.baselines.graph2vec import Graph2Vec
from jaxsemi.baselines.rgm import Rgm
from jaxsemi.baselines.skipgram import SkipGram
from jaxsemi.baselines.svm import Vectors
from jaxsemi.data.graphset import GraphSet
from jaxsemi.progress import Report

Embedder = Graph2Vec | SkipGram | Rgm | WLAssignment


class Baseline(NamedTuple):
    kind: type[Embedder]
    needs_gensim: bool = False
    sparse: bool = False  # its vectors have a column for each colour
    random: bool = True  # if not, one fit serves every seed

    def fits(
        self, graphs: GraphSet, seeds: Sequence[int], progress: Report
    ) -> Iterator[tuple[Embedder, Vectors]]:
        """For each seed, the embedder and its vectors of `graphs`."""
        for run, seed in enumerate(seeds):
            if run == 0 or self.random:
                fit = self.kind.fit(graphs, seed)
            yield fit
            progress(run + 1, len(seeds))


BASELINES = {
    "graph2vec": Baseline(Graph2Vec, needs_gensim=True),
    "skipgram": Baseline(SkipGram, needs_gensim=True),
    "rgm": Baseline(Rgm, sparse=True),
    "wl-svm": Baseline(WLAssignment, sparse=True, random=False),
}
