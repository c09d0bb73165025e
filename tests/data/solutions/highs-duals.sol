Model status
Optimal

# Primal solution values
Feasible
Objective 2
# Columns 9
x_0_0 1
x_0_1 0
x_1_1 0
x_1_2 1
sink_column_0_0 1
sink_column_0_1 0
sink_column_1_2 1
source_row_0_0 1
source_row_1_1 1
# Rows 5
column_0_0 0
column_0_1 0
column_1_2 0
row_0_0 0
row_1_1 0

# Dual solution values
Feasible
# Columns 9
x_0_0 0
x_0_1 0
x_1_1 0
x_1_2 0
sink_column_0_0 0
sink_column_0_1 0
sink_column_1_2 0
source_row_0_0 1
source_row_1_1 1
# Rows 5
column_0_0 0
column_0_1 0
column_1_2 0
row_0_0 1
row_1_1 1

# Basis
HiGHS_basis_file v2
Valid
# Columns 9
x_0_0 2
x_0_1 1
x_1_1 0
x_1_2 1
sink_column_0_0 1
sink_column_0_1 1
sink_column_1_2 1
source_row_0_0 2
source_row_1_1 2
# Rows 5
column_0_0 0
column_0_1 0
column_1_2 0
row_0_0 2
row_1_1 2
