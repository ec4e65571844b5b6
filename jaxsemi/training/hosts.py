"""Joining several hosts through `jax.distributed`."""

import os
import sys
from contextlib import suppress
from importlib.util import find_spec

import jax

from jaxsemi.errors import InputError


def join_cluster(coordinator: str | None, processes: int | None, process_id: int | None) -> bool:
    """Connect if told how, or if a cluster is detected. True on the first host, or the only one."""
    given = [value is not None for value in (coordinator, processes, process_id)]
    if any(given):
        if coordinator is None or processes is None or process_id not in range(processes):
            raise InputError(
                "Give all of --coordinator HOST:PORT, --num-processes N and --process-id, 0 to N-1."
            )
        # JAX would listen on every interface, even where told of a loopback address.
        loopback = coordinator.startswith(("127.", "localhost:"))
        jax.distributed.initialize(
            coordinator,
            processes,
            process_id,
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator if loopback else None,
        )
    elif int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
        # Started by srun. A batch script that asks for several tasks but starts one is no cluster.
        jax.distributed.initialize(local_device_ids=_slurm_gpus())
    elif find_spec("libtpu"):
        # The library may be merely installed: JAX then finds no workers, or no metadata server.
        with suppress(ValueError, OSError):
            jax.distributed.initialize()
    if jax.process_count() > 1:
        _keep_stdout_for_results()
    return jax.process_index() == 0


def _slurm_gpus() -> list[int] | None:
    """This task's share of the GPUs that it can see. Left to itself, JAX would take just one."""
    if not (visible := os.environ.get("CUDA_VISIBLE_DEVICES")):
        return None
    tasks, nodes = (int(os.environ.get(f"SLURM_STEP_NUM_{n}", 1)) for n in ("TASKS", "NODES"))
    gpus, on_node = list(range(len(visible.split(",")))), -(-tasks // nodes)
    own = int(os.environ.get("SLURM_LOCALID", 0))
    return gpus[own::on_node] if len(gpus) >= on_node else gpus


def _keep_stdout_for_results() -> None:
    """Gloo reports its connections on standard output: send all that is not Python's to stderr."""
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding)
    os.dup2(2, 1)
