"""Where runs happen: in local processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from typing import Any

from placebots.study import environment
from placebots.study.tasks import Record, Task, perform
from placebots.values.errors import InputError

Results = Iterator[tuple[Record, Record]]


@dataclass(frozen=True)
class Runner:
    versions: dict[str, str]
    perform_all: Callable[[list[Task]], Results]


@contextmanager
def local(jobs: int) -> Iterator[Runner]:
    """Each thread only supervises a process. One job waits until its last run is stored."""
    with ThreadPool(jobs) as pool:
        each: Any = map if jobs == 1 else pool.imap_unordered
        yield Runner(environment.versions(), partial(each, perform))


@contextmanager
def cluster(address: str) -> Iterator[Runner]:
    """Tasks carry their board and the text of a user's method, so no disk need be shared."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install placebots[cluster]") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    try:
        versions = client.submit(_versions_there, pure=False).result()
        yield Runner(versions, partial(_on_cluster, client))
    except CancelledError:
        raise InputError("the scheduler is lost; the same command resumes the study") from None
    except (ImportError, RuntimeError) as error:
        raise InputError(f"is placebots installed on the scheduler and workers? {error}") from None
    finally:
        client.close()


def _on_cluster(client: Any, tasks: list[Task]) -> Results:
    """Dask itself moves a lost worker's runs to another."""
    from distributed import KilledWorker, as_completed

    waiting = {client.submit(_perform_there, task, pure=False): (task, True) for task in tasks}
    for future in (finished := as_completed(list(waiting), loop=client.loop)):
        task, first = waiting.pop(future)
        try:
            line, whole = future.result()
            # A batch system ends a worker by signalling all its processes, the run's included.
            lost = first and (line["reason"] or "").endswith(("by SIGTERM", "by SIGKILL"))
        except KilledWorker:
            if not (lost := first):
                raise InputError(
                    f"workers keep dying on {task.method.name}, {task.instance.name}"
                ) from None
        future.release()
        if lost:
            waiting[again := client.submit(_perform_there, task, pure=False)] = task, False
            finished.add(again)
        else:
            yield line, whole


@cache
def _versions_there() -> dict[str, str]:
    return environment.versions()


def _perform_there(task: Task) -> tuple[Record, Record]:
    if (found := environment.relevant(_versions_there(), task.method)) != task.versions:
        name = next(name for name in found if found[name] != task.versions[name])
        raise InputError(f"the workers differ in {name}: {found[name]} and {task.versions[name]}")
    return perform(task)
