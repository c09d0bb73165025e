# A simulated laser scan of the office in floor-plan.png, with windows, a table and a shelf.
image: floor-plan-scan.png
resolution: 0.05
origin: [-2.5, -2.5, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.25
