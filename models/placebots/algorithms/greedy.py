"""The greedy rule for watching cells: take the cell that watches the most that is unwatched."""

import numpy as np

from placebots.algorithms.annealing import Layout
from placebots.compiled import hot_kernel
from placebots.reduction.arrays import Array

# Without a budget, one sweep takes every cell that comes this close to the best.
CLOSE_ENOUGH = 0.97


def greedy_watchers(layout: Layout, budget: int | None, only_unwatched: bool) -> Array:
    """Cells in the order of their choice. It knows no other limit; the annealer drops misfits."""
    cells = len(layout.gain)
    unwatched = np.ones(cells) if layout.must_watch else layout.reward.copy()
    in_block = np.add.reduceat(unwatched[layout.member], layout.member_start[:-1])
    cost = (-layout.gain).clip(1e-6) if layout.must_watch else np.ones(cells)
    chosen = np.zeros(cells if budget is None else min(cells, budget), np.int32)
    lists = layout.block_start, layout.block, layout.member_start, layout.member
    share = CLOSE_ENOUGH if budget is None else 1.0
    candidates = np.arange(cells, dtype=np.int32)
    count = _choose(
        *lists, layout.pinned, cost, unwatched, in_block, only_unwatched, share, candidates, chosen
    )
    return chosen[:count]


@hot_kernel
def _choose(
    block_start: Array,
    block: Array,
    member_start: Array,
    member: Array,
    pinned: Array,
    cost: Array,
    unwatched: Array,
    in_block: Array,
    only_unwatched: bool,
    share: float,
    candidates: Array,
    chosen: Array,
) -> int:
    """Sweep again and again, each time for the best score that the sweep before it passed over."""
    count = 0
    left = len(candidates)
    wanted = np.inf
    while left and count < len(chosen):
        highest = 0.0
        kept = 0
        for place in range(left):
            cell = candidates[place]
            score = unwatched[cell]
            for entry in range(block_start[cell], block_start[cell + 1]):
                score += in_block[block[entry]] - unwatched[cell]
            if not pinned[cell] and (score < 1e-9 or (only_unwatched and unwatched[cell] == 0)):
                continue
            if (score / cost[cell] < wanted and not pinned[cell]) or count == len(chosen):
                highest = max(highest, score / cost[cell])
                candidates[kept] = cell
                kept += 1
                continue
            chosen[count] = cell
            count += 1
            for entry in range(block_start[cell], block_start[cell + 1]):
                for inside in range(member_start[block[entry]], member_start[block[entry] + 1]):
                    seen = member[inside]
                    for other in range(block_start[seen], block_start[seen + 1]):
                        in_block[block[other]] -= unwatched[seen]
                    unwatched[seen] = 0
        left = kept
        wanted = highest * share
    return count
