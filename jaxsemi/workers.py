"""Chunks of work over cores or a cluster, through joblib: in order, and a few at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import batched, chain, islice

from jaxsemi.errors import InputError

WORTH_WORKERS = 8  # chunks: fewer are done before new processes have imported what they need
CHUNKS_EACH = 6  # that a worker is given between waits, which bounds the memory


def spread_out[T, R](work: Callable[[T], R], chunks: Iterable[T], jobs: int | None) -> Iterator[R]:
    """`jobs` is a number of workers, -1 for all, or None for all where there is enough to do."""
    from joblib import Parallel, delayed, effective_n_jobs

    if jobs == 0:
        raise InputError("jobs must be a number of workers, or -1 for all cores.")
    first = list(islice(rest := iter(chunks), WORTH_WORKERS))
    count = effective_n_jobs(jobs or (-1 if len(first) == WORTH_WORKERS else 1))
    if count == 1 and jobs in (None, 1):
        yield from map(work, chain(first, rest))
        return
    with Parallel(jobs or -1, batch_size=1, max_nbytes=None) as parallel:
        for some in batched(chain(first, rest), CHUNKS_EACH * count, strict=False):
            yield from parallel(map(delayed(work), some))


@contextmanager
def dask_cluster(scheduler: str) -> Iterator[None]:
    """Within this, the workers are those of a Dask scheduler, which reruns what one drops."""
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A cluster needs Dask: pip install distributed, or the cluster extra."
        ) from None
    with Client(scheduler), parallel_config("dask"):
        yield
