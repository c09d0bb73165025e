"""Search anew in a window: some robots near each other are freed, and all others stay.

On a large map, a search of the whole loses in one place what it wins in another. A window's gain
is kept whatever happens elsewhere, and its lists are short enough for the processor's cache.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from placebots.arrays import Array, Matrix
from placebots.mip.heuristics.annealing import anneal, temperature_at
from placebots.mip.heuristics.layout import Rows
from placebots.mip.heuristics.state import TOLERANCE, Task, Turns, move_to
from placebots.mip.heuristics.weighting import weigh_and_mend

FEWEST, MOST = 60, 300  # robots in a window
SETUP_WORK, CELL_WORK, ROBOT_WORK = 500_000, 1000, 20_000  # of a window's search
GROWTH = 0.3  # enough windows to free every robot once take this share of the work so far
MOST_WORK = 50_000_000  # of a window, since it does not look at the clock
STAGES = 16  # of a cooling
FIRST_SWEEPS = 2000  # work for each cell, which the searches of the whole have to themselves
WIDE = 0.25  # a row with such a share of the cells says nothing about which are near each other


def has_windows(task: Task) -> bool:
    if task.robots is None or task.work < FIRST_SWEEPS * task.layout.cells:
        return False
    return not task.layout.has_rewards and int(np.count_nonzero(task.robots)) > 2 * FEWEST


def windows(task: Task) -> Turns:
    rows, graph = task.rows, _neighbours(task.rows)
    robots, gain = rows.is_pinned, -np.inf
    while True:
        assert task.robots is not None
        if abs(gain - task.gain) > TOLERANCE:  # or else go on from our own, which is as good
            robots, gain = task.robots.copy(), task.gain
        centre = task.random.choice(np.flatnonzero(robots))
        near = csgraph.breadth_first_order(graph, centre, return_predecessors=False)
        near = near[near < len(robots)]
        near = near[robots[near] & ~rows.is_pinned[near]]
        freed = near[: task.random.integers(FEWEST, MOST)]
        staying = robots.copy()
        staying[freed] = False
        cells, window = rows.beside(staying, freed)
        task.count(SETUP_WORK + 3 * graph.nnz + 20 * window.groups.nnz + 4 * window.direct.nnz)
        if len(freed):
            least = CELL_WORK * len(cells) + ROBOT_WORK * len(freed)
            work = max(least, GROWTH * task.work * len(freed) / robots.sum())
            found = _search(task, window, robots[cells], int(min(work, MOST_WORK)))
            change = window.gain[found].sum() - window.gain[robots[cells]].sum()
            robots[cells], gain = found, gain + change
        yield robots.copy() if gain > task.gain + TOLERANCE else None


def _search(task: Task, window: Rows, robots: Array, work: int) -> Array:
    inner = Task(window, task.limits, task.random)
    layout = inner.layout
    state = inner.new_state(inner.fine, 0) if layout.robots_gain else inner.new_state(1, 1)
    move_to(layout, state, robots)
    if layout.robots_gain:
        for stage in range(1, STAGES + 1):
            temperature = temperature_at(stage / STAGES, work / layout.cells)
            anneal(layout, state, temperature, work * stage // STAGES)
    else:
        weigh_and_mend(layout, state, work)
    task.count(state.totals.work)
    return state.best if state.totals.best > -np.inf else robots


def _neighbours(rows: Rows) -> Matrix:
    """A graph on the cells, and after them on the rows that link them."""
    links = abs(sparse.vstack([rows.groups, rows.direct], "csr", float))
    sizes = np.diff(links.indptr)
    links = links[(sizes > 1) & (sizes < WIDE * len(rows.gain))]
    return sparse.block_array([[None, links.T], [links, None]], format="csr")
