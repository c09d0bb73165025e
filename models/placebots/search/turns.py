"""Several activities share one core by turns."""

import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from placebots.search.effort import Effort


class Activity(NamedTuple):
    steps: Iterator[None]
    share: Callable[[float], float]  # by the time that it has had
    is_needed: bool = True  # or else, under a node limit, it ends with the others


def by_turns(activities: list[Activity], effort: Effort) -> Iterator[None]:
    """Turns are measured by the clock, but by counted work under a node limit, which repeats."""
    is_limited = effort.most_nodes < math.inf
    had = dict.fromkeys(activities, 0.0)
    spent = had.copy()  # the same, over the share
    while any(activity.is_needed or not is_limited for activity in spent):
        activity = min(spent, key=spent.__getitem__)
        work, began = effort.work, time.perf_counter()
        if next(activity.steps, "ended") == "ended":
            del spent[activity]
        else:
            taken = effort.work - work if is_limited else time.perf_counter() - began
            had[activity] += taken
            spent[activity] += taken / activity.share(had[activity])
        yield
