"""Plan a study's runs, each with its key, and perform one."""

import errno
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from placebots.api.result import GAP_FIELDS, as_result, result_of
from placebots.errors import InputError
from placebots.lab.compare import lp_bound
from placebots.model.claim import Claim, Status
from placebots.model.settings import Settings
from placebots.model.tables import exact, to_json
from placebots.run import plan as admission
from placebots.run.methods import Method
from placebots.run.runner import Best, Run
from placebots.study import environment
from placebots.study.publishing import anonymous, own_names
from placebots.study.spec import IN_A_STUDY, Instance, Study
from placebots.study.store import LeftOut, Record, digest, key_of, rules_name
from placebots.verifier import Verdict

SETTINGS = ("profile", "seed", "time_limit", "memory_limit", "threads")
NOT_IN_A_LINE = ("case", "placement", "better", "certificate", "lp_gap", *GAP_FIELDS)


@dataclass(frozen=True)
class Task:
    instance: Instance
    method: Method
    settings: Settings
    versions: Mapping[str, str]

    @cached_property
    def identity(self) -> Record:
        """All that can change the outcome, apart from the machine: the fields of `IDENTITY`."""
        plugin = self.method.plugin
        return {
            "method": anonymous(self.method.name),
            "source": plugin and digest([plugin.payload, *(text for _, text in plugin.neighbours)]),
            "board": self.instance.board.sha256,
            "rules": self.instance.rules.to_dict(),
            **{name: getattr(self.settings, name) for name in SETTINGS},
            "versions": anonymous(dict(self.versions)),
            "params": anonymous(dict(self.settings.params)),
        }

    @cached_property
    def key(self) -> str:
        return key_of(self.identity)


class Finished(NamedTuple):
    line: Record  # for runs.jsonl
    result: Record  # whole, with its placement and certificate
    best: Best  # for the later runs on this board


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
        for method, variants in study.methods.items():
            if reason := admission.misfit(method, problem):
                rules = rules_name({"rules": instance.rules.to_dict(), **instance.files})
                omission = LeftOut(method=method.name, rules=rules, reason=reason)
                left_out[method.name, rules] = omission
                continue
            for settings in variants:
                task = Task(instance, method, settings, environment.relevant(versions, method))
                tasks[task.key] = task

    used = {task.method.name for task in tasks.values()}
    for omission in left_out.values():
        if omission.method not in used:
            raise InputError(str(omission))
    return list(tasks.values()), list(left_out.values())


def perform(task: Task, known: Best) -> Finished:
    """`known` is what earlier runs have found on this board."""
    problem = task.instance.problem()
    if reason := admission.oversize(task.method, problem):
        claim = Claim()
        refusal = Verdict(Status.UNKNOWN, f"refused: {reason}")
        result = as_result(problem, task.method.name, claim, refusal)
    else:
        with Run(problem, task.settings) as run:
            run.load(task.method)
            claim = run.claim(task.method)
            result = result_of(run, task.method, claim, known)
    if os.strerror(errno.ENOSPC) in (result.reason or ""):  # no fault of the method's
        raise InputError(f"the temporary folder is full: {result.reason}")
    if result.variables is not None and task.method.is_model:
        relaxed = replace(task.method.relaxed, name="")
        limits = task.settings.time_limit, task.settings.memory_limit
        result = replace(result, lp_bound=_lp_bound(task.instance, relaxed, *limits))

    better = result._better.value if result._better else None
    whole = result.to_dict(model=True)
    whole |= anonymous({name: whole[name] for name in ("method", "params")})
    whole |= anonymous({name: whole[name] for name in ("reason", "own_rows")}, own_names())
    line = {name: value for name, value in whole.items() if name not in NOT_IN_A_LINE}
    line |= {
        "key": task.key,
        **task.identity,
        "name": task.instance.name,
        "family": task.instance.family,
        **task.instance.files,
        "rows": problem.board.rows,
        "cols": problem.board.cols,
        "machine": environment.machine(),
        "ended": datetime.now(UTC).isoformat(timespec="seconds"),
        "tolerance": float(claim.tolerance),
        "better_value": None if better is None else to_json(exact(better)),
    }
    return Finished(line, whole, known)


@lru_cache(32)
def _lp_bound(instance: Instance, relaxed: Method, seconds: float, mib: float) -> float | None:
    """Outside every timing, and once for all the solvers and seeds of a formulation."""
    with Run(instance.problem(), replace(IN_A_STUDY, time_limit=seconds, memory_limit=mib)) as run:
        run.load(relaxed)
        return lp_bound(run.claim(relaxed))
