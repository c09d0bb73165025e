"""A contest solution to ZOJ 1654, with the fault that its argument names."""

import sys

FAULT = sys.argv[1]
sys.setrecursionlimit(10_000)
owner = {}


def solve(rows):
    walls = "#*" if FAULT == "grass" else "#"
    edges, columns = {}, {}
    for r, row in enumerate(rows):
        left = (r, -1)
        for c, symbol in enumerate(row):
            if symbol in walls:
                left, columns[c] = (r, c), r
            elif symbol == "o":
                edges.setdefault(left, []).append((c, columns.get(c)))

    def augment(left, seen, depth):
        for right in edges.get(left, ()):
            if right not in seen and depth <= {"greedy": 0, "depth": 100}.get(FAULT, depth):
                seen.add(right)
                if right not in owner or augment(owner[right], seen, depth + 1):
                    owner[right] = left
                    return True
        return False

    if FAULT != "state":
        owner.clear()
    return sum(augment(left, set(), 0) for left in list(edges)[: 1000 if FAULT == "room" else None])


words = iter(sys.stdin.read().split())
for case in range(1, int(next(words)) + 1):
    height, _ = int(next(words)), next(words)
    print(f"Case :{case}\n{solve([next(words) for _ in range(height)])}")
