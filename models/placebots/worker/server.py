"""The inner process of a worker: runs one task after another."""

import gc
import os
import pickle
import resource
import signal
import sys
import tempfile
from multiprocessing.connection import Connection

from placebots.values.errors import InputError
from placebots.worker.owner import Report, Request, ending

# How a fork says that it has answered. Any exit status could be a user's own `os._exit`.
FINISHED = signal.SIGUSR2


def serve(handle: int, scratch: str) -> None:
    """Answer requests for ever. Temporary files go to `scratch`, which the keeper removes."""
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
            os.kill(os.getpid(), FINISHED)
        finally:
            os._exit(1)
    _, status = os.waitpid(child, 0)
    code = os.waitstatus_to_exitcode(status)
    if code != -FINISHED:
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
