"""The forms in which training shows each structure, so that one model serves every input."""

from dataclasses import replace

import numpy as np

from bfactor_core.features.chains import local_frames
from bfactor_core.structure.atoms import Array, Atoms
from bfactor_core.structure.chemistry import ATOM_NAMES, CA, CB, RESIDUE_NAMES, SLOTS, UNKNOWN
from bfactor_core.structure.grid import count_near
from bfactor_core.structure.protein import Protein

Rotamers = list[Array]  # by residue type: (examples, SLOTS, 3), in the residue's own frame
ROTAMERS_PER_TYPE = 60


def only_ca(atoms: Atoms, protein: Protein) -> Atoms:
    return atoms[protein.index[protein.slot == CA]]


def only_backbone(atoms: Atoms, protein: Protein, name: str | None = None) -> Atoms:
    """Design programs write backbones with one residue `name` throughout."""
    kept = atoms[protein.index[protein.slot < CB]]
    return replace(kept, resn=np.full(len(kept), name.encode())) if name else kept


def jitter(atoms: Atoms, size: float, random: np.random.Generator) -> Atoms:
    """Move each atom by `size` Å along each axis, as a standard deviation."""
    return replace(atoms, xyz=atoms.xyz + random.normal(0, size, atoms.xyz.shape))


def _side_chains(protein: Protein) -> tuple[Array, Array, Array]:
    """Atoms by slot in each residue's frame, which of them are present, and the frames."""
    slots, frames = protein.slots[:, :SLOTS], local_frames(protein, protein.xyz)
    local = (protein.xyz[slots] - protein.xyz[protein.ca, None]) @ frames.transpose(0, 2, 1)
    return local * (slots >= 0)[:, :, None], slots >= 0, frames


def collect_rotamers(examples: list[tuple[Protein, Array]]) -> Rotamers:
    """Complete side chains with below-median B, from proteins and their atoms' B."""
    found: list[list[Array]] = [[] for _ in RESIDUE_NAMES]
    for protein, b in examples:
        local, present, _ = _side_chains(protein)
        mean_b = protein.residue_mean(b)
        for kind, names in enumerate(ATOM_NAMES):
            fits = (protein.residue_type == kind) & present[:, : len(names)].all(axis=1)
            found[kind].extend(local[fits & (mean_b <= np.median(mean_b))][:3])
    return [np.array(shapes[:ROTAMERS_PER_TYPE]).reshape(-1, SLOTS, 3) for shapes in found]


def rebuild_side_chains(
    atoms: Atoms, protein: Protein, rotamers: Rotamers, random: np.random.Generator
) -> Atoms:
    """Give every residue a complete, well-ordered side chain, as structure predictors do.

    Most take the nearest rotamer. Half of the exposed ones take any rotamer, because predictors
    often miss those. Ligands go. Atoms that the input lacked have a B of NaN.
    """
    local, present, frames = _side_chains(protein)
    ca = protein.xyz[protein.ca]
    crowding = count_near(ca, ca, 10)
    guessed = (crowding < 14) & (random.random(len(ca)) < 0.5)
    xyz, wanted = protein.xyz[protein.slots[:, :SLOTS]], present.copy()
    for kind, shapes in enumerate(rotamers[:UNKNOWN]):
        rows = np.flatnonzero((protein.residue_type == kind) & present[:, :CB].all(axis=1))
        if not len(rows) or not len(shapes):
            continue
        misfit = (((local[rows, None] - shapes) ** 2).sum(axis=3) * present[rows, None]).sum(axis=2)
        choice = np.where(
            guessed[rows], random.integers(len(shapes), size=len(rows)), misfit.argmin(1)
        )
        xyz[rows, CB:] = (shapes[choice] @ frames[rows] + ca[rows, None])[:, CB:]
        wanted[rows, : len(ATOM_NAMES[kind])] = True
    residue, slot = np.nonzero(wanted)
    types = protein.residue_type[residue]
    names = np.array([names + ("",) * (SLOTS - len(names)) for names in ATOM_NAMES], bytes)
    b = atoms.b[protein.index[protein.slots[residue, slot]]]
    return replace(
        atoms[protein.index[protein.ca[residue]]],
        xyz=xyz[residue, slot],
        name=names[types, slot],
        resn=np.array(RESIDUE_NAMES, bytes)[types],
        altloc=np.zeros(len(types), "S1"),
        element=np.zeros(len(types), np.uint8),
        b=np.where(present[residue, slot], b, np.nan),
    )
