"""From a call's board and rules to its problem. The code of a user's constraints runs here."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from placebots.errors import Crashed, InputError, Overdue
from placebots.formulations import MAX_CELLS
from placebots.limits import DEFAULT_SECONDS, KILL_METHOD, now
from placebots.model.board import Board, Cell
from placebots.model.constraints import Constraints
from placebots.model.rules import Rules, checked_rules
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.run.plugins import Plugin, blamed, from_callable, from_file, unpack


def problem_of(
    board: Board, rules: Rules | None, time_limit: float | None = None, own: Iterable[Cell] = ()
) -> Problem:
    """The problem that these state. Given its own board and rules, it is the same again.

    For a sensor on an image, that is the floor with its sites. A user's `own` cells join those.
    """
    rules = checked_rules(rules, board)
    if rules.is_sensor and (board := floor_of(board)).reading.floor:
        from placebots.problem.sites import with_sites

        rules = with_sites(board, checked_rules(rules, board), own)
    if rules.constraints is not rules.stated:
        rules = _with_stated_constraints(board, rules, time_limit)
    return Problem(board, rules)


def floor_of(board: Board) -> Board:
    """The board of an image with its floor found, and any other as it is."""
    frame, reading = board.frame, board.reading
    if frame is None or frame.original is None or reading.floor or reading.legacy:
        return board
    if frame.cell > 1:
        raise InputError(
            "a sensor needs the image's own pixels, as merging them shuts doors and erases "
            f"corridors. Read it with cell={frame.cell}, floor=True, which only spaces the sites"
        )
    from placebots.io.floor import with_floor

    return with_floor(board)


def _with_stated_constraints(board: Board, rules: Rules, time_limit: float | None) -> Rules:
    """The rules, with what their function or file writes in its place."""
    from placebots.process import in_worker

    if (cells := len(board.cells)) > MAX_CELLS:
        raise InputError(f"the map has {cells:,} cells; the limit for constraints is {MAX_CELLS:,}")
    if isinstance(rules.constraints, os.PathLike):
        plugin = from_file(os.fspath(rules.constraints), "constrain")
    else:
        assert callable(rules.constraints)
        plugin = from_callable(rules.constraints)
    seconds = Settings(time_limit).time_limit or DEFAULT_SECONDS
    problem = Problem(board, replace(rules, constraints=None))
    try:
        (stated,) = in_worker(_written, problem, plugin, deadline=now() + seconds + KILL_METHOD)
    except Overdue:
        raise InputError(f"the constraints were not written within {seconds:g} s") from None
    except Crashed as error:
        raise InputError(f"the code of the constraints failed: {error}") from None
    return checked_rules(replace(rules, constraints=stated), board)


def _written(problem: Problem, plugin: Plugin) -> Iterator[Constraints]:
    from placebots.formulations.constraints import written_by

    constrain = unpack(plugin, seed=0)  # so that `check` can get the same rows again
    with blamed(plugin):
        if hasattr(constrain, "separate") and "def formulate" not in str(plugin.payload):
            raise InputError("separate is for a formulation; constrain must write all its rows")
        stated = written_by(constrain, problem)
    yield stated
