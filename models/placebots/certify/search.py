"""Branch-and-cut on a problem's rows, with ever better certificates."""

import math
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from placebots.certify.certificate import TOO_LARGE, certificate_of, is_too_large, system_of
from placebots.certify.general_heuristic import has_general_rows, with_cpsat
from placebots.certify.updates import claim_of, read_parameters
from placebots.certify.warm_start import restore
from placebots.limits import Limits, now
from placebots.mip.cutpool import Subproblem
from placebots.mip.separation import Separator
from placebots.mip.solver import Solver, build_solver, tree_for
from placebots.mip.system import Bound
from placebots.model.certificate import Certificate, Lemmas
from placebots.model.claim import Claim
from placebots.model.settings import Settings
from placebots.problem import Problem, fresh
from placebots.problem.rows import Program
from placebots.verifier import Verdict

# To write and send a certificate takes time from the search, so it waits so many times as long.
PATIENCE, PATIENCE_FOR_CHECKPOINT = 20, 50
TICK = 1.0  # seconds between two updates, at most


# A program with a formulation's indicators, and the formulation's separators for each component.
UserCuts = tuple[Program, Callable[[Subproblem], dict[str, Separator]]]


def search_from(
    problem: Problem,
    settings: Settings,
    limits: Limits,
    start: Verdict,
    user_cuts: UserCuts | None,
    bound: Bound,
    to_beat: Bound,
) -> Iterator[Claim]:
    """`bound` is proved already. The search ends early if its value passes `to_beat`."""
    lazy = separators = None
    if user_cuts is not None:
        program, separators = user_cuts
    elif problem.has_lazy_rows:
        from placebots.certify.sensor_rows import SensorConstraints, SensorProgram  # slow to load

        program = SensorProgram(problem)
        lazy = SensorConstraints(program, limits) if program.lacks_rows else None
    else:
        program = Program(problem)
    parameters, seed = read_parameters(settings), settings.seed or 0
    if isinstance(start.certificate, Lemmas):  # no slice should begin the last one's local search
        seed += (
            secrets.randbits(30) if parameters.nodes is None else len(start.certificate.all_nodes)
        )
    solver = build_solver(system_of(program), parameters, limits, seed, lazy, separators)
    solver.known_bound = bound
    if start.placement is not None:
        solver.incumbent.submit(program.robots_of(start.placement))
    with ExitStack() as stack:
        # The solver moves the deadline, to set time aside for the certificate.
        stack.callback(setattr, limits, "deadline", limits.deadline)
        steps = solver.steps()
        # A formulation's code runs here alone, and workers would search without its rows.
        if (settings.threads > 1 or settings.scheduler) and user_cuts is None:
            from placebots.mip.parallel import ParallelSolver, WorkerSetup, start_workers

            workers = stack.enter_context(start_workers(settings.threads, settings.scheduler))
            constraints = partial(lazy.of, fresh(problem)) if lazy else None
            setup = WorkerSetup(parameters, constraints, None, tree_for(parameters, bool(lazy)))
            steps = ParallelSolver(solver, workers, setup).steps()
        if parameters.heuristics is None and not parameters.bare and has_general_rows(program):
            steps = with_cpsat(steps, solver, program, seed)
        if start.certificate is not None:
            began = now()
            restore(solver, program, start.certificate)
            limits.deadline += now() - began
        yield from _claims(solver, steps, program, settings.resumable, start, bound, to_beat)


def _claims(
    solver: Solver,
    steps: Iterator[None],
    program: Program,
    resumable: bool,
    start: Verdict,
    written: Bound,
    to_beat: Bound,
) -> Iterator[Claim]:
    limits = solver.limits
    deadline = limits.deadline
    is_fixed_work = limits.max_nodes < math.inf
    # Only a tree with all its closed leaves can be resumed.
    is_resumable = resumable or start.certificate is not None or is_fixed_work
    # Under a node limit only the end is written, since the clock must not decide which stays.
    writes_early = resumable or not is_fixed_work or deadline < math.inf

    def certificate() -> Certificate | None:
        """None if an earlier one proves more."""
        nonlocal written
        proof = solver.proof(is_resumable)
        if proof.bound > written:
            return None
        written = proof.bound
        return certificate_of(program, proof)

    def claim(certificate: Certificate | None, bound: Bound) -> Claim:
        point, trees = solver.incumbent.point, solver.trees
        robots = None if point is None else program.placement(point)
        sizes = [sum(each.open_leaves for each in trees), sum(each.size for each in trees)]
        figures = sizes if trees else []
        return claim_of(program.problem, limits, robots, certificate, solver.value, bound, *figures)

    patience = PATIENCE_FOR_CHECKPOINT if resumable else PATIENCE
    shown = None
    writes_at = ticks_at = 0.0
    for _ in steps:
        if solver.value > to_beat or limits.interrupted:
            break
        if is_too_large(solver.trees):
            print(f"note: {TOO_LARGE}", file=sys.stderr)
            break
        bound, began = solver.bound, now()
        has_news = solver.value < bound and (bound < written or resumable)
        # So close to the end, the check of one certificate would hold up that of the last.
        is_near_end = 2 * limits.seconds_left < deadline - began
        writes = writes_early and has_news and began > writes_at and not is_near_end
        if writes or (solver.value, bound) != shown or began > ticks_at:
            shown, ticks_at = (solver.value, bound), began + TICK
            yield claim(certificate() if writes else None, bound)
        if writes:
            writes_at = now() + patience * (now() - began) + 0.5
    has_news = solver.bound < written or (is_resumable and solver.value < solver.bound)
    last = certificate() if has_news else None
    yield claim(last, written)
