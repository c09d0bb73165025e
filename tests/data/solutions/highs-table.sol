Columns
    Index Status        Lower        Upper       Primal         Dual  Type        Name
        0                   0            1            0               Integer     x_0_0
        1                   0            1            1               Integer     x_0_1
        2                   0            1           -0               Integer     x_1_1
        3                   0            1            1               Integer     x_1_2
        4                   0            1            0               Continuous  sink_column_0_0
        5                   0            1            1               Continuous  sink_column_0_1
        6                   0            1            1               Continuous  sink_column_1_2
        7                   0            1            1               Continuous  source_row_0_0
        8                   0            1            1               Continuous  source_row_1_1
Rows
    Index Status        Lower        Upper       Primal         Dual  Name
        0                   0            0            0               column_0_0
        1                   0            0            0               column_0_1
        2                   0            0            0               column_1_2
        3                   0            0            0               row_0_0
        4                   0            0            0               row_1_1

Model status: Optimal

Objective value: 2
Objective bound: 2
MIP rel gap: 0%
