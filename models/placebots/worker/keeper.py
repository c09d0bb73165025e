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
POLL_MILLISECONDS = 50
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    channel, lifeline = map(int, sys.argv[1:3])
    if sys.platform == "linux":  # orphans come to us, and not to init
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for stop in STOPS:
        signal.signal(stop, signal.SIG_IGN)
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
                signal.signal(stop, signal.SIG_DFL)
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
