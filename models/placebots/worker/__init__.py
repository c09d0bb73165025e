"""Supervised processes, for what only a kill can stop: solvers and users' code.

A worker is a plain subprocess, so scripts need no `__main__` guard and it starts inside Dask's
daemonic workers too. It is reused until a task is cut short.
"""

import atexit
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from signal import Signals
from typing import Any, TypeVar

import psutil

from placebots.values.errors import InputError

T = TypeVar("T")
BOOT = "import sys; sys.path[:] = sys.argv[3:]; from placebots.worker.keeper import main; main()"


class Overdue(Exception):
    """The deadline passed, and the task was killed."""


class Crashed(Exception):
    """The task's process died, or was killed for its memory."""


@dataclass(frozen=True)
class Limits:
    deadline: float | None = None  # by time.monotonic, which all processes share
    memory: float | None = None  # MiB, resident, for the task and all that it starts
    isolated: bool = False  # in a fork of the worker, so that it leaves no state behind


def ending(code: int) -> str:
    """An exit status in words."""
    with suppress(ValueError):
        return f"was killed by {Signals(-code).name}"
    return f"exited with status {code}"


class Worker:
    def __init__(self) -> None:
        self.channel, theirs = Pipe()
        # The keeper cleans up when this pipe closes, which even a SIGKILL of ours brings about.
        watched, held = os.pipe()
        self.lifeline = os.fdopen(held, "wb")
        handles = (theirs.fileno(), watched)
        self.keeper = subprocess.Popen(
            [sys.executable, "-c", BOOT, *map(str, handles), *sys.path],
            pass_fds=handles,
            stdin=subprocess.DEVNULL,
            stdout=2,  # what a solver or a user's method prints is no result
            start_new_session=True,
        )
        theirs.close()
        os.close(watched)
        _all.add(self)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        """Keep the worker for the next task, unless it was closed."""
        if self.alive:
            _idle.append(self)

    @property
    def alive(self) -> bool:
        return self in _all

    def close(self) -> int:
        """Kill everything that the worker started, remove its files, and return its status."""
        _all.discard(self)
        self.lifeline.close()
        return self.keeper.wait()

    def stream(self, task: Callable[..., Iterator[T]], *args: Any, limits: Limits) -> Iterator[T]:
        """What `task(*args)` yields in the worker, as it comes."""
        call = pickle.dumps((task, args))
        context = os.getcwd(), dict(os.environ), sys.path
        try:
            self.channel.send((context, limits.isolated, call))
            while (message := self._receive(limits))[0] == "item":
                yield message[1]
        except (EOFError, ConnectionError):
            with suppress(subprocess.TimeoutExpired):
                self.keeper.wait(1)  # so that the status is the task's own, not that of our kill
            raise Crashed(f"its process {ending(self.close())}") from None
        except BaseException:
            self.close()
            raise
        kind, detail = message
        if kind == "refused":
            raise InputError(detail)
        if kind == "crashed":
            self.close()
            raise Crashed(detail)

    def _receive(self, limits: Limits) -> tuple[str, Any]:
        while not self.channel.poll(0.02):
            if limits.deadline is not None and time.monotonic() > limits.deadline:
                raise Overdue
            if limits.memory is not None and self._resident() > limits.memory * 2**20:
                raise Crashed(f"it passed the memory limit of {limits.memory:g} MiB")
        message: tuple[str, Any] = self.channel.recv()
        return message

    def _resident(self) -> int:
        """Without the server, whose pages an isolated task shares and so counts already."""
        total = 0
        with suppress(psutil.Error):
            for server in psutil.Process(self.keeper.pid).children():
                total += sum(p.memory_info().rss for p in server.children(recursive=True))
        return total


_all: set[Worker] = set()
_idle: list[Worker] = []


def borrow() -> Worker:
    """An idle worker, or a new one. Use it in a `with`, which gives it back."""
    with suppress(IndexError):
        while True:
            if (worker := _idle.pop()).keeper.poll() is None:
                return worker
            worker.close()
    return Worker()


@atexit.register
def close_all() -> None:
    for worker in list(_all):
        worker.close()


def _forget() -> None:
    """A fork must neither talk to its parent's workers nor keep them alive."""
    for worker in _all:
        worker.lifeline.close()
    _all.clear()
    _idle.clear()


os.register_at_fork(after_in_child=_forget)
