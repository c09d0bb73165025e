"""Graphs as boards, against exhaustive search that uses nothing of placebots."""

import math
import random
import re
import runpy
from fractions import Fraction
from itertools import combinations, cycle, product
from pathlib import Path

import igraph
import networkx as nx
import pulp
import pytest

import placebots
from placebots import Board, InputError, Problem, Rules
from placebots.certify.initial import initial_heuristic
from placebots.io.answers import stored
from placebots.model.board import PIN, repaint
from placebots.plot.graphs import layout
from placebots.verifier import Rejected, placement_value, proved_bound, read_certificate
from support import ROOT, cli, searched, write
from verifier.steps import leaf, proof, row
from vipr_reader import Proof

PATH = "p ds 4 3\n1 2\n2 3\n3 4\n"


def any_graph(seed, most=9):
    """A board, its graph on cells, and rules."""
    rng = random.Random(seed)
    size = rng.randint(1, most)
    is_laid_out = rng.random() < 0.4
    cells = sorted(rng.sample(list(product(range(3), range(4))), size))
    graph = nx.gnp_random_graph(size, rng.choice([0.15, 0.3, 0.6, 0.9]), seed)
    on_cells = nx.relabel_nodes(graph, lambda v: cells[v] if is_laid_out else (0, v))
    board = Board.from_graph(on_cells if is_laid_out else graph)
    rules = {"goal": rng.choice(["most", "guard", "dominate", "cover"])}

    def table(*pool):
        return [rng.choices(pool, k=board.cols) for _ in range(board.rows)]

    if rules["goal"] == "cover" or rng.random() < 0.2:
        rules["budget"] = rng.randint(0, 4)
    if rng.random() < 0.4:
        rules["weights"] = table(0, 0.1, 1, 2, 7, 3 if rules["goal"] == "cover" else -2)
    if rules["goal"] != "most" and rng.random() < 0.4:
        rules["demand"] = table(0, 1, 1, 1 if rules["goal"] == "guard" else 2)
    if rng.random() < 0.3:
        rules["sites"] = table(0, 1, 1, 1)
    elif rng.random() < 0.3:
        board = repaint(board, [rng.choice(list(on_cells))], PIN)
    return board, on_cells, rules


def legal(board, graph, goal, budget=99, weights=None, demand=None, sites=None):
    """Every legal placement, with its value."""

    def entry(table, cell):
        return 1 if table is None else Fraction(str(table[cell[0]][cell[1]]))

    found = {}
    allowed = [cell for cell in graph if entry(sites, cell)]
    for size in range(min(budget, len(allowed)) + 1):
        for robots in map(frozenset, combinations(allowed, size)):
            wanted = [cell for cell in graph if entry(demand, cell)]
            met = [v for v in wanted if len(robots & {v, *graph[v]}) >= entry(demand, v)]
            if goal in ("most", "guard") and any(robots & set(graph[v]) for v in robots):
                continue
            if (goal in ("guard", "dominate") and met != wanted) or set(board.pins) - robots:
                continue
            found[robots] = sum(entry(weights, v) for v in (met if goal == "cover" else robots))
    return found


def best(values, goal):
    return (max if goal in ("most", "cover") else min)(values, default=None)


def test_the_search_and_the_verifier_agree_with_exhaustive_search():
    optima = []
    for seed in range(120):
        board, graph, rules = any_graph(seed)
        values = legal(board, graph, **rules)
        result = placebots.solve(board, rules=Rules(**rules))
        optima.append(optimum := best(values.values(), rules["goal"]))
        assert (result.proved, result.value) == (True, optimum), seed
        assert placebots.check(board, result.to_dict()).status == result.status
        rng = random.Random(seed)
        for _ in range(10):
            robots = frozenset(cell for cell in graph if rng.random() < 0.4)
            try:
                value = placement_value(board, result.rules, sorted(robots))
            except Rejected:
                value = None
            assert value == values.get(robots), seed
    assert None in optima


def test_a_proof_for_one_graph_proves_nothing_false_of_another():
    refused = 0
    for seed in range(60):
        board, graph, rules = any_graph(seed, 7)
        result = placebots.solve(board, rules=Rules(**rules))
        for edge in random.Random(seed).sample(
            list(combinations(graph, 2)), min(len(graph) - 1, 3)
        ):
            other = nx.Graph(graph)
            (other.remove_edge if graph.has_edge(*edge) else other.add_edge)(*edge)
            edges = [(a[0] * board.cols + a[1], b[0] * board.cols + b[1]) for a, b in other.edges]
            changed = Board(board.rows, board.cols, board.cells, edges=edges)
            assert placebots.check(changed, result).reason == "the result belongs to another map"
            checked = placebots.check(changed, result.to_dict() | {"board": changed.sha256})
            refused += checked.status == "invalid"
            if checked.proved:
                assert checked.value == best(legal(changed, other, **rules).values(), rules["goal"])
    assert refused > 20


@pytest.mark.parametrize(
    ("goal", "certificate"),
    [
        ("most", {"kind": "cover", "row": [[0, 0]], "column": []}),
        ("most", proof([row("row", [0, 0])], leaf([0, 1]))),
        ("most", proof([{"clique": [[0, 0], [0, 1], [0, 2]]}], leaf([0, 1]))),
    ],
)
def test_a_graphs_cells_form_no_line(goal, certificate):
    line, path = Board.parse("ooo"), Board.from_graph([(1, 2), (2, 3)])
    assert proved_bound(line, Rules(goal=goal), read_certificate(line, certificate)) == 1
    with pytest.raises(Rejected):
        proved_bound(path, Rules(goal=goal), read_certificate(path, certificate))


def test_a_guard_row_holds_the_neighbours_and_not_the_line():
    apart = Board(2, 2, b"oooo", edges=[(0, 3), (1, 2)])
    both = proof([row("guard", [0, 0]), row("guard", [0, 1])], leaf([0, 1], [1, 1]))
    assert proved_bound(apart, Rules(goal="dominate"), read_certificate(apart, both)) == 2


@pytest.mark.parametrize(
    "rule",
    [{"piece": "queen"}, {"moves": [[1, 2]]}, {"reach": 2}, {"wrap": True}, {"per_block": 2}],
)
def test_the_rules_of_maps_are_refused(rule):
    board = Board.parse(PATH)
    with pytest.raises(InputError, match="the edges of a graph say who sees whom"):
        placebots.solve(board, rules=Rules(**rule))
    with pytest.raises(Rejected, match="on a graph"):
        placement_value(board, Rules(**rule), [])


def test_blocks_are_cliques_that_cover_the_edges():
    for seed in range(60):
        board, graph, _ = any_graph(seed, 12)
        blocks = Problem(board, Rules()).blocks
        pairs = {frozenset(pair) for block in blocks for pair in combinations(block, 2)}
        assert pairs == set(map(frozenset, graph.edges))
        assert {cell for block in blocks for cell in block} == set(graph)


def test_each_kind_of_graph_and_its_layout():
    path = Board.parse(PATH)
    named = igraph.Graph.TupleList(["ab", "bc", "cd"])
    listed = [("a", "b"), ("c", "b"), ("b", "c"), ("c", "c"), ("c", "d")]
    for graph in (nx.path_graph("abcd"), nx.MultiGraph(listed), named, listed):
        board = Board.from_graph(graph)
        assert (board, list(board.vertices.values())) == (path, list("abcd"))
    assert Board.from_graph(igraph.Graph(4, [(0, 1), (1, 2), (2, 3)])) == path
    laid_out = Board.from_graph([((1, 2), (0, 0)), ((0, 0), (1, 0))])
    assert (str(laid_out), laid_out.edges) == ("o##\no#o", ((0, 3), (0, 5)))
    assert laid_out.vertices == {cell: cell for cell in [(0, 0), (1, 0), (1, 2)]}
    for far in (-1, 5000):
        assert Board.from_graph([((0, 0), (far, far))]).rows == 1


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.DiGraph([(1, 2)]), "directed"),
        ([], "has 0 vertices"),
        ([(1, 2, 0.5)], "a list of pairs"),
        ({(0, 0): [(0, 1)], (0, 1): []}, "a list of pairs"),
        ([([1], [2])], "a list of pairs"),
    ],
)
def test_what_is_no_graph_is_refused(graph, message):
    with pytest.raises(InputError, match=message):
        Board.from_graph(graph)


@pytest.mark.parametrize("edges", [[(0, 1)], [(0, 3)], [(-1, 0)], [(0, 2.0)]])
def test_an_edge_joins_open_cells(edges):
    with pytest.raises(InputError, match="edges must"):
        Board(1, 3, b"o#o", edges=edges)


def test_any_graph_is_stored_and_read_back():
    for seed in range(40):
        board, *_ = any_graph(seed)
        assert Board.parse(stored(board)) == board


@pytest.mark.parametrize(
    "text",
    [
        "c a path\nc\n" + PATH.replace("2 3", "c the middle\n3 2"),
        "\ufeffMy graph\r\n" + PATH.replace("\n", " \r\n\r\n"),
        PATH.replace("\n", "\r").replace(" ", "\t"),
        PATH.replace(" ", ";").replace("\n", ";;\n"),
        "p edge 4 3\ne 1 2\ne 2 3\ne 3 4",
        "p col 4 6\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3",
        "p edge 4 3\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3",
    ],
)
def test_files_as_people_save_them(text):
    assert placebots.read(write("graph.txt", text)) == [Board.from_graph(nx.path_graph(4))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 3\n", "line 1: a graph begins with a line such as 'p ds"),
        (PATH.replace("3 4\n", ""), "says 3 edges, but there are 2"),
        (PATH.replace("1 2", "0 2"), "line 2: the edge 0 2 is outside the vertices 1 to 4"),
        (PATH.replace("1 2", "1 2 7"), "line 2: expected an edge"),
        (PATH + PATH, "line 5: expected an edge"),
        ("p edge 2 1\nn 1 5\ne 1 2", "line 2: 'n 1 5' weighs a vertex"),
        ("p hs 3 1\n1 2", "no undirected graph"),
        ("p ds 4", "expected 'p ds VERTICES EDGES'"),
        ("p ds 99999999999 1\n1 2", "the limits are 1 to 1,000,000 vertices"),
        ("c placebots cells o#o\n" + PATH, "do not fit 4 vertices"),
    ],
)
def test_a_broken_file(text, message):
    ran = cli("solve", write("bad.gr", text))
    assert (ran.exit_code, message in ran.stderr) == (2, True), ran.stderr


@pytest.mark.parametrize(
    "text",
    [
        "5 1 2 4.5",
        "5\n1\n2\n4.5\n",
        "weight\n5\n1\n2\n4.5\n",
        "vertex;weight\n4;4,5\n1;5\n2;1\n3;2\n",
        ",weight\n0,5\n1,1\n2,2\n3,4.5\n",
        ",0\n0,5\n1,1\n2,2\n3,4.5\n",
        "n 1 5\nn 2 1\nn 3 2\nn 4 4.5\n",
    ],
)
def test_weights_in_a_row_or_by_vertex(text):
    (rules,) = placebots.rules_for([Board.parse(PATH)], Rules(), write("weights", text))
    assert rules.to_dict()["weights"] == [[5, 1, 2, 4.5]]


def test_a_vertex_without_a_weight_is_refused():
    with pytest.raises(InputError, match="must number the vertices 1 to 4"):
        placebots.rules_for([Board.parse(PATH)], Rules(), write("weights", "1 5\n2 1\n2 2\n4 4"))
    with pytest.raises(InputError, match="their weights are missing"):
        placebots.rules_for([Board.parse(PATH)], Rules(), write("w", "node,w\n1,\n2,\n3,\n4,"))
    with pytest.raises(InputError, match="no value for the vertex 4"):
        Board.parse(PATH).table({1: 5, 2: 1, 3: 2})


@pytest.mark.parametrize(
    "text", ["2\n2\n3\n", "c objective 2\n2\nc the first\n3\n2", "\ufeffMine\r\n2;\r\n\r\n2 3\r\n"]
)
def test_a_solution_file_is_checked(text):
    files = write("path.gr", PATH), write("path.sol", text)
    ran = cli("check", *files, "--goal", "dominate")
    assert (ran.exit_code, ran.stdout) == (0, "case 1: 2 is proved optimal under goal dominate\n")
    plain = cli("check", *files)
    assert "robots at vertex 2 and vertex 3 see each other" in plain.stdout
    assert "--goal dominate asks for" in plain.stderr
    assert cli("check", *files, "--piece", "rook").exit_code == 2


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("1\n2", 1, "no robot guards vertex 4"),
        ("3\n1\n2\n3", 1, "3 is not optimal"),
        ("3\n2\n3", 2, "line 1: the first number must say how many vertices follow, which is 2"),
        ("2\n0\n3", 2, "line 2: expected a vertex from 1 to 4"),
        ("2\n3\nx", 2, "line 3: expected a vertex from 1 to 4"),
        ("2\n3\n3", 2, "line 3: the vertex 3 is listed twice"),
    ],
)
def test_a_wrong_solution_file(text, code, said):
    ran = cli("check", write("path.gr", PATH), write("path.sol", text), "--goal", "dominate")
    assert (ran.exit_code, said in ran.output) == (code, True), ran.output


def test_what_solve_writes_is_read_back():
    problem = write("star.gr", "p ds 4 3\n1 3\n2 3\n3 4\n"), "--goal", "dominate"
    ran = cli("solve", *problem, "--show", "--out", "a.sol", "--out", "a.csv")
    assert Path("a.sol").read_text() == "1\n3\n"
    assert "on the vertices 3" in ran.stderr
    for answer in ("a.sol", "a.csv", write("shown", ran.stdout)):
        assert cli("check", *problem, answer).exit_code == 0
        assert cli("solve", *problem, "--resume", answer).stdout == "Case :1\n1\n"
    assert cli("solve", write("map", "oo"), "--out", "map.sol").exit_code == 2


def test_every_formulation_count_and_export_agree_with_exhaustive_search():
    solvers = cycle(["cbc", "highs", "scip", "cpsat"])
    for seed in range(24):
        board, graph, rules = any_graph(seed)
        values = legal(board, graph, **rules)
        optimum, rules = best(values.values(), rules["goal"]), Rules(**rules)
        for name in ("blocks", "pairwise", "big-m", "cliques", "compact"):
            result = placebots.solve(board, f"{name}:{next(solvers)}", rules=rules)
            assert (result.proved, result.value) == (True, optimum), (seed, name)
        counted = placebots.count(board, rules=rules)
        assert counted.proved
        assert {*map(frozenset, counted.placements)} == {p for p in values if values[p] == optimum}
        placebots.export(board, "proof.vipr", rules=rules)
        assert Proof(Path("proof.vipr").read_text()).optimum == optimum


def test_relax_and_audit_name_vertices():
    file = write("triangle.gr", "p ds 4 3\n2 3\n3 4\n2 4\n")
    said = cli("relax", file, "--formulation", "pairwise", "--missing").output
    assert "3 of 4 vertices" in said and re.search(r"1\.5 +2 3 4\n", said)
    write("none.py", "def formulate(lp, x, problem):\n    lp += x[0, 2] <= 0")
    said += cli("audit", "none.py", "--on", file).output
    said += cli("solve", file, "-m", "none.py:branch-and-cut").output
    assert said.count("refuted by the legal placement 3\n") == 2 and "(0," not in said


def test_no_tool_speaks_of_sensors_lasers_or_pieces():
    file = write("petersen.gr", stored(Board.from_graph(nx.petersen_graph())))
    commands = [
        "solve --out a.svg",
        "solve --goal dominate --demand 5 --out b.svg",
        "solve -m kuhn",
        "explain --goal guard --out c.svg",
        "explain --goal cover --budget 2",
        "relax --missing --out d.svg",
        "compare -m flow:cbc",
        "verify",
        "export --out a.max",
    ]
    said = "".join(cli(*command.split(), file).output for command in commands)
    said += cli("audit", "pairwise", "--on", file).output
    pictures = "".join(Path(f"{name}.svg").read_text() for name in "abcd")
    assert not re.findall("(?i)sensor|laser|piece|rook|beam", said + pictures)
    assert "10 vertices and 15 edges" in said
    assert "LP bound 5" in said
    assert "2 robots watching 7 of 10 vertices" in said
    assert "<!-- 10 -->" in pictures  # a vertex's label


def test_a_picture_keeps_the_vertices_apart_and_the_edges_short():
    graph = nx.disjoint_union_all([nx.cycle_graph(12), nx.star_graph(5), nx.empty_graph(2)])
    spots = layout(Board.from_graph(graph))
    for one, other in combinations(graph, 2):
        assert 0.5 < math.dist(spots[one], spots[other]) < (2 if other in graph[one] else 99)


def example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["board"]


def test_the_examples_give_the_published_values():
    for side in range(2, 9):  # Nivasch and Lev, "Nonattacking queens on a triangle"
        assert placebots.solve(example("hexagons")(side)).value == (2 * side + 1) // 3
    for side, queens in {2: 1, 3: 4, 4: 7}.items():  # OEIS A068940
        assert placebots.solve(example("cube")(side)).value == queens
    corridor = Board.parse("ooooo\n####o\nooooo\no####\nooooo")  # a path of 17 cells
    for steps in (1, 2, 4, 8):
        posts = placebots.solve(example("walking")(corridor, steps), rules=Rules(goal="dominate"))
        assert posts.value == math.ceil(17 / (2 * steps + 1))


def test_constraints_on_a_graph():
    def total(lp, x, problem):
        for cell in problem.cells:
            lp += sum(x[other] for other in problem.sight[cell]) >= 1

    def cut(lp, x, problem):
        crosses = [lp.add_variable(f"crosses_{n}", cat="Binary") for n in range(len(problem.pairs))]
        for y, (one, other) in zip(crosses, problem.pairs, strict=True):
            lp += y <= x[one] + x[other]
            lp += y <= 2 - x[one] - x[other]
        lp.sense = pulp.LpMaximize
        lp += pulp.lpSum(crosses)

    for seed in range(6):
        graph = nx.connected_watts_strogatz_graph(8, 4 if seed % 2 else 2, 0.5, seed=seed)
        board = Board.from_graph(graph)
        subsets = [set(each) for size in range(9) for each in combinations(graph, size)]
        fewest = min(len(each) for each in subsets if all(each & set(graph[v]) for v in graph))
        largest = max(nx.cut_size(graph, each) for each in subsets)
        for goal, constrain, optimum in (("dominate", total, fewest), ("custom", cut, largest)):
            result = placebots.solve(board, rules=Rules(goal=goal, constraints=constrain))
            checked = placebots.check(board, result.to_dict())
            assert (checked.status, checked.value) == ("optimal", optimum)


def test_the_lines_of_a_graph_are_found_and_give_their_cuts():
    """Without sums of lines, thousands of nodes leave this open."""
    rooks = Board.from_graph(nx.cartesian_product(nx.complete_graph(9), nx.complete_graph(9)))
    assert list(map(len, Problem(rooks, Rules()).blocks)) == [9] * 18
    verdict, *_ = searched(Problem(rooks, Rules(goal="dominate")), nodes=20, backtracking="off")
    assert verdict.value == verdict.bound == 9


def test_rows_through_cliques_that_overlap(monkeypatch):
    monkeypatch.setattr("placebots.problem.sight.OVERLAP_COST", 1)
    used = 0
    for seed in range(12):
        rng = random.Random(seed)
        cells = [(0, vertex) for vertex in range(11)]
        graph = nx.compose_all(nx.complete_graph(rng.sample(cells, 5)) for _ in range(3))
        graph.add_nodes_from(cells)
        board = Board.from_graph(graph)
        rules = {"goal": ["dominate", "cover"][seed % 2], "budget": 6 - 3 * (seed % 2)}
        rules["demand"] = [[rng.randint(1, min(2, 1 + len(graph[cell]))) for cell in cells]]
        used += Problem(board, Rules(**rules)).visibility.has_long_blocks
        optimum = best(legal(board, graph, **rules).values(), rules["goal"])
        for method in ("branch-and-cut", "compact:highs"):
            result = placebots.solve(board, method, rules=Rules(**rules))
            assert (result.proved, result.value) == (True, optimum), seed
    assert used > 3


def test_only_dense_graphs_have_too_many_cliques():
    assert placebots.solve(Board.from_graph(nx.cycle_graph(201)), "cliques:highs").value == 100
    with pytest.raises(InputError, match="dense graphs have exponentially many"):
        placebots.solve(Board.from_graph(nx.gnp_random_graph(160, 0.6, 0)), "cliques:highs")


def test_a_first_bound_comes_from_disjoint_cliques():
    triangles = Board.from_graph(nx.ring_of_cliques(50, 3))
    bound, certificate = initial_heuristic(Problem(triangles, Rules())).bound()
    assert proved_bound(triangles, Rules(), certificate) == bound <= 75
