"""The order of runs: board by board, so that each board's proof is found once and handed on."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import groupby

from placebots.reduction.structure import Shape
from placebots.study.knowledge import Knowledge, learn
from placebots.study.runners import Runner
from placebots.study.spec import Instance
from placebots.study.tasks import Finished, Task

Recall = Callable[[Instance], Knowledge | None]  # what the stored runs found


class _Turn:
    """The runs on one board, from the start of the first to the end of the last."""

    def __init__(self, instance: Instance, tasks: Iterator[Task], recall: Recall) -> None:
        self.problem = instance.problem()
        self.waiting = deque(tasks)
        self.running = 0
        self.ended = 0
        # The proof of a matching or a flow takes no search, so there each run has its own.
        self.shares_proof = Shape.FLOW not in self.problem.structure
        self.known = recall(instance) if self.shares_proof else None

    @property
    def may_start(self) -> bool:
        if not self.waiting:
            return False
        if self.known is not None or not self.shares_proof:
            return True
        # The first run goes alone. Each that ends with no answer lets one more go beside the next.
        return self.running <= self.ended

    def start(self) -> Task:
        self.running += 1
        return self.waiting.popleft()

    def end(self, finished: Finished) -> None:
        self.running -= 1
        self.ended += 1
        if self.shares_proof and self.waiting:
            self.known = learn(self.known, finished.result, self.problem)


def perform_all(tasks: list[Task], runner: Runner, recall: Recall) -> Iterator[Finished]:
    """Each run as it ends. Those on one board must stand together in `tasks`."""
    boards = groupby(tasks, key=lambda task: task.instance)
    unopened = (_Turn(instance, own, recall) for instance, own in boards)
    opened: list[_Turn] = []
    running: dict[str, _Turn] = {}  # by the task's key
    while True:
        while len(running) < runner.slots:
            turn = next((turn for turn in opened if turn.may_start), None)
            if turn is None:
                if (turn := next(unopened, None)) is None:
                    break
                opened.append(turn)
            task = turn.start()
            if not turn.waiting:
                opened.remove(turn)
            running[task.key] = turn
            runner.start(task, turn.known)
        if not running:
            return
        finished = runner.next_finished()
        yield finished
        running.pop(finished.line["key"]).end(finished)
