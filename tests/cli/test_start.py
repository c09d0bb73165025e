import subprocess
import sys

import pytest

INTERRUPT_AT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
from placebots_cli.start import main

def interrupt(event, details):
    if event == "import" and details[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
main()
"""


@pytest.mark.parametrize("module", ["typer", "placebots"])
def test_ctrl_c_while_starting_shows_no_traceback(module):
    script = INTERRUPT_AT.format(module=module)
    ran = subprocess.run([sys.executable, "-c", script, "--version"], capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (130, b"", b"")
