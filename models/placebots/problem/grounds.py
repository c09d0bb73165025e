"""What a certificate rests on, sorted and named for words and pictures. Nothing is checked here."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from placebots.model.board import Cell
from placebots.model.certificate import (
    Certificate,
    Clique,
    Contradiction,
    Cover,
    Lemmas,
    Node,
    Part,
    Rounding,
    Row,
    Split,
)
from placebots.model.rules import DIRECTION_NAMES
from placebots.problem import Problem
from placebots.verifier.bounds import as_lemmas
from placebots.verifier.facts import Facts


def shows_blocks(problem: Problem) -> bool:
    """A sensor's blocks take long to find, and explain nothing where robots may hit each other."""
    return problem.goal.forbids_hits or not problem.rules.is_sensor


def labels(problem: Problem) -> list[str]:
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


def ends(problem: Problem) -> dict[Cell, list[int]]:
    """The numbers of each open cell's blocks: in a network, the two ends of its edge."""
    numbers = defaultdict(list)
    for number, block in enumerate(problem.blocks):
        for cell in block:
            numbers[cell].append(number)
    return dict(numbers)


# The kind of fact that a local lemma is, by its label. A label of any other kind is never shown.
LOCAL_KINDS = {"rectangles": "rectangle", "lines": "line", "tiles": "tile", "own": "own"}
OTHER_LOCAL_KIND = "local"
ROOMS = (*LOCAL_KINDS.values(), OTHER_LOCAL_KIND)


@dataclass(frozen=True)
class Fact:
    """Something true of every legal placement: read off the map, or proved for a piece of it."""

    kind: str  # `block`, `clique`, or the kind of a row or of a local lemma
    price: Fraction  # its multiplier, with its share in cuts; 0 in a proof that has a tree
    cells: tuple[Cell, ...] = ()
    number: int = 0  # of its block, region or clue


@dataclass(frozen=True)
class Grounds:
    facts: Sequence[Fact] = ()
    cuts: int = 0
    parts: int = 0
    splits: int = 0  # outside the local lemmas
    is_cover: bool = False

    def of_kind(self, *kinds: str) -> list[Fact]:
        return [fact for fact in self.facts if fact.kind in kinds]

    @property
    def block_prices(self) -> dict[int, Fraction]:
        return dict(sorted((fact.number, fact.price) for fact in self.of_kind("block")))


def grounds_of(problem: Problem, certificate: Certificate | None) -> Grounds:
    if certificate is None:
        return Grounds()
    blocks = {} if problem.rules.is_sensor else _block_numbers(problem)  # sensors cite cliques
    if isinstance(certificate, Cover):
        starts = certificate.starts
        rows = [Row(direction, cell) for direction in starts for cell in starts[direction]]
        return Grounds([_fact(problem, blocks, row, Fraction(1)) for row in rows], is_cover=True)
    proof = as_lemmas(Facts(problem.board, problem.rules), certificate)
    parts = [lemma for lemma in proof.lemmas if isinstance(lemma, Part) and not lemma.family]
    nodes = [*proof.nodes, *(node for part in parts for node in part.nodes)]
    splits = sum(isinstance(node, Split) for node in nodes)
    if splits:
        prices = [Fraction(0)] * len(proof.lemmas)
    else:
        prices = _prices(proof, abs(problem.gains.unit))
    facts = [
        _fact(problem, blocks, lemma, price)
        for lemma, price in zip(proof.lemmas, prices, strict=True)
        if isinstance(lemma, Row | Clique) and (price or splits)
    ]
    facts += [
        _local_fact(problem, proof, lemma, price)
        for lemma, price in zip(proof.lemmas, prices, strict=True)
        if isinstance(lemma, Part) and lemma.family
    ]
    cuts = sum(isinstance(lemma, Rounding) for lemma in proof.lemmas)
    return Grounds(facts, cuts, len(parts), splits)


def _prices(proof: Lemmas, unit: Fraction) -> list[Fraction]:
    """From the last lemma to the first, each hands its price on to those that it cites."""
    prices = [Fraction(0)] * len(proof.lemmas)

    def hand_on(price: Fraction, step: Node | Rounding) -> None:
        assert not isinstance(step, Split)
        if isinstance(step, Contradiction):  # any scale would do
            price = Fraction(1, max((multiplier for _, multiplier in step.prices), default=0) or 1)
        else:
            price /= step.denominator
        for number, multiplier in step.prices:
            prices[number] += price * multiplier

    hand_on(unit, proof.nodes[0])
    for number, lemma in reversed(list(enumerate(proof.lemmas))):
        if isinstance(lemma, Rounding):
            hand_on(prices[number], lemma)
        elif isinstance(lemma, Part) and not lemma.family:
            hand_on(prices[number], lemma.nodes[0])
    return prices


def _local_fact(problem: Problem, proof: Lemmas, lemma: Part, price: Fraction) -> Fact:
    """Its room is the cells whose watching it cites, or else the cells that it speaks of."""
    board = problem.board
    leaves = [node for node in lemma.nodes if not isinstance(node, Split)]
    cited = [proof.lemmas[number] for number in {n for leaf in leaves for n, _ in leaf.prices}]
    rows = [row for row in cited if isinstance(row, Row) and row.kind in ("guard", "watched")]
    cells = {row.where for row in rows if isinstance(row.where, tuple)}
    if not cells:
        robots = [key for key, _ in lemma.form if key < len(board.cells)]
        cells = {divmod(key, board.cols) for key in robots}
    return Fact(LOCAL_KINDS.get(lemma.family, OTHER_LOCAL_KIND), price, tuple(sorted(cells)))


def _block_numbers(problem: Problem) -> dict[Row, int]:
    """The block that each row names: the one that begins at its cell, or else one that holds it."""
    numbered = list(enumerate(problem.blocks))
    holding = {Row(block.direction, cell): number for number, block in numbered for cell in block}
    return holding | {Row(block.direction, block[0]): number for number, block in numbered}


def _fact(problem: Problem, blocks: dict[Row, int], lemma: Row | Clique, price: Fraction) -> Fact:
    board = problem.board
    if isinstance(lemma, Clique):
        return Fact("clique", price, tuple(lemma.cells))
    if lemma in blocks:
        return Fact("block", price, problem.blocks[blocks[lemma]], blocks[lemma])
    if isinstance(lemma.where, tuple):
        return Fact(lemma.kind, price, (lemma.where,))
    if lemma.kind == "upper":
        return Fact(lemma.kind, price, (divmod(lemma.where % len(board.cells), board.cols),))
    if lemma.kind.startswith("clue"):
        return Fact(lemma.kind, price, (board.clues[lemma.where][0],), lemma.where)
    return Fact(lemma.kind, price, number=lemma.where)
