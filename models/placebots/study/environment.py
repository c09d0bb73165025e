"""The versions and the machine that a run depends on."""

import hashlib
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from placebots.solving.catalog import Method
from placebots.solving.inventory import solvers
from placebots.version import __version__

LIBRARIES = ("pulp", "ortools", "numpy", "numba")
NOT_TIMED = {"draw", "stresstest", "study"}


def versions() -> dict[str, str]:
    """`code` is a digest of our own source, which may change while its version stays."""
    root = Path(__file__).parents[1]
    code = hashlib.sha256()
    for file in sorted(root.rglob("*.py")):
        if file.relative_to(root).parts[0] not in NOT_TIMED:
            code.update(file.read_bytes())
    own = {"placebots": __version__, "code": code.hexdigest()[:12]}
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    return own | {"python": platform.python_version()} | libraries | solvers()


def relevant(found: Mapping[str, str], method: Method) -> dict[str, str]:
    """Installing another solver must not make this method's runs stale."""
    names = ["placebots", "code", "python", *LIBRARIES]
    if method.solver is not None:
        names.append(method.solver)
    return {name: found.get(name, "unavailable") for name in names}


@cache
def machine() -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    return {
        "host": platform.node(),
        "processor": processor,
        "cores": psutil.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
    }
