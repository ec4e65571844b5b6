"""Seeds over devices and hosts: `pmap` across devices, and `vmap` within each."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from jax.experimental import multihost_utils

type Tree = Any
AXIS = "devices"


class Grid(NamedTuple):
    """Places for seeds that run at the same time: hosts x devices x lanes of a `vmap`."""

    hosts: int
    devices: int
    lanes: int

    @classmethod
    def of(cls, seeds: int) -> Self:
        """An accelerator takes all its seeds at once. A CPU gains nothing by that."""
        hosts = jax.process_count() if seeds > 1 else 1
        devices = min(jax.device_count() // jax.process_count(), -(-seeds // hosts))
        lanes = 1 if jax.default_backend() == "cpu" else -(-seeds // (hosts * devices))
        return cls(hosts, devices, lanes)

    @property
    def places(self) -> int:
        return self.hosts * self.devices * self.lanes

    def waves(self, seeds: int) -> Iterator[list[int]]:
        """For each turn, the seeds that this host runs. The last seed fills spare places."""
        if self.hosts > 1:  # connect now: hosts may finish too far apart to do so later
            multihost_utils.sync_global_devices("start")
        host = jax.process_index() % self.hosts
        for first in range(0, seeds, self.places):
            everywhere = np.arange(first, first + self.places).clip(max=seeds - 1)
            yield everywhere.reshape(self.hosts, -1)[host].tolist()

    def map(self, function: Callable, donate: bool = False) -> Callable:
        """Turn a function of one seed's arguments into one of every place's."""
        return _mapped(function, self, donate)

    def spread(self, trees: Sequence[Tree]) -> Tree:
        """One tree for each of this host's places -> the argument of a mapped function."""
        return jax.tree.map(
            lambda *leaves: np.reshape(leaves, (self.devices, self.lanes, *np.shape(leaves[0]))),
            *trees,
        )

    def keep(self, tree: Tree) -> Tree:
        """Move a spread tree to the devices, so that calls no longer copy it."""
        mesh = jax.sharding.Mesh(jax.local_devices()[: self.devices], (AXIS,))
        return jax.device_put(tree, jax.NamedSharding(mesh, jax.P(AXIS)))

    def collect(self, tree: Tree) -> list[Tree]:
        """The result of a mapped function -> one tree for each place, on every host."""
        tree = jax.tree.map(lambda leaf: np.asarray(leaf).reshape(-1, *leaf.shape[2:]), tree)
        if self.hosts > 1:
            tree = multihost_utils.process_allgather(tree, tiled=True)
        return [jax.tree.map(lambda leaf, i=i: leaf[i], tree) for i in range(self.places)]


def room_on_device() -> float:
    """Bytes of batches that may stay on a device; more than that is streamed from the host."""
    limit = (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit")
    return limit / 4 if limit else float("inf")


@lru_cache(maxsize=32)
def _mapped(function: Callable, grid: Grid, donate: bool) -> Callable:
    def one_lane(*arguments: Tree) -> Tree:
        """A `vmap` of one, without the axis of length 1 that keeps XLA from its best kernels."""
        result = function(*jax.tree.map(lambda leaf: leaf[0], arguments))
        return jax.tree.map(lambda leaf: leaf[None], result)

    return jax.pmap(
        jax.vmap(function) if grid.lanes > 1 else one_lane,
        axis_name=AXIS,
        devices=jax.local_devices()[: grid.devices],
        donate_argnums=(0,) if donate else (),
    )
