"""The work of `audit --on`, in a worker: deciding each of a formulation's rows on one map."""

import math
from collections.abc import Iterator
from dataclasses import replace

from placebots.certify.user_cuts import UserCuts
from placebots.errors import InputError
from placebots.formulations import Stopped
from placebots.lab.audit.report import Audit, Finding
from placebots.limits import Limits, now
from placebots.mip.incumbent import Incumbent
from placebots.mip.parameters import Parameters
from placebots.model.claim import Refutation
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.run.methods import Method
from placebots.run.plugins import for_user
from placebots.run.user_cuts import Offer

NODES = (20, 400, 8_000, 160_000)  # for each row that is still open, in one pass after another
LOCAL_SEARCH = 0.1  # work, for a first placement that refutations can start from


def decide_rows(
    problem: Problem, report: Audit, method: Method, settings: Settings, limits: Limits
) -> Iterator[Audit]:
    offer = Offer(method, for_user(problem, settings), limits)
    user_cuts = UserCuts(problem, offer)
    user_cuts.start_with_all_cuts()
    if offer.failure is not None and f"{Stopped.__name__}:" not in offer.failure:
        raise InputError(offer.failure)
    incumbent = Incumbent(user_cuts.user_rows.system, Parameters(), limits, settings.seed or 0)
    incumbent.improve(LOCAL_SEARCH, math.inf)
    if incumbent.point is not None:
        user_cuts.user_rows.refute_by(incumbent.point[: incumbent.system.cells])

    def so_far() -> Audit:
        own_rows = user_cuts.summary(None)
        findings = tuple(_finding(problem, offer, each) for each in own_rows.refutations[:1])
        is_open = own_rows.undecided > 0 or own_rows.failure is not None
        return replace(
            report, own_rows=own_rows, findings=findings, boards=1, undecided=int(is_open)
        )

    due = 0.0
    for nodes in NODES:
        for _ in user_cuts.user_rows.decide_remaining(limits, nodes):
            if now() > due:
                yield so_far()
                due = now() + 1
    yield so_far()


def _finding(problem: Problem, offer: Offer, refutation: Refutation) -> Finding:
    name = refutation.rows[0]
    reason = "the model cuts off this legal placement"
    finding = Finding("tight", problem.board, problem.rules, refutation.placement, reason, row=name)
    if offer.model is None or (row := offer.model.named_rows.get(name)) is None:  # or it is a bound
        return finding
    cells = tuple(cell for cell, variable in offer.model.x.items() if row.get(variable, 0))
    return replace(finding, row=f"{name}: {offer.text_of(name)}", cells=cells)
