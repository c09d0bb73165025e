"""Prices on blocks, from the potentials of an optimal flow."""

import numpy as np

from placebots.graph.maxflow import network, priced_flow
from placebots.model.certificate import Prices, Row
from placebots.model.claim import Claim, Status
from placebots.problem import Problem


def find_prices(problem: Problem) -> Claim:
    graph = problem.graph
    net = network(problem)
    flow, potential = priced_flow(net)
    price = potential[:-1] - potential[-1]
    price[net.lefts :] *= -1
    priced = np.flatnonzero(price > 0)
    first, second = graph.directions
    heads = np.concatenate([np.asarray(graph.cell)[np.asarray(graph.start)[:-1]], graph.head])
    rows = [
        Row(first if block < net.lefts else second, divmod(head, problem.board.cols))
        for block, head in zip(priced.tolist(), heads[priced].tolist(), strict=True)
    ]
    unit = problem.gains.unit
    prices = list(enumerate(each * unit.numerator for each in price[priced].tolist()))
    return Claim(Status.OPTIMAL, net.placement(flow), Prices(unit.denominator, rows, prices))
