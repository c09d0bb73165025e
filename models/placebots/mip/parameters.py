"""The solver's parameters: those that a user sets, and the tuning of each component.

*Work* is deterministic time, as `Limits.work` counts it. Tolerances that are compiled into a kernel
stand beside that kernel. This module loads no solver.
"""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Parameters:
    """What a user may set."""

    cuts: frozenset[str] | None = None  # the names of the separators to use; None for all
    heuristics: frozenset[str] | None = None
    nodes: int | None = None  # beyond the roots
    symmetry: bool = True
    backtracking: bool = True
    bare: bool = False  # no initial bound, and no separator or heuristic that is not named

    def uses_separator(self, name: str) -> bool:
        return not self.bare if self.cuts is None else name in self.cuts

    def uses_heuristic(self, name: str) -> bool:
        return not self.bare if self.heuristics is None else name in self.heuristics


class Scheduling(NamedTuple):
    """How trees, PDHG and heuristics share the time."""

    small: int = 2_000  # variables; a larger system also runs PDHG
    max_tree_variables: int = 25_000  # a larger component gets no tree
    time_slice: float = 0.1  # work
    tree_trial: float = 1.5  # seconds in which a large tree has a full share even if behind
    trial_before_costly_cuts: float = 0.6  # work that PDHG gives to the large trees
    close_gap: float = 0.05  # relative; with a wider gap, costly cuts beat the trees
    min_pdhg_iterations: int = 300  # before PDHG gives way to trees that lead
    heuristic_seconds: float = 8.0  # in which local search finds nearly all that it will
    minor_share: float = 0.2
    first_heuristic_work: float = 2e-5  # in a small component, per cell
    heuristic_share: float = 0.25  # of a small component's work
    heuristic_patience: float = 1e-8  # their work there, times the cube of its cells, until:
    late_heuristic_share: float = 0.05
    work_per_stored_node: float = 1e-3  # what a tree is taken to have cost, if it is continued
    seconds_per_term: float = 1.2e-6  # to write, send and check a certificate
    terms_per_row: int = 30  # what citing a row costs


class TreeSearch(NamedTuple):
    """Node processing and branching."""

    node_work: float = 1e-4
    max_node_rounds: int = 6  # of separation
    min_fixed_share: float = 0.2  # of the free variables, for reduced-cost fixing
    unproved_work: float = 2.0  # the root may use unproved user cuts for so long
    strong_branching_batches: int = 16
    max_idle_terms: int = 500_000  # in the cut pool, before cuts age out
    terms_per_step: int = 3  # in a certificate, besides duals and variables


class Symmetry(NamedTuple):
    """Finding the symmetries, and listing the elements of their group."""

    max_variables: int = 2_000
    max_nonzeros: int = 1_000_000  # about, with sums expanded
    max_work: float = 0.06  # of the search for generators
    elements_per_orbit: int = 200  # for each variable of the largest; enough for queens on a torus
    max_entries: int = 60_000_000  # of all elements together
    strong_branching_batches: int = 2  # in a large group, where most candidates are alike
    max_word: int = 100  # generators in one element


class Backtracking(NamedTuple):
    """The search with no LP, and the choice between the two."""

    max_variables: int = 1_000  # and ten times as many rows
    max_packings: int = 8
    max_steps: int = 4_000_000  # twice those of one leaf
    max_solutions: int = 4_096  # of one leaf
    leaf_work: float = 0.2  # a larger subtree is split
    check_share: float = 0.8  # the verifier's time, beside the search's
    first_review: float = 0.004  # of the LP's work, and so much more for each pair of variables:
    first_review_per_pair: float = 3e-7
    review_growth: float = 1.25
    probes: int = 48  # for an estimate, at the least
    probing_share: float = 0.02
    hopeless: float = 1e6  # work
    caution: float = 2  # an estimate counts so many times, for the check and since most are low
    trust: float = 20  # the LP is taken to need at most so many times what it has taken
    overrun: float = 4  # backtracking hands back once it needs so many times that
    dive_nodes: int = 3  # an attempt at an LP's node may take the work of so many
    dive_share: float = 0.02  # of the LP's work, for attempts that fail
    dive_min_nodes_left: int = 10**6


class LpSolving(NamedTuple):
    """Which LP solver takes a system, and the limits of each."""

    max_basis: int = 1000  # past it, HiGHS's sparse factors beat an explicit inverse
    max_cost: int = 10_000  # larger ones need HiGHS's care for rounding errors
    perturbation: float = 1e-7  # of the costs, against stalling
    probe_pivots: int = 12  # of strong branching, at the least
    cells_per_probe_pivot: int = 20
    pivots_per_call: int = 1000
    stall_pivots: int = 30  # per variable, after which an LP has failed
    highs_probe_pivots: int = 100
    highs_pivots_per_call: int = 4000
    # Costs are scaled down only this far, so that the least stay above HiGHS's tolerances.
    median_cost: float = 1e3
    largest_cost: float = 1e7
    refined_gap: float = 1e-3  # of the scale; a node so near its cutoff gets iterative refinement
    refined_clip: float = 0.1  # of the scale; larger duals are taken as settled
    refined_denominator: int = 10**6
    tie_break: float = 2e-6  # added to the incumbent's costs
    many_rows: int = 1500  # with more, idle model rows leave the LP too
    many_rows_per_sum: float = 2.2


class FirstOrder(NamedTuple):
    """PDHG."""

    min_iterations: int = 600
    min_improvement: float = 0.1  # of the objective scale
    restart_share: float = 0.3  # of all iterations so far
    scalings: tuple[float, ...] = (0.8, 0.95, 1.05, 0.99, 1.01, 0.998)  # of the duals
    advances_per_round: int = 6  # of separation
    stall_share: float = 0.02  # of the cuts' total improvement


class Separation(NamedTuple):
    """Cut selection, row aging, and how many rounds a node gets."""

    min_efficacy: float = 0.02  # violation per unit norm
    max_parallelism: float = 0.7  # the cosine between two cuts of one round
    pool_violation: float = 0.05  # for a pooled row to return to the LP
    pool_rows_per_round: int = 200
    max_age: int = 2  # rounds for which a row may be basic
    tight_aging: float = 0.34  # of a round, for a basic row that is tight
    min_dropped: int = 10  # dropping rows costs HiGHS a new factorisation
    max_root_rounds: int = 60
    interpreted_rounds: int = 4  # for each separator whose kernel is not compiled yet
    stall_rounds: int = 3
    large_stall_rounds: int = 6  # in a large system, where a node costs as much as a round
    stall_share: float = 0.03  # of the gap, which that many rounds must close
    costly_share: float = 0.1  # of costly cuts' total improvement, for each round
    tiny_gap: float = 0.01  # any cut may close it, so separation goes on
    narrow_gap: float = 1.5  # objective scales; branching closes it sooner than costly cuts
    unknown_gap: float = 2.0  # objective scales, while there is no incumbent
    trial_rounds: int = 5  # below the root, to learn what a round brings
    memory: int = 50  # observations in a running mean
    max_levels: int = 8  # of a subtree, in an estimate of its size


class Separators(NamedTuple):
    """Limits of the single separators."""

    clique_max_cells: int = 30_000  # the conflict graph takes a bit per pair
    clique_max_conflicts: int = 8_000_000
    zerohalf_max_nonzeros: int = 3_000_000  # with sums expanded
    zerohalf_skip_share: float = 0.05  # other cuts per variable that make it needless
    zerohalf_cuts_per_variable: float = 0.08
    zerohalf_max_slack: float = 0.4
    zerohalf_max_coefficient: int = 3
    zerohalf_max_rows: int = 20_000
    zerohalf_candidates: int = 600
    line_min_violation: float = 0.05
    rectangle_min_violation: float = 0.01  # as a share of a · b
    rectangle_seeds: float = 2.0  # per block and round
    rectangle_repeats: int = 2  # a crossing in so many rectangles seeds no more
    rectangle_min_work: float = 0.05  # of one round
    rectangle_work_per_crossing: float = 1.5e-6
    rectangle_free_terms: int = 10_000  # the size of a proof that is always accepted
    rectangle_terms_per_robot: int = 40_000  # and more, per robot of violation


class SubMips(NamedTuple):
    """Sub-MIPs, which prove tile cuts and user cuts."""

    max_nodes: int = 2000
    heuristic_work: float = 1e-5  # per cell
    max_widenings: int = 3  # of the neighbourhood of a user cut
    max_variables: int = 2_000  # of a widened neighbourhood
    nodes_without_cuts: int = 60  # of a first attempt
    usual_nonzeros: int = 2_000  # a sub-MIP with more gets fewer nodes
    tile_sizes: tuple[int, ...] = (72, 220)  # rows; the next is tried when one fails
    tile_columns_per_row: int = 8
    tile_longest_row: int = 150
    min_tiles: int = 3  # a system with room for fewer is better branched on
    tile_min_cohesion: float = 0.6  # the mean share of a row's neighbours in its tile
    tile_max_failures: int = 30  # in a row, to grow so cohesive a tile
    tile_membership: float = 0.7  # the share of a cut that must lie in a tile
    tile_max_coefficient: int = 120
    tile_min_violation: float = 0.02  # as a share of that
    tile_round_violation: float = 0.5  # likewise; with so much, no larger size is tried
    tile_easy_branchings: int = 100  # with more in one tile, no larger size is tried
    tile_round_work: float = 4.0
    tile_patience: float = 0.25  # work without finding a cut
    tile_work: float = 60.0  # divided by its size: a large tile helps only if easy


class LocalSearch(NamedTuple):
    """The primal heuristics. Their steps count the entries that the kernels read."""

    round_work: float = 2e-5  # besides its steps
    work_per_step: float = 4e-9
    greedy_share: float = 0.95  # a sweep takes each cell so close to the best score
    greedy_reward_share: float = 0.995
    rounding_offset: float = 0.01  # added to each LP value
    # Temperatures are in units of the objective scale. A longer cooling starts warmer.
    cold: float = 0.07
    warm: float = 0.14
    hot: float = 0.25
    warmer_per_doubling: float = 0.02
    annealing_steps: int = 600  # of the first cooling, per cell
    cooling_growth: int = 2
    relocation_hot: float = 0.8
    relocation_cold: float = 0.15
    relocation_steps: int = 200  # of the first cooling, per cell
    walk_steps: int = 10_000  # of a random walk, between two samples
    walk_temperature: float = 0.3
    lns_min_robots: int = 60  # in a neighbourhood
    lns_max_robots: int = 300
    lns_setup_steps: int = 500_000
    lns_steps_per_cell: int = 1000
    lns_steps_per_robot: int = 20_000
    lns_growth: float = 0.3  # freeing each robot once takes this share of all steps
    lns_max_steps: int = 50_000_000  # of one neighbourhood, which ignores the clock
    lns_stages: int = 16  # of a cooling
    lns_delay: int = 2000  # steps per cell that the other heuristics take first
    lns_dense_row: float = 0.25  # a row with this share of the cells links no neighbours


class Parallelism(NamedTuple):
    """The parallel tree search."""

    local_seconds: float = 0.5  # of a task
    cluster_seconds: float = 1.0
    ramp_up_work: float = 1.5  # of a tree, before which workers cost more than they bring
    max_task_nodes: int = 24  # open nodes in one task
    max_stretch: int = 4  # tasks get longer as their tree grows older
    stretch_per_work: float = 0.2
    max_overrun: float = 6  # a task may take so many times its seconds to branch once
    bytes_per_second: float = 2e6  # a task lasts so long that sending its system costs little
    heuristic_share: float = 0.05  # of a task's work
    heuristic_period: float = 0.2  # work
    max_heuristic_tasks: int = 16  # more would find the same solutions
    pause: float = 0.02  # seconds, while workers hold all open nodes
    waiting_share: float = 0.03  # of the work, per worker; with more, it takes nodes back
    patience: float = 10.0  # seconds, after which an idle search takes a task back
    max_failures: int = 3  # in a row, after which the search goes on alone
    scheduler_patience: float = 3.0  # seconds for a cluster's scheduler to answer


SCHEDULE = Scheduling()
TREE = TreeSearch()
SYMMETRY = Symmetry()
BACKTRACKING = Backtracking()
LP = LpSolving()
PDHG = FirstOrder()
SEPARATION = Separation()
CUTS = Separators()
SUBMIP = SubMips()
HEURISTIC = LocalSearch()
PARALLEL = Parallelism()
