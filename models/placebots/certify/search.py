"""Branch-and-cut on a problem's rows, with ever better certificates."""

import math
import sys
import time
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from typing import TYPE_CHECKING

from placebots.certify import workers
from placebots.certify.certificate import TOO_LARGE, certificate_of, is_too_large, system_of
from placebots.certify.initial import Cheap
from placebots.certify.request import Request, standing_of
from placebots.certify.sensor_rows import MissingRows, SensorProgram
from placebots.certify.warm_start import restore
from placebots.limits import Limits
from placebots.mip.solver import Solver
from placebots.mip.system import Bound
from placebots.model.board import Cells
from placebots.model.certificate import NO_PRICES, Certificate
from placebots.model.claim import Proof, Standing
from placebots.problem import Problem, fresh
from placebots.problem.rows import Program

if TYPE_CHECKING:
    from placebots.certify.user_cuts import Offered


def branch_and_cut(
    problem: Problem, request: Request, offered: "Offered | None" = None
) -> Iterator[Standing]:
    parameters = request.parameters
    cheap = Cheap(problem)
    robots = request.placement
    value = given = -math.inf if robots is None else cheap.value(robots)
    first = cheap.placement() if parameters.heuristics != frozenset() else None
    if first is not None and not parameters.bare and (first_value := cheap.value(first)) > value:
        robots, value = first, first_value
    bound = math.inf
    if request.earlier_bound is not None:
        bound = int(request.earlier_bound / problem.gains.unit)
    yield standing_of(
        problem, Proof(NO_PRICES if bound == math.inf else None, robots), value, bound
    )
    if not parameters.bare and (cheaply := cheap.bound())[0] < bound:
        bound, certificate = cheaply
        yield standing_of(problem, Proof(certificate, robots), value, bound)
    del cheap
    if bound <= value or time.monotonic() >= request.deadline:
        return

    to_beat = given if request.stop_if_beaten else math.inf
    yield from search_from(problem, request, offered, robots, bound, to_beat)


# To write and send a certificate takes time from the search, so it waits so many times as long.
PATIENCE, PATIENCE_FOR_CHECKPOINT = 20, 50
TICK = 1.0  # seconds between two standings, at most


def search_from(
    problem: Problem,
    request: Request,
    offered: "Offered | None",
    robots: Cells | None,
    bound: Bound,
    to_beat: Bound,
) -> Iterator[Standing]:
    """`bound` is proved already. The search ends early if its value passes `to_beat`."""
    parameters = request.parameters
    limits = Limits(request.deadline, math.inf if parameters.nodes is None else parameters.nodes)
    missing = None
    if offered is not None:
        program: Program = offered.program
    elif problem.rules.is_sensor:
        program = SensorProgram(problem)
        missing = MissingRows(program, limits) if program.lacks_rows else None
    else:
        program = Program(problem)
    system = system_of(program)
    search = Solver(system, parameters, limits, request.seed, known_bound=bound, missing=missing)
    if offered is not None:
        search.families_of_part = offered.families
    if robots is not None:
        search.incumbent.offer(program.robots_of(robots))
    # A formulation's code runs here alone, and helpers would search without its rows.
    cores = (request.threads, request.scheduler) if offered is None else (1, None)
    with workers.crew_for(*cores) as crew:
        if crew is not None:
            search.share(crew, partial(_missing_rows, fresh(problem)) if missing else None)
        if request.earlier is not None:
            began = time.monotonic()
            restore(search, program, request.earlier)
            limits.deadline += time.monotonic() - began
        yield from _standings(search, program, request, bound, to_beat)


def _missing_rows(problem: Problem, limits: Limits) -> MissingRows:
    return MissingRows(SensorProgram(problem), limits)


def _standings(
    search: Solver, program: Program, request: Request, written: Bound, to_beat: Bound
) -> Iterator[Standing]:
    is_fixed_work = request.parameters.nodes is not None
    # Only a tree with all its closed leaves can be gone on from.
    is_whole = request.keeps or request.earlier is not None or is_fixed_work
    # Under a node limit only the end is written, since the clock must not decide which stays.
    writes_early = request.keeps or not is_fixed_work or request.deadline < math.inf

    def certificate() -> Certificate | None:
        """None if an earlier one proves more."""
        nonlocal written
        state = search.state(is_whole)
        if state.bound > written:
            return None
        written = state.bound
        return certificate_of(program, state)

    patience = PATIENCE_FOR_CHECKPOINT if request.keeps else PATIENCE
    shown = None
    writes_at = ticks_at = 0.0
    for _ in search.steps():
        if search.value > to_beat or (request.stop is not None and request.stop.is_set()):
            break
        if is_too_large(search.trees):
            print(f"note: {TOO_LARGE}", file=sys.stderr)
            break
        bound, now = search.bound, time.monotonic()
        has_news = search.value < bound and (bound < written or request.keeps)
        # So close to the end, the check of one certificate would hold up that of the last.
        is_near_end = 2 * search.limits.seconds_left < request.deadline - now
        writes = writes_early and has_news and now > writes_at and not is_near_end
        if writes or (search.value, bound) != shown or now > ticks_at:
            shown, ticks_at = (search.value, bound), now + TICK
            yield _standing(search, program, certificate() if writes else None, bound)
        if writes:
            writes_at = time.monotonic() + patience * (time.monotonic() - now) + 0.5
    has_news = search.bound < written or (is_whole and search.value < search.bound)
    last = certificate() if has_news else None
    yield _standing(search, program, last, written)


def _standing(
    search: Solver, program: Program, certificate: Certificate | None, bound: Bound
) -> Standing:
    point, trees, tallies = search.incumbent.point, search.trees, search.limits.tallies
    proof = Proof(certificate, None if point is None else program.placement(point))
    return replace(
        standing_of(program.problem, proof, search.value, bound),
        nodes=search.limits.nodes,
        open_leaves=sum(tree.open_leaves for tree in trees) if trees else None,
        proof_size=sum(tree.size for tree in trees) if trees else None,
        statistics={name: astuple(tally) for name, tally in tallies.items() if tally.calls},
    )
