"""Cliques, and odd cycles as cutting planes: placebots relax MAP --formulation odd_cycles.py

Around a cycle of 2k + 1 cells, each of which sees the next, at most k cells hold a robot.
"""

import heapq

import pulp


def formulate(lp, x, problem):
    for clique in problem.cliques:
        lp += pulp.lpSum(x[cell] for cell in clique) <= 1


def separate(lp, x, point, problem):
    """Add the violated cycles, at most one through each cell."""
    fractional = {cell for cell, value in point.items() if 1e-6 < value < 1 - 1e-6}
    covered = set()
    for start in sorted(fractional):
        if start not in covered and (cycle := violated_cycle(start, fractional, point, problem)):
            lp += pulp.lpSum(x[cell] for cell in cycle) <= len(cycle) // 2
            covered.update(cycle)


def violated_cycle(start, cells, point, problem):
    """Dijkstra's search for a walk back to `start` in an odd number of steps.

    Let a step from a to b cost 1 - x(a) - x(b). The walk's inequality is violated exactly if the
    walk costs less than 1.
    """
    queue = [(0.0, [start])]
    reached = set()
    while queue:
        cost, walk = heapq.heappop(queue)
        here, is_odd = walk[-1], len(walk) % 2 == 0
        if (here, is_odd) in reached:
            continue
        if here == start and is_odd:
            return walk[:-1]
        reached.add((here, is_odd))
        for there in cells.intersection(problem.conflicts[here]):
            total = cost + max(0, 1 - point[here] - point[there])
            if total < 0.999:
                heapq.heappush(queue, (total, [*walk, there]))
    return None
