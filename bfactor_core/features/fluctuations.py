"""Untrained estimates of how much each point moves: elastic networks and contact numbers."""

import numpy as np

from bfactor_core.compiled import kernel
from bfactor_core.errors import BFactorError
from bfactor_core.features import mwcg
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.chemistry import CARBON
from bfactor_core.structure.grid import Grid, close_pairs, make_grid, within_reach

MAX_MATRIX = 15_000  # rows of a dense matrix: 1.8 GB
WCN_REACH = 15.0


def gnm(xyz: Array, cutoff: float) -> Array:
    """Mean square fluctuations in the Gaussian network model (Bahar et al. 1997)."""
    i, j = _springs(xyz, cutoff, 1)
    kirchhoff = np.zeros((len(xyz), len(xyz)))
    kirchhoff[i, j] = kirchhoff[j, i] = -1
    np.fill_diagonal(kirchhoff, -kirchhoff.sum(axis=1))
    return _pseudo_inverse_diagonal(kirchhoff, _rigid_motions(xyz, i, j, rotations=False))


def anm(xyz: Array, cutoff: float) -> Array:
    """Mean square fluctuations over all modes of the anisotropic network model."""
    i, j = _springs(xyz, cutoff, 3)
    bond = xyz[j] - xyz[i]
    blocks = bond[:, :, None] * bond[:, None] / ((bond**2).sum(axis=1) + 1e-12)[:, None, None]
    hessian, every = np.zeros((len(xyz), 3, len(xyz), 3)), np.arange(len(xyz))
    hessian[i, :, j] = hessian[j, :, i] = -blocks
    hessian[every, :, every] = -hessian.sum(axis=2)
    motions = _rigid_motions(xyz, i, j, rotations=True)
    diagonal = _pseudo_inverse_diagonal(hessian.reshape(3 * len(xyz), -1), motions)
    return diagonal.reshape(-1, 3).sum(axis=1)


def pffri(xyz: Array, scale: float, power: float) -> Array:
    """The parameter-free flexibility index (Opron et al. 2014): one over a Lorentz kernel sum."""
    kernels, every = (("lorentz", scale, power),), np.arange(len(xyz))
    sums = mwcg.kernel_sums(xyz, np.full(len(xyz), CARBON), every, kernels)
    return 1 / (1 + sums[:, 0, 0])  # a point counts itself


def weighted_contacts(xyz: Array, surroundings: Array) -> Array:
    """The sum of 1/r² over the `surroundings` within 15 Å of each point, itself left out."""
    sums, found, squared = np.zeros(len(xyz)), np.empty(8192, np.int32), np.empty(8192, np.float32)
    _sum_inverse_squares(
        xyz.astype(np.float32), make_grid(surroundings, WCN_REACH), found, squared, sums
    )
    return sums


def blur(values: Array, xyz: Array, width: float) -> Array:
    """A Gaussian average over nearby points."""
    i, j, squared = close_pairs(xyz, xyz, 3 * width)
    weight = np.exp(-squared / (2 * width**2))
    return np.bincount(i, weight * values[j]) / np.bincount(i, weight)


@kernel
def _sum_inverse_squares(xyz: Array, grid: Grid, found: Array, squared: Array, sums: Array) -> None:
    for point in range(len(xyz)):
        total = np.float32(0)
        count = within_reach(grid, xyz[point, 0], xyz[point, 1], xyz[point, 2], found, squared)
        for place in range(count):
            total += np.float32(squared[place] > 0.64) / max(squared[place], np.float32(0.64))
        sums[point] = total


def _springs(xyz: Array, cutoff: float, rows_each: int) -> Array:
    if len(xyz) * rows_each > MAX_MATRIX:
        raise BFactorError(
            f"{len(xyz):,} residues is over this model's limit of {MAX_MATRIX // rows_each:,}; "
            "the graph model has no such limit"
        )
    i, j, _ = close_pairs(xyz, xyz, cutoff)
    return np.stack([i, j])[:, i < j]


def _rigid_motions(xyz: Array, i: Array, j: Array, rotations: bool) -> Array:
    """Orthonormal columns: the motions of each connected piece that stretch no spring."""
    from scipy.linalg import orth
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, piece = connected_components(coo_array((np.ones(len(i)), (i, j)), (len(xyz),) * 2))
    members = piece[:, None] == np.arange(count)
    if not rotations:
        return members / np.sqrt(members.sum(axis=0))
    shifts = np.broadcast_to(np.eye(3), (len(xyz), 3, 3))
    motions = np.concatenate([shifts, np.cross((xyz - xyz.mean(axis=0))[:, None], shifts)], axis=2)
    return np.hstack(
        [orth((motions * inside[:, None, None]).reshape(-1, 6)) for inside in members.T]
    )


def _pseudo_inverse_diagonal(matrix: Array, null: Array) -> Array:
    """With the null space filled in, a Cholesky inverse does it, far faster than eigenvectors."""
    from scipy.linalg import blas, eigh, lapack

    original = matrix.copy() if len(matrix) <= 6000 else None
    filled = blas.dsyrk(1.0, null, 1.0, matrix.T, lower=True, overwrite_c=True)
    factor, failed = lapack.dpotrf(filled, lower=True, overwrite_a=True)
    if not failed and np.diagonal(factor).min() > 1e-3:
        inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        return np.einsum("ij,ij->j", inverse, inverse) - (null**2).sum(axis=1)
    # A loosely held tail adds motions that cost nothing. They are left out, as ProDy does.
    if original is None:
        raise BFactorError("the elastic network has loose parts and is too large to decompose")
    values, vectors = eigh(original, overwrite_a=True, driver="evd")
    return (vectors[:, values > 1e-6] ** 2 / values[values > 1e-6]).sum(axis=1)
