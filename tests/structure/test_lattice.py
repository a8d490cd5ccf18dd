"""Crystal neighbours, and the decision whether a lattice belongs."""

from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from bfactor_core import BFactorError, predict
from bfactor_core.structure.grid import close_pairs
from bfactor_core.structure.lattice import crystal_scene, isolated_scene
from bfactor_core.structure.protein import find_protein
from bfactor_core.structure.read import read_entry
from tests.support import (
    PEPTIDE,
    PROTEASE,
    TOXIN,
    assert_same,
    atom_lines,
    cif_text,
    edit_atoms,
    moved,
    pdb_text,
    predicted,
    structure,
)


def assert_mates_match_symexp(cmd, path):
    entry = read_entry(path)
    protein = find_protein(entry.atoms)
    ours, _ = crystal_scene(isolated_scene(protein, entry.header)).mate_atoms()
    cmd.load(str(path), "original")
    cmd.remove("solvent or hydrogens")
    cmd.symexp("mate", "original", "original", 9)
    near = [xyz[KDTree(protein.xyz).query(xyz)[0] < 7] for xyz in (ours, cmd.get_coords("mate*"))]
    assert len(near[0]) >= 5
    assert KDTree(ours).query(near[1])[0].max() < 0.02
    assert KDTree(cmd.get_coords("mate*")).query(near[0])[0].max() < 0.02
    assert len(near[0]) == pytest.approx(len(near[1]), abs=2)


@pytest.mark.parametrize("path", [PROTEASE, TOXIN])
def test_mates_of_real_crystals_match_symexp(cmd, path):
    assert_mates_match_symexp(cmd, path)


@pytest.mark.parametrize(
    ("group", "cell"),
    [
        ("P 1", (27, 28, 29, 80, 95, 105)),
        ("P 1 21 1", (28, 32, 30, 90, 112, 90)),
        ("P 1 1 21", (28, 30, 32, 90, 90, 112)),
        ("C 1 2 1", (52, 30, 29, 90, 104, 90)),
        ("P 21 21 21", (31, 35, 39, 90, 90, 90)),
        ("P 43 21 2", (40, 40, 34, 90, 90, 90)),
        ("H 3", (48, 48, 33, 90, 90, 120)),
        ("I 2 3", (56, 56, 56, 90, 90, 90)),
    ],
)
def test_mates_match_symexp_in_other_space_groups(cmd, group, cell):
    read = structure(PEPTIDE)
    read.cell, read.spacegroup_hm = gemmi.UnitCell(*cell), group
    centre = read[0].calculate_center_of_mass()
    read[0].transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(9, 7, 5) - centre))
    read.write_pdb("made.pdb")
    assert_mates_match_symexp(cmd, Path("made.pdb"))


@given(st.integers(0, 999), st.integers(0, 400), st.integers(0, 400), st.floats(1, 30))
def test_the_grid_finds_what_a_direct_search_finds(seed, first, second, reach):
    random = np.random.default_rng(seed)
    points, others = (random.uniform(-20, 20, (size, 3)) + 50_000 for size in (first, second))
    others[:1] = -90_000
    i, j, squared = close_pairs(points, others, reach)
    distance, found = cdist(points, others), np.zeros((first, second), int)
    np.add.at(found, (i, j), 1)
    assert ((found == (distance < reach)) | (np.abs(distance - reach) < 1e-4)).all()
    np.testing.assert_allclose(np.sqrt(squared), distance[i, j], atol=1e-4)


def test_a_crowd_of_points_is_refused():
    with pytest.raises(BFactorError, match="too crowded"):
        close_pairs(np.zeros((3, 3)), np.zeros((5000, 3)), 5)


def test_a_nonstandard_scale_gives_the_true_neighbours():
    read, rotation, shift = (
        structure(),
        Rotation.from_rotvec([0.3, 0.5, -0.2]).as_matrix(),
        np.array([7, -3, 11]),
    )
    clean = predict(read)
    matrix = np.array(read.cell.frac.mat.tolist()) @ rotation.T
    read[0].transform_pos_and_adp(
        gemmi.Transform(gemmi.Mat33(rotation.tolist()), gemmi.Vec3(*shift))
    )
    scale = "".join(
        f"SCALE{n + 1}    {a:10.6f}{b:10.6f}{c:10.6f}     {-matrix[n] @ shift:10.5f}\n"
        for n, (a, b, c) in enumerate(matrix)
    )
    header, _, rest = read.make_pdb_string().partition("ATOM  ")
    header = "".join(line for line in header.splitlines(True) if line[:5] != "SCALE")
    assert_same(predicted(f"{header}{scale}ATOM  {rest}"), clean, 5e-3)


@pytest.mark.parametrize("write", [cif_text, gemmi.Structure.make_pdb_string])
def test_strict_ncs_gives_the_true_neighbours(write):
    """P 31 with the half turn as NCS is the same crystal as P 61."""
    read = structure()
    clean = predicted(write(read))
    half_turn = gemmi.Op("-x,-y,z+1/2")
    read.ncs.append(gemmi.NcsOp(read.cell.op_as_transform(half_turn), "2", False))
    read.spacegroup_hm = "P 31"
    assert_same(predicted(write(read)), clean, 5e-3)


def cell_line(size, group="P 1"):
    return f"CRYST1{size:9.3f}{size:9.3f}{size:9.3f}  90.00  90.00  90.00 {group:<11}   1\n"


CLEAN = pdb_text()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (cell_line(1) + atom_lines(CLEAN), ""),
        (cell_line(80) + atom_lines(CLEAN), "no copies touch"),
        (
            "EXPDTA    ELECTRON MICROSCOPY\n" + CLEAN.replace("EXPDTA", "REMARK"),
            "electron microscopy",
        ),
        ("EXPDTA    SOLUTION NMR\n" + CLEAN.replace("EXPDTA", "REMARK"), "solution nmr"),
        ("EXPDTA    THEORETICAL MODEL\n" + CLEAN.replace("EXPDTA", "REMARK"), "computed model"),
        (CLEAN.replace("P 61", "Q 99"), "space group 'Q 99' is unknown"),
        (edit_atoms(CLEAN, lambda x: moved(x, (-6, -8, 0))), "collide"),
        (edit_atoms(CLEAN, lambda x: x if x[21] == "A" else None), "solvent"),
        (edit_atoms(CLEAN, lambda x: x if int(x[22:26]) < 40 else None), "solvent"),
    ],
    ids=["placeholder", "box", "EM", "NMR", "model", "group", "moved", "chain", "part"],
)
def test_a_lattice_that_does_not_belong_is_ignored(text, reason):
    result = predicted(text)
    assert result.context == "isolated" and reason in result.summary
    assert_same(result, predicted(text, context="isolated"), 1e-9)


def test_an_expanded_assembly_is_isolated():
    entry = read_entry(PROTEASE)
    copy = replace(
        entry.atoms,
        xyz=entry.atoms.xyz + np.array([63.4, 0, 0]),
        chain=np.char.lower(entry.atoms.chain),
    )
    result = predict(replace(entry, atoms=type(copy).joined([entry.atoms, copy])))
    assert result.context == "isolated" and "collide" in result.summary


def test_crystal_can_be_forced_and_says_so():
    result = predicted(edit_atoms(CLEAN, lambda x: x if x[21] == "A" else None), context="crystal")
    assert result.context == "crystal" and "used as asked" in result.summary
