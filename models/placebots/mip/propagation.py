"""The kernel of backtracking: depth-first search with propagation and counting bounds, on bit sets.

It records each inference as a step that the verifier can replay. A *need* is a row that asks for
at least one of its variables, and row 0 is the *goal*: an objective above the cutoff. Each *level*
assumes one more variable to be 1. Once that is refuted, the variable is 0 in the level above.

Symmetry is broken during search (SBDS): if an element of the group takes a level's assumptions to
variables that are 1, it takes that level's 0s to variables that may be fixed at 0.
"""

from typing import Any, NamedTuple

import numpy as np

from placebots.arrays import Array
from placebots.jit import compiled_in_place, inlined

ASSUME, ROW, COUNT, PACK, MAP, MIRROR = range(6)  # a step is 8 · its number + one of these
GOAL = 0
NONE = -1
MANY = 2**30
ALL_CHILDREN, RANDOM_CHILD, NO_CHILD = range(3)  # which are searched; the others count as refuted
REFUTED, SOLVED, OPEN = range(3)
MIRROR_COST = 16  # a level is mirrored if it has so many pairs of free variables for each element
MIRROR_ROOM = 4  # and, in a large group, if there is room for so many more 1s
SPARE_LINE_COST = 2  # in variables of a row to branch on


class Tables(NamedTuple):
    """A system, in sets of 64-bit words. Rows are the goal, the needs, packings, then the rest."""

    start: Array  # of each row's terms
    coefficients: Array
    variables: Array  # of each term: those with this coefficient
    positive: Array  # of each row: the variables with such a coefficient
    negative: Array
    rhs: Array
    groups: Array  # the first row of the needs, of each packing, and of the rest
    general: Array  # the rows that are neither simple needs nor allow just one variable
    conflicts: Array  # of each variable, with itself
    meets: Array  # the needs that each variable is in
    top: Array  # what is free and what is 1 before any assumption
    unmet: Array
    robots: Array  # if solutions are listed, the variables in which they differ
    images: Array  # these three as in a `Group`
    first: Array
    rest: Array


LEVEL = [
    ("assumed", "i8"),
    ("refuted", "i8"),  # the length of that list, with this level's variables
    ("waiting", "i8"),  # variables in its queue
    ("closing", "i8"),  # the step that refutes it once the queue is, or NONE
    ("is_symmetric", "?"),  # some element may take its 0s to free variables
]
TOTALS = [
    *((name, "i8") for name in ("level", "steps", "nodes", "work", "solutions", "random")),
    ("counted", "i8"),  # the row that limits the number of 1s in needs, or NONE
    ("listed", "i8"),  # the number of the row that excludes the first solution, or NONE
    ("estimate", "f8"),  # Knuth's, of the whole search's work
]


class Stack(NamedTuple):
    """The first seven have an entry for each level."""

    levels: Array
    free: Array
    ones: Array
    unmet: Array
    seen: Array  # what was free when the general rows were last read
    broken: Array  # those general rows that fail if no further variable is 1
    queue: Array
    refuted: Array  # the variables on the path whose 1 is refuted
    gains: Array
    largest: Array
    scratch: Array
    head: Array  # linked lists of the elements, by where they take the first assumption
    following: Array
    steps: Array
    solutions: Array
    totals: Any


@inlined
def _size(word: int) -> int:
    """The number of bits that are set. LLVM knows this as one instruction."""
    word = word - ((word >> 1) & 0x5555555555555555)
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333)
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56 & 127


@inlined
def _lowest(place: int, word: int) -> Any:
    return np.uint64(64 * place + _size((word - 1) & ~word))


@inlined
def _has(bits: Array, member: int) -> bool:
    return bool(bits[np.uint64(member >> 6)] >> (member & 63) & 1)


@inlined
def _put(bits: Array, member: int, value: bool) -> None:
    place, bit = np.uint64(member >> 6), np.int64(1) << (member & 63)
    bits[place] = bits[place] | bit if value else bits[place] & ~bit


@inlined
def _shared(one: Array, other: Array) -> int:
    total = 0
    for place in range(len(one)):
        total += _size(one[place] & other[place])
        if total < 0:  # never, but it keeps LLVM from vectorising so short a loop
            break
    return total


@inlined
def _without(target: Array, source: Array, removed: Array) -> None:
    for place in range(len(target)):
        target[place] = source[place] & ~removed[place]


@inlined
def _copy(target: Array, source: Array) -> None:
    for place in range(len(target)):
        target[place] = source[place]


@inlined
def _record(stack: Stack, step: int) -> None:
    stack.steps[stack.totals.steps] = step
    stack.totals.steps += 1


@inlined
def _slack(tables: Tables, stack: Stack, level: int, row: int) -> tuple[int, int]:
    """The row's slack if all free variables are 0, and if each is at its best."""
    slack, more = tables.rhs[row], 0
    for term in range(tables.start[row], tables.start[row + 1]):
        slack -= tables.coefficients[term] * _shared(tables.variables[term], stack.ones[level])
        if tables.coefficients[term] < 0:
            more -= tables.coefficients[term] * _shared(tables.variables[term], stack.free[level])
        stack.totals.work += 8 + 2 * len(stack.scratch)
    return slack, slack + more


@inlined
def _least(tables: Tables, row: int, sign: int) -> int:
    least = 2**60
    for term in range(tables.start[row], tables.start[row + 1]):
        if 0 < sign * tables.coefficients[term] < least:
            least = sign * tables.coefficients[term]
    return least


@inlined
def _room(tables: Tables, stack: Stack, level: int) -> int:
    """For how many more 1s in needs."""
    row = stack.totals.counted
    if row == NONE:
        return MANY
    return _slack(tables, stack, level, row)[1] // _least(tables, row, np.int64(1))


@inlined
def _count(tables: Tables, stack: Stack, level: int) -> bool:
    """Can the few more 1s that there is room for meet all needs? Fix those too weak to help."""
    free, unmet, row = stack.free[level], stack.unmet[level], stack.totals.counted
    gains, largest, listed = stack.gains, stack.largest, stack.queue[level]
    lack, count = _shared(unmet, unmet), 0
    room = max(0, min(_room(tables, stack, level), lack + 1))
    largest[0] = MANY
    largest[1 : room + 1] = 0
    for place in range(len(free) if room else 0):
        word = free[place]
        while word:
            listed[count] = variable = _lowest(place, word)
            gains[variable] = gain = _shared(tables.meets[variable], unmet)
            word, count, at = word & (word - 1), count + 1, room
            if gain > largest[room]:
                while gain > largest[at - 1]:
                    largest[at] = largest[at - 1]
                    at -= 1
                largest[at] = gain
    stack.totals.work += count * (5 + len(unmet))
    surplus = -lack
    for gain in largest[1 : room + 1]:
        surplus += gain
    is_used = surplus < 0
    for at in range(0 if is_used else count):
        number = np.int64(listed[at])
        if largest[room] - gains[number] > surplus and _has(tables.positive[row], number):
            _put(free, number, np.bool_(False))
            is_used = True
    if is_used:
        _record(stack, 8 * row + COUNT)
    return surplus >= 0


@inlined
def _propagate(tables: Tables, stack: Stack, level: int) -> bool:
    """Read the general rows whose variables have changed, until none fixes another at 0."""
    free, changed = stack.free[level], stack.scratch
    while True:
        for place in range(len(free)):
            changed[place] = stack.seen[level, place] ^ free[place]
            stack.seen[level, place] = free[place]
        if _shared(changed, changed) == 0:
            return True
        stack.totals.work += len(tables.general) * (3 + 2 * len(free))
        for place, row in enumerate(tables.general):
            if _shared(tables.positive[row], changed) + _shared(tables.negative[row], changed):
                at_zero, slack = _slack(tables, stack, level, row)
                _put(stack.broken[level], place, at_zero < 0)
                is_used = slack < 0
                for term in range(tables.start[row], tables.start[row + 1]):
                    if tables.coefficients[term] > slack and _shared(tables.variables[term], free):
                        _without(free, free, tables.variables[term])
                        is_used = True
                if is_used:
                    _record(stack, 8 * row + ROW)
                if slack < 0:
                    return False


@inlined
def _examine(tables: Tables, stack: Stack, level: int) -> int:
    """Propagate, and queue the variables of the row that leaves the least choice."""
    free, unmet, broken = stack.free[level], stack.unmet[level], stack.broken[level]
    is_counted = stack.totals.counted != NONE and _shared(unmet, unmet) > 0
    if (is_counted and not _count(tables, stack, level)) or not _propagate(tables, stack, level):
        return REFUTED
    fewest, chosen, closing, is_general = MANY, tables.robots, NONE, False
    for place in range(len(unmet) + len(broken)):
        is_need = place < len(unmet)
        word = unmet[place] if is_need else broken[place - len(unmet)]
        stack.totals.work += _size(word) * (4 + len(free))
        while word and fewest:
            row: Any = np.int64(_lowest(place, word)) + 1
            if not is_need:
                row = tables.general[row - 1 - 64 * len(unmet)]
            word &= word - 1
            options = _shared(tables.negative[row], free)
            if options < fewest:
                fewest, chosen, closing = options, tables.negative[row], 8 * row + ROW
                is_general = not is_need
    if fewest == MANY and _shared(tables.robots, free) == 0:
        return SOLVED
    if len(tables.groups) > 3 and _has(broken, np.int64(GOAL)):
        wanted = stack.scratch
        for place in range(len(free)):
            wanted[place] = free[place] & tables.negative[GOAL, place]
        slack = _slack(tables, stack, level, np.int64(GOAL))[1]
        slack //= _least(tables, np.int64(GOAL), np.int64(-1))
        for group in range(1, len(tables.groups) - 2):
            spare, shortest, line = slack, MANY, 0
            for each in range(tables.groups[group], tables.groups[group + 1]):
                options = _shared(tables.positive[each], wanted)
                spare -= max(options - 1, 0)
                stack.totals.work += 3 + len(free)
                if 0 < options < shortest:
                    shortest, line = options, each
            if spare < 0:
                _record(stack, 8 * group + PACK)
                return REFUTED
            if shortest + SPARE_LINE_COST * spare <= fewest:
                fewest, is_general = shortest + SPARE_LINE_COST * spare, False
                chosen, closing = tables.positive[line], NONE if spare else 8 * group + PACK
    _enqueue(stack, level, chosen)
    stack.levels[level].closing = closing
    if is_general:  # a row that needs many 1s fails after a few 0s
        slack = _slack(tables, stack, level, closing >> 3)[1]
        needed = slack // _least(tables, closing >> 3, np.int64(-1)) + 1
        spared = stack.levels[level].waiting - needed
        for at in range(needed if spared > 0 else 0):
            stack.queue[level, at] = stack.queue[level, at + spared]
        stack.levels[level].waiting -= max(spared, 0)
    return OPEN


@inlined
def _enqueue(stack: Stack, level: int, variables: Array) -> None:
    """The one with the largest gain comes last, and is tried first."""
    queue, count = stack.queue[level], 0
    for place in range(len(variables)):
        word = variables[place] & stack.free[level, place]
        while word:
            variable, at = _lowest(place, word), count
            while at and stack.gains[queue[at - 1]] >= stack.gains[variable]:
                queue[at] = queue[at - 1]
                at -= 1
            queue[at] = variable
            word, count = word & (word - 1), count + 1
    stack.levels[level].waiting = count


@inlined
def _mirror(tables: Tables, stack: Stack, level: int, element: int, since: int) -> bool:
    """Map the deepest level that the element fits. False if that refutes this one."""
    images, levels, zeros = tables.images, stack.levels, stack.scratch
    free, ones, above = stack.free[level], stack.ones[level], 0
    while above < level and _has(ones, np.int64(images[levels[above + 1].assumed, element])):
        above += 1
    levels[level].is_symmetric |= above == level
    is_news = False
    for refuted in stack.refuted[since : levels[above].refuted]:
        image = np.int64(images[refuted, element])
        is_news |= _has(free, image) | _has(ones, image)
    stack.totals.work += 8 + 4 * (levels[above].refuted - since)
    if not is_news:
        return True
    letter = element
    while letter:
        _record(stack, 8 * (tables.groups[-1] + tables.first[letter]) + MAP)
        letter = tables.rest[letter]
    _record(stack, 8 * above + MIRROR)
    for place in range(len(zeros)):
        zeros[place] = ~stack.free[above, place] & ~stack.ones[above, place]
    is_open = True
    for variable in range(len(images)):
        if _has(zeros, variable):
            image = np.int64(images[variable, element])
            _put(free, image, np.bool_(False))
            is_open &= not _has(ones, image)
    stack.totals.work += 8 * len(images)
    return is_open


@inlined
def _mirrors(tables: Tables, stack: Stack, level: int, tries_all: bool) -> bool:
    """Unless it tries all elements, the 0s of level 0 must be whole orbits."""
    stack.levels[level].is_symmetric = False
    count, elements = tables.images.shape
    if not tries_all:
        options = _shared(stack.free[level], stack.free[level])
        is_small = elements > count and _room(tables, stack, level) < MIRROR_ROOM
        if is_small or MIRROR_COST * level * (elements // count) > options * options:
            return True
    since = 0 if tries_all else stack.levels[0].refuted
    for above in range(1, 2 if tries_all else level + 1):
        element = elements - 1 if tries_all else stack.head[stack.levels[above].assumed]
        while element:
            if not _mirror(tables, stack, level, element, since):
                return False
            element = element - 1 if tries_all else stack.following[element]
    return True


@inlined
def _assume(tables: Tables, stack: Stack, level: int, variable: int) -> None:
    _without(stack.free[level + 1], stack.free[level], tables.conflicts[variable])
    _without(stack.unmet[level + 1], stack.unmet[level], tables.meets[variable])
    for sets in (stack.ones, stack.seen, stack.broken):
        _copy(sets[level + 1], sets[level])
    _put(stack.ones[level + 1], variable, np.bool_(True))
    new = stack.levels[level + 1]
    new.assumed, new.refuted = variable, stack.levels[level].refuted
    new.waiting, new.closing, new.is_symmetric = 0, NONE, True
    if level == 0:
        stack.head[:] = 0
        for element in range(1, tables.images.shape[1]):
            image = tables.images[variable, element]
            stack.following[element], stack.head[image] = stack.head[image], element
        stack.totals.work += 2 * tables.images.shape[1]


@inlined
def _refute(stack: Stack, level: int, variable: int) -> None:
    _put(stack.free[level], variable, np.bool_(False))
    stack.refuted[stack.levels[level].refuted] = variable
    stack.levels[level].refuted += 1


@inlined
def _chance(tables: Tables, level: int, here: Any) -> float:
    """That a probe takes the next child. The first have the largest subtrees."""
    count, elements = tables.images.shape
    if here.waiting == 0 and here.closing != NONE:
        return 1.0
    return 0.5 if level < 2 and elements >= count else float(2 / (here.waiting + 3))


@compiled_in_place
def search(tables: Tables, stack: Stack, path: Array, children: int, work: int, nodes: int) -> int:
    """Search below a path, each step of which is twice a variable plus its value."""
    totals, top = stack.totals, stack.levels[0]
    level: Any = np.int64(0)
    totals.steps = totals.nodes = totals.work = totals.solutions = totals.estimate = 0
    top.refuted, top.waiting, top.closing, top.is_symmetric = 0, 0, NONE, True
    _copy(stack.free[0], tables.top[0])
    _copy(stack.ones[0], tables.top[1])
    _copy(stack.unmet[0], tables.unmet)
    stack.gains[:] = 0
    for step in path:
        is_free = _has(stack.free[level], step >> 1)
        if step & 1 and not is_free:
            return OPEN
        if step & 1:
            _assume(tables, stack, level, step >> 1)
            level += 1
        elif is_free:
            _refute(stack, level, step >> 1)
    for place in range(len(stack.scratch)):  # so that every row is read
        stack.seen[level, place] = ~stack.free[level, place]
    own = totals.level = level
    weight, charged, has_orbits = 1.0, 0, top.refuted == 0
    while totals.work < work and totals.steps < len(stack.steps) // 2:
        here, free, end = stack.levels[level], stack.free[level], OPEN
        totals.work += 60
        if here.waiting == 0 and here.closing != NONE:
            _record(stack, here.closing)
            end = REFUTED
        elif here.refuted and here.is_symmetric:
            is_open = _mirrors(tables, stack, level, level == 0 or not has_orbits)
            end, has_orbits = OPEN if is_open else REFUTED, True
        if end == OPEN and here.waiting == 0:
            end = _examine(tables, stack, level)
        totals.estimate += weight * (totals.work - charged)
        charged = totals.work
        if end == SOLVED:
            if totals.solutions == len(stack.solutions):
                return OPEN
            _copy(stack.solutions[totals.solutions], stack.ones[level])
            totals.solutions += 1
            if totals.listed == NONE:
                return SOLVED
            _record(stack, 8 * (totals.listed + totals.solutions - 1) + ROW)
        if end != OPEN:
            if level == own or children == RANDOM_CHILD:
                return REFUTED
            level -= 1
            _refute(stack, level, here.assumed)
            continue
        variable = NONE
        while here.waiting and variable == NONE:
            here.waiting -= 1
            if _has(free, np.int64(stack.queue[level, here.waiting])):
                variable = int(stack.queue[level, here.waiting])
        if variable == NONE:
            continue
        is_taken = children == ALL_CHILDREN
        if children == RANDOM_CHILD:
            chance = _chance(tables, level, here)
            totals.random = (int(totals.random) * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
            is_taken = totals.random < chance * 2**48
            weight /= chance if is_taken else 1 - chance
        if not is_taken:
            _refute(stack, level, variable)
        elif totals.nodes == nodes or weight > 1e20:
            return OPEN
        else:
            _record(stack, 8 * variable + ASSUME)
            _assume(tables, stack, level, variable)
            totals.nodes += 1
            level += 1
    return OPEN
