"""Place the Robots as integer program, max-flow and matching, with proofs that need no solver.

The public API is the names that this module imports from the package.
"""

import ast
import inspect
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from placebots.api.check import check as check
from placebots.api.result import Agreement as Agreement
from placebots.api.result import CheckedCount as CheckedCount
from placebots.api.result import Interrupted as Interrupted
from placebots.api.result import Result as Result
from placebots.api.solve import solve as solve
from placebots.api.solve import solve_each as solve_each
from placebots.api.verify import verify as verify
from placebots.api.verify import verify_each as verify_each
from placebots.errors import CaseError as CaseError
from placebots.errors import InputError as InputError
from placebots.errors import InputWarning as InputWarning
from placebots.io.answers import StatedAnswer as StatedAnswer
from placebots.io.answers import Writer as Writer
from placebots.io.drawings import Drawing as Drawing
from placebots.io.files import writing as writing
from placebots.io.given import read_answers as read_answers
from placebots.io.given import read_expected as read_expected
from placebots.io.given import read_with_answers as read_with_answers
from placebots.io.maps import read as read
from placebots.io.saved import FalseSummary as FalseSummary
from placebots.io.saved import read_rules as read_rules
from placebots.io.solutions import Solution as Solution
from placebots.io.weights import rules_for as rules_for
from placebots.model import defaults as defaults
from placebots.model.board import Board as Board
from placebots.model.claim import SCHEMA as SCHEMA
from placebots.model.claim import OwnRows as OwnRows
from placebots.model.claim import Progress as Progress
from placebots.model.claim import Status as Status
from placebots.model.constraints import Constraints as Constraints
from placebots.model.count import Count as Count
from placebots.model.rules import Rules as Rules
from placebots.problem import Block as Block
from placebots.problem import Problem as Problem
from placebots.run.methods import choices as choices
from placebots.run.plugins import Answer as Answer
from placebots.version import __version__ as __version__

if TYPE_CHECKING:  # loaded on first use: a judge-sized `solve` has no memory for NumPy
    from placebots.formulations.exact import indicator as indicator
    from placebots.lab.audit import audit as audit
    from placebots.lab.audit.report import Audit as Audit
    from placebots.lab.audit.report import Difference as Difference
    from placebots.lab.audit.report import Finding as Finding
    from placebots.lab.compare import Comparison as Comparison
    from placebots.lab.compare import compare as compare
    from placebots.lab.compare import compare_each as compare_each
    from placebots.lab.count import count as count
    from placebots.lab.explain import Explanation as Explanation
    from placebots.lab.explain import explain as explain
    from placebots.lab.export import export as export
    from placebots.lab.generate import generate as generate
    from placebots.lab.inequality import Missing as Missing
    from placebots.lab.relax import Relaxation as Relaxation
    from placebots.lab.relax import Violated as Violated
    from placebots.lab.relax import relax as relax
    from placebots.lab.sweep import save_curve as save_curve
    from placebots.lab.sweep import sweep as sweep
    from placebots.run.methods import methods as methods
    from placebots.stresstest import Failure as Failure
    from placebots.stresstest import Stressed as Stressed
    from placebots.stresstest import stress as stress
    from placebots.study.archive import CheckedStudy as CheckedStudy
    from placebots.study.archive import RunFault as RunFault
    from placebots.study.archive import check_study as check_study
    from placebots.study.bench import bench as bench
    from placebots.study.report import report as report
    from placebots.study.runs import load_runs as load_runs

# Each public name and its module, read from the imports above so that they are the only list.
_MODULES = {
    alias.name: str(node.module)
    for node in ast.walk(ast.parse(inspect.getsource(sys.modules[__name__])))
    if isinstance(node, ast.ImportFrom) and str(node.module).startswith("placebots.")
    for alias in node.names
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'placebots' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
