"""An explanation in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from textwrap import fill, indent

from placebots.formats.answers import plain
from placebots.reduction import naming
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.values.board import PIN, Cell, repaint
from placebots.values.errors import counted
from placebots.values.numbers import exact
from placebots.values.result import Result

MAX_LINES = 60
MAX_SIDE = 60


def lesson(
    problem: Problem,
    result: Result,
    paths: Sequence[Sequence[Cell]] | None,
    usage: Sequence[str] | None,
) -> str:
    board, names = problem.board, naming.labels(problem)
    size = f"{board.rows}×{board.cols}, {counted(len(problem.cells), 'open cell')}"
    steps = [("The map", f"{size}, {problem.rules}.", _map(str(board).split()))]
    steps.append(("Blocks", *_blocks(problem, names)))
    if reason := problem.structure.obstacles.get(Shape.NETWORK):
        steps.append(("No bipartite graph", f"Flow does not apply: {reason}.", ""))
    else:
        steps.append(("The bipartite graph", *_graph(problem, names)))
    if paths is not None:
        steps.append(("Augmenting paths", *_paths(problem, result, names, paths)))
    drawing = _map(str(repaint(board, result.placement or (), PIN)).split())
    robots = f"{counted(len(result.placement or ()), 'robot')}, value {plain(result.value)}"
    steps.append(("The placement", f"{robots}, by {result.method}: {result.status}.", drawing))
    steps.append(("The proof", *_proof(problem, result, names)))
    if usage is not None:
        count = Counter("".join(usage))
        legend = f"A: all of them ({count['A']}). S: some ({count['S']}). N: none ({count['N']})."
        steps.append(("Cells that optimal placements use", legend, _map(usage)))
    return "\n\n".join(
        f"{number}. {title}\n{fill(words, 88)}\n\n{indent(shown, '    ')}".rstrip()
        for number, (title, words, shown) in enumerate(steps, 1)
    )


def _map(rows: Sequence[str]) -> str:
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        return f"(a map is shown up to {MAX_SIDE}×{MAX_SIDE}; --json has all the data)"
    return "\n".join(rows)


def _some(lines: Iterable[str], total: int) -> str:
    shown = list(islice(lines, MAX_LINES))
    return "\n".join(shown + [f"... and {total - len(shown):,} more"] * (total > len(shown)))


def _blocks(problem: Problem, names: list[str]) -> tuple[str, str]:
    counts = Counter(block.direction for block in problem.blocks)
    words = (
        "The open cells of a block all see each other, so it takes at most "
        f"{counted(problem.rules.per_block, 'robot')}. This map has "
        f"{', '.join(counted(n, f'{name} block') for name, n in counts.items()) or 'none'}."
    )
    named, board = list(zip(names, problem.blocks, strict=True)), problem.board
    if (
        problem.rules.laser_reach or max(board.rows, board.cols) > MAX_SIDE
    ):  # no grid can show these
        lines = (f"{name}: from {block[0]} to {block[-1]}" for name, block in named)
        return words, _some(lines, len(names))
    width, grids = max(map(len, names), default=1), []
    for direction in counts:
        grid = [list(row) for row in str(board).split()]
        for name, block in named:
            for row, col in block if block.direction == direction else ():
                grid[row][col] = name
        grids.append([" ".join(entry.rjust(width) for entry in row) for row in grid])
    if len(grids) * (board.cols * (width + 1) + 4) > 88:
        return words, "\n\n".join(map("\n".join, grids))
    return words, "\n".join(map("     ".join, zip(*grids, strict=True)))


def _graph(problem: Problem, names: list[str]) -> tuple[str, str]:
    ends = naming.ends(problem.blocks)
    lefts = sorted({left for left, _ in ends.values()})
    lines = (
        f"{names[left]}: {' '.join(names[ends[cell][1]] for cell in problem.blocks[left])}"
        for left in lefts
    )
    words = (
        "Each block is a node, and each open cell is an edge between its two blocks. A placement "
        f"is a set of edges with at most {problem.rules.per_block} at each node."
    )
    return words, _some(lines, len(lefts))


def _paths(
    problem: Problem, result: Result, names: list[str], paths: Sequence[Sequence[Cell]]
) -> tuple[str, str]:
    ends, pins = naming.ends(problem.blocks), len(problem.board.pins)

    def lines() -> Iterator[str]:
        for path in paths:
            nodes = [f"{names[ends[cell][0]]} - {names[ends[cell][1]]}" for cell in path[::2]]
            if len(nodes) > 6:
                yield f"{nodes[0]} = ... = {nodes[-1]}: {len(nodes) - 1} robots move, one is added"
            else:
                put, take = (" ".join(map(str, path[at::2])) for at in (0, 1))
                yield f"{' = '.join(nodes)}: put on {put}" + (f", take from {take}" if take else "")

    words = (
        "A path runs from one empty block to another, by turns over a free cell (-) and a robot "
        "(=). Swapping the two kinds adds a robot. When no path is left, the placement is optimal."
    )
    words += " Cells that pinned robots hold or hit take no part." * bool(pins)
    return words, _some(lines(), len(result.placement or ()) - pins)


def _proof(problem: Problem, result: Result, names: list[str]) -> tuple[str, str]:
    certificate, bound = result.certificate, plain(result.bound)
    if result.status != "optimal" or certificate is None:
        return f"There is none: {result.reason}.", ""
    if Shape.FLOW not in problem.structure:
        cases = counted(sum("split" not in node for node in certificate["nodes"]), "case")
        split = f"A tree splits all placements into {cases}."
        return f"{split} In each, prices allow no better than {bound}.", ""
    prices = naming.prices(problem, certificate)
    if certificate["kind"] == "prices":
        words = (
            "Each block's price is paid for every robot that it can take, and a cell keeps what "
            f"its two blocks leave of its weight. No placement beats the total, {bound}."
        )
        return words, _some(
            (f"{names[b]}: {plain(exact(p))}" for b, p in prices.items()), len(prices)
        )
    spared = " that no pinned robot settles" * bool(problem.board.pins)
    words = (
        f"A cover of {counted(len(prices), 'block')} holds every open cell{spared}. "
        f"Each takes one robot at most, so no placement beats {bound}."
    )
    lines = fill(" ".join(names[block] for block in prices), 84).splitlines()
    return words, "\n".join(lines[:MAX_LINES] + ["..."] * (len(lines) > MAX_LINES))
