"""The default limits of the public functions, for a program that offers them as options.

Attributes
----------
COMPARE_LIMIT
    Seconds for each method of `compare` or of a study, since weak formulations take for ever.
COUNT_LIMIT
    The most placements that `count` lists.
STRESS_BUDGET, STRESS_LIMIT
    Seconds for the search of `stress`, and for each run of the program.
SHIFT
    Seconds that `report` adds to times in a geometric mean, so that less counts for little.
STOP_SIGNALS
    The names of the signals that end a command as Ctrl-C does. Batch systems send them.

Examples
--------
>>> placebots.defaults.COUNT_LIMIT
10000
"""

COMPARE_LIMIT = 10.0
COUNT_LIMIT = 10_000
STRESS_BUDGET, STRESS_LIMIT = 12.0, 5.0
SHIFT = 0.01
STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
