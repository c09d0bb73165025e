"""A model in CP-SAT's own terms, with no PuLP: placebots solve MAP --method native_cpsat.py

It knows every piece, pins and a budget, under the goals `most`, `guard` and `dominate`.
"""

from ortools.sat.python import cp_model

import placebots

CLAIMS = {
    cp_model.OPTIMAL: "optimal",
    cp_model.FEASIBLE: "feasible",
    cp_model.INFEASIBLE: "infeasible",
}


def place(problem):
    rules, goal = problem.rules, problem.goal
    if rules.weights or rules.regions or problem.board.clues or goal.counts_watched_cells:
        raise NotImplementedError("this example knows no weights, regions, clues or goal cover")

    model = cp_model.CpModel()
    x = {cell: model.new_bool_var(str(cell)) for cell in problem.cells}
    robots = cp_model.LinearExpr.sum(list(x.values()))
    model.add_bool_and(x[pin] for pin in problem.board.pins)
    if goal.forbids_hits:
        for block in problem.blocks:
            model.add(sum(x[cell] for cell in block) <= rules.per_block)
    if goal.watches_every_cell:
        for cell, seen in problem.conflicts.items():
            model.add_bool_or(x[watcher] for watcher in (cell, *seen))
    if rules.budget is not None:
        model.add(robots <= rules.budget)
    if goal.minimises:
        model.minimize(robots)
    else:
        model.maximize(robots)

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = problem.threads
    solver.parameters.random_seed = problem.seed or 0
    solver.parameters.linearization_level = 2
    if problem.time_limit is not None:
        solver.parameters.max_time_in_seconds = 0.8 * problem.time_limit  # the proof needs some
    claim = CLAIMS.get(solver.solve(model), "unknown")
    if claim not in ("optimal", "feasible"):
        return placebots.Answer(None, claim)
    cells = [cell for cell in problem.cells if solver.value(x[cell])]
    return placebots.Answer(cells, claim, solver.best_objective_bound, solver.num_branches)
