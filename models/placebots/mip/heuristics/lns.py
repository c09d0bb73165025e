"""Large neighbourhood search (`windows`): free some robots near each other, and fix all others.

On a large map, a global local search loses in one place what it wins in another. LNS keeps each
local improvement, and its lists are short enough for the processor's cache.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from placebots.arrays import Array, Matrix
from placebots.mip.heuristics.annealing import anneal, temperature_at
from placebots.mip.heuristics.state import TOLERANCE, Context, Rounds, Rows, move_to
from placebots.mip.heuristics.weighting import weighted_search
from placebots.mip.parameters import HEURISTIC


def suits_lns(context: Context) -> bool:
    if context.robots is None or context.work < HEURISTIC.lns_delay * context.layout.cells:
        return False
    return (
        not context.layout.has_rewards
        and int(np.count_nonzero(context.robots)) > 2 * HEURISTIC.lns_min_robots
    )


def lns(context: Context) -> Rounds:
    rows, graph = context.rows, _neighbours(context.rows)
    robots, objective = rows.is_pinned, -np.inf
    while True:
        assert context.robots is not None
        if abs(objective - context.objective) > TOLERANCE:  # or else our own robots are as good
            robots, objective = context.robots.copy(), context.objective
        centre = context.random.choice(np.flatnonzero(robots))
        near = csgraph.breadth_first_order(graph, centre, return_predecessors=False)
        near = near[near < len(robots)]
        near = near[robots[near] & ~rows.is_pinned[near]]
        freed = near[: context.random.integers(HEURISTIC.lns_min_robots, HEURISTIC.lns_max_robots)]
        staying = robots.copy()
        staying[freed] = False
        cells, near_rows = rows.restricted_to(staying, freed)
        entries = 3 * graph.nnz + 20 * near_rows.groups.nnz + 4 * near_rows.direct.nnz
        context.count(HEURISTIC.lns_setup_steps + entries)
        if len(freed):
            least = HEURISTIC.lns_steps_per_cell * len(cells)
            least += HEURISTIC.lns_steps_per_robot * len(freed)
            work = max(least, HEURISTIC.lns_growth * context.work * len(freed) / robots.sum())
            before = robots[cells]
            found = _search(context, near_rows, before, int(min(work, HEURISTIC.lns_max_steps)))
            objective += near_rows.objective[found].sum() - near_rows.objective[before].sum()
            robots[cells] = found
        yield robots.copy() if objective > context.objective + TOLERANCE else None


def _search(context: Context, neighbourhood: Rows, robots: Array, work: int) -> Array:
    inner = Context(neighbourhood, context.limits, context.random)
    layout = inner.layout
    state = inner.new_state(inner.big_penalty, 0) if layout.is_packing else inner.new_state(1, 1)
    move_to(layout, state, robots)
    if layout.is_packing:
        for stage in range(1, HEURISTIC.lns_stages + 1):
            temperature = temperature_at(stage / HEURISTIC.lns_stages, work / layout.cells)
            anneal(layout, state, temperature, work * stage // HEURISTIC.lns_stages)
    else:
        weighted_search(layout, state, work)
    context.count(state.totals.work)
    return state.best if state.totals.best > -np.inf else robots


def _neighbours(rows: Rows) -> Matrix:
    """A graph on the cells, and after them on the rows that link them."""
    links = abs(sparse.vstack([rows.groups, rows.direct], "csr", float))
    sizes = np.diff(links.indptr)
    links = links[(sizes > 1) & (sizes < HEURISTIC.lns_dense_row * len(rows.objective))]
    return sparse.block_array([[None, links.T], [links, None]], format="csr")
