Columns
    Index Status        Lower        Upper       Primal         Dual  Type        Name
        0                   0            1                            Integer     x_0_0
Rows
    Index Status        Lower        Upper       Primal         Dual  Name
        0                   2          inf                            a

Model status: Infeasible

Objective value: inf
