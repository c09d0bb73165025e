"""Formulations in the prover under the profile `bare`: a section of run.py."""

from pathlib import Path

from outside import outside_file
from proofs import QUEENS, random_boards
from tables import heading, row, shown

import placebots
from placebots import Problem, Rules
from placebots.limits import Limits
from placebots.model.settings import Settings
from placebots.run.attempt import attempt
from placebots.run.methods import resolve

EXAMPLES = Path(__file__).parents[2] / "examples"
ODD_CYCLES, ROOMS = str(EXAMPLES / "odd_cycles.py"), str(EXAMPLES / "rooms.py")


def bare(board, rules, formulation, limit):
    """The checked result, and the share of the search that went into proving rows."""
    method = resolve(f"{formulation}:branch-and-cut")
    result = placebots.solve(board, method.name, rules=rules, time_limit=limit, profile="bare")
    limits = Limits.of(limit)  # again in this process, for the statistics
    *_, claim = attempt(Problem(board, rules), method, Settings(limit, "bare"), limits)
    seconds = limits.tallies["proofs of own rows"].seconds
    return result, seconds / claim.seconds["solve"]


def own_rows(limit=60):
    if path := outside_file("room-64-64-8.map"):
        (board,) = placebots.read(path)
        heading("Rook guards", "Its LP bound", "Proved bound", "Rows used", "Proving rows")
        rules = Rules(goal="guard")
        for name, formulation in {"rooms.py": ROOMS, "rectangles": "rectangles"}.items():
            relaxed = placebots.relax(board, formulation, rules=rules)
            result, share = bare(board, rules, formulation, limit)
            figures = f"{relaxed.lp_bound:.1f}", result.bound, result.own_rows.used
            row(f"`{name}`", *figures, f"{share:.0%}")
    heading("Queens, 20×20", "Optimum", "Nodes", "Proof steps", "Time", "Proving rows")
    for number, board in enumerate(random_boards(20, 5), 1):
        for name, formulation in {"blocks": "blocks", "odd_cycles.py": ODD_CYCLES}.items():
            result, share = bare(board, QUEENS, formulation, limit)
            figures = result.nodes, result.proof_steps, shown(result.seconds["solve"])
            row(f"{number}, `{name}`", result.proved and result.value, *figures, f"{share:.0%}")
