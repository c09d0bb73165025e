"""CBC: the program that ships with PuLP, or else one on PATH, or the one that PLACEBOTS_CBC names.

It is called directly: on the block model, PuLP's own exchange of files takes as long as CBC does.
"""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import pulp

from placebots.io.models import mps_text
from placebots.limits import Limits
from placebots.model.claim import Status
from placebots.model.settings import Settings
from placebots.process import ending
from placebots.solvers import (
    Outcome,
    SolverError,
    ask,
    bad_value,
    call,
    unknown_param,
    version_in,
)

# With `presolve off` alone CBC still preprocesses, and that hides a weak formulation.
PROFILES = {
    "default": {},
    "bare": {"presolve": "off", "preprocess": "off", "cuts": "off", "heur": "off"},
    "tuned": {"preprocess": "off", "cuts": "off", "heur": "off"},
}
# How a solution file begins; the first that fits counts.
CLAIMS = {
    r"Optimal \(within gap": Status.FEASIBLE,
    "Optimal": Status.OPTIMAL,
    "Infeasible|Integer infeasible": Status.INFEASIBLE,
    "Stopped .*no integer solution": Status.UNKNOWN,
    "Stopped": Status.FEASIBLE,
}
# How CBC says that it ignores a value.
COMPLAINT = re.compile(r"Possible options[^;]*|valid range is.*|illegal for \w+ parameter")


def program() -> str:
    wanted = os.environ.get("PLACEBOTS_CBC") or _usual_program()
    if wanted is None:
        raise SolverError(
            "the CBC that ships with PuLP cannot run on this machine, and there is no cbc on PATH; "
            "get one with `brew install cbc`, `apt install coinor-cbc` or "
            "`conda install -c conda-forge coin-or-cbc`, or use a method such as blocks:highs"
        )
    if (found := shutil.which(wanted)) is None:
        raise SolverError(f"CBC is missing: {wanted} is no program (PLACEBOTS_CBC sets its path)")
    return os.path.abspath(found)


@cache
def _usual_program() -> str | None:
    """PuLP's program for macOS is built for Intel, which Apple silicon runs only with Rosetta."""
    bundled: str = pulp.apis.coin_api.pulp_cbc_path
    with suppress(SolverError), tempfile.TemporaryDirectory() as folder:
        if call([bundled, "-quit"], Path(folder), echo=False)[0] == 0:
            return bundled
    if found := shutil.which("cbc"):
        print(f"note: PuLP's CBC cannot run on this machine, so {found} is used", file=sys.stderr)
    return found


def version(_: str) -> str:
    return version_in(ask([program(), "-quit"])) or "unknown version"


def run(_: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    limits = Limits.of(settings.time_limit)
    variables = lp.variables()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.mps").write_text(mps_text(lp, variables, numbered=True))
        options = _options(settings, limits.seconds_left)
        log, solution = _solve(options, Path(folder), settings.log)
    late = limits.is_out_of_time
    if "No match for threads" in log:
        print("this CBC was built without threads, so it ran on one", file=sys.stderr)

    head, values = _read(solution, variables)
    claimed = _claim(head, log, late)
    is_optimal = claimed == Status.OPTIMAL
    nodes = _number(log, "Enumerated nodes")
    return Outcome(
        claimed,
        values if claimed in (Status.OPTIMAL, Status.FEASIBLE) else None,
        bound=_number(head, ".* value") if is_optimal else _number(log, "Lower bound"),
        nodes=None if nodes is None else int(nodes),
        timed_out=head.startswith("Stopped on time") or (late and not is_optimal),
    )


def _options(settings: Settings, seconds_left: float) -> list[str]:
    seed = (settings.seed or 0) + 1  # to CBC a seed of 0 means the time of day
    options: dict[str, object] = {"randomSeed": seed, "randomCbcSeed": seed, "ratio": 0}
    if settings.threads > 1:
        options["threads"] = settings.threads
    if settings.time_limit is not None:
        options["timeMode"] = "elapsed"
        options["sec"] = max(seconds_left, 0.01)
    options |= PROFILES[settings.profile or "default"]
    words = []
    for name, value in [*options.items(), *settings.params.items()]:  # the last one counts
        words += [f"-{name}", str(value)]
    return words


def _solve(options: list[str], folder: Path, echo: bool) -> tuple[str, str]:
    """CBC's log and its solution."""
    actions = ["-solve", "-printingOptions", "normal", "-solution", "model.sol"]
    code, log = call([program(), "model.mps", *options, *actions], folder, echo)
    solution = folder / "model.sol"
    if code == 0 and solution.exists():
        return log, solution.read_text(errors="replace")
    message = f"CBC crashed: it {ending(code)}" if code else "CBC wrote no solution"
    if last_line := log.strip().rpartition("\n")[2]:
        message += f"; it said {last_line[-200:]!r}"
    raise SolverError(message)


def _read(solution: str, variables: list[pulp.LpVariable]) -> tuple[str, dict[str, float]]:
    """The first line, and the values. CBC lists `number Xnumber value cost`, omitting zeros."""
    head, _, body = solution.partition("\n")
    values = dict.fromkeys((variable.name for variable in variables), 0.0)
    try:
        for number, value in re.findall(r" X(\d+) +(\S+)", body):
            values[variables[int(number)].name] = float(value)
    except (ValueError, IndexError):
        raise _unusable(head) from None
    return head, values


def _claim(head: str, log: str, late: bool) -> Status:
    claimed = next((claim for start, claim in CLAIMS.items() if re.match(start, head)), None)
    if claimed is None:
        raise _unusable(head)
    if claimed == Status.INFEASIBLE and late:  # what preprocessing says when it is cut short
        return Status.UNKNOWN
    if head.startswith("Stopped on iterations") and _number(log, "Objective value") is None:
        return Status.UNKNOWN  # stopped in the first LP
    return claimed


def _unusable(head: str) -> SolverError:
    return SolverError(f"CBC wrote no usable solution: it begins {head[:80]!r}")


def _number(log: str, label: str) -> float | None:
    found = re.search(rf"^{label}:?\s+(-?\d+(\.\d+)?)\s*$", log, re.MULTILINE)
    return float(found[1]) if found else None


def check_params(_: str, params: Mapping[str, str]) -> None:
    """CBC would ignore a bad name or value, and would carry out an action such as `export`."""
    for name, value in params.items():
        _check_param(program(), name, value)


@cache
def _check_param(path: str, name: str, value: str) -> None:
    known = _parameters(path)
    typed = name.lower()
    if not any(typed.startswith(short) and full.lower().startswith(typed) for short, full in known):
        raise unknown_param("cbc", name, (full for _, full in known))
    if not re.fullmatch(r"\w[-+.\w]*|[-+.][.0-9][-+.\w]*", value):
        raise bad_value("cbc", name, value)
    if complaint := COMPLAINT.search(ask([path, f"-{name}", value, "-quit"])):
        raise bad_value("cbc", name, value, complaint[0])


@cache
def _parameters(path: str) -> list[tuple[str, str]]:
    """Each parameter's shortest and full name, which CBC lists as in `maxN(odes)`."""
    listing = ask([path, "-verbose", "8", "-?", "-quit"])
    sections = re.findall(r"^(?!Actions).* parameters:\n((?: .*\n)+)", listing, re.MULTILINE)
    names = re.findall(r"(\w+)(?:\((\S+)\))?", " ".join(sections))
    return [(short.lower(), short + rest) for short, rest in names]


if not os.environ.get("PLACEBOTS_CBC"):
    _usual_program()  # while the solver is loaded, so that it costs no timed run anything
