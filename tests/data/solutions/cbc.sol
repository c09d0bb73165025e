Optimal - objective value 2.00000000
      0 x_0_0                         0                       1
      1 x_0_1                         1                       1
      2 x_1_1                         0                       1
      3 x_1_2                         1                       1
      4 sink_column_0_0               0                      -0
      5 sink_column_0_1               1                      -0
      6 sink_column_1_2               1                      -0
      7 source_row_0_0                1                      -0
      8 source_row_1_1                1                      -0
