Problem:    
Rows:       5
Columns:    9 (4 integer, 4 binary)
Non-zeros:  13
Status:     INTEGER OPTIMAL
Objective:  value = 2 (MAXimum)

   No.   Row name        Activity     Lower bound   Upper bound
------ ------------    ------------- ------------- -------------
     1 column_0_0                  0             0             = 
     2 column_0_1                  0             0             = 
     3 column_1_2                  0             0             = 
     4 row_0_0                     0             0             = 
     5 row_1_1                     0             0             = 

   No. Column name       Activity     Lower bound   Upper bound
------ ------------    ------------- ------------- -------------
     1 x_0_0        *              0             0             1 
     2 x_0_1        *              1             0             1 
     3 x_1_1        *              0             0             1 
     4 x_1_2        *              1             0             1 
     5 sink_column_0_0
                                   0             0             1 
     6 sink_column_0_1
                                   1             0             1 
     7 sink_column_1_2
                                   1             0             1 
     8 source_row_0_0
                                   1             0             1 
     9 source_row_1_1
                                   1             0             1 

Integer feasibility conditions:

KKT.PE: max.abs.err = 0.00e+00 on row 0
        max.rel.err = 0.00e+00 on row 0
        High quality

KKT.PB: max.abs.err = 0.00e+00 on row 0
        max.rel.err = 0.00e+00 on row 0
        High quality

End of output
