"""One run of the program under test. It happens in a worker, which leaves no process behind."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

from placebots.values.errors import InputError

MAX_OUTPUT = 4 << 20


@dataclass(frozen=True)
class Run:
    code: int | None  # None if we stopped it
    output: str
    errors: str
    flooded: bool
    seconds: float


def execute(command: Sequence[str], text: str, limit: float) -> Iterator[Run]:
    # Files, not pipes: nothing blocks if the program reads no input or its child holds the output.
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write(text.encode())
        given.seek(0)
        began = time.monotonic()
        try:
            process = subprocess.Popen(
                command, stdin=given, stdout=output, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None

        def flooded() -> bool:  # debugging output is no fault until it threatens the disk
            size, noise = (os.fstat(file.fileno()).st_size for file in (output, errors))
            return size > MAX_OUTPUT or noise > 16 * MAX_OUTPUT

        while process.poll() is None and time.monotonic() - began < limit and not flooded():
            time.sleep(0.001)
        code, seconds = process.poll(), time.monotonic() - began
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        output.seek(0)
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - 2000))
        said = (file.read(MAX_OUTPUT).decode(errors="replace") for file in (output, errors))
        yield Run(code, next(said), next(said), flooded(), seconds)
