"""The stereocentres and double bonds of molecules, alone and in their surroundings."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.colours import label_colours, refinements
from jaxsemi.graphs.summaries import Stereo
from jaxsemi.hashes import combine, mix
from jaxsemi.records import stored
from jaxsemi.structure.block import Block, Features
from jaxsemi.structure.features.counts import Counts, Families
from jaxsemi.structure.features.ranked import Ranked
from jaxsemi.structure.kernels import Matrix, Radial


@stored("stereo_kinds", "depths")
class StereoKinds(NamedTuple):
    depths: int = 3

    def __call__(self, graphs: GraphSet) -> Families:
        assert graphs.stereo is not None
        codes = graphs.stereo[atoms := np.flatnonzero(graphs.stereo)]
        yield atoms, mix(codes)
        for colours in islice(refinements(graphs, label_colours(graphs, False)), 1, self.depths):
            yield atoms, combine(colours[atoms], codes)


def _fit(graphs: GraphSet, earlier: Features) -> tuple[Ranked, Matrix] | None:
    absent = Stereo.of(graphs) is None
    return None if absent else Ranked.fit(Counts.of(graphs, StereoKinds(), 32), graphs)


STEREO = Block("stereo", _fit, Radial(), 0.6, selectable=True, extra="stereochemistry")
