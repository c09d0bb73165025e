"""Where a search's helpers run: in processes here, or on a Dask cluster.

They are processes and not threads, since a tree's steps hold Python's lock for most of their time.
"""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import cache, lru_cache
from multiprocessing import get_context

import highspy

from placebots.mip.parallel import Crew
from placebots.process import connect

LOCAL_SECONDS, CLUSTER_SECONDS = 0.5, 1.0  # of a task
NO_WORKERS = "note: the cluster has no workers yet, so the search begins alone"


def crew_for(threads: int, scheduler: str | None) -> AbstractContextManager[Crew | None]:
    """The search's own process counts as one of `threads`."""
    if scheduler is not None:
        return _on_cluster(scheduler)
    return _in_forks(threads - 1) if threads > 1 else nullcontext()


@contextmanager
def _in_forks(count: int) -> Iterator[Crew]:
    """They start with the first task, so they find the compiled code loaded."""

    @cache
    def pool() -> ProcessPoolExecutor:
        highspy.Highs.resetGlobalScheduler(True)  # its threads would be missing in a fork
        forks = ProcessPoolExecutor(count, get_context("fork"))
        stack.callback(forks.shutdown, wait=False, cancel_futures=True)
        return forks

    with ExitStack() as stack:
        yield Crew(lambda *task: pool().submit(*task), lambda: count, LOCAL_SECONDS)


@contextmanager
def _on_cluster(address: str) -> Iterator[Crew]:
    @lru_cache(1)
    def slots(_second: int) -> int:
        try:
            return sum(client.nthreads().values()) if client.status == "running" else 0
        except (OSError, RuntimeError):
            return 0

    with closing(connect(address)) as client:
        submit = client.get_executor(pure=False).submit
        crew = Crew(submit, lambda: slots(int(time.monotonic())), CLUSTER_SECONDS)
        if not crew.slots:
            print(NO_WORKERS, file=sys.stderr)
        yield crew
