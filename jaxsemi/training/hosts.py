"""Joining several hosts through `jax.distributed`."""

import os

import jax

from jaxsemi.errors import InputError


def join(coordinator: str | None, processes: int | None, process_id: int | None) -> bool:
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
    elif in_cluster():
        jax.distributed.initialize()
    return jax.process_index() == 0


def in_cluster() -> bool:
    """Whether this is one of several tasks of a Slurm step, or a worker of a TPU pod.

    A batch script that asks for several tasks but starts one process, without srun, is neither.
    """
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
        return True
    return "," in os.environ.get("TPU_WORKER_HOSTNAMES", "")
