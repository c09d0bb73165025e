solution status: optimal solution found
objective value:                                    2
x_0_1                                               1 	(obj:1)
x_1_2                                               1 	(obj:1)
sink_column_0_1                                     1 	(obj:0)
sink_column_1_2                                     1 	(obj:0)
source_row_0_0                                      1 	(obj:0)
source_row_1_1                                      1 	(obj:0)
