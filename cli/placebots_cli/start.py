"""The entry point. It installs a handler for Ctrl-C before it imports anything else."""

import gc
import os
import signal
import sys

INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    gc.set_threshold(200_000)  # a proof is millions of small lists, and none of them is garbage
    usual = signal.getsignal(signal.SIGINT)
    if usual != signal.SIG_IGN:
        # An import may swallow or wrap an exception, and there is nothing to clean up yet.
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    from placebots_cli.main import main as run

    try:
        signal.signal(signal.SIGINT, usual)
        run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
