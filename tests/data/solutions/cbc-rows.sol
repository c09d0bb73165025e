Optimal - objective value -2.00000000
      0 row_0_0                       0                       0
      1 row_1_1                       0                       0
      2 column_0_0                    0                       0
      3 column_0_1                    0                       0
      4 column_1_2                    0                       0
      0 sink_column_0_0               1                       0
      1 sink_column_0_1               1                       0
      2 sink_column_1_2               0                       0
      3 source_row_0_0                1                       0
      4 source_row_1_1                1                       0
      5 x_0_0                         1                      -1
      6 x_0_1                         0                      -1
      7 x_1_1                         1                      -1
      8 x_1_2                         0                      -1
