"""A branch-and-cut solver for binary programs, whose every bound comes with a proof.

It sees rows alone, and knows no board and no rule. Start reading at `solver.build_solver`.
"""
