"""Timing a function warm, in a process of its own, under a deadline."""

import math
import multiprocessing
import time

REPEATS, ENOUGH_SECONDS = 7, 2


def _repeat(pipe, function, warm_up, argument):
    function(warm_up)
    pipe.send(None)
    while True:
        began = time.perf_counter()
        value = function(argument)
        pipe.send((time.perf_counter() - began, value))


def best_time(function, warm_up, argument, deadline):
    """The shortest of several runs and its value; infinity and None past the deadline."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_repeat, args=(theirs, function, warm_up, argument))
    process.start()
    theirs.close()
    ours.recv()
    runs = []
    while len(runs) < REPEATS and sum(t for t, _ in runs) < ENOUGH_SECONDS and ours.poll(deadline):
        runs.append(ours.recv())
    process.kill()
    process.join()
    return min(runs, default=(math.inf, None))
