"""Write proved results, bounds and counts in VIPR, the certificate format of exact SCIP.

`Writer` knows the format, `Statement` writes the problem's constraints, and `Derivation` turns a
certificate's lemmas and tree into derived constraints. To the last two, every row reads
`terms ≤ rhs`; the file may hold it negated, with the sense `G`.

A lemma may be derived in a stronger form than the certificate has, such as a whole block for a
part of one. No variable is negative, so what follows from the weaker row still follows.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from math import gcd
from typing import Any, NamedTuple

from placebots.api.check import check
from placebots.api.result import Result
from placebots.api.solve import solve
from placebots.errors import InputError, warn
from placebots.lab.count import count
from placebots.lab.unfolding import unfolded, unfolded_size
from placebots.model import certificate as proofs
from placebots.model.board import Cell, Cells
from placebots.model.certificate import Certificate, Definition, Lemma, Lemmas, Node, Pairs, Row
from placebots.model.claim import Status
from placebots.model.count import Count
from placebots.model.rules import Step
from placebots.problem import Problem, count_memberships, count_nonzeros
from placebots.problem.rows import Program, Rows, with_defined
from placebots.text import plain
from placebots.verifier import lasers
from placebots.verifier.bounds import as_lemmas
from placebots.verifier.facts import Facts
from placebots.verifier.placement import watched_cells

Terms = Mapping[int, int]  # a coefficient, never 0, for each variable

MAX_NONZEROS = 10_000_000

AS_GIVEN = 1
NEGATED = -1
SENSES = {AS_GIVEN: "L", NEGATED: "G"}


def proof_text(problem: Problem, names_rules: bool, given: Any, time_limit: float | None) -> str:
    """The file for the given answer, once it is checked again, or else for a new one."""
    board, rules = problem.board, problem.rules if names_rules else None  # else a result's own
    _check_size(problem)
    if given is None:
        result = solve(board, rules=rules, time_limit=time_limit)
    else:
        result = check(board, given, rules=rules, time_limit=time_limit)
    if result._certificate is None or result.status in (Status.INVALID, Status.ERROR):
        raise InputError(
            f"only a proved result or bound can be written as .vipr, and this one is "
            f"{result.status}: {result.reason}"
        )
    text = _text(result, _expressible(result, result._certificate, time_limit))
    if not result.proved:
        warn(f"the optimum is not proved, so the file proves only the bound {plain(result.bound)}")
    return text


def _expressible(result: Result, certificate: Certificate, time_limit: float | None) -> Certificate:
    """VIPR has no step for symmetry or for decisions, so it may take a plainer proof of the same.

    Decisions are written out. Mirrored cases are searched again, which gives a far shorter file
    than copying each with the cases that it mirrors in turn.
    """
    board, rules = result.board, result.rules
    plainer = [{"symmetry": "off"}, {"symmetry": "off", "backtracking": "off"}]
    while isinstance(certificate, Lemmas):
        if unfolded_size(certificate, board.open_cells) <= MAX_NONZEROS:
            listed = result._placements if isinstance(result, Count) else ()
            return unfolded(Facts(board, rules, listed), certificate)
        if not plainer:
            raise InputError(
                "VIPR has no step for the symmetry or the backtracking that this proof uses, and "
                f"no proof without them was found in the time limit and {MAX_NONZEROS:,} nonzeros"
            )
        options: Any = {"rules": rules, "time_limit": time_limit, "params": plainer.pop(0)}
        if isinstance(result, Count):
            again = count(board, limit=max(result.count, 1), puzzle=False, **options)
            if again.proved and again._certificate is not None:
                certificate = _for_list(again._certificate, again._placements, result._placements)
            continue
        found = solve(board, "branch-and-cut", **options)
        if found._certificate is not None and found.bound == result.bound:
            certificate = found._certificate
    return certificate


def _for_list(proof: Certificate, listed: Sequence[Cells], wanted: Sequence[Cells]) -> Certificate:
    """The proof of a count, for the same placements in another order."""
    if not isinstance(proof, Lemmas):
        return proof
    number = {frozenset(each): number for number, each in enumerate(wanted)}
    other = {
        Row("other", at): Row("other", number[frozenset(each)]) for at, each in enumerate(listed)
    }
    return Lemmas([other.get(n, n) if isinstance(n, Row) else n for n in proof.lemmas], proof.nodes)


def _check_size(problem: Problem, excluded: int = 0) -> None:
    """The format has no shorthand, so each bound and each row is spelled out."""
    nonzeros = (2 + excluded) * problem.board.open_cells
    if nonzeros <= MAX_NONZEROS:
        nonzeros += count_memberships(problem)
        nonzeros += count_nonzeros(problem, through_blocks=False)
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
    row = Derivation(statement).bound_by(certificate)
    notes = [
        f"placebots: {board.rows}x{board.cols} map, {result.rules}",
        f"the map's SHA-256 is {board.sha256}",
        "x_R_C is a robot on row R and column C, counted from 0",
    ]
    if problem.encoding.numbers:
        notes.append(
            "NAME#0, NAME#1 and so on are the binary digits of an integer of the constraints"
        )
    if listed:
        notes.append(f"the rows other_N leave out {len(listed)} placements of value {result.value}")
    if row.is_contradiction:
        return writer.text(notes, "infeas")
    bound = writer.bound_objective(row, abs(problem.gains.unit))
    if listed or result.value is None or result._placement is None:
        ends = f"{bound} inf" if writer.minimises else f"-inf {bound}"
        return writer.text(notes, f"range {ends}")
    low, high = sorted([bound, Fraction(result.value)])
    return writer.text(notes, f"range {low} {high}", statement.ones(result._placement))


class Side(NamedTuple):
    """A row's left-hand side, with its sign and text in the file."""

    terms: Terms
    sign: int
    text: str

    def negated(self) -> "Side":
        terms = {variable: -coefficient for variable, coefficient in self.terms.items()}
        return Side(terms, -self.sign, self.text)


class Constraint(NamedTuple):
    """A constraint in the file, which later derivations cite by its number."""

    number: int
    terms: Terms
    sign: int
    rhs: int

    @property
    def is_contradiction(self) -> bool:
        return not self.terms and self.rhs < 0


Multiples = Iterable[tuple[Constraint, int]]
Case = tuple[Constraint, Constraint]  # a branch's conclusion, and its assumption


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

    def lower_bound(self, variable: int) -> Constraint:
        return Constraint(2 * variable, {variable: -1}, NEGATED, 0)

    def upper_bound(self, variable: int) -> Constraint:
        return Constraint(2 * variable + 1, {variable: 1}, AS_GIVEN, 1)

    def side(self, terms: Terms) -> Side:
        """Written with a positive first coefficient, or as `OBJ` if it is the objective."""
        sign = NEGATED if terms and terms[min(terms)] < 0 else AS_GIVEN
        text = _vector({variable: sign * each for variable, each in terms.items()})
        return Side(terms, sign, "OBJ" if terms and text == self._objective_text else text)

    def state(self, name: str, side: Side, rhs: int) -> Constraint:
        row = self._next_row(side, rhs)
        self.constraints.append(f"{name} {_inequality(side, rhs)}")
        return row

    def assume(self, side: Side, rhs: int) -> Constraint:
        return self._derive("case", side, rhs, "asm")

    def add_up(
        self, name: str, side: Side, total: int, multiples: Multiples, denominator: int
    ) -> Constraint:
        """A Chvátal-Gomory step: the multiples sum to `denominator · side ≤ total`."""
        factors: dict[int, int] = {}  # the checker would not add up a row that is cited twice
        for row, multiplier in multiples:
            if multiplier:
                factors[row.number] = factors.get(row.number, 0) + multiplier * row.sign * side.sign
        cited = (f"{number} {_ratio(factor, denominator)}" for number, factor in factors.items())
        rule = "rnd" if total % denominator else "lin"
        reason = " ".join([rule, str(len(factors)), *cited])
        return self._derive(name, side, total // denominator, reason)

    def join(self, side: Side, cases: Sequence[Case]) -> Constraint:
        """Unsplit: derive what holds in both branches."""
        cited = " ".join(f"{row.number} {assumed.number}" for row, assumed in cases)
        bounds = [row.rhs for row, _ in cases if not row.is_contradiction]
        side = side if bounds else self.side({})
        return self._derive("both", side, max(bounds, default=-1), f"uns {cited}")

    def bound_objective(self, row: Constraint, factor: Fraction) -> Fraction:
        """Derive the last row, which must read `OBJ`, and return its bound."""
        sign = NEGATED if self.minimises else AS_GIVEN
        bound = sign * factor * row.rhs
        reason = f"lin 1 {row.number} {sign * factor * row.sign}"
        self.derivations.append(f"optimum {SENSES[sign]} {bound} OBJ {{ {reason} }} -1")
        return bound

    def _next_row(self, side: Side, rhs: int) -> Constraint:
        return Constraint(len(self.constraints) + len(self.derivations), side.terms, side.sign, rhs)

    def _derive(self, name: str, side: Side, rhs: int, reason: str) -> Constraint:
        row = self._next_row(side, rhs)
        self.derivations.append(f"{name}{row.number} {_inequality(side, rhs)} {{ {reason} }} -1")
        return row

    def text(self, notes: Iterable[str], claim: str, solution: Iterable[int] | None = None) -> str:
        """The file. `claim` is its relation to prove, and `solution` the variables at 1."""
        solutions = [] if solution is None else [f"best {_vector(dict.fromkeys(solution, 1))}"]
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
            f"RTP {claim}",
            f"SOL {len(solutions)}",
            *solutions,
            f"DER {len(self.derivations)}",
            *self.derivations,
            "",
        ]
        return "\n".join(lines)


def _vector(terms: Mapping[int, int | Fraction]) -> str:
    pairs = (f"{variable} {terms[variable]}" for variable in sorted(terms))
    return " ".join([str(len(terms)), *pairs])


def _inequality(side: Side, rhs: int) -> str:
    return f"{SENSES[side.sign]} {side.sign * rhs} {side.text}"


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
        self.program = program = Program(problem, definitions)
        self.variable_of = program.column_of
        self.objective = {
            number: gain for number, gain in enumerate(program.gains.tolist()) if gain
        }
        unit = problem.gains.unit
        factor = unit.numerator if unit.denominator == 1 else unit  # integers are faster
        objective = {variable: gain * factor for variable, gain in self.objective.items()}
        names = [program.variable_name(variable) for variable in range(program.variables)]
        self.writer = Writer(names, objective, problem.goal.minimises)

        self.pins = {self.robot(cell): self._state_pin(cell) for cell in problem.board.pins}
        for variable in map(self.variable_of.__getitem__, problem.encoding.fixed):
            self.pins[variable] = self.writer.state("one", self.writer.side({variable: -1}), -1)
        self.blocks_at: list[list[Constraint]] = [[] for _ in range(program.cells)]
        for rows in program.hit_rows:
            for block in self._state(rows):
                for robot in block.terms:
                    self.blocks_at[robot].append(block)
        self.named: dict[Row | proofs.Clique, Constraint] = {}
        for rows in program.families[len(program.hit_rows) :]:
            for number, row in enumerate(self._state(rows)):
                self.named[program.name(rows, number)] = row
        for number, placement in enumerate(listed):
            self.named[Row("other", number)] = self._state_other(number, placement)
        if not self.writer.constraints:  # the checker reads no file without one
            self.writer.state("no_open_cell", self.writer.side({}), 0)

    def robot(self, cell: Cell) -> int:
        return self.variable_of[cell[0] * self.problem.board.cols + cell[1]]

    def robots(self, cells: Iterable[Cell]) -> set[int]:
        """The variables of those cells that are sites."""
        keys = (row * self.problem.board.cols + col for row, col in cells)
        return {self.variable_of[key] for key in keys if key in self.variable_of}

    def ones(self, placement: Cells) -> set[int]:
        """The variables that are 1 under a placement."""
        board = self.problem.board
        ones = set(self.program.robots_of(placement).nonzero()[0].tolist())
        if self.problem.goal.counts_watched_cells:
            watched = watched_cells(board, self.problem.rules, placement)
            ones.update(self.variable_of[len(board.cells) + at] for at in watched.indexes)
        keys = with_defined(set(self.program.keys[list(ones)].tolist()), self.program.definitions)
        return {self.variable_of[key] for key in keys}

    def _state_pin(self, cell: Cell) -> Constraint:
        side = self.writer.side({self.robot(cell): -1})
        return self.writer.state(f"pin_{cell[0]}_{cell[1]}", side, -1)

    def _state_other(self, number: int, placement: Sequence[Cell]) -> Constraint:
        """Robots on these cells, less robots elsewhere: only this placement has their number."""
        elsewhere = dict.fromkeys(range(self.program.cells), -1)
        side = self.writer.side(elsewhere | dict.fromkeys(self.robots(placement), 1))
        return self.writer.state(f"other_{number}", side, len(placement) - 1)

    def _state(self, rows: Rows) -> Iterator[Constraint]:
        matrix = self.program.spelled_out(rows)
        variables = matrix.indices.tolist()
        coefficients = matrix.data.tolist()
        for number, (begin, end) in enumerate(pairwise(matrix.indptr.tolist())):
            terms = dict(zip(variables[begin:end], coefficients[begin:end], strict=True))
            label = self.program.label(rows, number)
            yield self.writer.state(label, self.writer.side(terms), int(rows.rhs[number]))


class Derivation:
    """Translates a certificate into derived constraints."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.problem = statement.problem
        self.writer = statement.writer
        self.nothing = self.writer.side({})
        self.lemmas: list[Constraint] = []

    def bound_by(self, certificate: Certificate) -> Constraint:
        """Derive a bound on the objective, or else 0 ≤ -1."""
        objective = self.writer.side(self.statement.objective)
        if isinstance(certificate, proofs.Cover):
            return self._bound(objective, [(block, 1) for block in self._cover(certificate)], 1)
        proof = as_lemmas(Facts(self.problem.board, self.problem.rules), certificate)
        for lemma in proof.lemmas:
            self.lemmas.append(self._lemma(lemma))
        return self._tree(objective, proof.nodes)

    def _lemma(self, lemma: Lemma) -> Constraint:
        match lemma:
            case Row():
                return self._row(lemma)
            case proofs.Clique():
                return self._clique(self.statement.robots(lemma.cells))
            case proofs.Rounding():
                return self._rounded("cut", _cited(self.lemmas, lemma.prices), lemma.denominator)
            case Definition():
                return self.statement.named[Row("define", lemma.variable)]
            case proofs.Part():
                return self._tree(self._form(lemma.form), lemma.nodes)
        raise AssertionError("VIPR has no symmetry")

    def _form(self, form: Pairs) -> Side:
        variable_of = self.statement.variable_of
        return self.writer.side({variable_of[key]: each for key, each in form if each})

    def _row(self, row: Row) -> Constraint:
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

    def _cover(self, cover: proofs.Cover) -> Iterator[Constraint]:
        """The cover's blocks, and those of the pinned robots, whose bounds cancel all but one."""
        for direction, step in self.problem.rules.directions.items():
            for start in cover.starts[direction]:
                yield self._block(self._on_laser(start, step))
            for pin in self.problem.board.pins:
                yield self._block(self._on_laser(pin, step))
                yield self._block(self._on_laser(pin, lasers.opposite(step)))

    def _on_laser(self, start: Cell, step: Step) -> set[int]:
        landings = lasers.landings(self.problem.board, self.problem.rules, start, step)
        return self.statement.robots([start, *landings])

    def _block(self, robots: set[int]) -> Constraint:
        """The row of a block with these robots. If that is redundant, the sum of their bounds."""
        candidates = self.statement.blocks_at[min(robots)] if robots else []
        for block in candidates:
            if robots <= block.terms.keys():
                return block
        bounds = [(self.writer.upper_bound(robot), 1) for robot in robots]
        return bounds[0][0] if len(bounds) == 1 else self._rounded("block", bounds, 1)

    def _clique(self, robots: set[int]) -> Constraint:
        """Derive a clique row from its largest part in one block, lifting one cell at a time.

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

    def _rounded(self, name: str, multiples: Multiples, denominator: int) -> Constraint:
        """A Chvátal-Gomory cut. The lower bounds absorb the coefficients' fractional parts."""
        multiples = list(multiples)
        terms, total = _sum(multiples)
        rounded = {}
        for variable, coefficient in terms.items():
            quotient, remainder = divmod(coefficient, denominator)
            multiples.append((self.writer.lower_bound(variable), remainder))
            if quotient:
                rounded[variable] = quotient
        return self.writer.add_up(name, self.writer.side(rounded), total, multiples, denominator)

    def _tree(self, form: Side, nodes: Sequence[Node]) -> Constraint:
        path: list[Constraint] = []  # the assumption at each depth
        opposites: list[tuple[Side, int]] = []  # the assumptions of the cases that are still to do
        done: dict[int, Case] = {}  # by depth, the first case of a split
        for node in nodes:
            if isinstance(node, proofs.Split):
                split = self._form(node.form)
                path.append(self.writer.assume(split, node.at))
                opposites.append((split.negated(), -node.at - 1))
                continue
            assert isinstance(node, proofs.Leaf | proofs.Contradiction)
            multiples = [*_cited(self.lemmas, node.prices), *_cited(path, node.assumed)]
            if isinstance(node, proofs.Contradiction):
                concluded = self._bound(self.nothing, multiples, 1, path)
            else:
                concluded = self._bound(form, multiples, node.denominator, path)
            while len(path) in done:
                concluded = self.writer.join(form, [done.pop(len(path)), (concluded, path.pop())])
            if path:
                done[len(path)] = concluded, path[-1]
                path[-1] = self.writer.assume(*opposites.pop())
        return concluded

    def _bound(
        self, form: Side, multiples: Multiples, denominator: int, path: Iterable[Constraint] = ()
    ) -> Constraint:
        """Weak duality. The variables' local bounds absorb the reduced costs."""
        multiples = list(multiples)
        surplus, total = _sum(multiples)
        for variable, coefficient in form.terms.items():
            surplus[variable] -= denominator * coefficient
        fixings = {(*row.terms.items(), row.rhs): row for row in path if len(row.terms) == 1}
        for variable, amount in surplus.items():
            if amount > 0:
                fixing = fixings.get(((variable, -1), -1)) or self.statement.pins.get(variable)
                bound = fixing or self.writer.lower_bound(variable)
            elif amount < 0:
                bound = fixings.get(((variable, 1), 0)) or self.writer.upper_bound(variable)
            else:
                continue
            multiples.append((bound, abs(amount)))
            total += abs(amount) * bound.rhs
        return self.writer.add_up("leaf", form, total, multiples, denominator)


def _cited(rows: Sequence[Constraint], prices: Pairs) -> Multiples:
    return [(rows[number], multiplier) for number, multiplier in prices]


def _sum(multiples: Multiples) -> tuple[dict[int, int], int]:
    terms: dict[int, int] = defaultdict(int)
    rhs = 0
    for row, multiplier in multiples:
        rhs += multiplier * row.rhs
        for variable, coefficient in row.terms.items():
            terms[variable] += multiplier * coefficient
    return terms, rhs


def _fullest(blocks: Iterable[Constraint], robots: Collection[int]) -> Constraint:
    return max(blocks, key=lambda block: len(block.terms.keys() & robots))
