"""One run of the program under test. It happens in a worker, which leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

import psutil

from placebots.values.errors import InputError

MIB = 1 << 20
MAX_OUTPUT = 4 * MIB
MAX_ERRORS = 64 * MIB  # debugging output is no fault until it threatens the disk
ERRORS_KEPT = 2000  # bytes, from the end
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    time_limit: float
    memory_limit: float | None  # MiB


@dataclass(frozen=True)
class Run:
    code: int | None  # None if we stopped it
    output: str
    errors: str
    flooded: bool
    out_of_memory: bool
    seconds: float


def execute(program: Program, text: str) -> Iterator[Run]:
    # Files, not pipes: nothing blocks if the program reads no input or its child holds the output.
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write(text.encode())
        given.seek(0)
        began = time.monotonic()
        try:
            process = subprocess.Popen(
                program.command, stdin=given, stdout=output, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot run {program.command[0]}: {error.strerror}") from None

        while True:
            out_of_memory = _poll(process, program.memory_limit)
            flooded = _length(output) > MAX_OUTPUT or _length(errors) > MAX_ERRORS
            seconds = time.monotonic() - began
            code = process.returncode
            if code is not None or out_of_memory or flooded or seconds >= program.time_limit:
                break
            time.sleep(0.001)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

        said = _text(output, start=0)
        last_errors = _text(errors, start=max(0, _length(errors) - ERRORS_KEPT))
        yield Run(code, said, last_errors, flooded, out_of_memory, seconds)


def _poll(process: subprocess.Popen[bytes], memory_limit: float | None) -> bool:
    """Set the return code if the process has ended, and say whether it passed the memory limit."""
    ended, status, usage = os.wait4(process.pid, os.WNOHANG)
    if ended:
        process.returncode = os.waitstatus_to_exitcode(status)
    if memory_limit is None:
        return False
    if not ended:
        return _resident(process.pid) > memory_limit * MIB
    import resource  # Windows has none

    # The system's record catches a peak between two polls. But a process starts as a copy of
    # ours, so the record is the program's own only where it is above ours.
    is_its_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return is_its_own and usage.ru_maxrss * MAXRSS_UNIT > memory_limit * MIB


def _resident(pid: int) -> int:
    """The bytes in memory of a process and of all that it started."""
    try:
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    except psutil.Error:  # one of them has just ended
        return 0


def _length(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text(file: IO[bytes], start: int) -> str:
    file.seek(start)
    return file.read(MAX_OUTPUT).decode(errors="replace")
