Infeasible - objective value 1.00000000
      0 x_0_0                  1                       1
