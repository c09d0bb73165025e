"""Sets of sites from which sensors see much the same, for the tree to split on.

To forbid one site changes nothing, since the LP moves its sensor to the next cell. To ask how many
sensors stand in a neighbourhood does.
"""

import numpy as np
from scipy.cluster import vq

from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.program import Program

PER_VIEW = (1, 3, 9)  # neighbourhoods on an area as large as the mean view, from coarse to fine
MOST_OF_A_KIND = 400
LEAST_SITES = 4  # in the mean
SEEN_IN_SAMPLE = 30  # cells that a site should see
LEAST_SAMPLE, MOST_SAMPLE = 256, 1000
DIMENSIONS = 64
SETTLED = 0.01  # a gain of k-means so small ends it


def neighbourhoods(program: Program, mean_view: float) -> Matrix:
    """A row of 1s for each. They are the clusters of k-means, for several k."""
    random = np.random.default_rng(0)
    views = program.problem.board.open_cells / mean_view
    prints = _fingerprints(program, int(SEEN_IN_SAMPLE * views), random)
    most = min(MOST_OF_A_KIND, program.cells // LEAST_SITES)
    groups = []
    for count in sorted({min(int(share * views), most) for share in PER_VIEW} - {0, 1}):
        first_centres = random.choice(prints, count, replace=False)
        labels, _ = vq.vq(prints, vq.kmeans(prints, first_centres, thresh=SETTLED)[0])
        groups += [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return program.incidence(groups)


def _fingerprints(program: Program, wanted: int, random: np.random.Generator) -> Array:
    """Each cell of a sample has a random vector. A site adds up those that it sees."""
    count = np.clip(wanted, LEAST_SAMPLE, MOST_SAMPLE)
    sample = random.permutation(program.demanding)[:count]
    watchers = program.watchers(sample)[0][:, : program.cells].astype(np.float32)
    prints = watchers.T @ random.standard_normal((len(sample), DIMENSIONS), np.float32)
    directions: Array = prints / np.linalg.norm(prints, axis=1, keepdims=True).clip(1e-9)
    return directions
