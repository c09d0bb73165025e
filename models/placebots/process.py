"""Supervised processes, for what only a kill can stop: solvers and users' code.

A worker is a plain subprocess, so scripts need no `__main__` guard and it starts inside Dask's
daemonic workers too. It is reused until a task is cut short.
"""

import atexit
import ctypes
import gc
import math
import os
import pickle
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from signal import Signals
from typing import Any, Literal, NamedTuple, TypeVar

import psutil

from placebots.errors import Crashed, InputError, Overdue
from placebots.limits import now
from placebots.model.defaults import STOP_SIGNALS

T = TypeVar("T")
BOOT = "import sys; sys.path[:] = sys.argv[3:]; from placebots.process import main; main()"
POLL_SECONDS = 0.02
STANDARD_ERROR = 2


def require_posix() -> None:
    if sys.platform == "win32" or not hasattr(os, "fork"):
        raise InputError(
            "this needs a worker process of a kind that Windows lacks, so run placebots under WSL"
        )


def ending(code: int) -> str:
    """An exit status in words."""
    with suppress(ValueError):
        return f"was killed by {Signals(-code).name}"
    return f"exited with status {code}"


class Report(NamedTuple):
    """A message from a worker. A task sends any number of items, then one of the others."""

    kind: Literal["item", "done", "refused", "crashed"]
    content: Any = None


class Request(NamedTuple):
    """A task, with the caller's surroundings: a reused worker's own would be out of date."""

    call: bytes  # the pickled function and arguments, which only `path` may make readable
    isolated: bool
    folder: str
    environment: dict[str, str]
    path: list[str]


class Worker:
    """The caller's end of two processes: a keeper, and under it a server that runs the tasks."""

    def __init__(self) -> None:
        require_posix()
        self.channel, their_channel = Pipe()
        # The keeper cleans up when this pipe closes, which even a SIGKILL of ours brings about.
        their_lifeline, lifeline = os.pipe()
        self.lifeline = os.fdopen(lifeline, "wb")
        handles = (their_channel.fileno(), their_lifeline)
        self.keeper = subprocess.Popen(
            [sys.executable, "-c", BOOT, *map(str, handles), *sys.path],
            pass_fds=handles,
            stdin=subprocess.DEVNULL,
            stdout=STANDARD_ERROR,  # what a solver or a user's method prints is no result
            start_new_session=True,
        )
        their_channel.close()
        os.close(their_lifeline)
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

    def stream(
        self,
        task: Callable[..., Iterator[T]],
        *args: Any,
        deadline: float = math.inf,
        memory: float | None = None,
        isolated: bool = False,
        goes_on: Callable[[], bool] = bool,
    ) -> Iterator[T]:
        """What `task(*args)` yields in the worker, as it comes.

        The task is killed at `self.deadline`, which the caller may move meanwhile, or if it and
        its children hold more than `memory` MiB. An `isolated` task runs in a fork, and leaves no
        state behind. On Ctrl-C, `goes_on` says whether to keep waiting.

        Raises Overdue or Crashed, and passes on the task's InputError.
        """
        call = pickle.dumps((task, args))
        self.deadline = deadline
        try:
            self.channel.send(Request(call, isolated, os.getcwd(), dict(os.environ), sys.path))
            while (report := self._receive(memory, goes_on)).kind == "item":
                yield report.content
        except (EOFError, ConnectionError):
            with suppress(subprocess.TimeoutExpired):
                self.keeper.wait(1)  # so that the status is the task's own, not that of our kill
            raise Crashed(f"its process {ending(self.close())}") from None
        except BaseException:  # the task may still be running
            self.close()
            raise
        if report.kind == "refused":
            raise InputError(report.content)
        if report.kind == "crashed":
            self.close()
            raise Crashed(report.content)

    def _receive(self, memory: float | None, goes_on: Callable[[], bool]) -> Report:
        while not self._has_news(goes_on):
            if now() > self.deadline:
                raise Overdue
            if memory is not None and self._resident() > memory * 2**20:
                raise Crashed(f"it passed the memory limit of {memory:g} MiB")
        report: Report = self.channel.recv()
        return report

    def _has_news(self, goes_on: Callable[[], bool]) -> bool:
        try:
            return self.channel.poll(POLL_SECONDS)
        except KeyboardInterrupt:
            if not goes_on():
                raise
            return False

    def terminate(self) -> None:
        """Send the task SIGTERM."""
        with suppress(psutil.Error):
            for server in psutil.Process(self.keeper.pid).children():
                server.terminate()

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
    while True:
        try:
            worker = _idle.pop()  # in one step, since threads may borrow at once
        except IndexError:
            return Worker()
        if worker.keeper.poll() is None:
            return worker
        worker.close()


def in_worker(
    task: Callable[..., Iterator[T]], *args: Any, deadline: float = math.inf
) -> Iterator[T]:
    """`Worker.stream`, in a worker that is borrowed for this task alone."""
    with borrow() as worker:
        yield from worker.stream(task, *args, deadline=deadline)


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


if hasattr(os, "register_at_fork"):  # Windows has none
    os.register_at_fork(after_in_child=_forget)


# How a fork says that it has answered. Any exit status could be a user's own `os._exit`.
FINISHED = "SIGVTALRM"


def serve(handle: int, scratch: str) -> None:
    """Answer requests for ever. Temporary files go to `scratch`, which the keeper removes."""
    import resource  # Windows has none

    channel = Connection(handle)
    os.set_inheritable(handle, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    tempfile.tempdir = scratch
    gc.set_threshold(200_000)  # a model is a million small objects, and none of them is garbage
    while True:
        request: Request = channel.recv()
        _adopt_surroundings(request, scratch)
        if request.isolated:
            _run_in_fork(channel, request.call)
        else:
            _run(channel, request.call)


def _adopt_surroundings(request: Request, scratch: str) -> None:
    os.chdir(request.folder)
    sys.path[:] = request.path
    environment = request.environment | {"TMPDIR": scratch, "TMP": scratch}
    if environment != dict(os.environ):
        os.environ.clear()
        os.environ.update(environment)


def _run_in_fork(channel: Connection, call: bytes) -> None:
    child = os.fork()
    if child == 0:
        try:
            _run(channel, call)
            os.kill(os.getpid(), Signals[FINISHED])
        finally:
            os._exit(1)
    _, status = os.waitpid(child, 0)
    code = os.waitstatus_to_exitcode(status)
    if code != -Signals[FINISHED]:
        channel.send(Report("crashed", f"its process {ending(code)}"))


def _run(channel: Connection, call: bytes) -> None:
    try:
        task, args = pickle.loads(call)
        for item in task(*args):
            channel.send(Report("item", item))
        last = Report("done")
    except InputError as error:
        last = Report("refused", str(error))
    except Exception as error:
        last = Report("crashed", f"{type(error).__name__}: {error}")
    sys.stdout.flush()
    channel.send(last)


PR_SET_CHILD_SUBREAPER = 36
POLL_MILLISECONDS = 50
STOPS = ("SIGINT", *STOP_SIGNALS)


def main() -> None:
    channel, lifeline = map(int, sys.argv[1:3])
    if sys.platform == "linux":  # orphans come to us, and not to init
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for stop in STOPS:
        signal.signal(Signals[stop], signal.SIG_IGN)
    scratch = tempfile.mkdtemp(prefix="placebots-")
    server = _start_server(channel, lifeline, scratch)
    code = _watch(server, lifeline)
    _kill_descendants(server)
    shutil.rmtree(scratch, ignore_errors=True)
    _end_like(code)


def _start_server(channel: int, lifeline: int, scratch: str) -> int:
    server = os.fork()
    if server == 0:
        try:
            for stop in STOPS:
                signal.signal(Signals[stop], signal.SIG_DFL)
            os.setpgid(0, 0)
            os.close(lifeline)
            serve(channel, scratch)
        finally:
            os._exit(1)
    os.close(channel)
    return server


def _watch(server: int, lifeline: int) -> int:
    """Wait until the owner lets go or the server dies, and reap orphans meanwhile."""
    poller = select.poll()
    poller.register(lifeline, select.POLLIN)
    while not poller.poll(POLL_MILLISECONDS):
        while True:
            ended, status = os.waitpid(-1, os.WNOHANG)
            if ended == server:
                return os.waitstatus_to_exitcode(status)
            if ended == 0:
                break
    return 0


def _kill_descendants(server: int) -> None:
    """The server's process group at once, then those that have left it."""
    with suppress(OSError):
        os.killpg(server, signal.SIGKILL)
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def _end_like(code: int) -> None:
    """The owner reads the server's fate from ours."""
    if code < 0:
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code % 256)


def connect(address: str) -> Any:
    """A client, for the caller to close."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install placebots[cluster]") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    except Exception as error:  # another version's protocol may fail in any way
        raise InputError(
            f"the Dask scheduler at {address} does not understand this client; "
            f"install the same version of Dask on both ({error})"
        ) from None
