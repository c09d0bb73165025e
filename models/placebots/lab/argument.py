"""A result's proof in words."""

from collections import Counter
from textwrap import wrap

from placebots.formats.answers import plain
from placebots.formats.captions import brief
from placebots.lab.passages import WIDTH, Passage, first_lines
from placebots.reduction import naming
from placebots.reduction.grounds import ROOMS, Fact, Grounds, grounds_of
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.values.errors import counted
from placebots.values.numbers import exact
from placebots.values.result import Result

TITLE = "The proof"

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


def argument(problem: Problem, result: Result) -> Passage:
    if result._certificate is None:
        return Passage(TITLE, f"There is none: {result.reason}.")
    grounds = grounds_of(problem, result._certificate)
    if grounds.is_cover:
        return _cover(problem, result, grounds)
    if Shape.FLOW in problem.structure:
        return _block_prices(problem, result, grounds)
    return _lemmas(problem, result, grounds)


def _cover(problem: Problem, result: Result, grounds: Grounds) -> Passage:
    names = naming.labels(problem)
    cells = "open cell that no pinned robot settles" if problem.board.pins else "open cell"
    words = (
        f"A cover of {counted(len(grounds.facts), 'block')} holds every {cells}. "
        f"Each takes one robot at most, so no placement beats {plain(result.bound)}."
    )
    lines = wrap(" ".join(names[block] for block in grounds.block_prices), WIDTH - 4)
    return Passage(TITLE, words, first_lines(lines, len(lines)))


def _block_prices(problem: Problem, result: Result, grounds: Grounds) -> Passage:
    names = naming.labels(problem)
    words = (
        "Each block has a multiplier, which counts once for every robot that it can take. A cell "
        "keeps what is left of its weight after the multipliers of its two blocks. No placement "
        f"beats the total of both, {plain(result.bound)}."
    )
    if problem.board.pins:
        words += " What a cell keeps is never below 0, unless its robot is pinned."
    prices = grounds.block_prices
    lines = (f"{names[block]}: {plain(exact(price))}" for block, price in prices.items())
    return Passage(TITLE, words, first_lines(lines, len(prices)))


def _lemmas(problem: Problem, result: Result, grounds: Grounds) -> Passage:
    shown = "\n".join(_tally(problem, grounds))
    if grounds.facts and not grounds.splits:
        names = naming.labels(problem) if grounds.of_kind("block") else []
        facts = sorted(grounds.facts, key=lambda fact: (-fact.price, fact.kind, fact.cells))
        lines = (f"{brief(fact.price)} × {_name(fact, names)}" for fact in facts)
        shown += f"\n\n{first_lines(lines, len(facts))}"
    return Passage(TITLE, " ".join(_reasoning(result, grounds)), shown)


def _reasoning(result: Result, grounds: Grounds) -> list[str]:
    if result.bound is None:
        sentences = ["No placement is legal."]
        outcome = "The sum is a contradiction."
    else:
        sentences = [f"No placement beats {plain(result.bound)}."]
        outcome = "The sum leaves no room for a better value."
    if not grounds.facts and not grounds.splits:
        return [*sentences, "That is plain from the cells alone, as each counts once at most."]
    sentences.append(
        "The proof adds up facts that hold for every legal placement, each times a multiplier."
    )
    if grounds.parts > 1:
        sentences.append(f"It bounds {grounds.parts:,} parts of the board one at a time.")
    if grounds.splits:
        sentences.append(
            f"One sum is not enough, so a tree of {counted(grounds.splits, 'split')} divides the "
            "placements into cases, and each case has multipliers of its own."
        )
    else:
        sentences.append(outcome)
    if grounds.cuts and not grounds.splits:
        sentences.append("The multiplier of a fact includes its share in the cuts.")
    return [*sentences, "It rests on:"]


def _tally(problem: Problem, grounds: Grounds) -> list[str]:
    room = counted(problem.rules.per_block, "robot")
    budget = counted(problem.rules.budget or 0, "robot")
    counts = Counter(fact.kind for fact in grounds.facts)
    kinds = KINDS if problem.rules.demand is None else KINDS | KINDS_UNDER_DEMAND
    lines = [
        f"{counted(counts[kind], word)}: {meaning.format(room=room, budget=budget)}"
        for kind, (word, meaning) in kinds.items()
        if counts[kind]
    ]
    if grounds.cuts:
        lines.append(
            f"{counted(grounds.cuts, 'cut')}: a cut is a sum of facts, divided and rounded down"
        )
    return lines


def _name(fact: Fact, block_names: list[str]) -> str:
    word, _ = KINDS[fact.kind]
    if fact.kind == "block":
        return f"block {block_names[fact.number]}"
    if fact.kind.startswith("region"):
        return f"{word} (region {fact.number + 1})"
    if fact.kind in ROOMS and len(fact.cells) > 1:
        return f"{word} of {len(fact.cells):,} cells, from {fact.cells[0]} to {fact.cells[-1]}"
    return " ".join([word, *map(str, fact.cells)])
