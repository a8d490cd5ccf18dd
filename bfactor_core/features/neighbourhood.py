"""One compiled pass over each residue's surroundings, at a cost linear in atoms.

Atoms see atoms to 7.5 Å, and residues see beads to 18 Å. Every weight falls smoothly to zero, so
the sums are continuous in the coordinates and no tie between distances can change them.
"""

from typing import Any, NamedTuple

import numpy as np

from bfactor_core.compiled import kernel
from bfactor_core.structure import chemistry
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.chemistry import CB, NITROGEN, OXYGEN, SELENIUM, SULFUR
from bfactor_core.structure.grid import Grid, within_reach
from bfactor_core.structure.lattice import REACH, Beads, moved, operator_of
from bfactor_core.structure.protein import Protein

NEIGHBOURS = 20
EDGE_REACH = 14.0
ATOM_REACH = 7.5
CONTACT_REACH = 5.0
_ATOM_SHELLS = (2.75, 3.2, 3.7, 4.3, 5.1, 6.2, ATOM_REACH)
_BEAD_SHELLS = (5.0, 8.0, 10.5, 13.0, 15.5, REACH)
SHELLS, BEAD_SHELLS = len(_ATOM_SHELLS), len(_BEAD_SHELLS)  # the last is discarded

# Colours of the atom histogram. MATE counts an atom a second time.
ADJACENT, APOLAR, AMINE, OXY, LIGAND, MATE = range(6)
COLOURS = 6
# Sums over an atom's contacts.
METAL, COVALENT, SULFUROUS, OTHER_CHAIN, BACKBONE, LOCAL = range(6)
TALLIES = 6
# Sums over the atom pairs of an edge. The first four are by backbone and side chain.
DONATES, ACCEPTS, POLAR, CROSSLINK = range(4, 8)
EDGE_TALLIES = 8

_ROOM = 4096  # several times the neighbours that real matter has
# Working lists. In one record, the compiler can see that they don't overlap.
_LISTS = np.dtype(
    [(name, np.int32, _ROOM + 16) for name in (
        "bead", "bead_edge", "nearest",  # of the beads near a residue
        "atom_flags", "atom_edge", "is_near",  # of the atoms near a residue
        "atom", "flags", "shell", "touching",  # of the points near one point
    )]
    + [(name, np.float32, _ROOM + 16) for name in (
        "bead_squared", "nearest_squared",
        "atom_x", "atom_y", "atom_z",
        "x", "y", "z", "distance", "inner", "outer",
    )]
)  # fmt: skip
_IS_METAL = chemistry.METALS

f32 = np.float32


# An atom's flags: its element in eight bits, then what it is to the residue, then its colour.
_IS_MATE, _IS_BACKBONE, _IS_OTHER_CHAIN, _IS_LOCAL = (1 << bit for bit in range(8, 12))
_COLOUR_SHIFT = 12
_COLOUR_BITS = 7 << _COLOUR_SHIFT


class Labels(NamedTuple):
    flags: Array  # (atoms,), protein then ligand
    slot: Array  # (protein atoms,)
    chain: Array  # (residues,)
    stretch: Array  # (residues,), the unbroken piece of chain


class Sums(NamedTuple):
    """For `a` atoms in `r` residues with `k` edges each."""

    histogram: Array  # (a, COLOURS, SHELLS)
    tally: Array  # (a, TALLIES)
    moments: Array  # (a, 14): weight and direction near and far, then the stiffness tensor
    bead_histogram: Array  # (r, 3, BEAD_SHELLS): own protein, ligand, mate
    bead_moments: Array  # (r, 3, 4): weight and direction near, far, and of mates
    neighbour: Array  # (r, k), a bead
    envelope: Array  # (r, k), falls to 0 where a neighbour would leave the list
    edge_tally: Array  # (r, k, EDGE_TALLIES)


def label_atoms(protein: Protein) -> Labels:
    element = protein.element.astype(np.int32)
    colour = APOLAR + (element == NITROGEN) + 2 * (element == OXYGEN)
    flags = element | _IS_BACKBONE * (protein.slot < CB) | colour << _COLOUR_SHIFT
    flags = np.concatenate([flags, protein.ligand_element], dtype=np.int32)
    return Labels(flags, protein.slot, protein.chain, np.cumsum(~protein.linked))


def sum_surroundings(beads: Beads, grid: Grid, labels: Labels, first: int, last: int) -> Sums:
    """The sums for residues `first` up to `last`."""
    a, r, k = beads.start[last] - beads.start[first], last - first, NEIGHBOURS
    sums = Sums(
        histogram=np.zeros((a, COLOURS, SHELLS), f32),
        tally=np.zeros((a, TALLIES), f32),
        moments=np.zeros((a, 14), f32),
        bead_histogram=np.zeros((r, 3, BEAD_SHELLS), f32),
        bead_moments=np.zeros((r, 3, 4), f32),
        neighbour=np.zeros((r, k), np.int32),
        envelope=np.zeros((r, k), f32),
        edge_tally=np.zeros((r, k, EDGE_TALLIES), f32),
    )
    _sum_surroundings(beads, grid, labels, first, sums, np.zeros(1, _LISTS))
    return sums


@kernel
def _sum_surroundings(
    beads: Beads, grid: Grid, labels: Labels, first: int, sums: Sums, room: Array
) -> None:
    lists, centre = room[0], beads.centre
    for row in range(len(sums.neighbour)):
        residue = first + row
        x, y, z = centre[residue, 0], centre[residue, 1], centre[residue, 2]
        count = within_reach(grid, x, y, z, lists.bead[:_ROOM], lists.bead_squared[:_ROOM])
        _sum_beads(beads, residue, count, lists, sums, row)
        _choose_edges(beads, residue, count, lists, sums, row)
        count = _gather_atoms(beads, labels, residue, count, lists)
        for atom in range(beads.start[residue], beads.start[residue + 1]):
            place = atom - beads.start[first]
            touching = _sum_atoms(beads.xyz, atom, count, lists, sums, place)
            _sum_contacts(labels, atom, touching, lists, sums.tally[place], sums.edge_tally[row])


@kernel
def _sum_beads(beads: Beads, residue: int, count: int, lists: Any, sums: Sums, row: int) -> None:
    centre, colours, xs, ys, zs = beads.centre, lists.flags, lists.x, lists.y, lists.z
    x, y, z = centre[residue, 0], centre[residue, 1], centre[residue, 2]
    for place in range(np.uint64(count)):
        bead = np.uint32(lists.bead[place])
        xs[place], ys[place], zs[place] = centre[bead, 0], centre[bead, 1], centre[bead, 2]
        colours[place] = (beads.source[bead] >= beads.residues) + 2 * (beads.operator[bead] > 0)
    n = nx = ny = nz = w = wx = wy = wz = m = mx = my = mz = f32(0)
    for place in range(_pad(xs, x, count)):
        dx, dy, dz = xs[place] - x, ys[place] - y, zs[place] - z
        squared = dx * dx + dy * dy + dz * dz
        distance = np.sqrt(squared)
        # Weights are in residues, so that a Cα trace looks like the whole protein.
        weight = f32(0.125) if colours[place] & 1 else f32(1)
        _split(lists, place, _BEAD_SHELLS, distance, weight)
        near = weight * _ramp(f32(1) - squared * f32(1 / 11**2))
        far = weight * _ramp(f32(1) - squared * f32(1 / REACH**2))
        mate, scale = far if colours[place] & 2 else f32(0), f32(1) / (distance + f32(0.5))
        dx, dy, dz = dx * scale, dy * scale, dz * scale
        n, nx, ny, nz = n + near, nx + near * dx, ny + near * dy, nz + near * dz
        w, wx, wy, wz = w + far, wx + far * dx, wy + far * dy, wz + far * dz
        m, mx, my, mz = m + mate, mx + mate * dx, my + mate * dy, mz + mate * dz
    moments = (nx, ny, nz, n, wx, wy, wz, w, mx, my, mz, m)
    for column in range(len(moments)):
        sums.bead_moments[row, column // 4, column % 4] = moments[column]
    histogram = sums.bead_histogram[row]
    for place in range(np.uint64(count)):
        _add_split(histogram, min(colours[place], 2), lists, place)


@kernel
def _pad(xs: Array, x: float, count: int) -> int:
    """Add far-away points, to fill the last vector. Returns the new count."""
    for place in range(8):
        xs[np.uint64(count + place)] = x + f32(99)
    return np.uint64(count + 7) & ~np.uint64(7)


@kernel
def _split(
    lists: Any, place: int, centres: tuple[float, ...], distance: float, weight: float
) -> None:
    """Divide a point's weight between the shells on either side of it."""
    shell = f32(0)
    for inner in range(len(centres) - 1):
        width = centres[inner + 1] - centres[inner]
        shell += _ramp(distance * f32(1 / width) - f32(centres[inner] / width))
    inner = min(np.int32(shell), np.int32(len(centres) - 2))
    outer = weight * (shell - f32(inner))
    lists.shell[place], lists.inner[place], lists.outer[place] = inner, weight - outer, outer


@kernel
def _add_split(histogram: Array, colour: int, lists: Any, place: int) -> None:
    shell = np.uint64(np.uint32(lists.shell[place]))
    histogram[np.uint32(colour), shell] += lists.inner[place]
    histogram[np.uint32(colour), shell + np.uint64(1)] += lists.outer[place]


@kernel
def _choose_edges(beads: Beads, residue: int, count: int, lists: Any, sums: Sums, row: int) -> None:
    """The nearest residues. Counting the nearer ones ranks them faster than sorting does."""
    squared, listed = lists.nearest_squared, np.uint64(0)
    for place in range(np.uint64(count)):
        bead = np.uint32(lists.bead[place])
        lists.bead_edge[place], lists.nearest[listed] = -1, place
        squared[listed] = lists.bead_squared[place]
        is_residue = (bead != residue) & (beads.source[bead] < beads.residues)
        listed += np.uint64(is_residue & (squared[listed] < EDGE_REACH**2) & (listed < _ROOM // 8))
    padded, edge = _pad(squared, f32(EDGE_REACH**2), np.int64(listed)), f32(EDGE_REACH)
    ranked = lists.touching
    for entry in range(listed):
        rank = np.int32(0)
        for other in range(padded):
            is_tie = (squared[other] == squared[entry]) & (np.int32(other) < np.int32(entry))
            rank = np.int32(rank + ((squared[other] < squared[entry]) | is_tie))
        ranked[np.uint32(rank)] = entry
    if listed > NEIGHBOURS:
        edge = np.sqrt(squared[ranked[NEIGHBOURS]])
    for rank in range(NEIGHBOURS):
        sums.neighbour[row, rank] = residue
        if rank < np.int64(listed):
            place = lists.nearest[ranked[rank]]
            lists.bead_edge[place], sums.neighbour[row, rank] = rank, lists.bead[place]
            sums.envelope[row, rank] = min(edge - np.sqrt(squared[ranked[rank]]), f32(1))


@kernel
def _gather_atoms(beads: Beads, labels: Labels, residue: int, count: int, lists: Any) -> int:
    """List the atoms that some atom of the residue can reach, with what each is to it."""
    found, edge_of, squared = lists.bead, lists.bead_edge, lists.bead_squared
    flags, edges = lists.atom_flags, lists.atom_edge
    xs, ys, zs = lists.atom_x, lists.atom_y, lists.atom_z
    x0, y0, z0 = beads.centre[residue, 0], beads.centre[residue, 1], beads.centre[residue, 2]
    reach = f32(ATOM_REACH) + beads.radius[residue]
    kept = listed = np.uint64(0)
    for place in range(np.uint64(count)):
        limit = reach + beads.radius[np.uint32(beads.source[np.uint32(found[place])])]
        lists.nearest[listed] = place
        listed += np.uint64(squared[place] <= limit * limit)
    for entry in range(listed):
        place = np.uint32(lists.nearest[entry])
        bead = np.uint32(found[place])
        source, copy = np.uint32(beads.source[bead]), np.uint32(beads.operator[bead])
        if kept + beads.start[source + 1] - beads.start[source] > _ROOM:
            break
        is_ligand = source >= beads.residues
        shared, apart = _IS_MATE if copy else 0, 99
        if not is_ligand and not copy:
            if labels.stretch[source] == labels.stretch[residue]:
                apart = abs(np.int64(source) - residue)
            shared |= _IS_LOCAL if apart <= 4 else 0
            shared |= _IS_OTHER_CHAIN if labels.chain[source] != labels.chain[residue] else 0
        # A ligand or adjacent residue has one colour; otherwise the element's own bits give it.
        shared |= LIGAND << _COLOUR_SHIFT if is_ligand else 0
        own_bits = _COLOUR_BITS if is_ligand or apart <= 1 else 0
        edge = edge_of[place]
        for atom in range(np.uint64(beads.start[source]), np.uint64(beads.start[source + 1])):
            x, y, z = beads.xyz[atom, 0], beads.xyz[atom, 1], beads.xyz[atom, 2]
            if copy:
                x, y, z = moved(operator_of(beads.operators, copy), beads.xyz, atom)
            xs[kept], ys[kept], zs[kept], edges[kept] = x, y, z, edge
            flags[kept] = labels.flags[atom] & ~own_bits | shared
            kept += np.uint64((x - x0) ** 2 + (y - y0) ** 2 + (z - z0) ** 2 < reach * reach)
    return np.int64(_pad(xs, x0, np.int64(kept)))


@kernel
def _sum_atoms(xyz: Array, atom: int, count: int, lists: Any, sums: Sums, place: int) -> int:
    """Returns how many atoms it listed as touching."""
    xs, ys, zs, flags, distances = lists.x, lists.y, lists.z, lists.flags, lists.distance
    x, y, z = xyz[atom, 0], xyz[atom, 1], xyz[atom, 2]
    for other in range(np.uint64(count)):
        dx, dy, dz = lists.atom_x[other] - x, lists.atom_y[other] - y, lists.atom_z[other] - z
        lists.is_near[other] = dx * dx + dy * dy + dz * dz < f32(ATOM_REACH**2)
    reached = touching = np.uint64(0)
    for other in range(np.uint64(count)):
        lists.atom[reached] = other
        reached += np.uint32(lists.is_near[other])
    for entry in range(reached):
        other = np.uint32(lists.atom[entry])
        xs[entry], ys[entry] = lists.atom_x[other], lists.atom_y[other]
        zs[entry], flags[entry] = lists.atom_z[other], lists.atom_flags[other]

    # No branch in this loop, so it runs on vectors.
    n = nx = ny = nz = w = wx = wy = wz = xx = yy = zz = xy = xz = yz = f32(0)
    for entry in range(_pad(xs, x, np.int64(reached))):
        dx, dy, dz = xs[entry] - x, ys[entry] - y, zs[entry] - z
        distance = np.sqrt(dx * dx + dy * dy + dz * dz)
        distances[entry] = distance
        # Bonded atoms are left out: their distances record refinement, not packing.
        bonded = f32(1) if flags[entry] & _COLOUR_BITS else f32(2.5)
        _split(lists, entry, _ATOM_SHELLS, distance, _ramp((distance - bonded) * f32(2)))
        scale = f32(1) / (distance + f32(1e-3))
        dx, dy, dz = dx * scale, dy * scale, dz * scale
        unbonded = _ramp(distance - f32(1.8))
        near = unbonded * _ramp((f32(CONTACT_REACH + 0.3) - distance) * f32(0.6))
        far = unbonded * _ramp((f32(ATOM_REACH) - distance) * f32(0.5))
        n, nx, ny, nz = n + near, nx + near * dx, ny + near * dy, nz + near * dz
        w, wx, wy, wz = w + far, wx + far * dx, wy + far * dy, wz + far * dz
        xx, yy, zz = xx + near * dx * dx, yy + near * dy * dy, zz + near * dz * dz
        xy, xz, yz = xy + near * dx * dy, xz + near * dx * dz, yz + near * dy * dz
    moments = (nx, ny, nz, n, wx, wy, wz, w, xx, yy, zz, xy, xz, yz)
    for column in range(len(moments)):
        sums.moments[place, column] = moments[column]

    histogram = sums.histogram[place]
    for entry in range(reached):
        colour = flags[entry] >> _COLOUR_SHIFT
        lists.touching[touching] = entry
        touching += np.uint64((distances[entry] < f32(CONTACT_REACH)) & (colour > ADJACENT))
        _add_split(histogram, colour, lists, entry)
        if flags[entry] & _IS_MATE:
            _add_split(histogram, MATE, lists, entry)
    return np.int64(touching)


@kernel
def _sum_contacts(
    labels: Labels, atom: int, count: int, lists: Any, tally: Array, edge_tally: Array
) -> None:
    element, slot = labels.flags[atom] & 255, labels.slot[atom]
    is_polar = element in (NITROGEN, OXYGEN)
    for entry in range(np.uint64(count)):
        other = np.uint32(lists.touching[entry])
        distance, flag = lists.distance[other], lists.flags[other]
        edge = lists.atom_edge[np.uint32(lists.atom[other])]
        contact = _ramp(f32(CONTACT_REACH) - distance)
        partner, on_backbone = flag & 255, (flag & _IS_BACKBONE) > 0
        covalent = _ramp((f32(2.5) - distance) * f32(4)) * _ramp(distance - f32(0.5))
        tally[METAL] += _IS_METAL[partner] * _ramp((f32(3.2) - distance) * f32(2))
        tally[COVALENT] += covalent
        tally[SULFUROUS] += contact * f32(partner in (SULFUR, SELENIUM))
        tally[OTHER_CHAIN] += contact * f32((flag & _IS_OTHER_CHAIN) > 0)
        tally[BACKBONE] += contact * f32(on_backbone)
        tally[LOCAL] += contact * f32((flag & _IS_LOCAL) > 0)
        if edge < 0:
            continue
        edge_tally[edge, 2 * (slot >= CB) + (not on_backbone)] += contact
        edge_tally[edge, CROSSLINK] += covalent
        if distance < f32(3.7) and is_polar and partner in (NITROGEN, OXYGEN):
            kind = POLAR
            if slot < CB and on_backbone and element != partner:
                kind = DONATES if element == NITROGEN else ACCEPTS
            edge_tally[edge, kind] += _ramp((f32(3.7) - distance) * f32(1.25))


@kernel
def _ramp(value: float) -> float:
    return min(max(value, f32(0)), f32(1))
