"""Graphs as plain grids with edges: from PACE and DIMACS files, and from Python's objects."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

from placebots.errors import InputError
from placebots.grids.reader import Line, PlainGrid, Text, numbers

MAX_VERTICES = 1_000_000
MAX_EDGES = 5_000_000
SUFFIXES = (".gr", ".col", ".clq", ".dimacs")
# The words of a `p` line that announce an undirected graph: PACE's, then those of DIMACS.
KINDS = ("ds", "td", "tw", "tww", "cep", "edge", "edges", "col")
P_LINE = re.compile(r'^[ \t"]*p[ \t,;"]+[a-z]+[ \t,;"]+[0-9]', re.IGNORECASE | re.MULTILINE)
LAYOUT = ["c", "placebots", "cells"]  # a comment that lays the vertices out on a map
TO_SPACES = str.maketrans(',;"', "   ")


def is_graph(text: Text) -> bool:
    head = text.content[:100_000].replace("\r", "\n")
    return text.name.lower().endswith(SUFFIXES) or P_LINE.search(head) is not None


def check_graph_size(vertices: int, edges: int) -> None:
    if not 0 < vertices <= MAX_VERTICES or edges > MAX_EDGES:
        raise InputError(
            f"the graph has {vertices:,} vertices and {edges:,} edges; "
            f"the limits are 1 to {MAX_VERTICES:,} vertices and {MAX_EDGES:,} edges"
        )


def parse_graph(text: Text) -> PlainGrid:
    """Comments begin with `c`. After `p KIND N M` come the edges, as `U V` or `e U V`, from 1."""
    vertices = stated = 0
    rows: list[str] = []
    edges = []
    line = None
    try:
        for line in text.lines():
            words = line.text.translate(TO_SPACES).split()
            if words[:3] == LAYOUT:
                rows += words[3:]
            elif words[0] in ("p", "P") and not vertices:
                vertices, stated = _size(line, words)
            elif words[0][0] in "cC#%":
                continue
            elif vertices:
                edges.append(_edge(line, words, vertices))
            elif words[0].isdigit():  # anything else is a title
                break
        if not vertices:
            raise InputError("a graph begins with a line such as 'p ds VERTICES EDGES'")
        # Some files list each edge both ways, and count it once.
        if stated != len(edges) and stated != len({frozenset(edge) for edge in edges}):
            raise InputError(f"the p line says {stated:,} edges, but there are {len(edges):,}")
        cells = "".join(rows).encode() or b"o" * vertices
        places = [at for at, symbol in enumerate(cells) if symbol in b"oR"]
        if len(places) != vertices or len(set(map(len, rows))) > 1:
            raise InputError(f"the comments '{' '.join(LAYOUT)}' do not fit {vertices:,} vertices")
    except InputError as error:
        raise text.error(line, str(error)) from None
    height = len(rows) or 1
    pairs = tuple((places[one], places[other]) for one, other in edges)
    return PlainGrid(height, len(cells) // height, cells, (), pairs)


def _size(line: Line, words: list[str]) -> tuple[int, int]:
    if len(words) != 4 or not re.fullmatch("[0-9]{1,18} [0-9]{1,18}", " ".join(words[2:])):
        raise InputError(f"expected 'p ds VERTICES EDGES', found {line.quoted()}")
    if words[1].lower() not in KINDS:
        raise InputError(f"{line.quoted()} is no undirected graph; expected 'p ds' or 'p edge'")
    check_graph_size(int(words[2]), int(words[3]))
    return int(words[2]), int(words[3])


def _edge(line: Line, words: list[str], vertices: int) -> tuple[int, int]:
    if words[0] in ("n", "v"):
        raise InputError(
            f"{line.quoted()} weighs a vertex; move these lines to a file for --weights"
        )
    try:
        one, other = map(int, words[1:] if words[0] in ("e", "E") else words)
    except ValueError:
        raise InputError(f"expected an edge as 'U V' or 'e U V', found {line.quoted()}") from None
    if not (0 < one <= vertices and 0 < other <= vertices):
        raise InputError(f"the edge {one} {other} is outside the vertices 1 to {vertices}")
    return one - 1, other - 1


def parse_vertices(text: Text, size: int) -> list[int] | None:
    """PACE's solution: a number, and then so many vertices. None if the text is something else."""
    lines = [line for line in text.lines() if not re.match(r"(?i)c\b", line.trimmed())]
    if len(lines) > 1 and not re.search("[0-9]", lines[0].text):
        del lines[0]  # a title
    if not lines or len(numbers(lines[0]) or ()) != 1 or re.match("[oR#]", lines[-1].trimmed()):
        return None
    found: dict[int, None] = {}
    for line in lines[1:]:
        for vertex in numbers(line) or [0]:
            if not 0 < vertex <= size:
                raise text.error(line, f"expected a vertex from 1 to {size}, found {line.quoted()}")
            if vertex in found:
                raise text.error(line, f"the vertex {vertex} is listed twice")
            found[vertex] = None
    if numbers(lines[0]) != [len(found)]:
        cause = f"the first number must say how many vertices follow, which is {len(found):,}"
        raise text.error(lines[0], cause)
    return list(found)


def graph_text(grid: PlainGrid) -> str:
    """In PACE's format, with the open cells as vertices. `parse_graph` gives the grid back."""
    places = (at for at, symbol in enumerate(grid.cells) if symbol in b"oR")
    number = {at: number for number, at in enumerate(places, 1)}
    lines = []
    if grid.cells != b"o" * grid.cols:
        starts = range(0, len(grid.cells), grid.cols)
        lines += [" ".join([*LAYOUT, grid.cells[at : at + grid.cols].decode()]) for at in starts]
    lines.append(f"p ds {len(number)} {len(grid.edges or ())}")
    lines += [f"{number[one]} {number[other]}" for one, other in grid.edges or ()]
    return "\n".join(lines) + "\n"


def lay_out(graph: Any) -> tuple[PlainGrid, tuple[Hashable, ...]]:
    """The grid of a NetworkX or igraph graph or a list of edges, and its vertices row by row."""
    vertices, edges = _vertices_and_edges(graph)
    check_graph_size(len(vertices), len(edges))
    rows, cols = 1, len(vertices)
    place = {vertex: at for at, vertex in enumerate(vertices)}
    if all(map(_is_cell, vertices)):
        height, width = (int(max(line)) + 1 for line in zip(*vertices, strict=True))
        if height * width <= MAX_VERTICES:
            rows, cols = height, width
            place = {vertex: int(vertex[0]) * cols + int(vertex[1]) for vertex in vertices}
    cells = bytearray(b"#") * (rows * cols)
    for at in place.values():
        cells[at] = ord("o")
    pairs = tuple((place[one], place[other]) for one, other in edges)
    return PlainGrid(rows, cols, bytes(cells), (), pairs), tuple(
        sorted(place, key=place.__getitem__)
    )


def _vertices_and_edges(graph: Any) -> tuple[list[Any], list[tuple[Any, Any]]]:
    if hasattr(graph, "is_directed") and graph.is_directed():
        raise InputError("the graph is directed, and sight is mutual; pass an undirected one")
    if hasattr(graph, "get_edgelist"):  # igraph
        names = graph.vs["name"] if "name" in graph.vs.attributes() else []
        if len(set(names)) < graph.vcount():
            names = list(range(graph.vcount()))
        return names, [(names[one], names[other]) for one, other in graph.get_edgelist()]
    if hasattr(graph, "nodes"):
        return list(graph.nodes), list(graph.edges())
    try:
        if isinstance(graph, str | Mapping) or hasattr(graph, "columns"):  # these iterate over keys
            raise TypeError
        edges = [(one, other) for one, other in graph]
        return list(dict.fromkeys(vertex for edge in edges for vertex in edge)), edges
    except (TypeError, ValueError):
        raise InputError(
            "expected a NetworkX or igraph graph, or a list of pairs such as [(1, 2), (2, 3)]"
        ) from None


def _is_cell(vertex: object) -> bool:
    is_pair = isinstance(vertex, tuple) and len(vertex) == 2
    return is_pair and all(hasattr(each, "__index__") and each >= 0 for each in vertex)  # type: ignore[attr-defined]
