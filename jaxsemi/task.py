"""One collection with several sets of labels, and the work that methods share on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import tee
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from jaxsemi.data.graphset import GraphSet
from jaxsemi.graphs.encoding import Encoding
from jaxsemi.graphs.folding import fold
from jaxsemi.graphs.packing import Packer
from jaxsemi.models.choice import Architecture
from jaxsemi.structure.pool import Pool
from jaxsemi.structure.view import StructureFit, fit_structure
from jaxsemi.training.inference import TrainedNetworks, Views
from jaxsemi.training.loop import Schedule, Watch, train
from jaxsemi.training.settings import NetworkSettings, Settings
from jaxsemi.training.step import Summary, Supervision, Trainer

# The step needs none of these, so runs that differ only in them share a compiled program.
_UNSCHEDULED: dict[str, Any] = dict.fromkeys(
    ("epochs", "batch_size", "learning_rate", "halve_every")
)


class NetworksFit(NamedTuple):
    model: TrainedNetworks
    views: Views
    history: Summary


@dataclass(eq=False)
class Task:
    """A run for each seed: the splits of an evaluation, the folds of a cross-validation, or one."""

    graphs: GraphSet  # all have nodes
    labels: Int[np.ndarray, "runs graphs"]  # -1 where unlabelled or hidden
    classes: int
    seeds: Sequence[int]
    _trained: dict[Any, Iterator[NetworksFit]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def pool(self) -> Pool:
        return Pool.of(self.graphs)

    @cached_property
    def structure(self) -> list[StructureFit]:
        return [fit_structure(self.pool, labels, self.classes) for labels in self.labels]

    def networks(
        self,
        settings: Settings,
        schedule: Schedule,
        watch: Watch,
        teachers: Sequence[np.ndarray] | None = None,
    ) -> Iterator[NetworksFit]:
        """Train the views. The last training is kept, so `gin+` after `gin` costs only its SVM."""
        if (key := (settings, schedule, teachers is None)) not in self._trained:
            self._trained = {key: self._train(settings, schedule, watch, teachers)}
        self._trained[key], fits = tee(self._trained[key])
        return fits

    def _train(
        self, s: Settings, schedule: Schedule, watch: Watch, teachers: Sequence[np.ndarray] | None
    ) -> Iterator[NetworksFit]:
        architecture = architecture_for(self.graphs, s, self.classes)
        networks, encoding = architecture.build(), Encoding.of(self.graphs)
        packer = Packer(fold(self.graphs, encoding, merge=networks.folds))
        supervisions = [
            Supervision(labels.astype(np.int32), teachers[run].astype("f") if teachers else None)
            for run, labels in enumerate(self.labels)
        ]
        trainer = Trainer(networks, replace(s, **_UNSCHEDULED), encoding.tokens)
        for run in train(trainer, schedule, packer, supervisions, self.seeds, watch):
            model = TrainedNetworks(
                architecture, encoding, packer.chunk, run.params, run.statistics
            )
            yield NetworksFit(model, model.infer_packed(packer), run.history)


def architecture_for(graphs: GraphSet, s: NetworkSettings, classes: int) -> Architecture:
    clusters = s.clusters
    if s.alpha_diffpool is not None:
        clusters = max(2, round(s.alpha_diffpool * float(np.percentile(graphs.sizes, 95))))
    return Architecture(s.views, classes, s.width, s.alpha_gin, clusters)
