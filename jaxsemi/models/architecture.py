"""Which networks to build, and how large."""

from typing import Any, NamedTuple

import flax.linen as nn

from jaxsemi.errors import InputError
from jaxsemi.models.diffpool import DiffPool
from jaxsemi.models.gcn import GCN
from jaxsemi.models.gin import GIN
from jaxsemi.models.network import Networks
from jaxsemi.models.sage import GraphSAGE
from jaxsemi.records import stored


@stored(
    "architecture",
    "views outputs width gin_layers clusters gcn_layers normalised shortcut token_scale "
    "damping token_noise",
)
class Architecture(NamedTuple):
    views: tuple[Any, ...]  # names, or a user's Flax modules
    outputs: tuple[int, ...]  # scores for each target: one for each class, or one measurement
    width: int = 64
    gin_layers: int = 5
    clusters: int = 16
    gcn_layers: int = 3
    normalised: bool = True  # the head standardises an embedding first
    shortcut: bool = True  # DIFFPOOL also reads out the nodes that it pools
    # Labels are small departures from one shared vector, so that size and shape are learnt first.
    token_scale: float | None = 0.3
    damping: float = 0.5  # a sum over neighbours is divided by this power of 1 + degree
    token_noise: float = 0.0  # on the token embeddings in training, in their first length

    def build(self) -> Networks:
        return Networks(
            tuple(map(self._module, self.views)),
            self.outputs,
            self.width,
            self.normalised,
            self.token_scale,
            self.token_noise,
        )

    def _module(self, view: Any) -> nn.Module:
        if isinstance(view, nn.Module):
            return view.clone()  # Flax would share the weights of a module that is given twice
        named = {
            "gin": GIN(self.width, self.gin_layers, self.damping),
            "diffpool": DiffPool(self.width, self.clusters, self.shortcut, self.damping),
            "gcn": GCN(self.width, self.gcn_layers),
            **dict.fromkeys(("sage", "graphsage"), GraphSAGE(self.width, self.damping)),
        }
        if view not in list(named):
            raise InputError(f"Unknown view {view!r}: use {', '.join(named)} or a Flax module.")
        return named[view]
