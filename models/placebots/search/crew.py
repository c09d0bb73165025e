"""Helpers that work beside a search: processes of this machine, or the workers of a cluster."""

import sys
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from queue import Empty, SimpleQueue
from typing import Any

MOST_FAILURES = 3  # in a row, after which the search goes on alone

# Called in the search's own thread with a task's result, or with None if the task was lost.
Receiver = Callable[[Any], None]


class Crew:
    """`slots` says how many tasks can run at once just now. A task should take about `seconds`."""

    def __init__(self, executor: Executor, slots: Callable[[], int], seconds: float) -> None:
        self.seconds = seconds
        self._executor = executor
        self._slots = slots
        self._running: dict[Future[Any], Receiver] = {}
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()
        self._failures = 0

    @property
    def slots(self) -> int:
        return self._slots() if self._failures < MOST_FAILURES else 0

    @property
    def idle(self) -> int:
        return max(self.slots - len(self._running), 0)

    def start(self, task: Callable[..., Any], argument: object, receiver: Receiver) -> None:
        try:
            future = self._executor.submit(task, argument)
        except (RuntimeError, OSError) as error:  # the pool is broken, or the scheduler has gone
            future = Future()
            future.set_exception(error)
        self._running[future] = receiver
        future.add_done_callback(self._ended.put)

    def collect(self, seconds: float = 0) -> None:
        """Hand over the results that are in, and wait so long for the first."""
        if self._running and not self.slots:  # no worker is left to finish them
            for future in list(self._running):
                future.cancel()
                self._running.pop(future)(None)
        while self._running and (seconds or not self._ended.empty()):
            try:
                future = self._ended.get(timeout=seconds)
            except Empty:
                return
            seconds = 0
            if future in self._running:
                self._running.pop(future)(self._result(future))

    def _result(self, future: Future[Any]) -> Any:
        try:
            result = future.result()
        except (Exception, CancelledError) as error:
            self._failures += 1
            if self._failures == MOST_FAILURES:
                cause = f"{type(error).__name__}: {error}"
                print(
                    f"note: the search goes on alone, as its helpers fail: {cause}", file=sys.stderr
                )
            return None
        self._failures = 0 if self._failures < MOST_FAILURES else self._failures
        return result
