"""One run of a study: what identifies it, and performing it."""

import errno
import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

from placebots.lab.compare import lp_bound
from placebots.reduction.problem import Problem
from placebots.solvers import LP_SOLVER
from placebots.solving import admission
from placebots.solving.catalog import Method
from placebots.solving.options import Options
from placebots.solving.running import run, supervise
from placebots.study import environment
from placebots.study.spec import Instance, Study
from placebots.values.board import Board
from placebots.values.errors import InputError
from placebots.values.result import Result
from placebots.values.rules import Rules

Record = dict[str, Any]


@dataclass(frozen=True)
class Task:
    instance: Instance
    method: Method
    options: Options
    versions: Mapping[str, str]

    @cached_property
    def identity(self) -> Record:
        """All that can change the outcome, apart from the machine."""
        plugin, options = self.method.plugin, self.options
        code = plugin and [plugin.payload, *(text for _, text in plugin.neighbours)]
        return {
            "method": self.method.name,
            "source": code and hashlib.sha256(json.dumps(code).encode()).hexdigest(),
            "board": self.instance.board.sha256,
            "rules": self.instance.rules.to_dict(),
            "profile": options.profile,
            "seed": options.seed,
            "time_limit": options.time_limit,
            "memory_limit": options.memory_limit,
            "versions": dict(self.versions),
        }

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.identity, sort_keys=True).encode()).hexdigest()[:32]


def plan(study: Study, versions: Mapping[str, str]) -> tuple[list[Task], list[str]]:
    """The runs, board by board, and a note on each method that some rules leave out."""
    tasks: dict[str, Task] = {}
    notes: dict[str, Method] = {}
    for instance in study.instances:
        problem = Problem(instance.board, instance.rules)
        try:
            admission.admit(problem)
        except InputError as error:
            raise InputError(f"{instance.name}: {error}") from None
        for method in study.methods:
            if reason := admission.misfit(method, problem):
                notes[f"{method.name} does not apply under {instance.rules}: {reason}"] = method
                continue
            for options in study.settings:
                own = options if method.is_model else replace(options, profile=None)
                task = Task(instance, method, own, environment.relevant(versions, method))
                tasks[task.key] = task
    used = {task.method for task in tasks.values()}
    if useless := [note for note, method in notes.items() if method not in used]:
        raise InputError(useless[0])
    return list(tasks.values()), list(notes)


def perform(task: Task) -> tuple[Record, Record]:
    """The run's line, and the whole result with its certificate."""
    board, rules, method = task.instance.board, task.instance.rules, task.method
    if reason := admission.oversize(method, Problem(board, rules)):
        unrun: Record = {"status": "unknown", "claimed": "unknown", "reason": f"refused: {reason}"}
        seconds = dict.fromkeys(("build", "solve", "verify"), 0.0)
        result = Result(board=board, rules=rules, method=method.name, seconds=seconds, **unrun)
    else:
        result = run(Problem(board, rules), method, task.options)
        if os.strerror(errno.ENOSPC) in (result.reason or ""):  # no fault of the method's
            raise InputError(f"the temporary folder is full: {result.reason}")
        if result.variables is not None:
            relaxed = replace(method, name="", solver=LP_SOLVER)
            options = replace(task.options, profile="default", seed=None)
            result = replace(result, lp_bound=_lp_bound(board, rules, relaxed, options))
    whole = result.to_dict(model=True)
    bulky = ("case", "placement", "better", "certificate", "lp_gap")
    line = {name: value for name, value in whole.items() if name not in bulky}
    about = {name: getattr(task.instance, name) for name in ("name", "family", "weights_file")}
    size = {"rows": board.rows, "cols": board.cols}
    when = {"machine": environment.machine(), "ended": datetime.now(UTC).isoformat("T", "seconds")}
    return line | {"key": task.key} | task.identity | about | size | when, whole


@lru_cache(32)
def _lp_bound(board: Board, rules: Rules, method: Method, options: Options) -> float | None:
    """Outside every timing, and once for all the solvers and seeds of a formulation."""
    with supervise(Problem(board, rules), method, options) as supervisor:
        return lp_bound(supervisor.claim(method))
