"""`export`: write a model as LP or MPS, the flow network as DIMACS, or a proof as VIPR."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from placebots.api.result import Result
from placebots.errors import Crashed, InputError
from placebots.io.files import StrPath, save, suffix
from placebots.model.board import Board
from placebots.model.count import Count
from placebots.model.rules import Rules
from placebots.problem import Problem, Shape
from placebots.process import in_worker
from placebots.run.methods import Method, resolve_formulation
from placebots.run.plan import admit
from placebots.run.problems import problem_of

# Words that end a section of an LP file, names that a reader takes for a number, and robots'.
RESERVED = re.compile(
    r"value|bounds?|bin(ary|aries)?|gen(erals?)?|integers?|semis?|sos|end|free|st|subject|such"
    r"|m(ax|in)(imi[sz]e|imum)?|(inf|nan).*|e\d*|x_\d+_\d+",
    re.IGNORECASE,
)


def export(
    board: Board,
    path: StrPath,
    formulation: str | Callable[..., Any] = "blocks",
    *,
    rules: Rules | None = None,
    result: Result | Count | Mapping[str, Any] | None = None,
    time_limit: float | None = None,
) -> None:
    """Write a formulation for another solver, the flow network, or a proof.

    Parameters
    ----------
    board, rules
        The map and its rules.
    path
        Ends in `.lp`, `.mps`, `.max` for DIMACS max-flow, or `.vipr` for a proof.
    formulation
        A name, a file, or a function of your own. Its cutting planes are written too.
    result, time_limit
        For a proof: a `Result`, a `Count` or its stored dict, which is checked again, and the
        seconds for that check. Without one the problem is solved first, within those seconds. If
        only a bound is proved, the file holds that, and an `InputWarning` says so.

    Raises
    ------
    InputError
        If the formulation fails or does not apply, the result proves no bound, or the file
        cannot be written.

    Examples
    --------
    >>> placebots.export(placebots.Board.parse("oo"), "model.lp")
    >>> "row_0_0: x_0_0 + x_0_1 <= 1" in pathlib.Path("model.lp").read_text()
    True
    """
    problem = problem_of(board, rules, time_limit)
    kind = suffix(path, (".lp", ".mps", ".max", ".vipr"))
    if kind == ".vipr":
        from placebots.lab.vipr import proof_text

        if formulation != "blocks":
            raise InputError(
                "a .vipr file holds the block formulation; write others as .lp or .mps"
            )
        save(path, proof_text(problem, rules is not None, result, time_limit).encode())
        return
    if result is not None or time_limit is not None:
        raise InputError("a result and a time limit are for a proof, whose name ends in .vipr")
    if kind == ".max":
        if formulation not in ("blocks", "flow"):
            raise InputError("a .max file holds the flow network; write others as .lp or .mps")
        save(path, "".join(f"{line}\n" for line in _dimacs(problem)).encode())
        return
    method = resolve_formulation(formulation)
    admit(problem, [method])
    try:
        (text,) = in_worker(_model_text, problem, method, kind)
    except Crashed as error:
        raise InputError(f"{method.name} built no model: {error}") from None
    save(path, text.encode())


def _about(problem: Problem) -> str:
    board = problem.board
    return f"placebots: {board.rows}x{board.cols} map, {problem.rules}; cells count from 0"


def _model_text(problem: Problem, method: Method, kind: str) -> Iterator[str]:
    """In a worker, since it runs the user's code."""
    from placebots.formulations.model import renamed
    from placebots.io.models import lp_text, mps_text
    from placebots.run.models import builder, separated

    model = builder(method)(problem)
    if model.separate is not None:
        separated(model)
    lp = model.lp
    if not lp.constraints() or not model.x:  # GLPK reads no model that lacks a row or a column
        lp += lp.add_variable("nothing", 0, 0, "Integer") >= 0, "no_conflicts"
    if constant := lp.objective.constant:  # readers disagree on how to write one
        one = lp.add_variable("constant#", 1, 1, "Integer")
        lp.setObjective(lp.objective + constant * one - constant)
    robots = {variable.name for variable in model.x.values()}
    columns = len(lp.variables())

    def name(number: int, given: str) -> str:
        return given if number < columns and given in robots else _safe_name(number, given)

    lp = renamed(lp, lp.variables(), lp.constraints(), name)
    notes = [_about(problem), f"formulation {method.name[-100:]!a}; x_R_C is a robot on (R, C)"]
    if kind == ".lp":
        yield "".join(f"\\ {note}\n" for note in notes) + lp_text(lp)
        return
    if not problem.goal.minimises:  # readers disagree on a maximising MPS file
        lp.setObjective(-lp.objective)
        notes.append("The objective is negated and minimised: the optimum is minus its value.")
    yield "".join(f"* {note}\n" for note in notes) + mps_text(lp, lp.variables())


def _safe_name(number: int, name: str) -> str:
    """A user's name, changed if a reader could take it for a keyword, a number or a robot."""
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,79}", name) and not RESERVED.fullmatch(name):
        return name
    return f"_n{number}_{re.sub(r'[^A-Za-z0-9]+', '_', name)[:60]}".rstrip("_")


def _dimacs(problem: Problem) -> Iterator[str]:
    from placebots.graph.maxflow import network

    weighted = "it has no weights" if problem.rules.weights is not None else None
    if reason := problem.obstacle(Shape.FLOW) or weighted:
        raise InputError(f"a .max file cannot hold this problem: {reason}; write .lp or .mps")
    admit(problem, [Method("a .max file")])
    net = network(problem)
    tails, heads, capacities = (column.tolist() for column in net.arcs())
    source, sink = net.source + 1, net.sink + 1
    blocks = len(net.room)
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
