"""Branch-and-cut as a method: its parameters, its claims and its log."""

import math
import re
import signal
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, current_thread, main_thread

from placebots.certify import prove
from placebots.certify.request import Request
from placebots.errors import InputError, unknown, whole
from placebots.mip.parameters import Parameters
from placebots.model.claim import Claim, Standing, Status
from placebots.problem import Problem
from placebots.run.methods import SEARCH, Method
from placebots.run.settings import Clock, Options
from placebots.text import aligned, counted
from placebots.verifier import Verdict

PARAMETERS = ("cuts", "heuristics", "nodes")


def read_parameters(params: Mapping[str, str], profile: str | None = None) -> Parameters:
    """Raise InputError for a name or a value that the search does not know."""
    for name in params:
        if name not in PARAMETERS:
            raise InputError(f"{SEARCH} has no parameter {name!r}; it has {', '.join(PARAMETERS)}")
    parameters = Parameters(bare=profile == "bare")
    if (nodes := params.get("nodes")) is not None:
        number = int(nodes) if re.fullmatch("[0-9]{1,20}", nodes) else nodes
        parameters = replace(parameters, nodes=whole("nodes", number, 0))
    if "cuts" in params:
        from placebots.mip.separators import SEPARATORS

        parameters = replace(parameters, cuts=_names("family of cuts", params["cuts"], SEPARATORS))
    if "heuristics" in params:
        from placebots.mip.heuristics import HEURISTICS

        names = _names("heuristic", params["heuristics"], HEURISTICS)
        parameters = replace(parameters, heuristics=names)
    return parameters


def _names(what: str, text: str, known: Collection[str]) -> frozenset[str]:
    names = [name.strip() for name in text.split(",")]
    if names in (["off"], ["false"]):
        return frozenset()
    for name in names:
        if name not in known:
            raise InputError(f"{unknown(what, name, known)}; or say off, alone")
    return frozenset(names)


def request_for(method: Method, options: Options, clock: Clock) -> Request:
    parameters = read_parameters(dict(method.params), options.profile)
    # A node limit takes the place of the default time limit, so that the run can be repeated.
    is_fixed_work = parameters.nodes is not None and clock.limit is None
    deadline = math.inf if is_fixed_work else clock.stop_search
    start = options.start or Verdict(Status.UNKNOWN)
    return Request(
        placement=start.placement,
        earlier=start.certificate,
        earlier_bound=start.bound,
        stop=None if options.isolated else Event(),
        deadline=deadline,
        seed=options.seed or 0,
        parameters=parameters,
        keeps=options.keeps,
        threads=options.threads,
        scheduler=options.scheduler,
    )


def by_search(problem: Problem, method: Method, options: Options, clock: Clock) -> Iterator[Claim]:
    """The prover's best placement, with its proof."""
    request = request_for(method, options, clock)
    return claims_of(prove(problem, request), request, method.log)


def claims_of(standings: Iterator[Standing], request: Request, log: bool) -> Iterator[Claim]:
    began = time.perf_counter()
    with _stopped_by_sigterm(request.stop):
        for standing in standings:
            seconds = time.perf_counter() - began
            if log:
                _log(_line(standing, seconds))
            claim = _claim(standing, seconds)
            yield claim
    if log and standing.statistics:
        _log(_statistics(standing))
    limit = request.parameters.nodes
    if not standing.finished and limit is not None and time.monotonic() < request.deadline:
        yield replace(claim, timed_out=False, reason=f"stopped at {counted(limit, 'node')}")


@contextmanager
def _stopped_by_sigterm(stop: Event | None) -> Iterator[None]:
    """It comes from the supervisor, or from a batch system that signals every process."""
    if stop is None or current_thread() is not main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def _claim(standing: Standing, seconds: float) -> Claim:
    placement = standing.proof.rival
    if placement is None:
        claimed = Status.INFEASIBLE if standing.finished else Status.UNKNOWN
    else:
        claimed = Status.OPTIMAL if standing.finished else Status.FEASIBLE
    return Claim(
        claimed,
        placement,
        timed_out=not standing.finished,
        seconds={"build": 0.0, "solve": seconds},
        model={"nodes": standing.nodes},
        standing=standing,
    )


def _line(standing: Standing, seconds: float) -> str:
    figures = {"value": standing.value, "bound": standing.bound, "nodes": standing.nodes}
    known = [f"{name} {float(each):.10g}" for name, each in figures.items() if each is not None]
    return f"{seconds:8.2f} s  {', '.join(known)}"


def _statistics(standing: Standing) -> str:
    rows = [
        [name, f"{calls:,}", f"{successes:,}", f"{seconds:.2f}"]
        for name, (calls, successes, seconds) in standing.statistics.items()
    ]
    return aligned([["name", "calls", "successes", "seconds"], *rows])


def _log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
