"""A program with the variables that a certificate defines."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from placebots.reduction.definitions import linking_rows
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program, Rows
from placebots.values.certificate import Definition


class DefiningProgram(Program):
    """They come last, gain nothing, and have two rows each."""

    def __init__(self, problem: Problem, definitions: Sequence[Definition]) -> None:
        super().__init__(problem)
        self.definitions = definitions
        defined = np.array([each.variable for each in definitions], np.int64)
        self.keys = np.concatenate([self.keys, defined])
        self.gains = np.concatenate([self.gains, 0 * defined])
        self.pinned = np.concatenate([self.pinned, np.zeros(len(defined), bool)])
        self.variables = len(self.keys)
        self._linking = []
        halves = zip(*map(linking_rows, definitions), strict=True)
        for kind, rows in zip(("define", "defined"), halves, strict=False):
            terms = [
                (row, key, each) for row, (form, _) in enumerate(rows) for key, each in form.items()
            ]
            row, key, coefficient = np.array(terms, np.int64).T
            places = row, np.searchsorted(self.keys, key)
            matrix = sparse.csr_array((coefficient, places), (len(rows), self.variables))
            matrix.eliminate_zeros()
            limits = np.array([limit for _, limit in rows], np.int64)
            self._linking.append(Rows(kind, defined, False, matrix, limits))

    @property
    def families(self) -> list[Rows]:
        return [*super().families, *self._linking]
