"""Helpers that work beside a search: processes of this machine, or the workers of a cluster."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from queue import Empty, SimpleQueue
from typing import Any

MOST_FAILURES = 3  # in a row, after which the search goes on alone
PATIENCE = 10.0  # seconds; a search with nothing else to do then takes a task back
ALONE = "note: the search goes on alone, as its helpers fail"

# Called in the search's own thread with a task's result, or with None if the task was lost.
Receiver = Callable[[Any], None]


class Crew:
    """`slots` says how many tasks can run at once just now. A task should take about `seconds`."""

    def __init__(
        self, submit: Callable[..., Future[Any]], slots: Callable[[], int], seconds: float
    ) -> None:
        self.seconds = seconds
        self._submit = submit
        self._slots = slots
        self._running: set[Future[Any]] = set()
        self._awaited: dict[Future[Any], tuple[Receiver, float]] = {}  # with when it was sent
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
            future = self._submit(task, argument)
        except (RuntimeError, OSError) as error:  # the pool is broken, or the scheduler has gone
            future = Future()
            future.set_exception(error)
        self._running.add(future)
        self._awaited[future] = receiver, time.monotonic()
        future.add_done_callback(self._ended.put)

    def collect(self, seconds: float = 0) -> None:
        """Hand over the results that are in, and wait so long for the first."""
        if seconds or not self.slots:
            self._give_up(time.monotonic() - (PATIENCE if self.slots else 0))
        while self._running and (seconds or not self._ended.empty()):
            try:
                future = self._ended.get(timeout=seconds)
            except Empty:
                return
            seconds = 0
            self._running.remove(future)
            if future in self._awaited:
                receiver, _ = self._awaited.pop(future)
                receiver(self._result(future))

    def _give_up(self, sent_before: float) -> None:
        for future, (receiver, sent) in list(self._awaited.items()):
            if sent <= sent_before:
                del self._awaited[future]
                receiver(None)

    def _result(self, future: Future[Any]) -> Any:
        try:
            result = future.result()
        except (Exception, CancelledError) as error:
            self._failures += 1
            if self._failures == MOST_FAILURES:
                print(f"{ALONE}: {type(error).__name__}: {error}", file=sys.stderr)
            return None
        if self._failures < MOST_FAILURES:
            self._failures = 0
        return result
