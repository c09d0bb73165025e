"""Place the Robots as integer program, max-flow and matching, with proofs that need no solver.

This module is the whole public API.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from placebots.api.check import check
from placebots.api.result import Agreement, CheckedCount, Interrupted, Result
from placebots.api.solve import solve, solve_each
from placebots.api.verify import verify, verify_each
from placebots.errors import CaseError, InputError
from placebots.io.answers import StatedAnswer, Writer
from placebots.io.drawings import Drawing
from placebots.io.files import InputWarning
from placebots.io.given import read_answers, read_expected, read_with_answers
from placebots.io.maps import read
from placebots.io.saved import FalseSummary, read_rules
from placebots.io.solutions import Solution
from placebots.io.weights import rules_for
from placebots.model import defaults
from placebots.model.board import Board
from placebots.model.claim import SCHEMA, OwnRows, Progress, Status
from placebots.model.count import Count
from placebots.model.rules import Rules
from placebots.problem import Block, Problem
from placebots.run.methods import choices
from placebots.run.plugins import Answer
from placebots.version import __version__

if TYPE_CHECKING:
    from placebots.formulations.exact import indicator
    from placebots.lab.audit import audit
    from placebots.lab.audit.report import Audit, Difference, Finding
    from placebots.lab.compare import Comparison, compare, compare_each
    from placebots.lab.count import count
    from placebots.lab.explain import Explanation, explain
    from placebots.lab.export import export
    from placebots.lab.generate import generate
    from placebots.lab.inequality import Missing
    from placebots.lab.relax import Relaxation, Violated, relax
    from placebots.lab.sweep import save_curve, sweep
    from placebots.run.inventory import methods
    from placebots.stresstest import Failure, Stressed, stress
    from placebots.study.archive import CheckedStudy, RunFault, check_study
    from placebots.study.bench import bench
    from placebots.study.report import report
    from placebots.study.table import load_runs

# Loaded on first use: a judge-sized `solve` has no memory to spare for NumPy.
_LAZY = {
    "Audit": "lab.audit.report",
    "CheckedStudy": "study.archive",
    "Comparison": "lab.compare",
    "Difference": "lab.audit.report",
    "Explanation": "lab.explain",
    "Failure": "stresstest",
    "Finding": "lab.audit.report",
    "Missing": "lab.inequality",
    "Relaxation": "lab.relax",
    "RunFault": "study.archive",
    "Stressed": "stresstest",
    "Violated": "lab.relax",
    "audit": "lab.audit",
    "bench": "study.bench",
    "check_study": "study.archive",
    "compare": "lab.compare",
    "compare_each": "lab.compare",
    "count": "lab.count",
    "explain": "lab.explain",
    "export": "lab.export",
    "generate": "lab.generate",
    "indicator": "formulations.exact",
    "load_runs": "study.table",
    "methods": "run.inventory",
    "relax": "lab.relax",
    "report": "study.report",
    "save_curve": "lab.sweep",
    "stress": "stresstest",
    "sweep": "lab.sweep",
}

__all__ = [
    "SCHEMA",
    "Agreement",
    "Answer",
    "Audit",
    "Block",
    "Board",
    "CaseError",
    "CheckedCount",
    "CheckedStudy",
    "Comparison",
    "Count",
    "Difference",
    "Drawing",
    "Explanation",
    "Failure",
    "FalseSummary",
    "Finding",
    "InputError",
    "InputWarning",
    "Interrupted",
    "Missing",
    "OwnRows",
    "Problem",
    "Progress",
    "Relaxation",
    "Result",
    "Rules",
    "RunFault",
    "Solution",
    "StatedAnswer",
    "Status",
    "Stressed",
    "Violated",
    "Writer",
    "__version__",
    "audit",
    "bench",
    "check",
    "check_study",
    "choices",
    "compare",
    "compare_each",
    "count",
    "defaults",
    "explain",
    "export",
    "generate",
    "indicator",
    "load_runs",
    "methods",
    "read",
    "read_answers",
    "read_expected",
    "read_rules",
    "read_with_answers",
    "relax",
    "report",
    "rules_for",
    "save_curve",
    "solve",
    "solve_each",
    "stress",
    "sweep",
    "verify",
    "verify_each",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'placebots' has no attribute {name!r}")
    return getattr(import_module(f"placebots.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
