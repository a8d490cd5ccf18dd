"""Secondary structure, backbone angles and accessible area, in place of STRIDE and DSSP."""

import numpy as np

from bfactor_core.structure.atoms import Array
from bfactor_core.structure.chemistry import (
    CA,
    CB,
    NITROGEN,
    OXYGEN,
    RESIDUE_NAMES,
    SULFUR,
    C,
    N,
    O,
)
from bfactor_core.structure.grid import close_pairs
from bfactor_core.structure.protein import Protein

DSSP_CLASSES = "HGIEBTSC"
STRIDE_CLASSES = "HGIEBTC"
UNDEFINED_ANGLE = 360.0  # as STRIDE writes it
_PROLINE = RESIDUE_NAMES.index("PRO")


def _backbone(protein: Protein, slot: int, shift: int = 0) -> Array:
    """(r, 3): an atom of the residue `shift` along the chain; NaN if missing or past a break."""
    index = np.arange(len(protein.chain))
    other = np.clip(index + shift, 0, len(index) - 1)
    stretch, atom = np.cumsum(~protein.linked), protein.slots[other, slot]
    present = (other == index + shift) & (stretch[other] == stretch) & (atom >= 0)
    return np.where(present[:, None], protein.xyz[atom], np.nan)


def _dihedral(a: Array, b: Array, c: Array, d: Array) -> Array:
    first, second = np.cross(b - a, c - b), np.cross(c - b, d - c)
    sine = np.linalg.norm(c - b, axis=1) * ((b - a) * second).sum(axis=1)
    return np.degrees(np.arctan2(sine, (first * second).sum(axis=1)))


def backbone_angles(protein: Protein) -> tuple[Array, Array]:
    """φ and ψ in degrees."""
    n, ca, c = (_backbone(protein, slot) for slot in (N, CA, C))
    phi = _dihedral(_backbone(protein, C, -1), n, ca, c)
    psi = _dihedral(n, ca, c, _backbone(protein, N, 1))
    return np.nan_to_num(phi, nan=UNDEFINED_ANGLE), np.nan_to_num(psi, nan=UNDEFINED_ANGLE)


def accessible_area(protein: Protein) -> Array:
    """Å² of each residue, with a 1.4 Å probe and no ligands, as STRIDE has it."""
    from biotite.structure import AtomArray, sasa

    atoms = AtomArray(len(protein.xyz))
    atoms.coord, atoms.element[:] = protein.xyz - protein.xyz.mean(axis=0), "C"
    kinds = [protein.element == e for e in (NITROGEN, OXYGEN, SULFUR)] + [protein.slot == C]
    radii = np.select(kinds, [1.65, 1.4, 1.85, 1.76], 1.87)
    areas = sasa(atoms, ignore_ions=False, point_number=100, vdw_radii=radii)
    return np.bincount(protein.residue, np.nan_to_num(areas))


def _hydrogen_bonds(protein: Protein) -> Array:
    """Kabsch and Sander's bonds from C=O of residue i to N-H of j, as sorted codes i * r + j."""
    n, c, o = (_backbone(protein, slot) for slot in (N, C, O))
    carbonyl = _backbone(protein, C, -1) - _backbone(protein, O, -1)
    h = n + carbonyl / (np.linalg.norm(carbonyl, axis=1, keepdims=True) + 1e-9)
    h[protein.residue_type == _PROLINE] = np.nan
    acceptors, donors = (
        np.flatnonzero(np.isfinite((o + c)[:, 0])),
        np.flatnonzero(np.isfinite(h[:, 0])),
    )
    i, j, _ = close_pairs(o[acceptors], n[donors], 5.3)
    i, j = acceptors[i], donors[j]

    def inverse(first: Array, second: Array) -> Array:
        return 1 / np.maximum(np.linalg.norm(first[i] - second[j], axis=1), 0.5)

    energy = 27.888 * (inverse(o, n) + inverse(c, h) - inverse(o, h) - inverse(c, n))
    return np.sort((i * len(n) + j)[(energy < -0.5) & (j != i) & (j != i + 1)])


def _ladders(bonds: Array, stretch: Array) -> tuple[Array, Array]:
    """Masks of the residues in strands, and of those in any bridge."""
    count = len(stretch)
    i, j = np.divmod(bonds, count)
    near = [(i + di, j + dj) for di, dj in ((0, 0), (1, 0), (0, -1), (1, -1))]
    i, j = np.sort(np.concatenate(near, axis=1), axis=0)
    i, j = np.unique(np.stack([i, j])[:, (i > 0) & (j < count - 1) & (j - i > 2)], axis=1)
    whole = (stretch[i - 1] == stretch[i + 1]) & (stretch[j - 1] == stretch[j + 1])

    def bond(acceptor: Array, donor: Array) -> Array:
        return np.isin(acceptor * count + donor, bonds)

    parallel = bond(i - 1, j) & bond(j, i + 1) | bond(j - 1, i) & bond(i, j + 1)
    antiparallel = bond(i, j) & bond(j, i) | bond(i - 1, j + 1) & bond(j - 1, i + 1)
    strand, bridge = np.zeros(count, bool), np.zeros(count, bool)
    # The next rung may lie past a bulge of up to four residues on one side and one on the other.
    steps = [(a, b) for a in range(1, 6) for b in range(1, 6) if min(a, b) <= 2]
    for found, direction in ((parallel & whole, 1), (antiparallel & whole, -1)):
        rungs = set(zip(i[found].tolist(), j[found].tolist(), strict=True))
        bridge[i[found]] = bridge[j[found]] = True
        for first, second in rungs:
            for a, b in steps:
                if (first + a, second + direction * b) in rungs:
                    low, high = sorted((second, second + direction * b))
                    strand[first : first + a + 1] = strand[low : high + 1] = True
                    break
    return strand, bridge


def _cover(starts: Array, offset: int, length: int) -> Array:
    """A mask of the `length` residues that begin `offset` after each start."""
    window = np.append(np.zeros(offset), np.ones(length))
    return np.convolve(starts, window)[: len(starts)] > 0


def dssp_classes(protein: Protein) -> Array:
    """One letter of `DSSP_CLASSES` a residue, by Kabsch and Sander's rules."""
    count, stretch = len(protein.chain), np.cumsum(~protein.linked)
    index, bonds = np.arange(count), _hydrogen_bonds(protein)
    turns = {
        n: np.isin(index * (count + 1) + n, bonds) & np.isfinite(_backbone(protein, N, n)[:, 0])
        for n in (3, 4, 5)
    }
    helices = {n: turn & np.append(False, turn[:-1]) for n, turn in turns.items()}
    classes = np.full(count, "C")
    strand, bridge = _ladders(bonds, stretch)
    classes[bridge], classes[strand], classes[_cover(helices[4], 0, 4)] = "B", "E", "H"
    for n, letter in ((3, "G"), (5, "I")):
        for start in np.flatnonzero(helices[n]):
            if set(classes[start : start + n]) <= {"C", letter}:
                classes[start : start + n] = letter
    in_turn = np.any([_cover(turn, 1, n - 1) for n, turn in turns.items()], axis=0)
    classes[in_turn & (classes == "C")] = "T"
    ca = _backbone(protein, CA)
    arriving, leaving = ca - _backbone(protein, CA, -2), _backbone(protein, CA, 2) - ca
    lengths = np.linalg.norm(arriving, axis=1) * np.linalg.norm(leaving, axis=1)
    bent = (arriving * leaving).sum(axis=1) < np.cos(np.radians(70)) * lengths
    classes[bent & (classes == "C")] = "S"
    return classes


def stride_classes(protein: Protein) -> Array:
    """One letter of `STRIDE_CLASSES` a residue: DSSP's helices and strands, with STRIDE's turns."""
    classes = dssp_classes(protein)
    classes[np.isin(classes, ["T", "S"])] = "C"
    phi, psi = backbone_angles(protein)
    # STRIDE lets a helix or strand take one more residue, if that has the right angles.
    helical = (phi > -110) & (phi < -30) & (psi > -75) & (psi < -15)
    after_helix = np.append(False, classes[:-1] == "H") & protein.linked
    classes[after_helix & helical & (classes == "C")] = "H"
    span = np.linalg.norm(_backbone(protein, CA, 3) - _backbone(protein, CA), axis=1)
    in_helix = np.pad(np.isin(classes, ["H", "G", "I"]), (0, 2))
    starts = (span < 7) & ~in_helix[1:-1] & ~in_helix[2:]
    classes[_cover(starts, 0, 4) & (classes == "C")] = "T"
    return classes


def side_chain_points(protein: Protein) -> Array:
    """(r, 3): Cβ, or Cα where there is none."""
    return protein.xyz[np.where(protein.slots[:, CB] >= 0, protein.slots[:, CB], protein.ca)]
