# Solution for model value
# Objective value = 2
x_0_0 1
x_0_1 0
x_1_1 0
x_1_2 1
sink_column_0_0 1
sink_column_0_1 0
sink_column_1_2 1
source_row_0_0 1
source_row_1_1 1
