"""Written structures are the input with new B values, in every reader."""

import gzip
from dataclasses import replace
from pathlib import Path

import biotite.structure.io.pdb
import gemmi
import numpy as np
import pytest
from biotite.structure.io import pdbx

from bfactor_core import BFactorError, compare, predict, save
from bfactor_core.structure import bcif, mmcif
from bfactor_core.structure.read import read_entry
from tests.structure.test_forms import SAME_AS_CLEAN
from tests.support import (
    HELICES,
    PROTEASE,
    cif_text,
    edit_atoms,
    is_atom,
    pdb_text,
    predicted,
    put,
    structure,
)

TLS = """\
REMARK   3  TLS DETAILS
REMARK   3   NUMBER OF TLS GROUPS  : 1
REMARK   3
REMARK   3   TLS GROUP : 1
REMARK   3    NUMBER OF COMPONENTS GROUP : 1
REMARK   3    RESIDUE RANGE :   A     1        A    99
REMARK   3    T TENSOR
REMARK   3      T11:   0.1000 T22:   0.1000
REMARK   3
REMARK   3  BULK SOLVENT MODELLING.
"""


def expected_b(result):
    return np.where(np.isnan(result.b), result.entry.atoms.b, result.b)


def b_in_biotite(path):
    options = {"model": 1, "altloc": "all", "extra_fields": ["b_factor"]}
    if path.suffix == ".pdb":
        return biotite.structure.io.pdb.PDBFile.read(path).get_structure(**options).b_factor
    kind = pdbx.CIFFile if path.suffix == ".cif" else pdbx.BinaryCIFFile
    return pdbx.get_structure(kind.read(path), **options).b_factor


@pytest.mark.parametrize("source", [PROTEASE, HELICES, "mmCIF", "BinaryCIF"])
@pytest.mark.parametrize("format", ["pdb", "cif", "bcif"])
def test_values_read_back_in_gemmi_pymol_and_biotite(source, format, cmd):
    text = cif_text(structure(HELICES)).encode()
    result = (
        predict(source)
        if isinstance(source, Path)
        else predicted(text if source == "mmCIF" else bcif.mmcif_as_bcif(text))
    )
    path, wanted = Path(f"out.{format}"), expected_b(result)
    save(result, path)
    np.testing.assert_allclose(b_in_biotite(path), wanted, atol=0.006)
    if format != "bcif":
        sites = gemmi.read_structure(str(path), merge_chain_parts=False)[0].all()
        np.testing.assert_allclose([site.atom.b_iso for site in sites], wanted, atol=0.006)
    cmd.load(str(path), "written")
    in_pymol = {}
    cmd.iterate("written", "found[rank] = b", space={"found": in_pymol})
    np.testing.assert_allclose([in_pymol[rank] for rank in sorted(in_pymol)], wanted, atol=0.006)


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
@pytest.mark.parametrize("name", ["out.dat", "out.cif"])
def test_every_form_survives_a_round_trip(form, name):
    content = SAME_AS_CLEAN[form]
    Path("in.dat").write_bytes(content if isinstance(content, bytes) else content.encode())
    result = predict("in.dat")
    save(result, name)
    before, after = result.entry.atoms, read_entry(name).atoms
    np.testing.assert_allclose(after.b, expected_b(result), atol=0.006)
    np.testing.assert_allclose(after.xyz, before.xyz, atol=1e-3)
    for column in ("name", "resn", "resi", "icode"):
        np.testing.assert_array_equal(getattr(after, column), getattr(before, column))
    np.testing.assert_allclose(predict(name).table["z"], result.table["z"], atol=1e-3)


def test_pdb_output_differs_only_in_b_and_one_remark():
    text = pdb_text().replace("\n", "\r\n").replace("CRYST1", "USER  MOD my own note\r\nCRYST1")
    save(predicted(text), "out.pdb")
    written = Path("out.pdb").read_bytes().decode().splitlines(True)
    remarks = [line for line in written if line.startswith("REMARK  99")]
    assert (
        len(remarks) == 1
        and "BFACTOR" in remarks[0]
        and "graph, crystal, predicted scale" in remarks[0]
    )
    written.remove(remarks[0])

    def masked(lines):
        return [line[:60] + line[66:] if is_atom(line) else line for line in lines]

    assert masked(written) == masked(text.splitlines(True))


def test_mmcif_keeps_other_categories_and_the_order_of_rows():
    header, _, rows = cif_text().partition("ATOM 1 ")
    first, *others = f"ATOM 1 {rows}".rstrip().splitlines()
    result = predicted(f"{header}{chr(10).join([*others, first])}\n_my_notes.text 'keep me'\n")
    save(result, "out.cif")
    block = gemmi.cif.read("out.cif")[0]
    assert block.find_value("_my_notes.text") == "'keep me'"
    assert block.find_values("_atom_site.id")[len(others)] == "1"
    assert float(block.find_values("_atom_site.B_iso_or_equiv")[len(others)]) == pytest.approx(
        predicted(cif_text()).b[0], abs=0.01
    )


@pytest.mark.parametrize("source", ["pdb", "cif"])
@pytest.mark.parametrize("name", ["out.pdb", "out.cif"])
def test_anisou_and_tls_go_for_rewritten_atoms_only(source, name):
    text = HELICES.read_text().replace("REMARK   3  OTHER REF", TLS + "REMARK   3  OTHER REF")
    original = gemmi.read_pdb_string(text)
    assert original.meta.refinement[0].tls_groups
    original.setup_entities()
    result = predicted(text if source == "pdb" else cif_text(original))
    save(result, name)
    written = gemmi.read_structure(name, merge_chain_parts=False)
    has_tensor = np.array([site.atom.aniso.nonzero() for site in written[0].all()])
    assert not has_tensor[result.row >= 0].any() and has_tensor[result.row < 0].any()
    assert not any(refinement.tls_groups for refinement in written.meta.refinement)
    assert "BULK SOLVENT MODELLING." in Path(name).read_text() or (source, name) != (
        "pdb",
        "out.pdb",
    )


@pytest.mark.parametrize("name", ["out.pdb", "out.cif"])
def test_our_own_output_is_not_taken_for_experiment(name, protease):
    save(protease, name)
    save(predict(name), name)
    assert Path(name).read_text().count("PREDICTED BY BFACTOR") == 1
    with pytest.raises(BFactorError, match="own prediction"):
        compare(name)


def test_what_pdb_format_cannot_hold_is_refused(protease):
    long_chain = structure()
    long_chain.rename_chain("A", "AAA")
    for result, cause in [
        (predicted(cif_text().replace(" 478 ", " A1AA6 ")), "residue name A1AA6"),
        (predict(long_chain), "chain id AAA"),
        (replace(protease, b=protease.b * 100), "a B of"),
    ]:
        with pytest.raises(BFactorError, match=f"{cause}.*mmCIF"):
            save(result, "out.pdb")
        assert not Path("out.pdb").exists()
        save(result, "out.cif.gz")
        assert gzip.decompress(Path("out.cif.gz").read_bytes()).startswith(b"data_")


@pytest.mark.parametrize("size", [1, 3000, 9000])
@pytest.mark.parametrize("format", ["cif", "bcif"])
def test_a_large_file_written_in_pieces_is_the_same(format, size, monkeypatch):
    result, path = predicted(cif_text(structure(HELICES))), Path(f"out.{format}")
    save(result, path)
    whole, text = path.read_bytes(), read_entry(path).content
    assert b"_atom_site_anisotrop" in text
    monkeypatch.setattr(mmcif, "PIECE_BYTES", size)
    monkeypatch.setattr(bcif, "PIECE", size // 100 + 1)
    assert len(list(mmcif.in_pieces(result.entry.content))) > 3
    save(result, path)
    assert path.read_bytes() == whole and read_entry(path).content == text


def test_occupancy_and_charge_survive_conversion():
    lines = [line for line in pdb_text().splitlines() if is_atom(line)]
    for row, (occupancy, charge) in enumerate(
        [("  0.35", "1-"), ("      ", "2+"), ("     0", " +")]
    ):
        lines[row] = put(put(lines[row], 54, occupancy), 78, charge)
    save(predicted("\n".join(lines) + "\n"), "out.cif")
    atoms = list(gemmi.read_structure("out.cif")[0][0][0])[:4]
    assert [(round(a.occ, 2), a.charge) for a in atoms] == [(0.35, -1), (1, 2), (0, 0), (1, 0)]


@pytest.mark.parametrize(("column", "label"), [(16, "'"), (21, "_"), (21, ";"), (26, "#")])
def test_a_label_that_cannot_be_converted_fails_only_its_own_file(column, label, cli):
    Path("odd.pdb").write_text(edit_atoms(pdb_text(), lambda line: put(line, column, label)))
    done = cli("predict", "odd.pdb", HELICES, "--out-dir", "out", "--format", "cif")
    assert done.status == 1 and "odd.pdb: can't be written as cif: a label" in done.err
    assert [path.name for path in Path("out").iterdir()] == ["3al1.cif"]
    assert cli("predict", "odd.pdb", "-o", "own.pdb").status == 0


@pytest.mark.parametrize(("text", "value"), [("    0.", 0), ("  5e-1", 0.5), ("******", 1)])
def test_an_occupancy_in_an_unusual_form_is_converted(text, value):
    save(predicted(edit_atoms(pdb_text(), lambda line: put(line, 54, text))), "out.cif")
    assert gemmi.read_structure("out.cif")[0][0][0][0].occ == value
