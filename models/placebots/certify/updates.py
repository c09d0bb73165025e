"""The search's parameters from a user's words, and its state as a claim. It loads no solver."""

import math
import re
from collections.abc import Collection
from dataclasses import replace

from placebots.errors import InputError, unknown, whole
from placebots.limits import Limits
from placebots.mip.parameters import Parameters
from placebots.model.board import Cells
from placebots.model.certificate import Certificate
from placebots.model.claim import Claim, Progress, Status
from placebots.model.settings import Settings
from placebots.model.tables import Number, exact
from placebots.problem import Problem

SWITCHES = ("symmetry", "backtracking")
PARAMETERS = ("cuts", "heuristics", "nodes", *SWITCHES)
POSITIONS = {"on": True, "true": True, "off": False, "false": False}


def read_parameters(settings: Settings) -> Parameters:
    """Raise InputError for a name or a value that the search does not know."""
    params = dict(settings.params)
    for name in params:
        if name not in PARAMETERS:
            raise InputError(
                f"branch-and-cut has no parameter {name!r}; it has {', '.join(PARAMETERS)}"
            )
    bare = settings.profile == "bare"
    switches = []
    for name in SWITCHES:
        if (word := params.get(name, "off" if bare else "on").strip().lower()) not in POSITIONS:
            raise InputError(f"the parameter {name} is on or off, not {params[name]!r}")
        switches.append(POSITIONS[word])
    parameters = Parameters(symmetry=switches[0], backtracking=switches[1], bare=bare)
    if (nodes := params.get("nodes")) is not None:
        number = int(nodes) if re.fullmatch("[0-9]{1,20}", nodes) else nodes
        parameters = replace(parameters, nodes=whole("nodes", number, 0))
    if "cuts" in params:
        from placebots.mip.separators import SEPARATORS

        parameters = replace(parameters, cuts=_names("family of cuts", params["cuts"], SEPARATORS))
    if "heuristics" in params:
        from placebots.mip.heuristics import HEURISTICS

        names = _names("heuristic", params["heuristics"], HEURISTICS)
        parameters = replace(parameters, heuristics=names)
    return parameters


def _names(what: str, text: str, known: Collection[str]) -> frozenset[str]:
    names = [name.strip() for name in text.split(",")]
    if names in (["off"], ["false"]):
        return frozenset()
    for name in names:
        if name not in known:
            raise InputError(f"{unknown(what, name, known)}; or say off, alone")
    return frozenset(names)


def claim_of(
    problem: Problem,
    limits: Limits,
    placement: Cells | None,
    certificate: Certificate | None,
    value: float,
    bound: float,
    open_leaves: int | None = None,
    proof_size: int | None = None,
) -> Claim:
    """`value` and `bound` are in the integer objective, and infinite if there is none."""

    def in_weights(objective: float) -> Number | None:
        return None if abs(objective) == math.inf else exact(int(objective) * problem.gains.unit)

    if bound <= value:
        claimed = Status.INFEASIBLE if placement is None else Status.OPTIMAL
    else:
        claimed = Status.UNKNOWN if placement is None else Status.FEASIBLE
    progress = Progress(
        in_weights(value), in_weights(bound), limits.elapsed, open_leaves, proof_size
    )
    statistics = {"nodes": limits.nodes}
    return Claim(claimed, placement, certificate, statistics=statistics, progress=progress)
