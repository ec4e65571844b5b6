"""From settings to networks."""

from typing import Any

import flax.linen as nn

from jaxsemi.errors import InputError
from jaxsemi.models.diffpool import DiffPool
from jaxsemi.models.gcn import GCN
from jaxsemi.models.gin import GIN
from jaxsemi.models.network import Networks
from jaxsemi.models.sage import GraphSAGE
from jaxsemi.training.settings import Settings


def networks_for(s: Settings, classes: int) -> Networks:
    named = {
        "gin": GIN(s.width, s.alpha_gin),
        "diffpool": DiffPool(s.width, s.clusters),
        "gcn": GCN(s.width),
        "sage": GraphSAGE(s.width),
        "graphsage": GraphSAGE(s.width),
    }

    def module(view: Any) -> nn.Module:
        if isinstance(view, nn.Module):
            return view.clone()  # Flax would share the weights of a module that is given twice
        if view not in named:
            raise InputError(f"Unknown view {view!r}: use {', '.join(named)} or a Flax module.")
        return named[view].clone()

    return Networks(tuple(map(module, s.views)), classes, s.width)
