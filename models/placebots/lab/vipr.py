"""Proved results, bounds and counts in VIPR, the certificate format of exact SCIP.

To its callers every row reads `terms ≤ limit`. The file may hold the row turned round, with `G`.

A lemma may come out stronger than the certificate has it: a whole block, say, for a part of one.
No variable is negative, so whatever follows from the weaker row follows from the stronger one.

`writer` knows the format, `statement` states the problem in it, and `steps` derives the bound.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import gcd
from typing import Any, NamedTuple

from placebots.api.check import check
from placebots.api.result import Result
from placebots.api.solve import solve
from placebots.errors import InputError
from placebots.io.files import warn
from placebots.model.board import Board, Cell, Cells
from placebots.model.certificate import (
    Certificate,
    Clique,
    Contradiction,
    Cover,
    Definition,
    Leaf,
    Lemma,
    Lemmas,
    Node,
    Pairs,
    Part,
    Rounding,
    Row,
    Split,
)
from placebots.model.claim import Status
from placebots.model.count import Count
from placebots.model.rules import Rules, Step, checked_rules
from placebots.problem import Problem, sizes
from placebots.problem.rows import Program, Rows, linking_rows, with_defined
from placebots.text import plain
from placebots.verifier import lasers
from placebots.verifier.bounds import as_lemmas
from placebots.verifier.facts import Facts
from placebots.verifier.placement import watched_cells

Terms = Mapping[int, int]  # a coefficient, never 0, for each variable

AS_GIVEN = 1
TURNED = -1
SENSES = {AS_GIVEN: "L", TURNED: "G"}


class Side(NamedTuple):
    """The left side of a row, and how the file spells it."""

    terms: Terms
    sign: int
    text: str

    def negated(self) -> "Side":
        terms = {variable: -coefficient for variable, coefficient in self.terms.items()}
        return Side(terms, -self.sign, self.text)


class Written(NamedTuple):
    """A row of the file, which later rows cite by its number."""

    number: int
    terms: Terms
    sign: int
    limit: int

    @property
    def is_absurd(self) -> bool:
        return not self.terms and self.limit < 0


Multiples = Iterable[tuple[Written, int]]


class Writer:
    """All constraints must be stated before the first derivation."""

    def __init__(
        self, names: Sequence[str], objective: Mapping[int, int | Fraction], minimises: bool
    ) -> None:
        self.names = names
        self.minimises = minimises
        self.constraints: list[str] = []
        self.derivations: list[str] = []
        self._objective_text = _vector(objective)
        for variable, name in enumerate(names):
            self.constraints.append(f"lower_{name} G 0 1 {variable} 1")
            self.constraints.append(f"upper_{name} L 1 1 {variable} 1")

    def lower_bound(self, variable: int) -> Written:
        return Written(2 * variable, {variable: -1}, TURNED, 0)

    def upper_bound(self, variable: int) -> Written:
        return Written(2 * variable + 1, {variable: 1}, AS_GIVEN, 1)

    def side(self, terms: Terms) -> Side:
        """Spelled with a positive first coefficient, or as the objective if it is that."""
        sign = TURNED if terms and terms[min(terms)] < 0 else AS_GIVEN
        text = _vector({variable: sign * each for variable, each in terms.items()})
        return Side(terms, sign, "OBJ" if terms and text == self._objective_text else text)

    def state(self, name: str, side: Side, limit: int) -> Written:
        row = self._next_row(side, limit)
        self.constraints.append(f"{name} {_inequality(side, limit)}")
        return row

    def assume(self, side: Side, limit: int) -> Written:
        return self._derive("case", side, limit, "asm")

    def add_up(
        self, name: str, side: Side, total: int, multiples: Multiples, denominator: int
    ) -> Written:
        """The multiples add up to `denominator · side ≤ total`. Divide that, and round down."""
        factors: dict[int, int] = {}  # the checker would not add up a row that is cited twice
        for row, multiplier in multiples:
            if multiplier:
                factors[row.number] = factors.get(row.number, 0) + multiplier * row.sign * side.sign
        cited = (f"{number} {_ratio(factor, denominator)}" for number, factor in factors.items())
        rule = "rnd" if total % denominator else "lin"
        reason = " ".join([rule, str(len(factors)), *cited])
        return self._derive(name, side, total // denominator, reason)

    def join(self, side: Side, limit: int, cases: Sequence[tuple[Written, Written]]) -> Written:
        """What holds on both sides of a split. A case is a row, and what was assumed for it."""
        cited = " ".join(f"{row.number} {assumed.number}" for row, assumed in cases)
        return self._derive("both", side, limit, f"uns {cited}")

    def bound_objective(self, row: Written, factor: Fraction) -> Fraction:
        """The closing row, and its bound. The checker knows it by the word `OBJ`."""
        sign = TURNED if self.minimises else AS_GIVEN
        bound = sign * factor * row.limit
        reason = f"lin 1 {row.number} {sign * factor * row.sign}"
        self.derivations.append(f"optimum {SENSES[sign]} {bound} OBJ {{ {reason} }} -1")
        return bound

    def reached(
        self, notes: Iterable[str], bound: Fraction, value: Fraction, ones: Iterable[int]
    ) -> str:
        """The optimum lies between the bound and the value of a solution."""
        low, high = sorted([bound, value])
        solution = _vector(dict.fromkeys(ones, 1))
        return self._text(notes, [f"RTP range {low} {high}", "SOL 1", f"best {solution}"])

    def bounded(self, notes: Iterable[str], bound: Fraction) -> str:
        ends = f"{bound} inf" if self.minimises else f"-inf {bound}"
        return self._text(notes, [f"RTP range {ends}", "SOL 0"])

    def infeasible(self, notes: Iterable[str]) -> str:
        return self._text(notes, ["RTP infeas", "SOL 0"])

    def _next_row(self, side: Side, limit: int) -> Written:
        return Written(len(self.constraints) + len(self.derivations), side.terms, side.sign, limit)

    def _derive(self, name: str, side: Side, limit: int, reason: str) -> Written:
        row = self._next_row(side, limit)
        self.derivations.append(f"{name}{row.number} {_inequality(side, limit)} {{ {reason} }} -1")
        return row

    def _text(self, notes: Iterable[str], claim: list[str]) -> str:
        count = len(self.names)
        lines = [
            *(f"% {note}" for note in notes),
            "VER 1.0",
            f"VAR {count}",
            " ".join(self.names),
            f"INT {count}",
            " ".join(map(str, range(count))),
            f"OBJ {'min' if self.minimises else 'max'}",
            self._objective_text,
            f"CON {len(self.constraints)} {2 * count}",
            *self.constraints,
            *claim,
            f"DER {len(self.derivations)}",
            *self.derivations,
            "",
        ]
        return "\n".join(lines)


def _vector(terms: Mapping[int, int | Fraction]) -> str:
    pairs = (f"{variable} {terms[variable]}" for variable in sorted(terms))
    return " ".join([str(len(terms)), *pairs])


def _inequality(side: Side, limit: int) -> str:
    return f"{SENSES[side.sign]} {side.sign * limit} {side.text}"


def _ratio(top: int, bottom: int) -> str:
    """In lowest terms, as the checker demands. `Fraction` would take most of an export's time."""
    common = gcd(top, bottom)
    return str(top // common) if common == bottom else f"{top // common}/{bottom // common}"


class Statement:
    """Variables, objective, bounds, pins and rows.

    For a count, one more row leaves out each of the `listed` placements. Only the `definitions`
    come from a certificate: the format cannot derive a new variable.
    """

    def __init__(
        self, problem: Problem, listed: Sequence[Sequence[Cell]], definitions: Sequence[Definition]
    ) -> None:
        self.problem = problem
        self.definitions = definitions
        self.program = program = Program(problem)
        self.keys = [*program.keys.tolist(), *(each.variable for each in definitions)]
        self.variable_of = {key: number for number, key in enumerate(self.keys)}
        self.gains = {number: gain for number, gain in enumerate(program.gains.tolist()) if gain}
        unit = problem.gains.unit
        factor = unit.numerator if unit.denominator == 1 else unit  # whole numbers are faster
        objective = {variable: gain * factor for variable, gain in self.gains.items()}
        names = [program.variable_name(variable) for variable in range(program.variables)]
        names += [f"indicator_{number}" for number in range(len(definitions))]
        self.writer = Writer(names, objective, problem.goal.minimises)

        self.pins = {self.robot(cell): self._state_pin(cell) for cell in problem.board.pins}
        self.blocks_at: list[list[Written]] = [[] for _ in range(program.cells)]
        for rows in program.hit_rows:
            for block in self._state(rows):
                for robot in block.terms:
                    self.blocks_at[robot].append(block)
        self.named: dict[Row | Clique, Written] = {}
        for rows in [*program.goal_rows, *program.side_rows]:
            for number, row in enumerate(self._state(rows)):
                self.named[program.name(rows, number)] = row
        for number, placement in enumerate(listed):
            self.named[Row("other", number)] = self._state_other(number, placement)
        for number, definition in enumerate(definitions):
            self._state_definition(number, definition)
        if not self.writer.constraints:  # the checker reads no file without one
            self.writer.state("no_open_cell", self.writer.side({}), 0)

    def robot(self, cell: Cell) -> int:
        return self.variable_of[cell[0] * self.problem.board.cols + cell[1]]

    def robots(self, cells: Iterable[Cell]) -> set[int]:
        """The variables of those cells that are sites."""
        keys = (row * self.problem.board.cols + col for row, col in cells)
        return {self.variable_of[key] for key in keys if key in self.variable_of}

    def ones(self, placement: Sequence[Cell]) -> set[int]:
        """The variables that are 1 under a placement."""
        board = self.problem.board
        ones = self.robots(placement)
        if self.problem.goal.counts_watched_cells:
            watched = watched_cells(board, self.problem.rules, Cells.of(placement, board.cols))
            ones.update(self.variable_of[len(board.cells) + at] for at in watched.indexes)
        keys = with_defined({self.keys[variable] for variable in ones}, self.definitions)
        return {self.variable_of[key] for key in keys}

    def _state_definition(self, number: int, definition: Definition) -> None:
        halves = zip(("define", "defined"), ("off", "on"), linking_rows(definition), strict=True)
        for kind, word, (terms, limit) in halves:
            side = self.writer.side({self.variable_of[key]: a for key, a in terms.items() if a})
            row = self.writer.state(f"def_{number}_{word}", side, limit)
            self.named[Row(kind, definition.variable)] = row

    def _state_pin(self, cell: Cell) -> Written:
        side = self.writer.side({self.robot(cell): -1})
        return self.writer.state(f"pin_{cell[0]}_{cell[1]}", side, -1)

    def _state_other(self, number: int, placement: Sequence[Cell]) -> Written:
        """Robots on these cells, less robots elsewhere: only this placement has their number."""
        elsewhere = dict.fromkeys(range(self.program.cells), -1)
        side = self.writer.side(elsewhere | dict.fromkeys(self.robots(placement), 1))
        return self.writer.state(f"other_{number}", side, len(placement) - 1)

    def _state(self, rows: Rows) -> Iterator[Written]:
        matrix = self.program.spelled_out(rows)
        variables = matrix.indices.tolist()
        coefficients = matrix.data.tolist()
        for number, (begin, end) in enumerate(pairwise(matrix.indptr.tolist())):
            terms = dict(zip(variables[begin:end], coefficients[begin:end], strict=True))
            label = self.program.label(rows, number)
            yield self.writer.state(label, self.writer.side(terms), int(rows.rhs[number]))


@dataclass
class _Fork:
    """A split above the present node."""

    form: Side
    at: int
    lower_case: tuple[Written, Written] | None = None  # its conclusion and assumption, once done


class _Assumptions:
    """What the splits above a node assume. A leaf looks up what it needs, whatever its depth."""

    def __init__(self) -> None:
        self.by_depth: list[Written] = []
        self._alike: dict[Hashable, list[Written]] = defaultdict(list)

    def push(self, row: Written) -> None:
        self.by_depth.append(row)
        self._alike[*row.terms.items(), row.limit].append(row)

    def pop(self) -> Written:
        row = self.by_depth.pop()
        return self._alike[*row.terms.items(), row.limit].pop()

    def fixing(self, variable: int, coefficient: int, limit: int) -> Written | None:
        """One that reads `coefficient · variable ≤ limit`."""
        rows = self._alike.get(((variable, coefficient), limit))
        return rows[-1] if rows else None


class Steps:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.problem = statement.problem
        self.writer = statement.writer
        self.nothing = self.writer.side({})
        self.lemmas: list[Written] = []
        self.assumed = _Assumptions()

    def bound_by(self, certificate: Certificate) -> Written:
        """Derive a bound on the gains, or else 0 ≤ -1."""
        gains = self.writer.side(self.statement.gains)
        if isinstance(certificate, Cover):
            return self._bound(gains, [(block, 1) for block in self._cover(certificate)], 1)
        proof = as_lemmas(Facts(self.problem.board, self.problem.rules), certificate)
        for lemma in proof.lemmas:
            self.lemmas.append(self._lemma(lemma))
        return self._tree(gains, proof.nodes)

    def _lemma(self, lemma: Lemma) -> Written:
        match lemma:
            case Row():
                return self._row(lemma)
            case Clique():
                return self._clique(self.statement.robots(lemma.cells))
            case Rounding():
                return self._rounded("cut", _cited(self.lemmas, lemma.prices), lemma.denominator)
            case Definition():
                return self.statement.named[Row("define", lemma.variable)]
            case Part():
                return self._tree(self._form(lemma.form), lemma.nodes)

    def _form(self, form: Pairs) -> Side:
        variable_of = self.statement.variable_of
        return self.writer.side({variable_of[key]: each for key, each in form if each})

    def _row(self, row: Row) -> Written:
        statement = self.statement
        directions = self.problem.rules.directions
        match row:
            case Row("upper", int(key)):
                return self.writer.upper_bound(statement.variable_of[key])
            case Row("pin", tuple(cell)):
                return statement.pins[statement.robot(cell)]
            case Row(kind, tuple(cell)) if kind in directions:
                return self._block(self._on_laser(cell, directions[kind]))
        return statement.named[row]

    def _cover(self, cover: Cover) -> Iterator[Written]:
        """Its blocks, and those of the pinned robots, whose pins then pay for all but one."""
        for direction, step in self.problem.rules.directions.items():
            for start in cover.starts[direction]:
                yield self._block(self._on_laser(start, step))
            for pin in self.problem.board.pins:
                yield self._block(self._on_laser(pin, step))
                yield self._block(self._on_laser(pin, lasers.opposite(step)))

    def _on_laser(self, start: Cell, step: Step) -> set[int]:
        landings = lasers.landings(self.problem.board, self.problem.rules, start, step)
        return self.statement.robots([start, *landings])

    def _block(self, robots: set[int]) -> Written:
        """The row of a block that holds them all. One with room for all of its cells has none."""
        candidates = self.statement.blocks_at[min(robots)] if robots else []
        for block in candidates:
            if robots <= block.terms.keys():
                return block
        bounds = [(self.writer.upper_bound(robot), 1) for robot in robots]
        return bounds[0][0] if len(bounds) == 1 else self._rounded("block", bounds, 1)

    def _clique(self, robots: set[int]) -> Written:
        """Begin with its largest part in one block, and add the other cells one by one.

        Say that m blocks join the newcomer to all cells so far. Those blocks, and m - 1 times the
        clique so far, add up to m · (cells so far + newcomer) ≤ 2m - 1. Divide, and round down.
        """
        if len(robots) < 2:
            return self._block(robots)
        blocks_at = self.statement.blocks_at
        clique = _fullest((block for robot in robots for block in blocks_at[robot]), robots)
        while newcomers := robots - clique.terms.keys():
            newcomer = min(newcomers)
            unjoined = robots - newcomers
            joining = []
            while unjoined:
                joining.append(_fullest(blocks_at[newcomer], unjoined))
                unjoined = unjoined - joining[-1].terms.keys()
            multiples = [(clique, len(joining) - 1), *((block, 1) for block in joining)]
            clique = self._rounded("clique", multiples, len(joining))
        return clique

    def _rounded(self, name: str, multiples: Multiples, denominator: int) -> Written:
        """Bounds of 0 take away what rounding the coefficients down leaves over."""
        multiples = list(multiples)
        terms, total = _sum(multiples)
        whole = {}
        for variable, coefficient in terms.items():
            quotient, remainder = divmod(coefficient, denominator)
            multiples.append((self.writer.lower_bound(variable), remainder))
            if quotient:
                whole[variable] = quotient
        return self.writer.add_up(name, self.writer.side(whole), total, multiples, denominator)

    def _tree(self, form: Side, nodes: Sequence[Node]) -> Written:
        forks: list[_Fork] = []
        for node in nodes:
            if isinstance(node, Split):
                split = self._form(node.form)
                forks.append(_Fork(split, node.at))
                self.assumed.push(self.writer.assume(split, node.at))
                continue
            concluded = self._leaf(form, node)
            while forks and (lower_case := forks[-1].lower_case):
                forks.pop()
                concluded = self._join(form, [lower_case, (concluded, self.assumed.pop())])
            if forks:
                fork = forks[-1]
                fork.lower_case = concluded, self.assumed.pop()
                self.assumed.push(self.writer.assume(fork.form.negated(), -fork.at - 1))
        return concluded

    def _leaf(self, form: Side, leaf: Leaf | Contradiction) -> Written:
        assumptions = _cited(self.assumed.by_depth, leaf.assumed)
        multiples = [*_cited(self.lemmas, leaf.prices), *assumptions]
        if isinstance(leaf, Contradiction):
            return self._bound(self.nothing, multiples, 1)
        return self._bound(form, multiples, leaf.denominator)

    def _join(self, form: Side, cases: list[tuple[Written, Written]]) -> Written:
        limits = [row.limit for row, _ in cases if not row.is_absurd]
        if not limits:
            return self.writer.join(self.nothing, -1, cases)
        return self.writer.join(form, max(limits), cases)

    def _bound(self, form: Side, multiples: Multiples, denominator: int) -> Written:
        """Weak duality. The variables' tightest bounds make up what the multiples lack."""
        multiples = list(multiples)
        surplus, total = _sum(multiples)
        for variable, coefficient in form.terms.items():
            surplus[variable] -= denominator * coefficient
        for variable, amount in surplus.items():
            if amount > 0:
                fixing = self.assumed.fixing(variable, -1, -1) or self.statement.pins.get(variable)
                bound = fixing or self.writer.lower_bound(variable)
            elif amount < 0:
                bound = self.assumed.fixing(variable, 1, 0) or self.writer.upper_bound(variable)
            else:
                continue
            multiples.append((bound, abs(amount)))
            total += abs(amount) * bound.limit
        return self.writer.add_up("leaf", form, total, multiples, denominator)


def _cited(rows: Sequence[Written], prices: Pairs) -> Multiples:
    return [(rows[number], multiplier) for number, multiplier in prices]


def _sum(multiples: Multiples) -> tuple[dict[int, int], int]:
    terms: dict[int, int] = defaultdict(int)
    limit = 0
    for row, multiplier in multiples:
        limit += multiplier * row.limit
        for variable, coefficient in row.terms.items():
            terms[variable] += multiplier * coefficient
    return terms, limit


def _fullest(blocks: Iterable[Written], robots: Collection[int]) -> Written:
    return max(blocks, key=lambda block: len(block.terms.keys() & robots))


MAX_NONZEROS = 10_000_000


def proof_text(board: Board, rules: Rules | None, given: Any, time_limit: float | None) -> str:
    """The file for the given answer, once it is checked again, or else for a new one."""
    _check_size(Problem(board, checked_rules(rules, board)))
    if given is None:
        result = solve(board, rules=rules, time_limit=time_limit)
    else:
        result = check(board, given, rules=rules, time_limit=time_limit)
    if result._certificate is None or result.status in (Status.INVALID, Status.ERROR):
        raise InputError(
            f"only a proved result or bound can be written as .vipr, and this one is "
            f"{result.status}: {result.reason}"
        )
    text = _text(result, result._certificate)
    if not result.proved:
        warn(f"the optimum is not proved, so the file proves only the bound {plain(result.bound)}")
    return text


def _check_size(problem: Problem, excluded: int = 0) -> None:
    """The format has no shorthand, so each bound and each row is spelled out."""
    nonzeros = (2 + excluded) * problem.board.open_cells
    if nonzeros <= MAX_NONZEROS:
        nonzeros += sizes.count_memberships(problem)
        nonzeros += sizes.count_nonzeros(problem, through_blocks=False)
    if nonzeros > MAX_NONZEROS:
        raise InputError(
            f"a .vipr file would need about {nonzeros:,} nonzeros to state this problem; "
            f"the limit is {MAX_NONZEROS:,}"
        )


def _text(result: Result, certificate: Certificate) -> str:
    board = result.board
    problem = Problem(board, result.rules)
    listed = result.placements if isinstance(result, Count) else ()
    _check_size(problem, len(listed))  # a stored result brings its own rules
    lemmas = certificate.lemmas if isinstance(certificate, Lemmas) else ()
    definitions = [lemma for lemma in lemmas if isinstance(lemma, Definition)]
    statement = Statement(problem, listed, definitions)
    writer = statement.writer
    row = Steps(statement).bound_by(certificate)
    notes = [
        f"placebots: {board.rows}x{board.cols} map, {result.rules}",
        f"the map's SHA-256 is {board.sha256}",
        "x_R_C is a robot on row R and column C, counted from 0",
    ]
    if listed:
        notes.append(f"the rows other_N leave out {len(listed)} placements of value {result.value}")
    if row.is_absurd:
        return writer.infeasible(notes)
    bound = writer.bound_objective(row, abs(problem.gains.unit))
    if listed or result.value is None or result.placement is None:
        return writer.bounded(notes, bound)
    return writer.reached(notes, bound, Fraction(result.value), statement.ones(result.placement))
