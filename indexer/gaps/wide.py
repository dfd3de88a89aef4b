"""Exact values for the supports that are too large for a float64."""

import math

import numpy as np

from indexer.base.run import Run
from indexer.gaps import sparse
from indexer.gaps.piece import EXACT_BELOW, Extensions, Piece, Request


def exact_wide_supports(piece: Piece, request: Request, counted: Extensions, run: Run, memory: int) -> dict[int, int]:
    """By row of `counted`. They are counted again modulo several numbers, and joined by Chinese remaindering."""
    rows = np.flatnonzero(counted.supports >= EXACT_BELOW)
    if not len(rows):
        return {}
    parents, parent_of = np.unique(counted.parents[rows], return_inverse=True)
    wanted = parent_of.astype(np.int64) << 32 | counted.symbols[rows]
    exact, product, modulus = np.zeros(len(rows), object), 1, 1 << 32
    while product < 2 * float(counted.supports.max()):
        modulus = next(smaller for smaller in range(modulus - 1, 1, -1) if math.gcd(smaller, product) == 1)
        parts = sparse.count(piece, request.rows(parents), run, memory, modulus=modulus)
        keys = np.concatenate([part.parents.astype(np.int64) << 32 | part.symbols for part in parts])
        order = np.argsort(keys)
        residues = np.concatenate([part.supports for part in parts])[order[np.searchsorted(keys[order], wanted)]]
        exact += product * ((residues.astype(np.int64).astype(object) - exact) * pow(product, -1, modulus) % modulus)
        product *= modulus
    return dict(zip(rows.tolist(), exact.tolist(), strict=True))
