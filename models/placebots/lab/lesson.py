"""An explanation in words: the map, its reduction, the placement and the proof."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from textwrap import fill, indent, wrap
from typing import NamedTuple

from placebots.api.result import Result
from placebots.model.board import PIN, Board, Cell, Cells, repaint
from placebots.model.claim import Status
from placebots.model.tables import exact
from placebots.problem import Problem, Shape
from placebots.problem.summary import (
    LOCAL_FACTS,
    Fact,
    ProofSummary,
    block_names,
    blocks_at,
    brief,
    gap_in_words,
    in_its_words,
    placement_in_words,
    robot_word,
    shows_blocks,
    sight_in_words,
    summarise,
)
from placebots.text import counted, plain
from placebots.verifier.placement import watched_cells

WIDTH = 88
MAX_LINES = 60  # of a list
MAX_SIDE = 60  # of a map that is shown
MAX_MOVED = 5  # robots that a path moves, if its cells are shown
MAX_LISTED = 6  # cells of a sensor's block

Path = Sequence[Cell]

# For each kind of fact: the word for one, and what it says.
KINDS = {
    "block": ("block", "a block takes at most {room}"),
    "clique": ("clique", "cells that all see each other take at most 1 robot"),
    "guard": ("guarded cell", "some robot must hold or hit each open cell"),
    "watched": ("watched cell", "a cell counts only if some robot holds it or hits it"),
    "pin": ("pin", "a pinned robot stays"),
    "upper": ("single cell", "no cell counts more than once"),
    "budget": ("budget", "a placement has at most {budget}"),
    "region-min": ("region minimum", "a region holds no fewer robots than it needs"),
    "region-max": ("region maximum", "a region holds no more robots than it allows"),
    "clue-min": ("clue minimum", "a clue has no fewer lamps beside it than it says"),
    "clue-max": ("clue maximum", "a clue has no more lamps beside it than it says"),
    "constraint": ("constraint", "a row that you have added to the problem"),
    "rectangle": ("rectangle", "all of its rows hold a robot, or all of its columns do"),
    "line": ("line", "robots outside a line watch only a few of its cells"),
    "tile": ("tile", "a search of one piece of the map has bounded that piece's share"),
    "own": ("own row", "a row of the formulation, proved by a search of the cells around it"),
    "local": ("local lemma", "an inequality that a tree of its own proves"),
}
KINDS_UNDER_DEMAND = {
    "guard": ("guarded cell", "as many robots as it demands must hold or hit it"),
    "watched": ("watched cell", "it counts only if as many robots as it demands hold or hit it"),
}


class Passage(NamedTuple):
    title: str
    words: str  # broken into lines to fit
    shown: str = ""  # a map or a list, set off below the words


def lesson(
    problem: Problem, result: Result, paths: Sequence[Path] | None, usage: Sequence[str] | None
) -> str:
    """Numbered passages. Those on `paths` and `usage` are left out if they are None."""
    passages = [_the_map(problem), _blocks(problem)]
    if problem.board.edges is None:
        passages.append(_graph(problem))
    if paths is not None:
        passages.append(_paths(problem, result, paths))
    passages += [_placement(problem, result), _proof(problem, result)]
    if usage is not None:
        passages.append(_usage(problem.board, usage))
    passages = [Passage(*(in_its_words(problem.board, text) for text in each)) for each in passages]
    return "\n\n".join(_laid_out(number, each) for number, each in enumerate(passages, 1))


def _laid_out(number: int, passage: Passage) -> str:
    words = "\n".join(fill(line, WIDTH) for line in passage.words.splitlines())
    return f"{number}. {passage.title}\n{words}\n\n{indent(passage.shown, '    ')}".rstrip()


def _first_lines(lines: Iterable[str], total: int) -> str:
    """The beginning of a list of `total` lines."""
    shown = list(islice(lines, MAX_LINES))
    if total > len(shown):
        shown.append(f"... and {total - len(shown):,} more")
    return "\n".join(shown)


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
    if board.edges is not None:
        size = f"{counted(board.open_cells, 'cell')} and {counted(len(board.edges), 'edge')}"
    words = f"{size}, {problem.rules}.\n{_task(problem)}"
    return Passage("The map", words, "" if board.is_abstract else _as_map(board, _symbols(board)))


def _task(problem: Problem) -> str:
    goal, rules = problem.goal, problem.rules
    things = "watched cells" if goal.counts_watched_cells else f"{robot_word(problem.board)}s"
    if rules.weights is None:
        aim = "fewest" if goal.minimises else "most"
    else:
        aim = "least weight of" if goal.minimises else "most weight of"
    sentences = [f"Wanted: the {aim} {things}."]
    if rules.objective is not None:
        end = "least" if goal.minimises else "greatest"
        sentences = [f"Wanted: the {end} value of the constraints' objective."]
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
    sentences += sight_in_words(rules)
    if problem.board.edges is not None:
        sentences.append("A robot hits the cells that an edge joins to its own.")
    if rules.sites is not None:
        sentences.append(f"Robots may stand only on {counted(len(problem.sites), 'site')}.")
    if not goal.forbids_hits:
        proviso = "" if rules.stated is None else ", if the constraints allow it"
        sentences.append(f"Robots may hit each other{proviso}.")
    elif rules.per_block == 1:
        sentences.append("No robot may hit another.")
    if problem.board.clues:
        sentences.append("A digit is a wall with that many lamps beside it.")
    return " ".join(sentences)


def _blocks(problem: Problem) -> Passage:
    rules = problem.rules
    if not shows_blocks(problem):
        return Passage("No blocks", "Robots that may see each other need no blocks.")
    if problem.goal.forbids_hits:
        so = f"it takes at most {counted(rules.per_block, 'robot')}"
    else:
        so = "one robot watches them all"
    counts = Counter(block.direction for block in problem.blocks)
    tally = ", ".join(counted(count, f"{direction} block") for direction, count in counts.items())
    words = (
        f"The open cells of a block all see each other, so {so}. This map has {tally or 'none'}."
    )
    if rules.laser_reach is None and problem.has_lines and _is_shown(problem.board):
        grids = [_named_grid(problem, direction) for direction in counts]
        return Passage("Blocks", words, _side_by_side(grids))
    named = zip(block_names(problem), problem.blocks, strict=True)
    extent = _extent if problem.has_lines else _some_cells
    lines = (f"{name}: {extent(block)}" for name, block in named)
    return Passage("Blocks", words, _first_lines(lines, len(problem.blocks)))


def _extent(block: Sequence[Cell]) -> str:
    return f"only {block[0]}" if len(block) == 1 else f"from {block[0]} to {block[-1]}"


def _some_cells(block: Sequence[Cell]) -> str:
    shown = " ".join(map(str, block[:MAX_LISTED]))
    return shown if len(block) <= MAX_LISTED else f"{shown} and {len(block) - MAX_LISTED:,} more"


def _named_grid(problem: Problem, direction: str) -> list[str]:
    """The map with the name of a block on each of its cells. These blocks must not overlap."""
    names = block_names(problem)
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
    if obstacle := problem.obstacle(Shape.FLOW):
        return Passage("No bipartite graph", f"Flow does not apply: {obstacle}.")
    names = block_names(problem)
    ends = blocks_at(problem)
    lefts = range(problem.graph.lefts)
    lines = (
        f"{names[left]}: {' '.join(names[ends[cell][1]] for cell in problem.blocks[left])}"
        for left in lefts
    )
    words = (
        "Each block is a node, and each open cell is an edge between its two blocks. A placement "
        f"is a set of edges with at most {problem.rules.per_block} at each node."
    )
    return Passage("The bipartite graph", words, _first_lines(lines, len(lefts)))


def _paths(problem: Problem, result: Result, paths: Sequence[Path]) -> Passage:
    words = (
        "A path runs from one empty block to another, by turns over a free cell (-) and a robot "
        "(=). Swapping the two kinds adds a robot. When no path is left, the placement is optimal."
    )
    if problem.board.pins:
        words += " Cells that pinned robots hold or hit take no part."
    added = len(result.placement or ()) - len(problem.board.pins)
    return Passage("Augmenting paths", words, _first_lines(_path_lines(problem, paths), added))


def _path_lines(problem: Problem, paths: Sequence[Path]) -> Iterator[str]:
    names = block_names(problem)
    ends = blocks_at(problem)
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
    if unproved := gap_in_words(result):
        words += f" {unproved[0].upper()}{unproved[1:]}."
    if result.placement is None:
        return Passage("The placement", words)
    if board.is_abstract:
        lines = wrap(" ".join(str(board.vertices[cell]) for cell in result.placement), WIDTH - 4)
        return Passage("The placement", words, _first_lines(lines, len(lines)))
    grid = _symbols(repaint(board, result.placement, PIN))
    if problem.goal.counts_watched_cells:
        words += " Watched cells are drawn as +."
        watched = watched_cells(board, problem.rules, Cells.of(result.placement, board.cols))
        for row, col in set(watched) - set(result.placement):
            grid[row][col] = "+"
    return Passage("The placement", words, _as_map(board, grid))


def _proof(problem: Problem, result: Result) -> Passage:
    if result._certificate is None:
        return Passage("The proof", f"There is none: {result.reason}.")
    summary = summarise(problem, result._certificate)
    if summary.is_cover:
        return _cover(problem, result, summary)
    if Shape.FLOW in problem.structure:
        return _block_duals(problem, result, summary)
    return _lemmas(problem, result, summary)


def _cover(problem: Problem, result: Result, summary: ProofSummary) -> Passage:
    names = block_names(problem)
    cells = "open cell that no pinned robot settles" if problem.board.pins else "open cell"
    words = (
        f"A cover of {counted(len(summary.facts), 'block')} holds every {cells}. "
        f"Each takes one robot at most, so no placement beats {plain(result.bound)}."
    )
    lines = wrap(" ".join(names[block] for block in summary.block_duals), WIDTH - 4)
    return Passage("The proof", words, _first_lines(lines, len(lines)))


def _block_duals(problem: Problem, result: Result, summary: ProofSummary) -> Passage:
    names = block_names(problem)
    words = (
        "Each block has a multiplier, which counts once for every robot that it can take. A cell "
        "keeps what is left of its weight after the multipliers of its two blocks. No placement "
        f"beats the total of both, {plain(result.bound)}."
    )
    if problem.board.pins:
        words += " What a cell keeps is never below 0, unless its robot is pinned."
    duals = summary.block_duals
    lines = (f"{names[block]}: {plain(exact(dual))}" for block, dual in duals.items())
    return Passage("The proof", words, _first_lines(lines, len(duals)))


def _lemmas(problem: Problem, result: Result, summary: ProofSummary) -> Passage:
    shown = "\n".join(_tally(problem, summary))
    if summary.facts and not summary.splits:
        names = block_names(problem) if summary.of_kind("block") else []
        facts = sorted(summary.facts, key=lambda fact: (-fact.dual, fact.kind, fact.cells))
        lines = (f"{brief(fact.dual)} × {_name(problem, fact, names)}" for fact in facts)
        shown += f"\n\n{_first_lines(lines, len(facts))}"
    elif (cited := summary.of_kind("constraint")) and result.status == Status.INFEASIBLE:
        rows = dict.fromkeys(_name(problem, fact, []) for fact in cited)
        shown += f"\n\n{_first_lines(rows, len(rows))}"
    return Passage("The proof", " ".join(_reasoning(result, summary)), shown)


def _reasoning(result: Result, summary: ProofSummary) -> list[str]:
    if result.bound is None:
        sentences = ["No placement is legal."]
        outcome = "The sum is a contradiction."
    else:
        sentences = [f"No placement beats {plain(result.bound)}."]
        outcome = "The sum leaves no room for a better value."
    if not summary.facts and not summary.splits:
        return [*sentences, "That is plain from the cells alone, as each counts once at most."]
    sentences.append(
        "The proof adds up facts that hold for every legal placement, each times a multiplier."
    )
    if summary.parts > 1:
        sentences.append(f"It bounds {summary.parts:,} parts of the board one at a time.")
    if summary.splits:
        sentences.append(
            f"One sum is not enough, so a tree of {counted(summary.splits, 'split')} divides the "
            "placements into cases, and each case is closed by a sum of its own."
        )
    else:
        sentences.append(outcome)
    if summary.symmetries:
        sentences.append("A case that mirrors an earlier one needs no proof of its own.")
    if summary.cuts and not summary.splits:
        sentences.append("The multiplier of a fact includes its share in the cuts.")
    return [*sentences, "It rests on:"]


def _tally(problem: Problem, summary: ProofSummary) -> list[str]:
    room = counted(problem.rules.per_block, "robot")
    budget = counted(problem.rules.budget or 0, "robot")
    counts = Counter(fact.kind for fact in summary.facts)
    kinds = KINDS if problem.rules.demand is None else KINDS | KINDS_UNDER_DEMAND
    lines = [
        f"{counted(counts[kind], word)}: {meaning.format(room=room, budget=budget)}"
        for kind, (word, meaning) in kinds.items()
        if counts[kind]
    ]
    if summary.cuts:
        lines.append(
            f"{counted(summary.cuts, 'cut')}: a cut is a sum of facts, divided and rounded down"
        )
    return lines


def _name(problem: Problem, fact: Fact, names: list[str]) -> str:
    word, _ = KINDS[fact.kind]
    if fact.kind == "constraint" and problem.rules.stated is not None:
        return f"constraint {problem.rules.stated.rows[fact.number]}"
    if fact.kind == "block":
        return f"block {names[fact.number]}"
    if fact.kind.startswith("region"):
        return f"{word} (region {fact.number + 1})"
    if fact.kind in LOCAL_FACTS and len(fact.cells) > 1:
        return f"{word} of {len(fact.cells):,} cells, from {fact.cells[0]} to {fact.cells[-1]}"
    return " ".join([word, *map(str, fact.cells)])


def _usage(board: Board, usage: Sequence[str]) -> Passage:
    count = Counter("".join(usage))
    words = f"A: all of them ({count['A']}). S: some ({count['S']}). N: none ({count['N']})."
    return Passage("Cells that optimal placements use", words, _as_map(board, usage))
