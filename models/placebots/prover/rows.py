"""A program as the system that the search is given."""

import numpy as np
from scipy import sparse

from placebots.prover.missing_rows import SensorProgram
from placebots.reduction.arrays import Matrix
from placebots.reduction.program import Program
from placebots.search.system import System
from placebots.values.certificate import Clique, Row


def system_of(program: Program) -> System:
    """The rows come in the program's order: blocks, the goal's rows, then side constraints."""
    families = program.families
    matrix = _stacked([rows.direct for rows in families], program.variables)
    limits = np.concatenate([np.zeros(0, np.int64), *(rows.limits for rows in families)])
    if isinstance(program, SensorProgram) and (sums := program.neighbourhoods) is not None:
        matrix.resize(len(limits), program.variables + sums.shape[0])
        no_rows = np.full(sums.shape[0], -1)
        return System(program.gains, program.pinned, program.cells, matrix, limits, sums, no_rows)
    blocks = program.blocks
    if any(rows.through is not None for rows in families):
        through = [
            _empty(len(rows.limits), blocks.shape[0]) if rows.through is None else rows.through
            for rows in families
        ]
        matrix = sparse.hstack([matrix, _stacked(through, blocks.shape[0])], format="csr")
    block_row = np.full(blocks.shape[0], -1)
    if program.hit_rows:
        crowded = np.diff(blocks.indptr) > program.problem.rules.per_block
        block_row[crowded] = np.arange(crowded.sum())
    return System(program.gains, program.pinned, program.cells, matrix, limits, blocks, block_row)


def row_name(program: Program, number: int) -> Row | Clique:
    """How a certificate names a row of the program's system."""
    for family in program.families:
        if number < len(family.limits):
            break
        number -= len(family.limits)
    return program.name(family, number)


def _empty(rows: int, columns: int) -> Matrix:
    return sparse.csr_array((rows, columns), dtype=np.int64)


def _stacked(matrices: list[Matrix], columns: int) -> Matrix:
    return sparse.vstack([_empty(0, columns), *matrices], format="csr")
