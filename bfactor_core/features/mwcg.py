"""Multiscale weighted coloured graphs (Bramer and Wei 2018): kernel sums over all atom pairs.

The kernels have long tails, so there is no cutoff. The table's three are summed directly. For an
image's 240, one pass sorts each atom's squared distances into narrow bins and keeps four moments
a bin. A kernel is a cubic within a bin, so a matrix product then gives every kernel's sum.
"""

from functools import cache

import numpy as np

from bfactor_core.compiled import kernel
from bfactor_core.errors import BFactorError
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.chemistry import CARBON, NITROGEN, OXYGEN

MAX_ATOMS = 200_000  # the cost is quadratic
ELEMENTS = {"C": CARBON, "N": NITROGEN, "O": OXYGEN}
SCALES = (1, 2, 3, 4, 5, 10, 15, 20)
POWERS = (2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 8, 9, 10, 11)
RIGIDITY_KERNELS = (("lorentz", 16, 3), ("lorentz", 2, 1), ("exponential", 31, 1))
_CUBIC_SCALE, _LINEAR_SCALE, _DECAY_SCALE = (scale for _, scale, _ in RIGIDITY_KERNELS)
IMAGE_KERNELS = tuple(
    (form, scale, power)
    for scale in SCALES
    for form in ("exponential", "lorentz")
    for power in POWERS
)
IMAGE_SHAPE = (len(SCALES), 2 * len(POWERS), len(ELEMENTS))

Kernel = tuple[str, float, float]  # form, η, and κ or ν

# A bin is named by the leading bits of a float32: 16 bins for each doubling.
_SHIFT = 19
_FIRST_BIN = int(np.float32(2**-4).view(np.int32)) >> _SHIFT
_BINS = 16 * 42
_MOMENTS = 4
_CHUNK = 64

f32 = np.float32


def kernel_values(kernel: Kernel, distance: Array) -> Array:
    form, scale, power = kernel
    reduced = (distance / scale) ** power
    return np.exp(-reduced) if form == "exponential" else 1 / (1 + reduced)


@cache
def _cubics(kernels: tuple[Kernel, ...]) -> Array:
    """(bins * moments, kernels): each kernel's polynomial in the position within each bin."""
    edges = ((np.arange(_BINS + 1) + _FIRST_BIN) << _SHIFT).astype(np.int32).view(np.float32)
    nodes = np.cos(np.pi * (np.arange(_MOMENTS) + 0.5) / _MOMENTS) / 2
    distance = np.sqrt(edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 0.5))
    values = np.stack([kernel_values(each, distance) for each in kernels], axis=2)
    cubics = np.linalg.inv(np.vander(nodes, increasing=True)) @ values
    cubics[np.abs(cubics) < 1e-25] = 0  # subnormal numbers are slow
    return cubics.reshape(-1, len(kernels)).astype(np.float32)


def rigidity_sums(xyz: Array, element: Array, atoms: Array) -> tuple[Array, Array]:
    """As `kernel_sums` of `RIGIDITY_KERNELS`, about three times faster.

    Also (atoms, 2): how many other atoms of any element lie within 3 Å and within 5 Å.
    """
    points, colour = _points(xyz, element)
    order = np.argsort(colour, kind="stable")
    start = np.searchsorted(colour[order], np.arange(5))
    sums = np.empty((len(atoms), 4, len(RIGIDITY_KERNELS) + 2), np.float32)
    _sum_rigidities(points.take(atoms, 1), points.take(order, 1), start, sums)
    sums[np.arange(len(atoms)), colour[atoms]] -= 1  # an atom isn't its own neighbour
    return np.maximum(sums[:, :3, :3].transpose(0, 2, 1), 0), sums[:, :, 3:].sum(axis=1).astype(int)


def kernel_sums(xyz: Array, element: Array, atoms: Array, kernels: tuple[Kernel, ...]) -> Array:
    """For `atoms`, the sums over every other C, N and O atom: (atoms, kernels, 3)."""
    points, colour = _points(xyz, element)
    widest = np.float32(1.001 * (np.ptp(points, axis=1) ** 2).sum() + 1)
    bins = (int(widest.view(np.int32)) >> _SHIFT) - _FIRST_BIN + 1
    cubics, offsets = _cubics(kernels)[: bins * _MOMENTS], colour.astype(np.int32) * bins
    sums = np.empty((len(atoms), len(kernels), 3), np.float32)
    places, positions = np.empty(len(xyz), np.uint32), np.empty(len(xyz), np.float32)
    for start in range(0, len(atoms), _CHUNK):
        part = slice(start, start + _CHUNK)
        moments = np.zeros((len(atoms[part]), 4 * bins, _MOMENTS), np.float32)
        _fill_bins(points, offsets, atoms[part], places, positions, moments)
        by_colour = moments.reshape(len(moments), 4, -1).transpose(1, 0, 2)[:3]
        sums[part] = (by_colour @ cubics).transpose(1, 2, 0)
    return np.maximum(sums, 0)


def _points(xyz: Array, element: Array) -> tuple[Array, Array]:
    """(3, atoms) centred coordinates, and each atom's place in `ELEMENTS`, or 3."""
    check_size(len(xyz))
    colour = np.select([element == number for number in ELEMENTS.values()], range(3), 3)
    return np.ascontiguousarray((xyz - xyz.mean(axis=0)).T, np.float32), colour.astype(np.uint8)


def check_size(atoms: int) -> None:
    if atoms > MAX_ATOMS:
        raise BFactorError(
            f"{atoms:,} points is over the limit of {MAX_ATOMS:,} for all-pair sums; "
            "the graph model has no such limit"
        )


@kernel
def _sum_rigidities(centres: Array, points: Array, start: Array, sums: Array) -> None:
    for row in range(len(sums)):
        x, y, z = centres[0, row], centres[1, row], centres[2, row]
        for colour in range(len(start) - 1):
            cubic = linear = exponential = short = medium = f32(0)
            for other in range(np.uint64(start[colour]), np.uint64(start[colour + 1])):
                dx, dy, dz = points[0, other] - x, points[1, other] - y, points[2, other] - z
                squared = dx * dx + dy * dy + dz * dz
                distance = np.sqrt(squared)
                cubic += f32(_CUBIC_SCALE**3) / (f32(_CUBIC_SCALE**3) + squared * distance)
                linear += f32(_LINEAR_SCALE) / (f32(_LINEAR_SCALE) + distance)
                exponential += _decay(distance * f32(1 / _DECAY_SCALE))
                short += f32(1) if squared < f32(9) else f32(0)
                medium += f32(1) if squared < f32(25) else f32(0)
            totals = (cubic, linear, exponential, short, medium)
            for column in range(len(totals)):
                sums[row, colour, column] = totals[column]


@kernel
def _decay(x: float) -> float:
    """exp(-x) to 1e-6, as the eighth power of a Padé form, because `exp` can't run on vectors."""
    u = min(x, f32(20)) * f32(1 / 8)
    even, odd = f32(120) + f32(12) * u * u, u * (f32(60) + u * u)
    value = (even - odd) / (even + odd)
    for _ in range(3):
        value *= value
    return value


@kernel
def _fill_bins(
    points: Array, offsets: Array, atoms: Array, places: Array, positions: Array, moments: Array
) -> None:
    for row in range(len(atoms)):
        atom, own = atoms[row], moments[row]
        x, y, z = points[0, atom], points[1, atom], points[2, atom]
        for other in range(np.uint64(len(places))):
            dx, dy, dz = points[0, other] - x, points[1, other] - y, points[2, other] - z
            bits = f32(max(dx * dx + dy * dy + dz * dz, f32(2**-4))).view(np.int32)
            places[other] = (bits >> _SHIFT) - _FIRST_BIN + offsets[other]
            positions[other] = f32(np.int32(bits & (2**_SHIFT - 1))) * f32(2.0**-_SHIFT) - f32(0.5)
        places[atom] = len(own) - 1  # among the other elements, which aren't used
        for other in range(np.uint64(len(places))):
            place, t = places[other], positions[other]
            own[place, 0] += f32(1)
            own[place, 1] += t
            own[place, 2] += t * t
            own[place, 3] += t * t * t
