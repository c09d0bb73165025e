"""The robots are connected by sight. With `--goal dominate` this is connected domination."""

import pulp


def constrain(lp, x, problem):
    """Each robot but a root has a parent: a robot that it sees, and that is less deep."""
    n = len(x)
    root = {(r, c): lp.add_variable(f"root_{r}_{c}", cat="Binary") for r, c in x}
    depth = {(r, c): lp.add_variable(f"depth_{r}_{c}", 0, n - 1, "Integer") for r, c in x}
    lp += pulp.lpSum(root.values()) <= 1, "one_root"
    for a, seen in problem.sight.items():
        parent = {
            b: lp.add_variable("parent_{}_{}_{}_{}".format(*a, *b), cat="Binary") for b in seen
        }
        lp += root[a] + pulp.lpSum(parent.values()) == x[a]
        for b in seen:
            lp += parent[b] <= x[b]
            lp += depth[a] >= depth[b] + 1 - n * (1 - parent[b])
