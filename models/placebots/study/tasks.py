"""One run of a study: what identifies it, and performing it.

Nothing here is trusted: the verifier checks it again with every run.
"""

import errno
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from placebots.api.result import GAP_FIELDS, Result
from placebots.errors import InputError
from placebots.lab.compare import lp_bound
from placebots.model.board import Cells
from placebots.model.claim import PROVED_STATUSES, Claim, Proof, Status
from placebots.model.tables import exact, to_json
from placebots.problem import Problem
from placebots.run import plan as admission
from placebots.run.methods import Method
from placebots.run.runner import Supervisor, as_result, result_of
from placebots.run.settings import Options
from placebots.study import environment
from placebots.study.records import LeftOut, Record, rules_name
from placebots.study.spec import IN_A_STUDY, Instance, Study
from placebots.study.store import digest, key_of
from placebots.verifier import Verdict, placement_value


@dataclass(frozen=True)
class Knowledge:
    """The best placement and the tightest certificate so far, which need not meet."""

    placement: Cells | None = None
    value: float | None = None
    certificate: dict[str, Any] | None = None
    bound: float | None = None  # None beside a certificate if no placement is legal

    @property
    def proof(self) -> Proof:
        reason = "not proved: the search for this board's certificate did not finish"
        return Proof(self.certificate, self.placement, reason=reason)

    def is_beaten_by(self, value: float | None, problem: Problem) -> bool:
        if value is None:
            return False
        return self.value is None or problem.goal.sense * (value - self.value) > 0

    def is_tightened_by(self, result: Record, problem: Problem) -> bool:
        if result["certificate"] is None:
            return False
        if self.certificate is None or result["status"] in PROVED_STATUSES:
            return True
        if self.bound is None:
            return False
        return bool(problem.goal.sense * (result["bound"] - self.bound) < 0)


def learn(known: Knowledge | None, result: Record, problem: Problem) -> Knowledge | None:
    """Add a stored result. There is no knowledge until some run has had a whole search."""
    if known is None and not _had_a_whole_search(result):
        return None
    known = known or Knowledge()
    if known.is_tightened_by(result, problem):
        known = replace(known, certificate=result["certificate"], bound=result["bound"])

    if result["better"] is not None:
        placement = Cells.of(result["better"], problem.board.cols)
        value = better_value(result, problem)
    elif result["value"] is not None:
        placement = Cells.of(result["placement"], problem.board.cols)
        value = result["value"]
    else:
        return known
    if known.is_beaten_by(value, problem):
        known = replace(known, placement=placement, value=value)
    return known


def better_value(result: Record, problem: Problem) -> float | None:
    """The value of the placement with which the prover beat a run, if it did."""
    if result["better"] is None:
        return None
    better = Cells.of(result["better"], problem.board.cols)
    return to_json(exact(placement_value(problem.board, problem.rules, better)))


def _had_a_whole_search(result: Record) -> bool:
    """A search ends as soon as it refutes a claim, and a run with no answer has none."""
    if result["status"] == Status.UNKNOWN:
        return bool(result["claimed"] == Status.INFEASIBLE)
    return result["status"] not in (Status.INVALID, Status.ERROR)


NOT_IN_A_LINE = ("case", "placement", "better", "certificate", "lp_gap", *GAP_FIELDS)


@dataclass(frozen=True)
class Task:
    instance: Instance
    method: Method
    options: Options
    versions: Mapping[str, str]

    @cached_property
    def identity(self) -> Record:
        """All that can change the outcome, apart from the machine: the fields of `IDENTITY`."""
        return {
            "method": self.method.name,
            "source": _source_digest(self.method),
            "board": self.instance.board.sha256,
            "rules": self.instance.rules.to_dict(),
            "profile": self.options.profile,
            "seed": self.options.seed,
            "time_limit": self.options.time_limit,
            "memory_limit": self.options.memory_limit,
            "versions": dict(self.versions),
            "threads": self.options.threads,
            "params": dict(self.method.params),
        }

    @cached_property
    def key(self) -> str:
        return key_of(self.identity)


class Finished(NamedTuple):
    line: Record  # for runs.jsonl
    result: Record  # whole, with its placement and certificate


def _source_digest(method: Method) -> str | None:
    if method.plugin is None:
        return None
    return digest([method.plugin.payload, *(text for _, text in method.plugin.neighbours)])


def plan(study: Study, versions: Mapping[str, str]) -> tuple[list[Task], list[LeftOut]]:
    """The runs, board by board, and the methods that some rules leave out."""
    tasks: dict[str, Task] = {}
    left_out: dict[tuple[str, str], LeftOut] = {}
    for instance in study.instances:
        problem = instance.problem()
        try:
            admission.admit(problem)
        except InputError as error:
            raise InputError(f"{instance.name}: {error}") from None
        for method, settings in study.methods.items():
            if reason := admission.misfit(method, problem):
                rules = rules_name({"rules": instance.rules.to_dict(), **instance.file_fields})
                omission = LeftOut(method=method.name, rules=rules, reason=reason)
                left_out[method.name, rules] = omission
                continue
            for options in settings:
                task = Task(instance, method, options, environment.relevant(versions, method))
                tasks[task.key] = task

    used = {task.method.name for task in tasks.values()}
    for omission in left_out.values():
        if omission.method not in used:
            raise InputError(str(omission))
    return list(tasks.values()), list(left_out.values())


def perform(task: Task, known: Knowledge | None) -> Finished:
    """`known` is what earlier runs have found on this board."""
    problem = task.instance.problem()
    if reason := admission.oversize(task.method, problem):
        claim = Claim()
        refusal = Verdict(Status.UNKNOWN, f"refused: {reason}")
        result = as_result(problem, task.method.name, claim, refusal, spent=0)
    else:
        claim, result = _run(task, known)
    if os.strerror(errno.ENOSPC) in (result.reason or ""):  # no fault of the method's
        raise InputError(f"the temporary folder is full: {result.reason}")
    if result.variables is not None and task.method.is_model:
        relaxed = replace(task.method.relaxed, name="")
        bound = _lp_bound(
            task.instance, relaxed, task.options.time_limit, task.options.memory_limit
        )
        result = replace(result, lp_bound=bound)

    whole = result.to_dict(model=True)
    line = {name: value for name, value in whole.items() if name not in NOT_IN_A_LINE}
    line |= {
        "key": task.key,
        **task.identity,
        "name": task.instance.name,
        "family": task.instance.family,
        **task.instance.file_fields,
        "rows": problem.board.rows,
        "cols": problem.board.cols,
        "machine": environment.machine(),
        "ended": datetime.now(UTC).isoformat(timespec="seconds"),
        "tolerance": float(claim.tolerance),
        "better_value": better_value(whole, problem),
    }
    return Finished(line, whole)


def _run(task: Task, known: Knowledge | None) -> tuple[Claim, Result]:
    problem = task.instance.problem()
    with Supervisor(problem, task.options) as supervisor:
        supervisor.load(task.method)
        claim = supervisor.claim(task.method)
        if known is not None:
            result = result_of(supervisor, task.method.name, claim, known.proof)
            if not _needs_a_new_search(result, known, problem):
                return claim, result
        return claim, result_of(supervisor, task.method.name, claim)


def _needs_a_new_search(result: Result, known: Knowledge, problem: Problem) -> bool:
    if result.status == Status.ERROR:  # a stored proof may have been damaged
        return True
    # A better placement prunes more, so a search that did not finish may do so now.
    return not result.proved and known.is_beaten_by(to_json(result.value), problem)


@lru_cache(32)
def _lp_bound(
    instance: Instance, relaxed: Method, time_limit: float | None, memory_limit: float | None
) -> float | None:
    """Outside every timing, and once for all the solvers and seeds of a formulation."""
    options = replace(
        IN_A_STUDY, time_limit=time_limit, profile="default", memory_limit=memory_limit
    )
    with Supervisor(instance.problem(), options) as supervisor:
        supervisor.load(relaxed)
        return lp_bound(supervisor.claim(relaxed))
