"""The prover beyond flow: a cheap answer at once, then better ones until the deadline."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import astuple
from fractions import Fraction
from typing import TYPE_CHECKING

from placebots.prover.cheap import Cheap
from placebots.prover.request import NO_PLACEMENT, Bound, Request
from placebots.reduction.problem import Problem
from placebots.search.effort import Effort
from placebots.values.board import Cells
from placebots.values.certificate import NO_PRICES, Certificate
from placebots.values.claim import Proof, Standing

if TYPE_CHECKING:
    from placebots.prover.offered import Offered
    from placebots.search.sharing import SharedTree

# Writing a certificate out takes time from the search, so it waits this many times as long.
PATIENCE = 30
TICK = 1.0  # seconds between two standings, at most
# Prices in leaves and terms in cuts. So large a certificate is within the verifier's limits.
MAX_SIZE = 20_000_000
TOO_LARGE = f"note: the search stops with what it has, as its proof has reached {MAX_SIZE:,} terms"
ALONE = "note: a search that finds its rows as it goes, or takes a formulation's, runs on one core"


def branch_and_cut(
    problem: Problem, request: Request, offered: "Offered | None" = None
) -> Iterator[Standing]:
    with ExitStack() as stack:
        yield from _standings(problem, request, offered, stack)


def _standings(
    problem: Problem, request: Request, offered: "Offered | None", stack: ExitStack
) -> Iterator[Standing]:
    parameters = request.parameters
    effort = Effort(request.deadline, math.inf if parameters.nodes is None else parameters.nodes)

    trees: list[SharedTree] = []

    def standing(
        certificate: Certificate | None, robots: Cells | None, value: Bound, bound: Bound
    ) -> Standing:
        figures = _in_weights(problem, value), _in_weights(problem, bound)
        tallies = {name: astuple(tally) for name, tally in effort.tallies.items() if tally.calls}
        return Standing(
            Proof(certificate, robots),
            *figures,
            finished=bound <= value,
            nodes=effort.nodes,
            open_leaves=sum(tree.open_leaves for tree in trees) if trees else None,
            proof_size=sum(tree.size for tree in trees) if trees else None,
            statistics=tallies,
        )

    cheap = Cheap(problem)
    robots = request.placement
    value = given = NO_PLACEMENT if robots is None else cheap.value(robots)
    first = cheap.placement() if parameters.heuristics != frozenset() else None
    if first is not None and not parameters.bare and (first_value := cheap.value(first)) > value:
        robots, value = first, first_value
    bound: Bound = math.inf
    if request.earlier_bound is not None:
        bound = int(request.earlier_bound / problem.gains.unit)
    yield standing(NO_PRICES if bound == math.inf else None, robots, value, bound)
    if not parameters.bare and (cheaply := cheap.bound())[0] < bound:
        bound, certificate = cheaply
        yield standing(certificate, robots, value, bound)
    del cheap
    if bound <= value or effort.is_out_of_time:
        return

    from placebots.prover.helpers import crew_for
    from placebots.prover.missing_rows import MissingRows, SensorProgram
    from placebots.prover.restoring import restore
    from placebots.prover.rows import system_of
    from placebots.prover.writing import certificate_of
    from placebots.reduction.program import Program
    from placebots.search.whole import Search

    missing = None
    if offered is not None:
        program: Program = offered.program
    elif problem.rules.is_sensor:
        program = SensorProgram(problem)
        missing = MissingRows(program, effort) if program.lacks_rows else None
    else:
        program = Program(problem)
    system = system_of(program)
    search = Search(system, parameters, effort, request.seed, known_bound=bound, missing=missing)
    if offered is not None:
        search.families_of_part = offered.families
    if robots is not None:
        search.incumbent.offer(program.robots_of(robots))
    if offered is None and missing is None:
        if crew := stack.enter_context(crew_for(request.threads, request.scheduler)):
            search.share(crew)
    elif request.threads > 1 or request.scheduler is not None:
        print(ALONE, file=sys.stderr)
    if request.earlier is not None and offered is None:
        began = time.monotonic()
        restore(search, program, request.earlier)
        effort.deadline += time.monotonic() - began
    # Only a tree with all its closed leaves can be gone on from.
    is_whole = request.keeps or request.earlier is not None or parameters.nodes is not None

    def placement() -> Cells | None:
        point = search.incumbent.point
        return None if point is None else program.placement(point)

    written, nodes_written = bound, 0

    def news(at_any_bound: bool) -> Certificate | None:
        """A certificate with a better bound, or one with more of the tree that is no worse."""
        nonlocal written
        has_grown = at_any_bound and effort.nodes > nodes_written
        if search.bound >= written and not has_grown:
            return None
        state = search.state(is_whole)
        if has_grown and state.bound > written:
            return None
        written = state.bound
        return certificate_of(program, state)

    due = reported = 0.0
    for _ in search.steps():
        trees = search.trees
        if (request.stop_if_beaten and search.value > given) or (
            request.stop and request.stop.is_set()
        ):
            break
        if (
            sum(tree.size + tree.pool.matrix.nnz - tree.system.matrix.nnz for tree in trees)
            > MAX_SIZE
        ):
            print(TOO_LARGE, file=sys.stderr)
            break
        new = None
        reached = search.bound  # which goes through every part
        now = time.monotonic()
        # Under a node limit only the end is written, since the clock must not decide which stays.
        is_timed = parameters.nodes is None or effort.deadline < math.inf or request.keeps
        if search.value < reached and is_timed and now > due and (new := news(request.keeps)):
            nodes_written = effort.nodes
            due = time.monotonic() + PATIENCE * (time.monotonic() - now) + 0.5
        if new is not None or (search.value, reached) != (value, bound) or now > reported + TICK:
            value, bound, reported = search.value, reached, now
            yield standing(new, placement(), value, bound)
    trees, nodes_written = search.trees, 0
    yield standing(
        news(is_whole and search.value < search.bound), placement(), search.value, written
    )


def _in_weights(problem: Problem, gain: Bound) -> Fraction | None:
    return None if gain in (NO_PLACEMENT, math.inf) else int(gain) * problem.gains.unit
