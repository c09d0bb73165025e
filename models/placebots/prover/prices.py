"""Prices on blocks, from shortest paths in the residual graph of an optimal flow."""

from dataclasses import dataclass

import numpy as np

from placebots.algorithms.maxflow import best_flow
from placebots.compiled import Buffer, kernel, zeros
from placebots.prover import Proof
from placebots.reduction.network import Array, Network, network
from placebots.reduction.problem import Problem, gains


@dataclass(frozen=True)
class Residual:
    """The moves that a flow allows, the cells' arcs first. Source and sink are the last node."""

    tail: Array
    head: Array
    cost: Array
    distance: Array  # no arc is a shortcut: distance[head] <= distance[tail] + cost


def find_prices(problem: Problem) -> Proof:
    net = network(problem)
    used = best_flow(net)
    distance = residual(net, used).distance
    height = distance[:-1] - distance[-1]
    height[net.lefts :] *= -1
    unit = gains(problem)[1]
    priced = [(b, p) for b, p in zip(problem.blocks, height.tolist(), strict=True) if p > 0]
    certificate = {
        "kind": "prices",
        "denominator": unit.denominator,
        "rows": [[block.direction, list(block[0])] for block, _ in priced],
        "prices": [[row, price * unit.numerator] for row, (_, price) in enumerate(priced)],
    }
    return Proof(certificate, net.placement(used))


def residual(net: Network, used: Array) -> Residual:
    """`used` must be optimal: a gainful cycle would have no shortest paths."""
    hub, blocks = len(net.room), np.arange(len(net.room))
    load = np.bincount(np.concatenate([net.tail[used], net.head[used]]), minlength=hub)
    left, spare, busy = blocks < net.lefts, load < net.room, load > 0
    fed, drained = blocks[np.where(left, spare, busy)], blocks[np.where(left, busy, spare)]
    tail = np.concatenate([np.where(used, net.head, net.tail), np.full(len(fed), hub), drained])
    head = np.concatenate([np.where(used, net.tail, net.head), fed, np.full(len(drained), hub)])
    cost = np.zeros(len(tail), np.int64)
    cost[: len(used)] = np.where(used, 1, -1) * (1 if net.gain is None else net.gain)
    order = np.argsort(tail, kind="stable")
    start = np.searchsorted(tail[order], np.arange(hub + 2))
    distance = zeros(hub + 1, "q")
    _shortest(start, head[order], cost[order], distance, zeros(hub + 1), zeros(hub + 1, "B"))
    return Residual(tail, head, cost, np.asarray(distance))


@kernel
def _shortest(
    start: Buffer, head: Buffer, cost: Buffer, distance: Buffer, ring: Buffer, queued: Buffer
) -> None:
    """Bellman–Ford with a queue, from all nodes at once."""
    nodes = len(distance)
    for node in range(nodes):
        ring[node], queued[node] = node, 1
    done, size = 0, nodes
    while done < size:
        node = ring[done % nodes]
        done += 1
        queued[node] = 0
        for arc in range(start[node], start[node + 1]):
            other = head[arc]
            if distance[node] + cost[arc] < distance[other]:
                distance[other] = distance[node] + cost[arc]
                if not queued[other]:
                    ring[size % nodes], queued[other] = other, 1
                    size += 1
