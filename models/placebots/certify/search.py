"""Branch-and-cut on a problem's rows, with ever better certificates."""

import math
import sys
from collections.abc import Iterator
from functools import partial
from typing import Protocol

from placebots.certify import workers
from placebots.certify.certificate import TOO_LARGE, certificate_of, is_too_large, system_of
from placebots.certify.sensor_rows import MissingRows, SensorProgram
from placebots.certify.updates import claim_of, read_parameters
from placebots.certify.warm_start import restore
from placebots.limits import Limits, now
from placebots.mip.proof import Piece
from placebots.mip.separation import Separator
from placebots.mip.solver import Solver
from placebots.mip.system import Bound
from placebots.model.certificate import Certificate
from placebots.model.claim import Claim
from placebots.model.settings import Settings
from placebots.problem import Problem, fresh
from placebots.problem.rows import Program
from placebots.verifier import Verdict

# To write and send a certificate takes time from the search, so it waits so many times as long.
PATIENCE, PATIENCE_FOR_CHECKPOINT = 20, 50
TICK = 1.0  # seconds between two standings, at most


class UserCuts(Protocol):
    """A formulation's rows, as separators for each component."""

    @property
    def program(self) -> Program: ...

    def families(self, part: Piece) -> dict[str, Separator]: ...


def search_from(
    problem: Problem,
    settings: Settings,
    limits: Limits,
    start: Verdict,
    offered: UserCuts | None,
    bound: Bound,
    to_beat: Bound,
) -> Iterator[Claim]:
    """`bound` is proved already. The search ends early if its value passes `to_beat`."""
    missing = None
    if offered is not None:
        program: Program = offered.program
    elif not problem.has_lines:
        program = SensorProgram(problem)
        missing = MissingRows(program, limits) if program.lacks_rows else None
    else:
        program = Program(problem)
    system = system_of(program)
    parameters, seed = read_parameters(settings), settings.seed or 0
    search = Solver(system, parameters, limits, seed, known_bound=bound, missing=missing)
    if offered is not None:
        search.families_of_part = offered.families
    if start.placement is not None:
        search.incumbent.offer(program.robots_of(start.placement))
    # A formulation's code runs here alone, and helpers would search without its rows.
    cores = (settings.threads, settings.scheduler) if offered is None else (1, None)
    deadline = limits.deadline
    with workers.crew_for(*cores) as crew:
        if crew is not None:
            search.share(crew, partial(_missing_rows, fresh(problem)) if missing else None)
        if start.certificate is not None:
            began = now()
            restore(search, program, start.certificate)
            limits.deadline += now() - began
        try:
            yield from _claims(search, program, settings.resumable, start, bound, to_beat)
        finally:
            limits.deadline = deadline  # the solver had set time aside for the certificate


def _missing_rows(problem: Problem, limits: Limits) -> MissingRows:
    return MissingRows(SensorProgram(problem), limits)


def _claims(
    search: Solver,
    program: Program,
    resumable: bool,
    start: Verdict,
    written: Bound,
    to_beat: Bound,
) -> Iterator[Claim]:
    limits = search.limits
    deadline = limits.deadline
    is_fixed_work = limits.max_nodes < math.inf
    # Only a tree with all its closed leaves can be gone on from.
    is_whole = resumable or start.certificate is not None or is_fixed_work
    # Under a node limit only the end is written, since the clock must not decide which stays.
    writes_early = resumable or not is_fixed_work or deadline < math.inf

    def certificate() -> Certificate | None:
        """None if an earlier one proves more."""
        nonlocal written
        state = search.state(is_whole)
        if state.bound > written:
            return None
        written = state.bound
        return certificate_of(program, state)

    def claim(certificate: Certificate | None, bound: Bound) -> Claim:
        point, trees = search.incumbent.point, search.trees
        robots = None if point is None else program.placement(point)
        sizes = [sum(each.open_leaves for each in trees), sum(each.size for each in trees)]
        figures = sizes if trees else []
        return claim_of(program.problem, limits, robots, certificate, search.value, bound, *figures)

    patience = PATIENCE_FOR_CHECKPOINT if resumable else PATIENCE
    shown = None
    writes_at = ticks_at = 0.0
    for _ in search.steps():
        if search.value > to_beat or limits.interrupted:
            break
        if is_too_large(search.trees):
            print(f"note: {TOO_LARGE}", file=sys.stderr)
            break
        bound, began = search.bound, now()
        has_news = search.value < bound and (bound < written or resumable)
        # So close to the end, the check of one certificate would hold up that of the last.
        is_near_end = 2 * limits.seconds_left < deadline - began
        writes = writes_early and has_news and began > writes_at and not is_near_end
        if writes or (search.value, bound) != shown or began > ticks_at:
            shown, ticks_at = (search.value, bound), began + TICK
            yield claim(certificate() if writes else None, bound)
        if writes:
            writes_at = now() + patience * (now() - began) + 0.5
    has_news = search.bound < written or (is_whole and search.value < search.bound)
    last = certificate() if has_news else None
    yield claim(last, written)
