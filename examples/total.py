"""Total domination: the fewest robots that hit every cell, their own too. Use `--goal custom`."""

import pulp


def constrain(lp, x, problem):
    lp.sense = pulp.LpMinimize
    for cell, seen in problem.sight.items():
        lp += pulp.lpSum(x[other] for other in seen) >= 1, "hit_{}_{}".format(*cell)
