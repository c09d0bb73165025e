"""The inequality that `relax --missing` finds, and its description."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from placebots.errors import InputError, whole
from placebots.lab.display import Grid, Paragraph, grid, shown
from placebots.model.board import Board, Cell
from placebots.model.constraints import sum_text

Terms = tuple[tuple[int, int, int], ...]


class Window(NamedTuple):
    """The first and the last row and column."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"the window from ({self.top},{self.left}) to ({self.bottom},{self.right})"


def checked_window(corners: Sequence[int], board: Board) -> Window:
    if not isinstance(corners, Sequence) or len(corners) != 4:
        raise InputError("a window is four numbers: its top row, left column, bottom and right")
    window = Window(*(whole("a window's corner", each, 0) for each in corners))
    if not (window.top <= window.bottom < board.rows and window.left <= window.right < board.cols):
        raise InputError(f"{window} is no part of a map of {board.rows}×{board.cols} cells")
    return window


class Missing(NamedTuple):
    """An inequality, Σ terms ≤ limit, that holds for all legal placements but not the LP's point.

    Attributes
    ----------
    terms
        `(row, col, coefficient)` for the robots, in whole numbers with no common divisor.
    limit
        The right side.
    facet
        Whether it is a facet of the hull of the placements in the relaxation's `window`.
    watched
        Under the goal `cover`, further terms for the cells' being watched.

    Examples
    --------
    >>> board, queens = placebots.Board.parse("*o\\noo"), placebots.Rules("queen")
    >>> placebots.relax(board, rules=queens, missing=True).missing
    Missing(terms=((0, 1, 1), (1, 0, 1), (1, 1, 1)), limit=1, facet=True, watched=())
    """

    terms: Terms
    limit: int
    facet: bool
    watched: Terms = ()

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        stored = {"terms": list(map(list, self.terms)), "limit": self.limit, "facet": self.facet}
        return stored | {"watched": list(map(list, self.watched))} if self.watched else stored


def _sign(missing: Missing) -> int:
    """It is shown negated, with ≥, if it has a negative right-hand side or no positive term."""
    is_negative = all(each < 0 for *_, each in missing.terms + missing.watched)
    return -1 if is_negative or missing.limit < 0 else 1


def relation(missing: Missing) -> str:
    return f"≤ {missing.limit}" if _sign(missing) > 0 else f"≥ {-missing.limit}"


def panels(missing: Missing) -> dict[str, dict[Cell, int]]:
    """For each kind of variable a heading, and the coefficients that go with `relation`."""
    kinds = {"Coefficients of the robots": missing.terms, "Of being watched": missing.watched}
    return {
        heading: {(row, col): _sign(missing) * each for row, col, each in terms}
        for heading, terms in kinds.items()
        if terms
    }


def describe(
    missing: Missing | None,
    window: Window | None,
    board: Board,
    x: Mapping[Cell, float],
    others: Mapping[str, float],
) -> Iterator[Paragraph]:
    """The outcome of the search for a missing inequality, at the LP point `x` and `others`."""
    if window is None:
        yield [
            "No missing inequality was found. The map is too large to list its placements, so "
            "only some small windows were tried; --window names another."
        ]
        return
    place = "this map" if window == (0, 0, board.rows - 1, board.cols - 1) else window
    if missing is None:
        yield [f"No inequality is missing in {place}: the point is a mixture of its placements."]
        return
    sign = _sign(missing)
    terms = [(f"watched_{r}_{c}", sign * each) for r, c, each in missing.watched]
    total = sum(each * others[name] for name, each in terms)
    total += sum(sign * each * x[row, col] for row, col, each in missing.terms)
    terms += [(f"x_{row}_{col}", sign * each) for row, col, each in missing.terms]
    verdict = "a facet" if missing.facet else "no facet"
    yield [
        f"Missing: {sum_text(dict(terms))} {relation(missing)}",
        f"The point has {shown(total)} there. It is {verdict} of the placements of {place}.",
    ]
    for heading, coefficients in panels(missing).items():
        if lines := grid(board, coefficients, coefficients):
            top, left = map(min, zip(*coefficients, strict=True))
            yield [f"{heading}, from {board.label((top, left))}:", Grid(lines)]
