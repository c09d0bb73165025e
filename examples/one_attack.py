"""The most robots of which each hits at most one other. Use `--goal custom`."""

import pulp


def constrain(lp, x, problem):
    for cell, seen in problem.sight.items():
        lp += pulp.lpSum(x[other] for other in seen) <= 1 + (len(seen) - 1) * (1 - x[cell])
