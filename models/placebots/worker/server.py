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
from placebots.worker import ending

# How a fork says that it has answered. Any exit status could be a user's own `os._exit`.
FINISHED = signal.SIGUSR2


def serve(handle: int, folder: str) -> None:
    channel = Connection(handle)
    os.set_inheritable(handle, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    tempfile.tempdir = folder
    gc.set_threshold(200_000)  # a model is a million small objects, and none of them is garbage
    while True:
        (cwd, environment, sys.path[:]), isolated, call = channel.recv()
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(environment, TMPDIR=folder, TMP=folder)
        if not isolated:
            _run(channel, call)
        elif (child := os.fork()) == 0:
            try:
                _run(channel, call)
                os.kill(os.getpid(), FINISHED)
            finally:
                os._exit(1)
        elif (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -FINISHED:
            channel.send(("crashed", f"its process {ending(code)}"))


def _run(channel: Connection, call: bytes) -> None:
    try:
        task, args = pickle.loads(call)
        for item in task(*args):
            channel.send(("item", item))
        last = ("done", "")
    except InputError as error:
        last = ("refused", str(error))
    except Exception as error:
        last = ("crashed", f"{type(error).__name__}: {error}")
    sys.stdout.flush()
    channel.send(last)
