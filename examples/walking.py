"""The fewest posts, so that each open cell is a short walk from one: walking.py MAP STEPS"""

import sys

import networkx as nx

import placebots


def board(plan, steps):
    floor = nx.grid_2d_graph(plan.rows, plan.cols).subgraph(plan.vertices)
    return placebots.Board.from_graph(nx.power(floor, steps))


if __name__ == "__main__":
    plan = placebots.read(sys.argv[1])[0]
    result = placebots.solve(board(plan, int(sys.argv[2])), rules=placebots.Rules(goal="dominate"))
    print(result.value, result.status, result.placement)
