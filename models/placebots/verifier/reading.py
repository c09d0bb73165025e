"""Untrusted data as cells and certificates. Only shapes are checked here, and no truth."""

from base64 import b64decode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

from placebots.model.board import Board, Cell, Cells
from placebots.model.certificate import (
    Certificate,
    Clique,
    Contradiction,
    Cover,
    Decisions,
    Definition,
    Leaf,
    Lemma,
    Lemmas,
    Mirror,
    Node,
    Pairs,
    Part,
    Prices,
    Rounding,
    Row,
    Split,
    Symmetry,
    Zipped,
)
from placebots.verifier.refusals import Rejected, brief, check_time
from placebots.verifier.walkers import walker_for

MAX_DIGITS = 200
MAX_STEPS = 10_000_000  # in one list of lemmas, rows or nodes
_TOO_LARGE = 10**MAX_DIGITS

T = TypeVar("T")


def read_cell(board: Board, cell: object) -> Cell:
    match cell:
        case [row, col] if type(row) is int and type(col) is int:
            if 0 <= row < board.rows and 0 <= col < board.cols:
                return row, col
            raise Rejected(f"cell {brief((row, col))} is outside the map")
    raise Rejected(f"{brief(cell)} is not a cell, which is a pair of whole numbers")


def read_cells(board: Board, cells: object) -> Cells:
    """Cells that all lie on the map."""
    if isinstance(cells, Cells):
        if cells.cols != board.cols or not walker_for(board).all_on_board(board, cells):
            raise Rejected("a cell is outside the map")
        return cells
    if not isinstance(cells, list | tuple):
        raise Rejected(f"{brief(cells)} is not a list of cells")
    return Cells.of((read_cell(board, cell) for cell in cells), board.cols)


def read_placement(board: Board, cells: object, assignment: object) -> Cells:
    """Stored robots, with the stored values of a user's variables."""
    if not isinstance(assignment, Mapping | None):
        raise Rejected(f"{brief(assignment)} is not an assignment of values to names")
    return replace(read_cells(board, cells), assignment=tuple((assignment or {}).items()))


def read_certificate(board: Board, data: object, deadline: float | None = None) -> Certificate:
    """Our own prover's certificate is read as it will be stored: its types are not trusted."""
    if isinstance(data, Cover):
        data = {"kind": "cover", **data.starts}
    elif isinstance(data, Prices):
        check_time(deadline)
        data = data.to_json()

    def each(read: Callable[[Any], T], steps: object) -> list[T]:
        if not isinstance(steps, list):
            raise Rejected(f"{brief(steps)} is not a list of a certificate's steps")
        if len(steps) > MAX_STEPS:
            raise Rejected(f"the certificate has {len(steps):,} steps; the limit is {MAX_STEPS:,}")
        found = []
        for step in steps:
            check_time(deadline)
            found.append(read(step))
        return found

    def row(name: object) -> Row:
        match name:
            case [str(kind), int(number)]:
                return Row(kind, _integer(number))
            case [str(kind), cell]:
                return Row(kind, read_cell(board, cell))
        raise Rejected(f"{brief(name)} is not the name of a row")

    def lemma(step: object) -> Lemma:
        match step:
            case {"row": name, **rest} if not rest:
                return row(name)
            case {"clique": cells, **rest} if not rest:
                return Clique(list(read_cells(board, cells)))
            case {"round": prices, "denominator": denominator, **rest} if not rest:
                return Rounding(_pairs(prices), _denominator(denominator))
            case {"part": form, "nodes": nodes, **rest} if not rest:
                return Part(_pairs(form), each(_node, nodes))
            case {"part": form, "nodes": nodes, "family": str(family), **rest} if not rest:
                return Part(_pairs(form), each(_node, nodes), family)
            case {"define": variable, "form": form, "at_least": least, **rest} if not rest:
                return Definition(_integer(variable), _pairs(form), _integer(least))
            case {"symmetry": images, **rest} if not rest:
                return Symmetry(_pairs(images))
        raise Rejected(f"{brief(step)} is no kind of lemma that the verifier knows")

    match data:
        case Lemmas(lemmas, nodes):  # step by step, since a large one is far larger as JSON
            return Lemmas(
                each(lambda step: lemma(step.to_json()), list(lemmas)),
                each(lambda step: _node(step.to_json()), list(nodes)),
            )
        case {"kind": "cover", **starts}:
            return Cover({str(name): read_cells(board, cells) for name, cells in starts.items()})
        case {"kind": "prices", "denominator": denominator, "rows": rows, "prices": prices}:
            return Prices(_denominator(denominator), each(row, rows), _pairs(prices))
        case {"kind": "lemmas", "lemmas": lemmas, "nodes": nodes, **rest} if not rest:
            return Lemmas(each(lemma, lemmas), each(_node, nodes))
    raise Rejected("the certificate is not a complete one of the kind cover, prices or lemmas")


def _node(step: object) -> Node:
    match step:
        case {"split": form, "at": at, **rest} if not rest:
            return Split(_pairs(form), _integer(at))
        case {"prices": prices, "assumed": assumed, "denominator": under, **rest} if not rest:
            return Leaf(_pairs(prices), _pairs(assumed), _denominator(under))
        case {"contradiction": prices, "assumed": assumed, **rest} if not rest:
            return Contradiction(_pairs(prices), _pairs(assumed))
        case {"mirror": list(symmetries), "depth": depth, **rest} if not rest:
            return Mirror(list(map(_integer, symmetries)), _integer(depth))
        case {"decisions": str(text), "groups": list(groups), "bound": most, **rest} if not rest:
            bound = None if most is None else _integer(most)
            with suppress(ValueError):
                return Decisions(b64decode(text, validate=True), (*map(_integer, groups),), bound)
    raise Rejected(f"{brief(step)} is no kind of node that the verifier knows")


def check_digits(number: int) -> None:
    if abs(number) >= _TOO_LARGE:
        raise Rejected(f"a number in the certificate passes the limit of {MAX_DIGITS} digits")


def _integer(number: object) -> int:
    if type(number) is not int:
        raise Rejected(f"{brief(number)} is not a whole number")
    check_digits(number)
    return number


def _denominator(number: object) -> int:
    if type(number) is not int or number < 1:
        raise Rejected(f"the denominator {brief(number)} is not a positive whole number")
    return _integer(number)


def _pairs(pairs: object) -> Pairs:
    if not isinstance(pairs, list) or set(map(type, pairs)) - {list} or set(map(len, pairs)) - {2}:
        raise Rejected(f"{brief(pairs)} is not a list of pairs")
    numbers = list(chain.from_iterable(pairs))
    if set(map(type, numbers)) - {int}:
        raise Rejected(f"{brief(pairs)} holds something that is not a whole number")
    check_digits(max(map(abs, numbers), default=0))
    return Zipped(numbers[::2], numbers[1::2])
