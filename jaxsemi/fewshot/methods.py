"""Each few-shot method, as a short composition of the structure view, networks and baselines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import tee

from jaxsemi.baselines.embedders import BASELINES, Baseline
from jaxsemi.data.graphset import GraphSet
from jaxsemi.fewshot.episodes import Members
from jaxsemi.fewshot.learner import Learner
from jaxsemi.fewshot.settings import FewShotSettings
from jaxsemi.fewshot.structure import StructureEncoder, unit_scale
from jaxsemi.fewshot.training import Encoder, train
from jaxsemi.methods import checked_method
from jaxsemi.progress import Report

NETWORK_VARIANCE = 0.03  # of each network's embeddings, where the structure view's is 3


@dataclass(eq=False)
class Base:
    """The graphs of the training classes, and the work that methods share on them."""

    graphs: GraphSet  # all have nodes and labels
    members: Members
    seeds: Sequence[int]
    _trained: dict[FewShotSettings, Iterator[Encoder]] = field(default_factory=dict, init=False)

    @cached_property
    def structure(self) -> StructureEncoder:
        return StructureEncoder.fit(self.graphs, self.members.codes)

    def networks(self, s: FewShotSettings, progress: Report) -> Iterator[Encoder]:
        """Trained once, so `paper` after `three-view` costs only its test episodes."""
        if s not in self._trained:
            self._trained[s] = train(self.graphs, self.members, s, self.seeds, progress)
        self._trained[s], encoders = tee(self._trained[s])
        return encoders


Method = Callable[[Base, FewShotSettings, Report], Iterable[Learner]]


def three_view(base: Base, s: FewShotSettings, progress: Report) -> Iterator[Learner]:
    """The distances of the structure view and of the paper's networks, added up."""
    for networks in base.networks(s, progress):
        scales = (NETWORK_VARIANCE**0.5 * unit_scale(x) for x in networks.directions(base.graphs))
        yield Learner(base.structure, networks, scales=tuple(scales))


def structure(base: Base, s: FewShotSettings, progress: Report) -> list[Learner]:
    return [Learner(base.structure)] * len(base.seeds)


def paper(base: Base, s: FewShotSettings, progress: Report) -> Iterator[Learner]:
    """Two networks refine each other's prototypes (Xie et al., 2023)."""
    return (Learner(networks=one, top_k=s.top_k) for one in base.networks(s, progress))


def prototypical(view: str, base: Base, s: FewShotSettings, progress: Report) -> Iterator[Learner]:
    """One network, which makes no use of unlabelled graphs."""
    return paper(base, replace(s, views=(view,), unlabelled=0, top_k=0), progress)


def embedded(
    baseline: Baseline, base: Base, s: FewShotSettings, progress: Report
) -> Iterator[Learner]:
    """Vectors that are learnt without labels."""
    return (Learner(embedder=one) for one, _ in baseline.fits(base.graphs, base.seeds, progress))


METHODS: dict[str, Method] = {
    "three-view": three_view,
    "structure": structure,
    "paper": paper,
    "gin": partial(prototypical, "gin"),
    "diffpool": partial(prototypical, "diffpool"),
    **{name: partial(embedded, one) for name, one in BASELINES.items()},
}


def method_named(name: str) -> Method:
    return METHODS[checked_method(name, list(METHODS), "few-shot method")]
