"""What explanations and pictures say of a result: captions, and a summary of its proof.

Nothing is checked here. It loads no Matplotlib, so that an explanation in words starts quickly.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from placebots.model.board import Board, Cell
from placebots.model.certificate import (
    Certificate,
    Clique,
    Contradiction,
    Cover,
    Decisions,
    Leaf,
    Lemmas,
    Node,
    Part,
    Rounding,
    Row,
    Split,
    Symmetry,
)
from placebots.model.claim import Solved, Status
from placebots.model.rules import DIRECTION_NAMES, GOALS, PLAIN, Rules
from placebots.model.tables import Number, by_index, exact
from placebots.problem import Problem
from placebots.text import counted, plain
from placebots.verifier.bounds import as_lemmas
from placebots.verifier.decisions import ASSUME, inflated
from placebots.verifier.facts import Facts

GRAPH_WORDS = {"cell": "vertex", "cells": "vertices", "map": "graph", "board": "graph"}
MAX_FIGURE = 6  # characters of a number that is still written in full
# The kind of fact that a local lemma is, by its label. A label of any other kind is never shown.
LOCAL_KINDS = {"rectangles": "rectangle", "lines": "line", "tiles": "tile", "own": "own"}
OTHER_LOCAL_KIND = "local"
LOCAL_FACTS = (*LOCAL_KINDS.values(), OTHER_LOCAL_KIND)


def robot_word(board: Board, rules: Rules = PLAIN) -> str:
    """A board with clues is a Light Up puzzle."""
    if rules.is_sensor:
        return "sensor"
    return "lamp" if board.clues else "robot"


def sight_in_words(rules: Rules) -> list[str]:
    """What a reader must be told of how these robots see."""
    if not rules.is_sensor:
        return []
    return ["A sensor hits a cell if the line between their centres touches no wall."]


def in_its_words(board: Board, text: str) -> str:
    """A text about a map, as it is said of a graph: with vertices, by their names."""
    if board.edges is None:
        return text
    text = re.sub(r"\b(?:open )?(cells?|map|board)\b", lambda word: GRAPH_WORDS[word[1]], text)
    if not board.is_abstract:
        return text
    return re.sub(
        r"\(0, ?(\d+)\)", lambda at: str(board.vertices.get((0, int(at[1])), at[0])), text
    )


def brief(number: Number | Fraction) -> str:
    """In full if that is short, and else to four digits."""
    in_full = plain(exact(number) if isinstance(number, Fraction) else number)
    return in_full if len(in_full) <= MAX_FIGURE else f"{float(Decimal(in_full)):.4g}"


def _grouped(number: Number) -> str:
    return f"{Decimal(number):,f}"


def placement_in_words(result: Solved) -> str:
    """Such as `2 robots of weight 5.5`, or `3 robots watching 40 of 64 open cells`."""
    if result.status == Status.INFEASIBLE:
        return "No placement is legal"
    if result.placement is None:
        return "No placement found"
    robots = counted(len(result.placement), robot_word(result.board, result.rules))
    if result.value is None:
        return robots
    if result.rules.objective is not None:
        return f"{robots} with the objective {_grouped(result.value)}"
    is_weighted = result.rules.weights is not None
    if result.board.reading.floor and GOALS[result.rules.goal].needs_watchers:
        return _on_floor(result, robots)
    if not GOALS[result.rules.goal].counts_watched_cells:
        return f"{robots} of weight {_grouped(result.value)}" if is_weighted else robots
    if is_weighted:
        return f"{robots} watching a weight of {_grouped(result.value)}"
    if result.rules.demand is not None:
        wanted = len(result.board.cells) - by_index(result.rules.demand, result.board).count(0)
        return f"{robots} meeting the demand of {result.value:,} of {counted(wanted, 'cell')}"
    return f"{robots} watching {result.value:,} of {counted(result.board.open_cells, 'open cell')}"


def is_sampled(board: Board, rules: Rules) -> bool:
    """Whether only the points of a floor's grid have a demand. Their number is then no area."""
    side = (board.frame and board.frame.spacing) or 1
    if side == 1 or not isinstance(table := rules.demand, tuple):
        return False
    on_grid = sum(sum(row[side // 2 :: side]) for row in table[side // 2 :: side])
    return bool(0 < on_grid == sum(map(sum, table)))


def _watched(result: Solved, value: Number) -> str:
    """A value in its unit: an area, if it counts a floor's pixels."""
    frame, rules = result.board.frame, result.rules
    is_count = GOALS[rules.goal].counts_watched_cells and not (rules.weights or rules.objective)
    if is_count and frame and frame.spacing and not is_sampled(result.board, rules):
        return frame.area(float(value))
    return _grouped(value)


def _on_floor(result: Solved, sensors: str) -> str:
    """Such as `18 sensors seeing all 311.4 m² of floor`."""
    board, rules, value = result.board, result.rules, result.value or 0
    assert board.frame is not None
    wanted = len(board.cells) - by_index(rules.demand, board).count(0)
    area = f"{board.frame.area(wanted)} of floor"
    if is_sampled(board, rules):
        area = f"{counted(wanted, 'grid point')} of the floor"
    elif wanted < board.open_cells:
        area += " with a demand"
    if GOALS[rules.goal].watches_every_cell:
        weight = "" if rules.weights is None else f" of weight {_grouped(value)}"
        return f"{sensors}{weight} seeing all {area}"
    if rules.weights is not None or rules.objective is not None:
        return f"{sensors} with the value {_grouped(value)} on {area}"
    return f"{sensors} seeing {_watched(result, value)} of the {area}"


def rules_in_words(board: Board, rules: Rules) -> str:
    """With a sensor's reach in the map's own unit, and on a floor with its sites."""
    words, frame = str(rules), board.frame
    if frame is not None and rules.is_sensor and rules.reach and (frame.scale or frame.spacing):
        words = words.replace(f"reach {rules.reach}", f"reach {frame.length(rules.reach)}", 1)
    if frame is None or frame.spacing is None or rules.sites is None:
        return words
    from placebots.problem.sites import as_mask, grid_of

    is_site = as_mask(rules.sites, board)
    sites = counted(int(is_site.sum()), "site")
    if is_site[grid_of(as_mask(None, board), frame.spacing)].all():
        sites += f" on a grid of {frame.length(frame.spacing)}"
    return words.replace(", sites", f", {sites}", 1)


def floor_in_words(result: Solved) -> str | None:
    """What is proved of a plan's floor, and what was not taken as floor."""
    frame = result.board.frame
    if frame is None or frame.spacing is None or (result.value is None and not result.proved):
        return None
    if result.status in (Status.INVALID, Status.ERROR):
        return None
    verdict = f"proved {result.status}" if result.proved else "not proved optimal"
    if not result.proved and result.bound is not None:
        verdict += f" ({gap_in_words(result)})"
    rules = rules_in_words(result.board, result.rules)
    parts = [f"{frame.area(cells)} {where}" for where, cells in frame.left_out if cells]
    left_out = f"Left out: {', '.join(parts)}" if parts else "Nothing is left out"
    return f"{placement_in_words(result)}: {verdict} under {rules}. {left_out}"


def gap_in_words(result: Solved) -> str | None:
    """What is known of a result that is not proved."""
    if result.proved:
        return None
    if result.bound is None or result.status == Status.INVALID:
        return result.reason
    if result.value is None:
        return f"no placement beats {_grouped(result.bound)}"
    low, high = sorted([result.value, result.bound])
    return f"the optimum is between {_watched(result, low)} and {_watched(result, high)}"


def shows_blocks(problem: Problem) -> bool:
    """A table's blocks take long to find, and explain nothing where robots may hit each other."""
    return problem.goal.forbids_hits or problem.has_lines


def block_names(problem: Problem) -> list[str]:
    """A name for each of `problem.blocks`.

    Row blocks are r1, r2, and so on. Columns have c, diagonals d, antidiagonals a, a sensor's
    blocks s, and those of any other move m.
    """
    counts: Counter[str] = Counter()
    names = []
    for block in problem.blocks:
        is_named = block.direction in (*DIRECTION_NAMES.values(), "sight")
        letter = block.direction[0] if is_named else "m"
        counts[letter] += 1
        names.append(f"{letter}{counts[letter]}")
    return names


def blocks_at(problem: Problem) -> dict[Cell, list[int]]:
    """The numbers of each open cell's blocks: in a network, the two ends of its edge."""
    numbers = defaultdict(list)
    for number, block in enumerate(problem.blocks):
        for cell in block:
            numbers[cell].append(number)
    return dict(numbers)


@dataclass(frozen=True)
class Fact:
    """A valid inequality that a proof cites: a row of the problem, or a local lemma."""

    kind: str  # `block`, `clique`, or the kind of a row or of a local lemma
    dual: Fraction  # with its share in cuts; 0 in a proof that has a tree
    cells: tuple[Cell, ...] = ()
    number: int = 0  # of its block, region, clue or constraint


@dataclass(frozen=True)
class ProofSummary:
    """The rows that a proof cites, and how many steps of each other kind it has."""

    facts: Sequence[Fact] = ()
    cuts: int = 0
    parts: int = 0
    splits: int = 0  # outside the local lemmas
    symmetries: int = 0
    is_cover: bool = False

    def of_kind(self, *kinds: str) -> list[Fact]:
        return [fact for fact in self.facts if fact.kind in kinds]

    @property
    def block_duals(self) -> dict[int, Fraction]:
        return dict(sorted((fact.number, fact.dual) for fact in self.of_kind("block")))


def summarise(problem: Problem, certificate: Certificate | None) -> ProofSummary:
    if certificate is None:
        return ProofSummary()
    blocks = _block_numbers(problem) if problem.has_lines else {}  # else it cites cliques
    if isinstance(certificate, Cover):
        starts = certificate.starts
        rows = [Row(direction, cell) for direction in starts for cell in starts[direction]]
        return ProofSummary(
            [_fact(problem, blocks, row, Fraction(1)) for row in rows], is_cover=True
        )
    proof = as_lemmas(Facts(problem.board, problem.rules), certificate)
    parts = [lemma for lemma in proof.lemmas if isinstance(lemma, Part) and not lemma.family]
    nodes = [*proof.nodes, *(node for part in parts for node in part.nodes)]
    splits = sum(map(_splits_in, nodes))
    unit = abs(problem.gains.unit)
    duals = [Fraction(0)] * len(proof.lemmas) if splits else _duals(proof, unit)
    facts = [
        _fact(problem, blocks, lemma, dual)
        for lemma, dual in zip(proof.lemmas, duals, strict=True)
        if isinstance(lemma, Row | Clique) and (dual or splits)
    ]
    facts += [
        _local_fact(problem, proof, lemma, dual)
        for lemma, dual in zip(proof.lemmas, duals, strict=True)
        if isinstance(lemma, Part) and lemma.family
    ]
    cuts = sum(isinstance(lemma, Rounding) for lemma in proof.lemmas)
    symmetries = sum(isinstance(lemma, Symmetry) for lemma in proof.lemmas)
    return ProofSummary(facts, cuts, len(parts), splits, symmetries)


def _splits_in(node: Node) -> int:
    if isinstance(node, Decisions):  # a step's kind is in its first byte
        return max(sum(first % 8 == ASSUME for first in inflated(node.steps)[::4]), 1)
    return isinstance(node, Split)


def _duals(proof: Lemmas, unit: Fraction) -> list[Fraction]:
    """Each lemma's total dual. From last to first, each passes its own to those it cites."""
    duals = [Fraction(0)] * len(proof.lemmas)

    def pass_on(dual: Fraction, step: Node | Rounding) -> None:
        assert isinstance(step, Leaf | Contradiction | Rounding)
        if isinstance(step, Contradiction):  # any scale would do
            dual = Fraction(1, max((multiplier for _, multiplier in step.prices), default=0) or 1)
        else:
            dual /= step.denominator
        for number, multiplier in step.prices:
            duals[number] += dual * multiplier

    pass_on(unit, proof.nodes[0])
    for number, lemma in reversed(list(enumerate(proof.lemmas))):
        if isinstance(lemma, Rounding):
            pass_on(duals[number], lemma)
        elif isinstance(lemma, Part) and not lemma.family:
            pass_on(duals[number], lemma.nodes[0])
    return duals


def _local_fact(problem: Problem, proof: Lemmas, lemma: Part, dual: Fraction) -> Fact:
    """Its cells are those whose watching it cites, or else those of its variables."""
    board = problem.board
    leaves = [node for node in lemma.nodes if isinstance(node, Leaf | Contradiction)]
    cited = [proof.lemmas[number] for number in {n for leaf in leaves for n, _ in leaf.prices}]
    rows = [row for row in cited if isinstance(row, Row) and row.kind in ("guard", "watched")]
    cells = {row.where for row in rows if isinstance(row.where, tuple)}
    if not cells:
        robots = [key for key, _ in lemma.form if key < len(board.cells)]
        cells = {divmod(key, board.cols) for key in robots}
    return Fact(LOCAL_KINDS.get(lemma.family, OTHER_LOCAL_KIND), dual, tuple(sorted(cells)))


def _block_numbers(problem: Problem) -> dict[Row, int]:
    """The block that each row names: the one that begins at its cell, or else one that holds it."""
    numbered = list(enumerate(problem.blocks))
    holding = {Row(block.direction, cell): number for number, block in numbered for cell in block}
    return holding | {Row(block.direction, block[0]): number for number, block in numbered}


def _fact(problem: Problem, blocks: dict[Row, int], lemma: Row | Clique, dual: Fraction) -> Fact:
    board = problem.board
    if isinstance(lemma, Clique):
        return Fact("clique", dual, tuple(lemma.cells))
    if lemma in blocks:
        return Fact("block", dual, problem.blocks[blocks[lemma]], blocks[lemma])
    if isinstance(lemma.where, tuple):
        return Fact(lemma.kind, dual, (lemma.where,))
    if lemma.kind == "upper" and lemma.where < 2 * len(board.cells):
        return Fact(lemma.kind, dual, (divmod(lemma.where % len(board.cells), board.cols),))
    if lemma.kind.startswith("constraint"):
        return Fact("constraint", dual, number=lemma.where)
    if lemma.kind.startswith("clue"):
        return Fact(lemma.kind, dual, (board.clues[lemma.where][0],), lemma.where)
    return Fact(lemma.kind, dual, number=lemma.where)
