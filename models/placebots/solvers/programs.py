"""Running a solver that is a separate program."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from placebots.solvers import SolverError

PATIENCE = 2  # seconds for a program to answer a question


def ask(command: list[str]) -> str:
    """What a program prints when it is given no model, or nothing if it does not answer."""
    try:
        ran = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, timeout=PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return ran.stdout.decode(errors="replace")


def version_in(text: str) -> str | None:
    found = re.search(r"\d+(\.\d+)+", text)
    return found[0] if found else None


def call(command: list[str], folder: Path, echo: bool) -> tuple[int, str]:
    """A program's exit status and log. `echo` also streams the log to standard error."""
    try:
        code, log = _echoing(command, folder) if echo else _quietly(command, folder)
    except OSError as error:
        raise SolverError(f"{command[0]} cannot be run: {error.strerror}") from None
    return code, log.decode(errors="replace")


def _quietly(command: list[str], folder: Path) -> tuple[int, bytes]:
    with open(folder / "log", "wb") as log:
        code = subprocess.call(command, cwd=folder, stdout=log, stderr=log)
    return code, (folder / "log").read_bytes()


def _echoing(command: list[str], folder: Path) -> tuple[int, bytes]:
    """Through a terminal, since a C program holds back what it writes to a pipe."""
    ours, theirs = os.openpty()
    log = bytearray()
    with open(ours, "rb", buffering=0) as terminal:
        with open(theirs, "wb") as output:
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := terminal.read(4096).replace(b"\r", b""):
                log += chunk
                sys.stderr.buffer.write(chunk)
                sys.stderr.flush()
    return process.wait(), bytes(log)
