"""Models and proofs as files for other programs."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from placebots.formats.text import StrPath, save, suffix
from placebots.formulations import FORMULATIONS
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving import catalog
from placebots.solving.admission import admit
from placebots.solving.catalog import Method
from placebots.solving.plugins import UserCodeError, blamed, is_file
from placebots.values.board import Board
from placebots.values.errors import InputError, unknown
from placebots.values.result import Result
from placebots.values.rules import Rules, checked_rules
from placebots.worker.endings import Crashed
from placebots.worker.owner import Limits, borrow

# Words that end a section of an LP file, wherever they stand.
KEYWORDS = re.compile(
    r"value|bounds?|bin(ary|aries)?|gen(erals?)?|integers?|semis?|sos|end|free|inf(inity)?"
    r"|st|subject|such|m(ax|in)(imi[sz]e|imum)?",
    re.IGNORECASE,
)


def export(
    board: Board,
    path: StrPath,
    formulation: str | Callable[..., Any] = "blocks",
    *,
    rules: Rules | None = None,
    result: Result | Mapping[str, Any] | None = None,
    time_limit: float | None = None,
) -> None:
    """Write a formulation as `.lp` or `.mps`, or the flow network as DIMACS `.max`."""
    problem, kind = (
        Problem(board, checked_rules(rules, board)),
        suffix(path, (".lp", ".mps", ".max", ".vipr")),
    )
    if kind == ".vipr":
        from placebots.lab.vipr import proof_text

        if formulation != "blocks":
            raise InputError(
                "a .vipr file holds the block formulation; write others as .lp or .mps"
            )
        save(path, proof_text(board, rules, result, time_limit).encode())
        return
    if result is not None or time_limit is not None:
        raise InputError("a result and a time limit are for a proof, whose name ends in .vipr")
    if kind == ".max":
        if formulation not in ("blocks", "flow"):
            raise InputError("a .max file holds the flow network; write others as .lp or .mps")
        save(path, "".join(f"{line}\n" for line in _dimacs(problem)).encode())
        return
    if callable(formulation):
        method = catalog.resolve((formulation, "cbc"))
    elif formulation in FORMULATIONS or is_file(formulation):
        method = catalog.resolve(f"{formulation}:cbc")
    else:
        raise unknown("formulation", formulation, [*FORMULATIONS, "FILE.py"])
    method = replace(method, name=method.name.removesuffix(":cbc"))
    admit(problem, [method])
    try:
        with borrow() as worker:
            (text,) = worker.stream(_model_text, problem, method, kind, limits=Limits())
    except Crashed as error:
        raise InputError(f"{method.name} built no model: {error}") from None
    save(path, text.encode())


def _about(problem: Problem) -> str:
    board = problem.board
    return f"placebots: {board.rows}x{board.cols} map, {problem.rules}; cells count from 0"


def _model_text(problem: Problem, method: Method, kind: str) -> Iterator[str]:
    import pulp

    from placebots.formulations import model
    from placebots.solving.modelling import formulation_of

    try:
        formulate = formulation_of(method)
        with blamed(method.plugin):
            lp, x = model.build(problem, formulate)
    except UserCodeError as error:
        raise InputError(str(error)) from None
    if x and not lp.constraints():  # GLPK reads no model without one
        lp += pulp.lpSum(x.values()) >= 0, "no_conflicts"
    for variable in lp.variables() if kind == ".mps" else ():
        if variable.cat == pulp.LpInteger and variable.upBound is None:  # to GLPK that is binary
            variable.upBound = 1e30
    lp = model.renamed(lp, lp.variables(), lp.constraints(), _harmless)
    notes = [_about(problem), f"formulation {method.name[-100:]!a}; x_R_C is a robot on (R, C)"]
    if kind == ".mps" and lp.sense == pulp.LpMaximize:  # readers disagree on a maximising MPS file
        lp.sense, lp.objective = pulp.LpMinimize, -lp.objective
        notes.append("The objective is negated and minimised: the optimum is minus its value.")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model")
        (lp.writeMPS if kind == ".mps" else lp.writeLP)(str(file))
        mark = "*" if kind == ".mps" else "\\"
        yield "".join(f"{mark} {note}\n" for note in notes) + file.read_text()


def _harmless(number: int, name: str) -> str:
    """A user's name as one that every reader takes for a name."""
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,79}", name) and not KEYWORDS.fullmatch(name):
        return name
    return f"_n{number}_{re.sub(r'[^A-Za-z0-9]+', '_', name)[:60]}".rstrip("_")


def _dimacs(problem: Problem) -> Iterator[str]:
    from placebots.reduction.network import network

    weighted = "it has no weights" if problem.rules.weights is not None else None
    if reason := problem.structure.obstacles.get(Shape.FLOW) or weighted:
        raise InputError(f"a .max file cannot hold this problem: {reason}; write .lp or .mps")
    admit(problem, [Method("a .max file")])
    net = network(problem)
    tails, heads, capacities = (column.tolist() for column in net.arcs())
    source, sink, blocks = net.source + 1, net.sink + 1, len(net.room)
    yield f"c {_about(problem)}"
    yield f"p max {sink} {len(tails) + len(net.pins)}"
    yield from (f"n {source} s", f"n {sink} t")
    for arc, (tail, head, capacity) in enumerate(zip(tails, heads, capacities, strict=True)):
        if arc < blocks:
            yield f"c node {arc + 1} is {problem.blocks[arc].name}"
        else:
            yield "c x_{}_{}".format(*divmod(int(net.cell[arc - blocks]), problem.board.cols))
        yield f"a {tail + 1} {head + 1} {capacity}"
    for row, col in net.pins:
        yield from (f"c x_{row}_{col} is pinned", f"a {source} {sink} 1")
