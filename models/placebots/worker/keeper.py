"""The outer process of a worker. It runs nothing itself, so it can always clean up."""

import ctypes
import os
import select
import shutil
import signal
import sys
import tempfile
from contextlib import suppress

import psutil

from placebots.worker.server import serve

PR_SET_CHILD_SUBREAPER = 36
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    channel, lifeline = int(sys.argv[1]), int(sys.argv[2])
    if sys.platform == "linux":  # orphans come to us, and not to init
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for stop in STOPS:
        signal.signal(stop, signal.SIG_IGN)
    folder = tempfile.mkdtemp(prefix="placebots-")
    if (server := os.fork()) == 0:
        try:
            for stop in STOPS:
                signal.signal(stop, signal.SIG_DFL)
            os.setpgid(0, 0)
            os.close(lifeline)
            serve(channel, folder)
        finally:
            os._exit(1)
    os.close(channel)
    code = _watch(server, lifeline)
    with suppress(OSError):
        os.killpg(server, signal.SIGKILL)
    while family := psutil.Process().children(recursive=True):
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()
    shutil.rmtree(folder, ignore_errors=True)
    _end_like(code)


def _watch(server: int, lifeline: int) -> int:
    """Wait until the owner lets go or the server dies, and reap orphans meanwhile."""
    poller = select.poll()
    poller.register(lifeline, select.POLLIN)
    while not poller.poll(50):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == server:
                return os.waitstatus_to_exitcode(ended[1])
    return 0


def _end_like(code: int) -> None:
    """The owner reads the server's fate from ours."""
    if code < 0:
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code % 256)
