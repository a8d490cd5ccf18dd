"""Find the points near a point, at a cost that doesn't grow with the structure."""

from typing import NamedTuple

import numpy as np

from bfactor_core.compiled import kernel
from bfactor_core.errors import BFactorError
from bfactor_core.structure.atoms import Array

MAX_NEIGHBOURS = 4096
_BITS = 21
_OFFSET = 1 << (_BITS - 1)


class Grid(NamedTuple):
    """Points sorted into square columns along z. Empty space takes no memory."""

    keys: Array
    order: Array
    xyz: Array  # in sorted order
    reach: float


def make_grid(xyz: Array, reach: float) -> Grid:
    cell = np.floor(xyz / np.array([reach, reach, 1.0])).astype(np.int64) + _OFFSET
    keys = (cell[:, 0] << 2 * _BITS) + (cell[:, 1] << _BITS) + cell[:, 2]
    order = np.argsort(keys)
    return Grid(keys[order], order, xyz.take(order, axis=0).astype(np.float32), float(reach))


def close_pairs(first: Array, second: Array, reach: float) -> tuple[Array, Array, Array]:
    """The rows in `first` and `second` of each pair within reach, and its squared distance."""
    origin = first.mean(axis=0) if len(first) else 0
    points, grid = (first - origin).astype(np.float32), make_grid(second - origin, reach)
    counts, room = np.empty(len(first), np.int64), 64 * len(first)
    while True:
        found, squared = np.empty(room + 1, np.int32), np.empty(room + 1, np.float32)
        if (total := _list_pairs(points, grid, counts, found, squared)) <= room:
            pairs = np.repeat(np.arange(len(first)), counts), found[:total].astype(np.int64)
            return *pairs, squared[:total]
        if room >= MAX_NEIGHBOURS * len(first):
            raise BFactorError(
                f"the atoms are too crowded: over {MAX_NEIGHBOURS:,} neighbours each"
            )
        room *= 4


def count_near(first: Array, second: Array, reach: float) -> Array:
    """How many of `second` lie within reach of each of `first`."""
    return np.bincount(close_pairs(first, second, reach)[0], minlength=len(first))


@kernel
def _list_pairs(points: Array, grid: Grid, counts: Array, found: Array, squared: Array) -> int:
    total = 0
    for row in range(len(points)):
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        counts[row] = within_reach(grid, x, y, z, found[total:], squared[total:])
        total += counts[row]
    return total


@kernel
def within_reach(grid: Grid, x: float, y: float, z: float, found: Array, squared: Array) -> int:
    """Fill `found` and their `squared` distances, as far as there is room. Returns the count."""
    keys, order, xyz, reach = grid
    column_x, column_y = int(np.floor(x / reach)), int(np.floor(y / reach))
    limit = np.float32(reach * reach)
    count = 0
    for near_x in range(column_x - 1, column_x + 2):
        for near_y in range(column_y - 1, column_y + 2):
            gap_x = max(near_x * reach - x, x - (near_x + 1) * reach, 0.0)
            gap_y = max(near_y * reach - y, y - (near_y + 1) * reach, 0.0)
            spare = reach * reach - gap_x * gap_x - gap_y * gap_y
            if spare <= 0:
                continue
            base = ((near_x + _OFFSET) << 2 * _BITS) + ((near_y + _OFFSET) << _BITS) + _OFFSET
            lowest = base + int(np.floor(z - np.sqrt(spare)))
            highest = base + int(np.floor(z + np.sqrt(spare)))
            low, high = 0, len(keys)
            while low < high:
                middle = (low + high) >> 1
                if keys[middle] < lowest:
                    low = middle + 1
                else:
                    high = middle
            while low < len(keys) and keys[low] <= highest and count < len(found):
                place = np.uint64(low)
                dx, dy, dz = xyz[place, 0] - x, xyz[place, 1] - y, xyz[place, 2] - z
                distance = dx * dx + dy * dy + dz * dz
                found[np.uint64(count)], squared[np.uint64(count)] = order[place], distance
                count += distance < limit
                low += 1
    return count
