"""Each form in which a structure arrives gives the clean file's prediction, or a stated result."""

import gzip
import re
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfactor_core import BFactorError, compare, predict
from bfactor_core.analysis.metrics import pearson
from bfactor_core.structure import bcif, mmcif
from bfactor_core.structure.protein import find_protein
from bfactor_core.structure.read import read_entry
from tests.support import (
    AMBER,
    HELICES,
    INTERLEUKIN,
    PEPTIDE,
    PROTEASE,
    assert_same,
    atom_lines,
    cif_text,
    edit_atoms,
    entry_of,
    is_atom,
    moved,
    pdb_text,
    predicted,
    put,
    run_command,
    structure,
)

CLEAN = pdb_text()


def renamed(residues, atoms=None):
    def change(line):
        name = (atoms or {}).get((line[17:20], line[12:16].strip()))
        line = put(line, 12, f" {name:<3}") if name else line
        return put(line, 17, residues.get(line[17:20], line[17:20]))

    return edit_atoms(CLEAN, change)


def as_pqr(line, separator):
    fields = [line[:6], line[6:11], line[12:16], line[17:20], line[21], line[22:26]]
    fields += [line[30:38], line[38:46], line[46:54], "-0.3000", "1.8500"]
    return f"{line[:54]} -0.3000 1.8500" if separator is None else separator.join(fields)


def renumbered(number):
    return edit_atoms(CLEAN, lambda line: put(line, 22, number(int(line[22:26]))))


SAME_AS_CLEAN = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "blanks cut": "\n".join(line.rstrip() for line in CLEAN.splitlines()),
    "no END": CLEAN.replace("END ", ""),
    "no TER": "\n".join(line for line in CLEAN.splitlines() if line[:3] != "TER"),
    "UTF-8 remark": "REMARK   3 Ångström – 1.9 Å\n" + CLEAN,
    "Latin-1 remark": ("TITLE     Müller\n" + CLEAN).encode("latin-1"),
    "no elements": edit_atoms(CLEAN, lambda line: line[:66]),
    "no B or occupancy": edit_atoms(CLEAN, lambda line: line[:54]),
    "Cα called calcium": edit_atoms(
        CLEAN, lambda line: put(line, 76, "CA") if " CA " in line else line
    ),
    "names on the left": edit_atoms(
        CLEAN, lambda line: put(line[:66], 12, line[12:16].strip().ljust(4))
    ),
    "AMBER": renamed(
        {"HIS": "HIE", "CYS": "CYX", "ASP": "ASH", "GLU": "GLH", "LYS": "LYN", "HOH": "WAT"}
    ),
    "CHARMM": renamed(
        {"HIS": "HSD", "HOH": "TIP3"},
        {("ILE", "CD1"): "CD", ("PHE", "O"): "OT1", ("PHE", "OXT"): "OT2"},
    ),
    "GROMACS": renamed(
        {"HIS": "HISE", "CYS": "CYM", "HOH": "SOL"}, {("PHE", "O"): "OC1", ("PHE", "OXT"): "OC2"}
    ),
    "segment ids": edit_atoms(CLEAN, lambda line: put(put(line, 72, f"PRO{line[21]}"), 21, " ")),
    "blank chains": edit_atoms(CLEAN, lambda line: put(line, 21, " ")),
    "long chains": edit_atoms(CLEAN, lambda line: put(line, 20, "X" + line[21].replace(" ", "L"))),
    "hybrid-36 serials": edit_atoms(
        CLEAN, lambda line: put(line, 6, "A" + line[7:11].replace(" ", "0"))
    ),
    "overflowed serials": edit_atoms(CLEAN, lambda line: put(line, 6, "*****")),
    "negative numbers": renumbered(lambda n: f"{n - 50:4d}"),
    "one number for all": renumbered(lambda n: "   1"),
    "wrapping numbers": renumbered(lambda n: f"{(n + 9950) % 10000:4d}"),
    "five-digit numbers": renumbered(lambda n: f"{n + 9950:<5d}"),
    "insertion codes": renumbered(lambda n: f"{n // 3:4d}{' AB'[n % 3]}"),
    "all ATOM": edit_atoms(CLEAN, lambda line: put(line, 0, "ATOM  ")),
    "all HETATM": edit_atoms(CLEAN, lambda line: put(line, 0, "HETATM")),
    "selenomethionine": edit_atoms(
        CLEAN,
        lambda line: (
            put(put(line, 0, "HETATM"), 17, "MSE").replace(" SD ", "SE  ")[:66]
            if line[17:20] == "MET"
            else line
        ),
    ),
    "constant B": edit_atoms(CLEAN, lambda line: put(line, 60, "  0.00")),
    "PQR in columns": edit_atoms(CLEAN, lambda line: as_pqr(line, None)),
    "PQR with spaces": edit_atoms(CLEAN, lambda line: as_pqr(line, " ")),
    "mmCIF": cif_text(),
    "mmCIF with CRLF and comments": "# Å\r\n\r\n" + cif_text().replace("\n", "\r\n"),
    "mmCIF with a Latin-1 title": (cif_text() + "_my.title 'Müller'\n").encode("latin-1"),
    "BinaryCIF": bcif.mmcif_as_bcif(cif_text().encode()),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzipped mmCIF": gzip.compress(cif_text().encode()),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_form_gives_the_clean_result(form, protease):
    content = SAME_AS_CLEAN[form]
    Path("dataset_1.dat").write_bytes(content if isinstance(content, bytes) else content.encode())
    result = predict("dataset_1.dat")
    assert result.context == "crystal" and result.resolution == 1.9
    np.testing.assert_allclose(result.table["z"], protease.table["z"], atol=2e-3)
    np.testing.assert_allclose(
        result.b / np.nanmean(result.b), protease.b / np.nanmean(protease.b), rtol=1e-3
    )


def test_author_labels_reach_the_table():
    assert predicted(SAME_AS_CLEAN["negative numbers"]).table["resi"][0] == -49
    assert predicted(SAME_AS_CLEAN["five-digit numbers"]).table["resi"][98] == 10049
    assert predicted(SAME_AS_CLEAN["insertion codes"]).table["icode"][:4].tolist() == [
        "A",
        "B",
        "",
        "A",
    ]
    assert set(predicted(SAME_AS_CLEAN["segment ids"]).table["chain"]) == {"PROA", "PROB"}
    assert set(predicted(SAME_AS_CLEAN["long chains"]).table["chain"]) == {"XA", "XB"}
    assert predicted(renumbered(lambda n: f"A{n:03d}")).table["resi"][0] == 10001


def test_long_names_in_mmcif(protease):
    read = structure()
    read.rename_chain("A", "heavy_chain_1")
    result = predicted(cif_text(read))
    assert result.table["chain"][0] == "heavy_chain_1"
    np.testing.assert_allclose(result.table["z"], protease.table["z"], atol=1e-3)


def test_a_minimal_mmcif_from_a_modelling_program():
    tags = "group_PDB label_atom_id label_comp_id auth_asym_id label_seq_id Cartn_x Cartn_y Cartn_z"
    rows = [
        f"ATOM {line[12:20]} E {line[22:26]} {line[30:54]}"
        for line in PEPTIDE.read_text().splitlines()
        if is_atom(line)
    ]
    text = "\n".join(["data_x", "loop_", *(f"_atom_site.{tag}" for tag in tags.split()), *rows])
    assert_same(predicted(text), predict(PEPTIDE))


def test_a_large_file_read_in_pieces_is_the_same(monkeypatch):
    text = cif_text() + "#\n_exptl.method 'X-RAY DIFFRACTION'\n"
    whole = entry_of(text)
    monkeypatch.setattr(mmcif, "PIECE_BYTES", 9000)
    pieces = entry_of(text)
    assert len(list(mmcif.in_pieces(text.encode()))) > 5
    np.testing.assert_equal(vars(pieces.atoms), vars(whole.atoms))
    for name in ("method", "sequences", "absent_chains", "resolution"):
        assert getattr(pieces.header, name) == getattr(whole.header, name)


@pytest.mark.parametrize("closing", ["#\n", ""])
def test_what_follows_the_anisotropy_table_is_read(closing):
    text = cif_text(structure(HELICES))
    atoms = re.sub(r"_refine\.ls_d_res_high", r"\g<0>_x", text[: text.rindex("loop_")])
    assert "_atom_site_anisotrop." in atoms[atoms.rindex("loop_") :]
    entry = entry_of(f"{atoms}{closing}_em_3d_reconstruction.resolution 3.3\n#\n")
    np.testing.assert_equal(entry.atoms.xyz, entry_of(text).atoms.xyz)
    assert entry.header.resolution == 3.3


@given(
    st.tuples(*[st.integers(-999_999, 9_999_999)] * 3),
    st.integers(-999, 1_223_055),
    st.integers(-9999, 99_999),
)
def test_pdb_numbers_are_read_as_gemmi_reads_them(position, number, b):
    written = structure(PEPTIDE)
    residue = written[0][0][0]
    residue.seqid.num, residue[0].b_iso = number, b / 100
    residue[0].pos = gemmi.Position(*np.divide(position, 1000))
    text = written.make_pdb_string()
    theirs, ours = gemmi.read_pdb_string(text)[0][0][0], entry_of(text).atoms
    assert ours.xyz[0].tolist() == theirs[0].pos.tolist()
    assert (ours.resi[0], ours.b[0]) == (theirs.seqid.num, theirs[0].b_iso)


@pytest.mark.parametrize(
    ("text", "b"),
    [("12.5  ", 12.5), ("    12", 12), ("   12.", 12), ("1.2e+1", 12), ("      ", 0),
     ("******", np.nan), (" 12,50", np.nan), ("0 12.5", np.nan)],
)  # fmt: skip
def test_a_b_that_is_no_number_is_never_read_as_one(text, b):
    entry = entry_of(edit_atoms(CLEAN, lambda line: put(line, 60, text)))
    np.testing.assert_equal(entry.atoms.b, np.float32(b))


def test_standard_input():
    done = run_command("predict", "-", input=gzip.compress(PEPTIDE.read_bytes()))
    assert done.stdout.splitlines()[1].startswith(b"stdin\tE\t1\t\tASP\t")


def test_no_header_is_isolated():
    bare = predicted(atom_lines(CLEAN))
    assert bare.context == "isolated"
    np.testing.assert_allclose(
        bare.table["z"], predict(PROTEASE, context="isolated").table["z"], atol=1e-4
    )


def test_calcium_and_mercury_with_no_element_column():
    ions = [("CA", " CA"), ("HG", " HG"), ("SOD", "SOD"), ("Na+", "Na+")]
    extra = "".join(
        f"HETATM    1 {name:<4} {resn} X{n:4d}    {9.0 * n:8.3f}   0.000   0.000\n"
        for n, (name, resn) in enumerate(ions)
    )
    protein = find_protein(
        entry_of(edit_atoms(atom_lines(INTERLEUKIN.read_text()), lambda x: x[:66]) + extra).atoms
    )
    assert protein.ligand_element.tolist() == [20, 80, 11, 11]
    assert set(protein.element) == {6, 7, 8, 16}


@pytest.mark.parametrize("path", [INTERLEUKIN, AMBER, HELICES])
def test_hydrogens_are_no_features_and_take_their_atoms_value(path):
    result = predict(path)
    atoms, heavy = result.entry.atoms, result.proteins[0].index
    is_hydrogen = np.char.startswith(np.char.lstrip(atoms.name, b"123"), b"H") & (result.row >= 0)
    assert_same(predict(replace(result.entry, atoms=atoms[~is_hydrogen])), result, 1e-6)
    for atom in np.flatnonzero(is_hydrogen & (atoms.altloc == b"")):
        distances = np.linalg.norm(atoms.xyz[heavy] - atoms.xyz[atom], axis=1)
        assert result.b[atom] == result.b[heavy[distances.argmin()]]


def test_deuterium_and_hydrogens_listed_at_the_end():
    lines = atom_lines(INTERLEUKIN.read_text()).splitlines(True)
    light = [put(line, 76, " D").replace(" H", " D", 1) for line in lines if line[77] == "H"]
    result = predicted("".join([*(line for line in lines if line[77] != "H"), *light]))
    assert_same(result, predict(INTERLEUKIN), 1e-6)
    assert np.isfinite(result.b).all()


def with_alternates(second):
    def change(line):
        if line[21:26] != "A  10":
            return line
        return f"{put(line, 16, 'A')}\n{second(moved(put(line, 16, 'B'), (0.4, 0, 0)))}"

    return edit_atoms(CLEAN, change)


@pytest.mark.parametrize(
    "second", [lambda line: line, lambda line: put(line, 17, "ASN").replace("CD1", "OD1")]
)
def test_alternates_and_two_types_at_one_position_give_one_row(second, protease):
    result = predicted(with_alternates(second))
    np.testing.assert_allclose(result.table["z"], protease.table["z"], atol=1e-3)
    assert result.table["resn"][9] == "LEU"
    assert (result.row == 9).sum() == 16 and np.isfinite(result.b[result.row == 9]).all()


def test_atoms_only_in_conformer_b(protease):
    text = edit_atoms(
        CLEAN, lambda x: put(x, 16, "B") if x[21:26] == "A  10" and x[13] == "C" else x
    )
    np.testing.assert_allclose(predicted(text).table["z"], protease.table["z"], atol=1e-3)


@pytest.mark.parametrize("name", ["DAL", "UNK", "SEP", "ZZQ"])
def test_odd_residues_stay_in_the_chain(name):
    text = edit_atoms(
        CLEAN, lambda x: put(put(x, 0, "HETATM"), 17, name) if x[21:26] == "A  22" else x
    )
    result = predicted(text)
    assert result.table["resn"][21] == name and result.proteins[0].linked[1:99].all()


def test_caps_are_protein_and_a_free_amino_acid_is_a_ligand():
    assert predict(HELICES).table["resn"][0] == "ACE"
    lines = [x for x in CLEAN.splitlines() if is_atom(x) and x[21:26] == "A  21"]
    free = "".join(put(put(moved(x, (40, 0, 0)), 0, "HETATM"), 22, " 900") + "\n" for x in lines)
    assert len(predicted(atom_lines(CLEAN) + free).table["b"]) == 198


@pytest.mark.parametrize("name", ["478", " DA", "NAG"])
def test_ligands_are_neighbours_that_keep_their_b(name):
    text = CLEAN.replace(" 478 ", f" {name} ")
    bound, free = (
        predicted(text),
        predicted(edit_atoms(text, lambda x: None if x[17:20] == name else x)),
    )
    flap = 49
    assert bound.table["z"][flap] < free.table["z"][flap] - 0.1
    assert "35 ligand, metal or nucleic acid atoms keep their own B" in bound.summary
    assert np.isnan(bound.b[bound.proteins[0].ligand_index]).all()


def models(*frames, end="ENDMDL"):
    return "".join(
        f"MODEL     {n:4d}\n" * (end != "END") + f"{text}{end}\n"
        for n, text in enumerate(frames, 1)
    )


@pytest.mark.parametrize("end", ["ENDMDL", "END"])
def test_each_model_is_predicted_alone(end):
    first = atom_lines(PEPTIDE.read_text())
    second = edit_atoms(first, lambda x: moved(x, (0.05 * int(x[22:26]), 0, 0)))
    result = predicted(models(first, second, end=end))
    assert result.table["model_number"].tolist() == [1] * 13 + [2] * 13
    alone = np.concatenate([predicted(text).table["b"] for text in (first, second)])
    np.testing.assert_allclose(result.table["b"], alone)


def test_copies_in_an_assembly_file_are_one_structure():
    monomer = edit_atoms(atom_lines(CLEAN), lambda x: x if x[21] == "A" and x[0] == "A" else None)
    atoms = entry_of(atom_lines(CLEAN)).atoms
    ca = [atoms.xyz[(atoms.name == b"CA") & (atoms.chain == chain)] for chain in (b"B", b"A")]
    fit = gemmi.superpose_positions(
        *([gemmi.Position(*p) for p in trace] for trace in ca)
    ).transform

    def to_partner(line):
        xyz = gemmi.Position(*(float(line[i : i + 8]) for i in (30, 38, 46)))
        return put(line, 30, "".join(f"{value:8.3f}" for value in fit.apply(xyz).tolist()))

    partner = edit_atoms(monomer, to_partner)
    together = predicted(models(monomer, partner))
    assert "parts of one assembly" in together.summary
    assert_same(together, predicted(monomer + edit_atoms(partner, lambda x: put(x, 21, "B"))))


@pytest.mark.parametrize("names", [["CA"], ["N", "CA", "C", "O"], ["N", "CA", "C", "O", "CB"]])
def test_reduced_models_still_predict_well(names, protease):
    result = predicted(edit_atoms(CLEAN, lambda x: x if x[12:16].strip() in names else None))
    assert result.context == "crystal"
    assert pearson(result.table["b_ca"], protease.table["b_ca"]) > 0.8


def with_confidence(scale, header=""):
    z = predict(PROTEASE, context="isolated").table["z"]
    text = edit_atoms(atom_lines(CLEAN), lambda x: x if x[0] == "A" else None)
    place = lambda x: int(x[22:26]) - 1 + 99 * (x[21] == "B")  # noqa: E731
    return header + edit_atoms(
        text, lambda x: put(x, 60, f"{scale * (0.8 - 0.1 * z[place(x)]):6.2f}")
    )


@pytest.mark.parametrize(
    ("scale", "header"), [(1, ""), (100, ""), (100, "TITLE     ALPHAFOLD MONOMER V2.0\n")]
)
def test_plddt_is_kept_but_never_scored(scale, header):
    text = with_confidence(scale, header)
    result = predicted(text)
    assert "b_input is pLDDT" in result.summary
    assert result.table["b_input"].mean() == pytest.approx(0.8 * scale, rel=0.01)
    for attempt in (lambda: compare(entry_of(text)), lambda: predicted(text, scale="input")):
        with pytest.raises(BFactorError, match="holds pLDDT"):
            attempt()


def test_high_measured_b_with_no_header_is_not_plddt():
    text = edit_atoms(atom_lines(CLEAN), lambda x: put(x, 60, f"{50 + float(x[60:66]) / 4:6.2f}"))
    assert predicted(text).input_b == "B"


def test_a_comparison_refuses_constant_b_and_mentions_residual_b(protease):
    with pytest.raises(BFactorError, match="constant"):
        compare(entry_of(SAME_AS_CLEAN["constant B"]))
    residual = entry_of("REMARK   3   ATOM RECORD CONTAINS RESIDUAL B FACTORS ONLY\n" + CLEAN)
    assert "leaves out its TLS part" in compare(residual).summary
    np.testing.assert_allclose(predict(residual).table["z"], protease.table["z"], atol=1e-3)


def test_the_old_format_reads_as_the_new(protease):
    assert len(read_entry(PROTEASE).atoms) == len(entry_of(CLEAN).atoms)
    np.testing.assert_allclose(predicted(CLEAN).table["z"], protease.table["z"], atol=1e-3)
