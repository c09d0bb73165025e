Model status
Optimal

# Primal solution values
Feasible
Objective 2
Objective_bound 2
MIP_rel_gap 0
# Columns -6 sparse
x_0_1 1 1
x_1_2 1 3
sink_column_0_1 1 5
sink_column_1_2 1 6
source_row_0_0 1 7
source_row_1_1 1 8
