"""Where a search's helpers run: in processes here, or on a Dask cluster.

They are processes and not threads, since a tree's steps hold Python's lock for most of their time.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from multiprocessing import get_context

import highspy

from placebots.search.crew import Crew
from placebots.worker.cluster import connect

LOCAL_SECONDS, CLUSTER_SECONDS = 0.5, 1.0  # of a task


@contextmanager
def crew_for(threads: int, scheduler: str | None) -> Iterator[Crew | None]:
    """The search's own thread counts as one of `threads`."""
    if scheduler is not None:
        with _on_cluster(scheduler) as crew:
            yield crew
        return
    if threads == 1:
        yield None
        return
    pool = _Forks(threads - 1, get_context("fork"))  # a fork has the compiled code loaded
    try:
        yield Crew(pool, lambda: threads - 1, LOCAL_SECONDS)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _Forks(ProcessPoolExecutor):
    def _launch_processes(self) -> None:
        highspy.Highs.resetGlobalScheduler(True)  # its threads would be missing in a fork
        super()._launch_processes()  # type: ignore[misc]


@contextmanager
def _on_cluster(address: str) -> Iterator[Crew]:
    client = connect(address)

    @lru_cache(1)
    def slots(_second: int) -> int:
        try:
            return sum(client.nthreads().values()) if client.status == "running" else 0
        except (OSError, RuntimeError):
            return 0

    try:
        executor = client.get_executor(pure=False)
        yield Crew(executor, lambda: slots(int(time.monotonic())), CLUSTER_SECONDS)
    finally:
        client.close()
