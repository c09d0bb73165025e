"""Progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import threading
import time

import placebots
from placebots_cli.output import note, plain

QUIET_SECONDS, LINE_SECONDS = 1.0, 5.0


class Progress:
    """Set `done`, `total` and `doing`; a thread shows them once the work has taken a while."""

    def __init__(self, total: int | None = None) -> None:
        self.done = 0
        self.total = total
        self.doing = "starting"
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._bar if sys.stderr.isatty() else self._lines)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def watch(self, search: placebots.Progress) -> None:
        gap = "-" if search.gap is None else f"{search.gap:.1%}"
        words = f"value {plain(search.value)}, bound {plain(search.bound)}, gap {gap}"
        if search.open_leaves is not None and search.proof_size is not None:
            words += f", open leaves {search.open_leaves:,}, proof {search.proof_size:,} terms"
        self.doing = words

    def _lines(self) -> None:
        began = time.monotonic()
        pause = LINE_SECONDS
        while not self._over.wait(pause):
            spent = time.monotonic() - began
            count = f"{self.done} of {self.total} done, " if self.total else ""
            note(f"{spent:.0f} s: {count}{self.doing}")
            pause = max(LINE_SECONDS, spent / 10)

    def _bar(self) -> None:
        if self._over.wait(QUIET_SECONDS):
            return
        from rich import console, progress

        columns = [progress.TextColumn("{task.description}", markup=False), progress.BarColumn()]
        if self.total:
            columns += [progress.MofNCompleteColumn(), progress.TimeRemainingColumn()]
        screen = console.Console(stderr=True, soft_wrap=True)
        with progress.Progress(
            *columns, console=screen, transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(self.doing, total=self.total, completed=self.done)
            while not self._over.wait(0.1):
                bar.update(task, description=self.doing, completed=self.done, total=self.total)
