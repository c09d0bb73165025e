"""A process that lacks what Windows lacks."""

import subprocess
import sys

from support import ROOT, SAMPLE, cli, objects, write

WINDOWS = """
import contextlib, io, json, os, signal, sys
import numpy, pandas, psutil, subprocess  # they choose their own parts by the real system

for name in ("fcntl", "resource", "termios", "pty", "pwd", "grp"):
    sys.modules[name] = None
for name in ("fork", "register_at_fork", "killpg", "setsid", "wait4", "openpty", "WNOHANG"):
    delattr(os, name)
for name in ("SIGHUP", "SIGKILL", "SIGCHLD", "SIGALRM", "SIGPIPE"):
    delattr(signal, name)

from placebots import *
from placebots_cli.start import main

for line in sys.stdin:
    sys.argv[1:] = line.split()
    said = io.StringIO()
    try:
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            main()
    except SystemExit as end:
        print(json.dumps([end.code, said.getvalue()]))
"""
WORKING = {
    "solve map": "Case :2\n5",
    "solve map -m hopcroft-karp --show": "Case :2\n5",
    "check map queens.json": "case 2: 3 is proved optimal under piece queen",
    "check map drawn": "case 2: 5 is proved optimal",
}
REFUSED = [
    "solve map --piece queen",
    "solve map --time-limit 5",
    *(f"{command} map" for command in ("verify", "count", "compare", "relax")),
    "audit blocks",
    "methods",
    "stress -- true",
    f"bench {ROOT}/instances/studies/quick.toml --out study",
]


def test_what_needs_no_worker_works_and_the_rest_names_wsl():
    write("map", SAMPLE.read_text())
    write("queens.json", cli("solve", "map", "--piece", "queen", "--json").stdout)
    write("drawn", cli("solve", "map", "--show").stdout)
    commands = [*WORKING, *REFUSED]
    ran = subprocess.run(
        [sys.executable, "-c", WINDOWS], input="\n".join(commands), capture_output=True, text=True
    )
    assert ran.stderr == ""
    for command, (code, said) in zip(commands, objects(ran.stdout), strict=True):
        if command in WORKING:
            assert (code, WORKING[command] in said) == (0, True), said
        else:
            assert (code, said.endswith("under WSL\n")) == (2, True), said
