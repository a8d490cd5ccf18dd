"""The inputs of the `graph` model: atoms, residues, and edges between near residues.

All real values lie within about ±4. A change here needs a new `VERSION`, and stored models of the
old version must keep their features.
"""

import numpy as np

from bfactor_core.compiled import kernel
from bfactor_core.features import chains
from bfactor_core.features.neighbourhood import (
    BEAD_SHELLS,
    COLOURS,
    EDGE_TALLIES,
    NEIGHBOURS,
    SHELLS,
    TALLIES,
    Labels,
    Sums,
    label_atoms,
    sum_surroundings,
)  # fmt: skip
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.chemistry import EXTRA, RESIDUE_NAMES, SLOTS
from bfactor_core.structure.grid import make_grid
from bfactor_core.structure.lattice import REACH, Beads, Scene, moved, operator_of

VERSION = 1
ATOM_FEATURES = COLOURS * (SHELLS - 1) + TALLIES + 14
RESIDUE_FEATURES = 3 * (BEAD_SHELLS - 1) + 14
CHAIN_FEATURES = 22
EDGE_FEATURES = EDGE_TALLIES + 20
ROW = SLOTS + 2  # slots of a residue, with OXT and the one for all other atoms
ATOM_KINDS = len(RESIDUE_NAMES) * ROW + 3

f32 = np.float32


class GraphFeatures:
    """Local features come a piece at a time, so that a huge structure needs little memory."""

    def __init__(self, scene: Scene) -> None:
        protein = scene.protein
        self.scene = scene
        self._grid = make_grid(scene.beads.centre, REACH)
        self._frames = chains.local_frames(protein, scene.beads.xyz)
        self._labels = label_atoms(protein)
        self._chain = chains.chain_features(protein, scene.beads.xyz, scene.in_crystal)

    def local(self, first: int, last: int) -> dict[str, Array]:
        """Features of residues `first` up to `last`. Only `neighbour` points outside them."""
        protein, beads = self.scene.protein, self.scene.beads
        sums = sum_surroundings(beads, self._grid, self._labels, first, last)
        atoms = slice(protein.start[first], protein.start[last])
        atom = np.empty((len(sums.tally), ATOM_FEATURES), f32)
        residue = np.empty((last - first, RESIDUE_FEATURES), f32)
        edge = np.empty((last - first, NEIGHBOURS, EDGE_FEATURES), f32)
        _describe_nodes(beads, self._frames, protein.ca, first, sums, atom, residue)
        _describe_edges(beads, self._frames, protein.ca, self._labels, first, sums, edge)

        owner, slot = protein.residue[atoms], protein.slot[atoms]
        extra_kind = ATOM_KINDS - 3 + np.clip(protein.element[atoms].astype(int) - 6, 0, 2)
        kind = np.where(
            slot == EXTRA, extra_kind, protein.residue_type[owner].astype(int) * ROW + slot
        )
        members = protein.slots[first:last, :SLOTS]
        return {
            "atom": atom,
            "atom_kind": kind.astype(np.int32),
            "atom_place": ((owner - first) * ROW + slot).astype(np.int32),
            "atom_residue": (owner - first).astype(np.int32),
            "residue": residue,
            "chain": self._chain[first:last],
            "residue_type": protein.residue_type[first:last].astype(np.int32),
            "member": np.where(members < 0, 0, members - atoms.start + 1).astype(np.int32),
            "edge": edge,
            "envelope": sums.envelope,
            "neighbour": beads.source[sums.neighbour],
        }


def graph_features(scene: Scene) -> dict[str, Array]:
    """In one piece, as training needs them."""
    first, last = chains.group_bounds(scene.protein.chain)
    bounds = np.stack([first, last + 1], axis=1).astype(np.int32)
    return GraphFeatures(scene).local(0, scene.beads.residues) | {"chain_bounds": bounds}


@kernel
def _describe_nodes(
    beads: Beads, frames: Array, ca: Array, first: int, sums: Sums, atoms: Array, residues: Array
) -> None:
    xyz = beads.xyz
    for row in range(len(residues)):
        residue, out, pull = first + row, residues[row], sums.bead_moments[row]
        column = 0
        for colour in range(3):
            for shell in range(BEAD_SHELLS - 1):
                out[column] = _root(sums.bead_histogram[row, colour, shell]) * f32(0.35)
                column += 1
        for kind in range(3):
            scale = f32(3) / (pull[kind, 3] + f32(3))
            x, y, z = pull[kind, 0] * scale, pull[kind, 1] * scale, pull[kind, 2] * scale
            for axis in range(3):
                out[column + axis] = _along(frames, residue, axis, x, y, z)
            out[column + 3] = np.sqrt(x * x + y * y + z * z)
            column += 4
        out[column] = np.log(pull[1, 3] + f32(1)) * f32(2) - f32(7)
        out[column + 1] = beads.radius[residue] * f32(0.5)
        scale = f32(2) / (pull[1, 3] + f32(3))
        px, py, pz = pull[1, 0] * scale, pull[1, 1] * scale, pull[1, 2] * scale

        for atom in range(beads.start[residue], beads.start[residue + 1]):
            place = atom - beads.start[first]
            out, moments, column = atoms[place], sums.moments[place], 0
            for colour in range(COLOURS):
                for shell in range(SHELLS - 1):
                    out[column] = _root(sums.histogram[place, colour, shell]) * f32(0.6)
                    column += 1
            for kind in range(TALLIES):
                out[column] = _root(sums.tally[place, kind])
                column += 1
            root = ca[residue]
            dx, dy, dz = (
                xyz[atom, 0] - xyz[root, 0],
                xyz[atom, 1] - xyz[root, 1],
                xyz[atom, 2] - xyz[root, 2],
            )
            for axis in range(3):
                out[column + axis] = _along(frames, residue, axis, dx, dy, dz) * f32(0.4)
            out[column + 3] = (dx * px + dy * py + dz * pz) * f32(0.5)
            column += 4
            for start in (0, 4):
                scale = f32(3) / (moments[start + 3] + f32(3))
                x, y, z = (
                    moments[start] * scale,
                    moments[start + 1] * scale,
                    moments[start + 2] * scale,
                )
                out[column] = np.sqrt(x * x + y * y + z * z)
                out[column + 1] = (x * dx + y * dy + z * dz) * f32(0.3)
                out[column + 2] = x * px + y * py + z * pz
                out[column + 3] = np.log(moments[start + 3] + f32(2)) * f32(1.5) - f32(
                    4 + start / 2
                )
                column += 4
            # An atom on springs along its contacts moves by the trace of the inverse stiffness.
            xx, yy, zz = moments[8] + f32(0.3), moments[9] + f32(0.3), moments[10] + f32(0.3)
            xy, xz, yz = moments[11], moments[12], moments[13]
            minors = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz
            determinant = (
                xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
            )
            out[column] = np.log(minors / determinant) * f32(1.5)
            out[column + 1] = np.log(minors / determinant * (xx + yy + zz) / f32(9)) * f32(4)


@kernel
def _describe_edges(
    beads: Beads, frames: Array, ca: Array, labels: Labels, first: int, sums: Sums, edges: Array
) -> None:
    xyz, centre, operators = beads.xyz, beads.centre, beads.operators
    for row in range(len(edges)):
        residue = first + row
        for rank in range(NEIGHBOURS):
            out, bead = edges[row, rank], sums.neighbour[row, rank]
            other, copy = beads.source[bead], beads.operator[bead]
            for kind in range(EDGE_TALLIES):
                out[20 + kind] = _root(sums.edge_tally[row, rank, kind]) * f32(
                    0.6 if kind < 4 else 2
                )
            x, y, z = moved(operator_of(operators, copy), xyz, ca[other])
            x, y, z = x - xyz[ca[residue], 0], y - xyz[ca[residue], 1], z - xyz[ca[residue], 2]
            between_ca = np.sqrt(x * x + y * y + z * z)
            scale = f32(1.5) / (between_ca + f32(0.5))
            x, y, z = x * scale, y * scale, z * scale
            for axis in range(3):
                a, b, c = frames[other, axis, 0], frames[other, axis, 1], frames[other, axis, 2]
                u = _along(operators, copy, 0, a, b, c)
                v = _along(operators, copy, 1, a, b, c)
                w = _along(operators, copy, 2, a, b, c)
                out[axis] = _along(frames, residue, axis, x, y, z)
                out[3 + axis] = u * x + v * y + w * z
                out[6 + axis] = _along(frames, residue, axis, u, v, w)
            squared = f32(0)
            for axis in range(3):
                squared += (centre[bead, axis] - centre[residue, axis]) ** 2
            out[9] = between_ca * f32(0.4) - f32(3.4)
            out[10] = np.sqrt(squared) * f32(0.4) - f32(3.2)
            out[11] = f32(3) * max(f32(1) - squared * f32(1 / 49), f32(0))
            joined = copy == 0 and labels.stretch[other] == labels.stretch[residue]
            offset = other - residue if joined else 0
            out[12], out[13] = 2 * (offset == 1), 2 * (offset == -1)
            out[14], out[15] = 2 * (abs(offset) == 2), 2 * (3 <= abs(offset) <= 4)
            out[16] = f32(8 * offset) / f32(offset * offset + 8)
            out[17] = f32(20 * joined) / f32(abs(offset) + 10)
            out[18] = 2 * (copy == 0 and labels.chain[other] != labels.chain[residue])
            out[19] = 2 * (copy > 0)


@kernel
def _along(matrices: Array, which: int, axis: int, x: float, y: float, z: float) -> float:
    return (
        matrices[which, axis, 0] * x + matrices[which, axis, 1] * y + matrices[which, axis, 2] * z
    )


@kernel
def _root(count: float) -> float:
    """A square root with a finite slope at zero."""
    return np.sqrt(count + f32(0.04)) - f32(0.2)
