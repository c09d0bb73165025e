"""CP-SAT as a primal heuristic, for a user's rows that neither pack nor cover.

Our own heuristics know only those two shapes. CP-SAT gets whole integers in place of their digits,
and only proposes solutions.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, pairwise

import numpy as np
from scipy import sparse

from placebots.mip.solver import Solver
from placebots.problem.rows import Program

FIRST_WORK = 0.1  # of the search, before the first call; a large problem does not wait
WORK_PER_VARIABLE = 2e-4
FIRST_EFFORT, MAX_EFFORT, EFFORT_PER_NONZERO = 0.1, 0.5, 5e-6  # in CP-SAT's deterministic time
WORK_OF_EFFORT = 2
PATIENCE = 2  # times the work of all calls since one last succeeded


def has_general_rows(program: Program) -> bool:
    return program.decisions > program.cells or any(
        (abs(rows.direct.data) > 1).any()
        or (np.diff(rows.direct.indptr) != abs(rows.direct.sum(axis=1))).any()
        for rows in program.constraint_rows
    )


def with_cpsat(
    steps: Iterator[None], solver: Solver, program: Program, seed: int
) -> Iterator[None]:
    """The solver's steps, with calls of CP-SAT between them that get rarer while they fail."""
    limits, calls = solver.limits, _calls(solver, program, seed)
    due, wasted = FIRST_WORK - WORK_PER_VARIABLE * program.variables, 0.0
    for _ in steps:
        yield
        if limits.work >= due and solver.value < solver.bound and not limits.is_out_of_time:
            before = limits.work
            with limits.call("cpsat") as tally:
                tally.successes += (improved := next(calls, False))
            wasted = 0.0 if improved or solver.incumbent.point is None else wasted
            wasted += limits.work - before
            due = limits.work + PATIENCE * wasted * (solver.incumbent.point is not None)
            yield


def _calls(solver: Solver, program: Program, seed: int) -> Iterator[bool]:
    """Local search and tree search by turns, until CP-SAT finds that nothing is better."""
    from ortools.sat.python import cp_model

    system, limits, encoding = solver.system, solver.limits, program.problem.encoding
    highest = np.append(
        np.ones(system.variables, int), np.diff(system.blocks.indptr)[: system.sums]
    )
    first = {}  # an integer stands in the column of its first digit, which is worth 1
    for name, (low, high) in encoding.variables.items():
        if columns := [
            key - encoding.numbers.start + program.cells for key in encoding.digits[name]
        ]:
            first[name] = columns[0]
            highest[columns] = [high - low] + [0] * (len(columns) - 1)
    model = cp_model.CpModel()
    lowest = np.append(system.pinned, np.zeros(system.sums, int))
    variables = [model.new_int_var(*each, "") for each in np.c_[lowest, highest].tolist()]
    sums = sparse.hstack([system.blocks[: system.sums], -sparse.eye_array(system.sums, dtype=int)])
    matrix = sparse.vstack([system.matrix, sums, -sums], format="csr")
    rhs = [*system.rhs.tolist(), *[0] * 2 * system.sums]
    for (begin, end), limit in zip(pairwise(matrix.indptr.tolist()), rhs, strict=True):
        row = model.proto.constraints.add().linear
        row.vars.extend(matrix.indices[begin:end].tolist())
        row.coeffs.extend(matrix.data[begin:end].tolist())
        row.domain.extend([cp_model.INT_MIN, limit])
    gains = system.objective.astype(float).tolist()
    model.maximize(cp_model.LinearExpr.weighted_sum(variables[: len(gains)], gains))

    cpsat = cp_model.CpSolver()
    cpsat.parameters.merge_text_format(
        "num_workers: 1 catch_sigint_signal: false max_presolve_iterations: 1 "
        "cp_model_probing_level: 0 symmetry_level: 0"
    )
    for turn in count():
        effort = min(FIRST_EFFORT * (1 + turn), MAX_EFFORT) + EFFORT_PER_NONZERO * matrix.nnz
        cpsat.parameters.max_deterministic_time = effort
        cpsat.parameters.max_time_in_seconds = max(limits.seconds_left / 2, 0)
        cpsat.parameters.random_seed = (seed + turn) % 2**31
        cpsat.parameters.use_ls_only = turn % 3 == 0
        cpsat.parameters.linearization_level = turn % 3 // 2
        status = cpsat.solve(model)
        limits.work += WORK_OF_EFFORT * min(effort, cpsat.deterministic_time) + 1e-6 * matrix.nnz
        improved = False
        if status in (cp_model.FEASIBLE, cp_model.OPTIMAL):
            point = np.array(cpsat.response_proto.solution)
            model.clear_hints()
            model.proto.solution_hint.vars.extend(range(len(point)))
            model.proto.solution_hint.values.extend(point.tolist())
            own = {name: point[at] + encoding.variables[name][0] for name, at in first.items()}
            placement = replace(program.placement(point), assignment=tuple(own.items()))
            improved = solver.incumbent.submit(program.robots_of(placement))
        yield improved
        if status not in (cp_model.FEASIBLE, cp_model.UNKNOWN):
            return
