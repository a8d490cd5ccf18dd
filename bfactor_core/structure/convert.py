"""Convert between PDB format, mmCIF and arrays, keeping the order of atoms."""

import re

import gemmi
import numpy as np

from bfactor_core.structure import mmcif
from bfactor_core.structure.atoms import Array, Atoms, Entry, as_text, changes
from bfactor_core.structure.columns import ZERO, real_column
from bfactor_core.structure.pdb import Lines, has_old_line_labels
from bfactor_core.structure.residues import atom_meanings
from bfactor_core.structure.write_pdb import MAX_B, check_fits


def from_arrays(entry: Entry) -> gemmi.Structure:
    structure = gemmi.Structure()
    _state_figures(structure, entry)
    if entry.header.cell is not None:
        structure.cell, structure.spacegroup_hm = entry.header.cell, entry.header.space_group
    _fill(structure, entry.atoms, entry.occupancy, {}, {})
    return structure


def from_pdb(entry: Entry, keep_anisotropy: Array) -> gemmi.Structure:
    """gemmi reads the header. The atoms are ours, with their mended names and chains."""
    lines = Lines.of(entry.content)
    rows = lines.atom_rows
    if has_old_line_labels(lines.text[rows[-1]].tobytes()):
        lines.text[:, 72:80] = ord(" ")
    about_atoms = lines.are(b"ATOM", b"HETA", b"ANIS", b"MODE", b"ENDM", b"TER ", b"CONE")
    structure = gemmi.read_pdb_string(lines.text[~about_atoms].tobytes())
    del structure[:]
    _state_figures(structure, entry)
    text = lines.text[rows]
    occupancy = np.nan_to_num(real_column(text, 54, 60, blank=1), nan=1)
    size, sign = text[:, 78] - ZERO, (text[:, 79] == ord("+")) * 1 - (text[:, 79] == ord("-"))
    charged = np.flatnonzero((size < 10) & (sign != 0))
    charges = dict(zip(charged.tolist(), (size * sign)[charged].tolist(), strict=True))
    tensors = {}
    for row in np.flatnonzero(lines.are(b"ANIS")):
        atom, numbers = (
            int(np.searchsorted(rows, row)) - 1,
            re.findall(rb"-?\d+", lines.text[row, 28:70].tobytes()),
        )
        if atom >= 0 and keep_anisotropy[atom] and len(numbers) == 6:
            tensors[atom] = gemmi.SMat33f(*(int(number) / 1e4 for number in numbers))
    _fill(structure, entry.atoms, occupancy, charges, tensors)
    return structure


def _state_figures(structure: gemmi.Structure, entry: Entry) -> None:
    """gemmi writes resolution and R only from a refinement record, which old files lack."""
    structure.name, header = entry.name, entry.header
    if header.resolution and not structure.meta.refinement:
        refinement = gemmi.RefinementInfo()
        refinement.resolution_high, refinement.r_work = header.resolution, header.r_value or np.nan
        structure.meta.refinement = [refinement]


def _fill(
    structure: gemmi.Structure,
    atoms: Atoms,
    occupancy: Array | None,
    charges: dict[int, int],
    tensors: dict[int, gemmi.SMat33f],
) -> None:
    new_model, new_chain = changes(atoms.model), changes(atoms.model, atoms.chain, atoms.segment)
    new_residue = new_chain | changes(atoms.resi, atoms.icode, atoms.resn)
    text = (atoms.name, atoms.resn, atoms.chain, atoms.icode, atoms.altloc)
    names, resns, chains, icodes, altlocs = (as_text(column).tolist() for column in text)
    elements = atom_meanings(atoms)[3].tolist()
    for index, xyz in enumerate(atoms.xyz.tolist()):
        if new_model[index]:
            model = structure.add_model(gemmi.Model(int(atoms.model[index])))
        if new_chain[index]:
            chain = model.add_chain(gemmi.Chain(chains[index]))
        if new_residue[index]:
            residue = chain.add_residue(gemmi.Residue())
            residue.name, residue.het_flag = resns[index], "H" if atoms.hetero[index] else "A"
            residue.seqid = gemmi.SeqId(int(atoms.resi[index]), icodes[index][:1] or " ")
        atom = gemmi.Atom()
        atom.name, atom.altloc, atom.pos = (
            names[index],
            altlocs[index][:1] or "\0",
            gemmi.Position(*xyz),
        )
        atom.element, atom.b_iso = gemmi.Element(elements[index]), atoms.b[index]
        atom.occ = 1 if occupancy is None else occupancy[index]
        atom.charge = charges.get(index, 0)
        if index in tensors:
            atom.aniso = tensors[index]
        residue.add_atom(atom)


def as_mmcif(structure: gemmi.Structure) -> bytes:
    structure.name = re.sub(r"[^\w.-]", "_", structure.name, flags=re.A)
    structure.setup_entities()
    structure.assign_label_seq_id(force=True)
    groups = gemmi.MmcifOutputGroups(True, auth_all=True, group_pdb=True)
    return structure.make_mmcif_document(groups).as_string().encode()


def mmcif_as_pdb(content: bytes) -> bytes:
    """Refuses what gemmi would clamp or cut."""
    atoms, _ = mmcif.read_mmcif(content)
    for what, column, room in (
        ("the chain id", atoms.chain, 1),
        ("the residue name", atoms.resn, 3),
        ("the atom name", atoms.name, 4),
    ):
        longest = column[np.char.str_len(column).argmax()]
        check_fits(
            what, longest.decode(), f"{room} character{'s' * (room > 1)}", len(longest) <= room
        )
    for what, values, low, high in (
        ("the residue number", atoms.resi, -999, 9999),
        ("a coordinate of", atoms.xyz, -999.999, 9999.999),
        ("a B of", atoms.b, -99.99, MAX_B),
    ):
        for extreme in (values.min(), values.max()):
            check_fits(
                what, f"{extreme:g}", f"{low} to {high}", low <= round(float(extreme), 3) <= high
            )
    structure = gemmi.make_structure_from_block(
        mmcif.with_required_columns(mmcif.parse_document(content)[1])
    )
    structure.setup_entities()
    return structure.make_pdb_string().encode()
