"""Find values for the variables of a user's constraints, for a placement that came without."""

from dataclasses import replace

from placebots.model.claim import Claim, Status
from placebots.model.constraints import Constraint
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.run.methods import SEARCH, resolve
from placebots.run.runner import Run
from placebots.verifier import Rejected, placement_value, read_cells


def completed(problem: Problem, claim: Claim, time_limit: float | None = None) -> Claim:
    """The claim with the best assignment for its robots. That none exists is proved too."""
    board, rules, stated = problem.board, problem.rules, problem.rules.stated
    if stated is None or not stated.variables or claim.placement is None:
        return claim
    try:
        robots = read_cells(board, claim.placement)
        if robots.assignment:
            return claim
        placement_value(board, replace(rules, constraints=None), robots)
    except Rejected:
        return claim  # the verifier will say why
    taken = set(robots)
    terms = {f"x_{row}_{col}": 1 if (row, col) in taken else -1 for row, col in problem.cells}
    fixing = replace(stated, rows=(*stated.rows, Constraint("#placement", terms, len(taken))))
    search = resolve(SEARCH)
    with Run(Problem(board, replace(rules, constraints=fixing)), Settings(time_limit)) as run:
        run.load(search)
        verdict = run.decide(search, run.claim(search))
    if verdict.status == Status.INFEASIBLE:
        reason = "it breaks the constraints, whatever the values of their variables"
        return replace(claim, claimed=Status.FEASIBLE, placement=None, reason=reason)
    if verdict.value is None:
        reason = "no values were found for the variables of the constraints"
        return replace(claim, claimed=Status.UNKNOWN, placement=None, reason=reason)
    is_best = verdict.proved or stated.objective is None
    claimed = claim.claimed if is_best else Status.FEASIBLE
    return replace(claim, claimed=claimed, placement=verdict.placement)
