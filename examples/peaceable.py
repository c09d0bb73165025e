"""Two equal armies, as large as can be, in which no robot hits an enemy. Use `--goal custom`.

The robots are the black army, and each line belongs to one side.
"""

import pulp


def constrain(lp, x, problem):
    white = {(r, c): lp.add_variable(f"white_{r}_{c}", cat="Binary") for r, c in x}
    lp += pulp.lpSum(x.values()) == pulp.lpSum(white.values()), "equal_armies"
    for line in problem.lines:
        is_black = lp.add_variable(f"black_{line.name}", cat="Binary")
        for cell in line:
            lp += x[cell] <= is_black
            lp += white[cell] <= 1 - is_black
