"""Where the labels are no random sample: which graphs they speak for."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float

from jaxsemi.records import stored
from jaxsemi.structure.block import Features, take
from jaxsemi.structure.collection import Collection
from jaxsemi.structure.process import Process
from jaxsemi.structure.sample import FEWEST_IN_POOL, Sample, prior_terms

EACH_SIDE = 256  # labelled and unlabelled graphs that are compared
NOISE = 1.0
TELLING = 4.0  # standard errors between their mean scores, which random samples do not reach
FAMILIAR = 0.4  # times as dense in labels as the pool is: from here on, nothing is marked
LEAST_REACH = 0.02  # caps that demand at 20 times
# Lowering confidence unevenly spoils a ranking. So it is hardly lowered where the labels reach
# this much of the pool, as those of random scaffolds do, and never all the way.
MILD_REACH, TRUSTS = 0.5, (0.25, 0.95)


@stored("coverage", "process slope offset familiar least_trust fallback")
class Coverage(NamedTuple):
    """A classifier of labelled against unlabelled graphs, whose odds are a ratio of densities."""

    process: Process
    slope: float
    offset: float
    familiar: float
    least_trust: float
    fallback: Float[np.ndarray, "outputs"]  # what is believed of a graph far from any label

    @classmethod
    def fit(cls, collection: Collection, sample: Sample, shares: np.ndarray) -> Self | None:
        """None where the two cannot be told apart."""
        if min(len(sample.rows), len(sample.pool)) < FEWEST_IN_POOL:
            return None
        chosen = np.argsort(collection.keys[sample.rows])[:EACH_SIDE]
        rows = np.append(sample.rows[chosen], pool := sample.pool[:EACH_SIDE])
        labelled = np.arange(len(rows)) < len(chosen)
        near = sp.block_diag([sample.near[chosen][:, chosen], sp.eye_array(len(pool))], "csr")
        features, sides = take(collection.features, rows), (labelled - labelled.mean())[:, None]
        process, left_out = Process.fit(features, sides, prior_terms(collection), NOISE, near)
        ours, theirs = left_out.scores[labelled], left_out.scores[~labelled]
        gap, variance = ours.mean() - theirs.mean(), (ours.var() + theirs.var()) / 2 + 1e-6
        if gap < TELLING * np.sqrt(variance * (1 / len(ours) + 1 / len(theirs))):
            return None
        slope = float(gap / variance)  # linear discriminant analysis
        offset = float(-slope * (ours.mean() + theirs.mean()) / 2)
        # The less of the pool the labels reach, the less their class shares say of the rest, and
        # the nearer to them a graph must be.
        reach = float(np.mean(slope * theirs + offset > np.log(FAMILIAR)))
        familiar, flattened = (
            FAMILIAR / max(reach**2, LEAST_REACH),
            shares ** min(reach / MILD_REACH, 1),
        )
        least = float(np.clip(reach / MILD_REACH, *TRUSTS))
        return cls(process, slope, offset, familiar, least, flattened / flattened.sum())

    def trust(self, features: Features) -> np.ndarray:
        """1 for familiar graphs, and less for the others, the further they are from the labels."""
        log_ratio = self.slope * self.process.predict(features)[0][:, 0] + self.offset
        shortfall = np.exp((log_ratio - np.log(self.familiar)).clip(max=0) / 2)
        return 1 - (1 - self.least_trust) * (1 - shortfall)
