"""An explanation in words: the map, its reduction and the placement. `argument` adds the proof."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from textwrap import fill, indent

from placebots.formats.captions import doubt, placement_in_words, robot_word
from placebots.lab.argument import argument
from placebots.lab.passages import WIDTH, Passage, first_lines
from placebots.reduction import naming
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.values.board import PIN, Board, Cell, Cells, repaint
from placebots.values.errors import counted
from placebots.values.result import Result
from placebots.verifier.placement import watched_cells

MAX_SIDE = 60  # of a map that is shown
MAX_MOVED = 5  # robots that a path moves, if its cells are shown
MAX_LISTED = 6  # cells of a sensor's block

Path = Sequence[Cell]


def lesson(
    problem: Problem, result: Result, paths: Sequence[Path] | None, usage: Sequence[str] | None
) -> str:
    passages = [_the_map(problem), _blocks(problem), _graph(problem)]
    if paths is not None:
        passages.append(_paths(problem, result, paths))
    passages += [_placement(problem, result), argument(problem, result)]
    if usage is not None:
        passages.append(_usage(problem.board, usage))
    return "\n\n".join(_laid_out(number, each) for number, each in enumerate(passages, 1))


def _laid_out(number: int, passage: Passage) -> str:
    words = "\n".join(fill(line, WIDTH) for line in passage.words.splitlines())
    return f"{number}. {passage.title}\n{words}\n\n{indent(passage.shown, '    ')}".rstrip()


def _is_shown(board: Board) -> bool:
    return max(board.rows, board.cols) <= MAX_SIDE


def _as_map(board: Board, rows: Iterable[Iterable[str]]) -> str:
    if not _is_shown(board):
        return f"(a map is shown up to {MAX_SIDE}×{MAX_SIDE}; --json has all the data)"
    return "\n".join(map("".join, rows))


def _symbols(board: Board) -> list[list[str]]:
    return [list(row) for row in str(board).split()]


def _the_map(problem: Problem) -> Passage:
    board = problem.board
    size = f"{board.rows}×{board.cols}, {counted(board.open_cells, 'open cell')}"
    words = f"{size}, {problem.rules}.\n{_task(problem)}"
    return Passage("The map", words, _as_map(board, _symbols(board)))


def _task(problem: Problem) -> str:
    goal, rules = problem.goal, problem.rules
    things = "watched cells" if goal.counts_watched_cells else f"{robot_word(problem.board)}s"
    if rules.weights is None:
        aim = "fewest" if goal.minimises else "most"
    else:
        aim = "least weight of" if goal.minimises else "most weight of"
    sentences = [f"Wanted: the {aim} {things}."]
    if goal.needs_watchers:
        sentences.append("A cell is watched if a robot holds it or hits it.")
    if rules.demand is not None:
        verb = "needs" if goal.watches_every_cell else "counts only with"
        if isinstance(rules.demand, int):
            sentences.append(f"Every open cell {verb} {counted(rules.demand, 'watcher')}.")
        else:
            sentences.append(f"A cell with a demand {verb} so many watchers.")
    elif goal.watches_every_cell:
        sentences.append("Every open cell must be watched.")
    if rules.is_sensor:
        sentences.append("A sensor hits a cell if the line between their centres touches no wall.")
    if rules.sites is not None:
        sentences.append(f"Robots may stand only on {counted(len(problem.sites), 'site')}.")
    if not goal.forbids_hits:
        sentences.append("Robots may hit each other.")
    elif rules.per_block == 1:
        sentences.append("No robot may hit another.")
    if problem.board.clues:
        sentences.append("A digit is a wall with that many lamps beside it.")
    return " ".join(sentences)


def _blocks(problem: Problem) -> Passage:
    rules = problem.rules
    if not naming.shows_blocks(problem):
        return Passage("No blocks", "Sensors that may see each other need no blocks.")
    if problem.goal.forbids_hits:
        so = f"it takes at most {counted(rules.per_block, 'robot')}"
    else:
        so = "one robot watches them all"
    counts = Counter(block.direction for block in problem.blocks)
    tally = ", ".join(counted(count, f"{direction} block") for direction, count in counts.items())
    words = (
        f"The open cells of a block all see each other, so {so}. This map has {tally or 'none'}."
    )
    if rules.laser_reach is None and not rules.is_sensor and _is_shown(problem.board):
        grids = [_named_grid(problem, direction) for direction in counts]
        return Passage("Blocks", words, _side_by_side(grids))
    named = zip(naming.labels(problem), problem.blocks, strict=True)
    extent = _some_cells if rules.is_sensor else _extent
    lines = (f"{name}: {extent(block)}" for name, block in named)
    return Passage("Blocks", words, first_lines(lines, len(problem.blocks)))


def _extent(block: Sequence[Cell]) -> str:
    return f"only {block[0]}" if len(block) == 1 else f"from {block[0]} to {block[-1]}"


def _some_cells(block: Sequence[Cell]) -> str:
    shown = " ".join(map(str, block[:MAX_LISTED]))
    return shown if len(block) <= MAX_LISTED else f"{shown} and {len(block) - MAX_LISTED:,} more"


def _named_grid(problem: Problem, direction: str) -> list[str]:
    """The map with the name of a block on each of its cells. These blocks must not overlap."""
    names = naming.labels(problem)
    grid = _symbols(problem.board)
    for name, block in zip(names, problem.blocks, strict=True):
        if block.direction == direction:
            for row, col in block:
                grid[row][col] = name
    width = max(map(len, names))
    return [" ".join(symbol.rjust(width) for symbol in row) for row in grid]


def _side_by_side(grids: list[list[str]]) -> str:
    """Or one below another, if they would be too wide."""
    lines = ["     ".join(rows) for rows in zip(*grids, strict=True)]
    if max(map(len, lines), default=0) > WIDTH - 4:
        return "\n\n".join(map("\n".join, grids))
    return "\n".join(lines)


def _graph(problem: Problem) -> Passage:
    if obstacle := problem.structure.obstacles.get(Shape.FLOW):
        return Passage("No bipartite graph", f"Flow does not apply: {obstacle}.")
    names = naming.labels(problem)
    ends = naming.ends(problem)
    lefts = range(problem.graph.lefts)
    lines = (
        f"{names[left]}: {' '.join(names[ends[cell][1]] for cell in problem.blocks[left])}"
        for left in lefts
    )
    words = (
        "Each block is a node, and each open cell is an edge between its two blocks. A placement "
        f"is a set of edges with at most {problem.rules.per_block} at each node."
    )
    return Passage("The bipartite graph", words, first_lines(lines, len(lefts)))


def _paths(problem: Problem, result: Result, paths: Sequence[Path]) -> Passage:
    words = (
        "A path runs from one empty block to another, by turns over a free cell (-) and a robot "
        "(=). Swapping the two kinds adds a robot. When no path is left, the placement is optimal."
    )
    if problem.board.pins:
        words += " Cells that pinned robots hold or hit take no part."
    added = len(result.placement or ()) - len(problem.board.pins)
    return Passage("Augmenting paths", words, first_lines(_path_lines(problem, paths), added))


def _path_lines(problem: Problem, paths: Sequence[Path]) -> Iterator[str]:
    names = naming.labels(problem)
    ends = naming.ends(problem)
    for path in paths:
        put = path[::2]
        taken = path[1::2]
        edges = [" - ".join(names[block] for block in ends[cell]) for cell in put]
        if len(taken) > MAX_MOVED:
            yield f"{edges[0]} = ... = {edges[-1]}: {len(taken)} robots move, one is added"
            continue
        line = f"{' = '.join(edges)}: put on {' '.join(map(str, put))}"
        yield f"{line}, take from {' '.join(map(str, taken))}" if taken else line


def _placement(problem: Problem, result: Result) -> Passage:
    board = problem.board
    words = f"{placement_in_words(result)}, by {result.method}: {result.status}."
    if unproved := doubt(result):
        words += f" {unproved[0].upper()}{unproved[1:]}."
    if result.placement is None:
        return Passage("The placement", words)
    grid = _symbols(repaint(board, result.placement, PIN))
    if problem.goal.counts_watched_cells:
        words += " Watched cells are drawn as +."
        watched = watched_cells(board, problem.rules, Cells.of(result.placement, board.cols))
        for row, col in set(watched) - set(result.placement):
            grid[row][col] = "+"
    return Passage("The placement", words, _as_map(board, grid))


def _usage(board: Board, usage: Sequence[str]) -> Passage:
    count = Counter("".join(usage))
    words = f"A: all of them ({count['A']}). S: some ({count['S']}). N: none ({count['N']})."
    return Passage("Cells that optimal placements use", words, _as_map(board, usage))
