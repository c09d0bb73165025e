"""The versions and the machine that a run depends on."""

import hashlib
import platform
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from placebots.process import in_worker
from placebots.run.methods import Method, solvers
from placebots.version import __version__

LIBRARIES = ("pulp", "ortools", "numpy", "numba", "scipy", "highspy")
NOT_TIMED = {"plot", "stresstest.py", "study"}


def versions() -> dict[str, str]:
    """`code` is a digest of our own source, which may change while its version stays."""
    root = Path(__file__).parents[1]
    code = hashlib.sha256()
    for file in sorted(root.rglob("*.py")):
        if file.relative_to(root).parts[0] not in NOT_TIMED:
            code.update(file.read_bytes())
    own = {"placebots": __version__, "code": code.hexdigest()[:12]}
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    programs = dict(in_worker(_cbc_programs))
    return own | {"python": platform.python_version()} | libraries | solvers() | programs


def _cbc_programs() -> Iterator[tuple[str, str]]:
    """Each name of CBC may run another program, and builds of one version differ."""
    import pulp

    from placebots.solvers import SolverError, ask, cbc, version_in

    paths = {"PULP_CBC_CMD": pulp.apis.coin_api.pulp_cbc_path, "COIN_CMD": "cbc"}
    with suppress(SolverError):
        paths["cbc"] = cbc.program()
    for name, path in paths.items():
        if program := shutil.which(path):
            yield name, version_in(ask([program, "-quit"])) or "unknown version"
            yield f"{name} build", hashlib.sha256(Path(program).read_bytes()).hexdigest()[:12]


def relevant(found: Mapping[str, str], method: Method) -> dict[str, str]:
    """The versions in a method's keys. Installing another solver must not make its runs stale."""
    names = ["placebots", "code", "python", *LIBRARIES]
    if method.solver is not None and not method.searches:
        names.append(method.solver)
    if (build := f"{method.solver} build") in found:
        names.append(build)
    return {name: found.get(name, "unavailable") for name in names}


@cache
def machine() -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    return {
        "processor": processor,
        "cores": psutil.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
    }
