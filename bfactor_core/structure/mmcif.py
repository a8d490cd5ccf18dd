"""Read mmCIF, and structures that gemmi already holds."""

import re
from collections.abc import Iterator
from itertools import pairwise

import gemmi
import numpy as np

from bfactor_core.errors import BFactorError
from bfactor_core.structure.atoms import MAX_ATOMS, Array, Atoms, Entry, Header, check_atom_count
from bfactor_core.structure.header import read_header

PIECE_BYTES = 400_000
_ATOM_LOOP = re.compile(rb"loop_\s+_atom_site\.group_PDB(?:\s+_atom_site\.\S+)+")
_ANISOTROPY_LOOP = re.compile(rb"\nloop_(?:\s+_atom_site_anisotrop\.\S+)+")
_ATOM_ROW = re.compile(rb"\n(?:ATOM|HETATM) ")
_AFTER_ROWS = re.compile(rb"\n\s*(?:#|_|loop_|data_)")
_FLAT_NAME_LIMIT = 7  # characters that gemmi.FlatStructure holds
_ATOMIC_NUMBERS = np.array([gemmi.Element(number).atomic_number for number in range(119)] + [1])


def parse_document(content: bytes) -> tuple[gemmi.cif.Document, gemmi.cif.Block]:
    """The document, and its one block with macromolecular coordinates."""
    _check_row_count(content)
    document = gemmi.cif.read_string(
        content if content.isascii() else content.decode(errors="replace")
    )
    blocks = [block for block in document if block.find_values("_atom_site.Cartn_x")]
    if len(blocks) == 1:
        return document, blocks[0]
    if blocks:
        raise BFactorError(f"{len(blocks)} structures in one file; save each data block on its own")
    for tag, kind in (
        ("_refln.index_h", "structure factors"),
        ("_atom_site_fract_x", "a small molecule"),
        ("_chem_comp_atom.atom_id", "a chemical component"),
    ):
        if any(block.find_values(tag) for block in document):
            raise BFactorError(f"no protein found: this CIF holds {kind}")
    raise BFactorError("no atoms: this CIF has no _atom_site coordinates")


def read_mmcif(content: bytes) -> tuple[Atoms, Header]:
    pieces = in_pieces(_without_anisotropy(content))
    _, block = parse_document(next(pieces))
    structure, atoms = _read_atoms(block)
    parts, chain_of = [atoms], _chains_of_subchains(structure)
    for piece in pieces:
        more, atoms = _read_atoms(parse_document(piece)[1])
        parts.append(atoms)
        chain_of = _chains_of_subchains(more) | chain_of
    atoms = Atoms.joined(parts) if len(parts) > 1 else atoms

    details = [*block.find_values("_refine.details"), *block.find_values("_software.name")]
    details += block.find_values("_software.description")
    if block.find_values("_ma_qa_metric.id") or block.find_values("_ma_model_list.ordinal_id"):
        details.append("pLDDT")
    resolution = block.find_values("_em_3d_reconstruction.resolution")
    return atoms, _header(
        structure,
        chain_of,
        " ".join(details).upper(),
        gemmi.cif.as_number(resolution[0]) if resolution else np.nan,
    )


def _without_anisotropy(content: bytes) -> bytes:
    """That table is as long as the atoms', and nothing reads it. One with no end is damage."""
    loop = _ANISOTROPY_LOOP.search(content)
    end = content.find(b"\n#", loop.end()) if loop else -1
    if (
        loop is None
        or end < 0
        or any(content.find(mark, loop.end(), end) >= 0 for mark in (b"_", b";"))
    ):
        return content
    return content[: loop.start()] + content[end:]


def in_pieces(content: bytes) -> Iterator[bytes]:
    """A large file as small ones: the first has the header, and the rest only atoms.

    A parsed document takes fifteen times the file's size, so a whole one is slow and may not fit.
    """
    loop = _ATOM_LOOP.search(content) if len(content) > 2 * PIECE_BYTES else None
    if loop is None:
        yield content
        return
    _check_row_count(content)
    start, last = loop.end(), _last_row(content)
    cuts = [start]
    while (row := _ATOM_ROW.search(content, cuts[-1] + PIECE_BYTES)) and row.start() <= last:
        cuts.append(row.start())
    cuts.append(_end_of_rows(content, last))
    if len(cuts) < 3 or any(content.find(mark, start, last) >= 0 for mark in (b"\n_", b"\n;")):
        yield content
        return
    yield content[: cuts[1]] + content[cuts[-1] :]
    for begin, end in pairwise(cuts[1:]):
        yield b"data_piece\n" + loop[0] + content[begin:end]


def join_pieces(first: bytes, others: list[bytes]) -> bytes:
    """Undo `in_pieces`, once gemmi has written each piece anew."""
    if not others:
        return first
    end = _end_of_rows(first, _last_row(first))
    rows = [piece[loop.end() :].rstrip() for piece in others if (loop := _ATOM_LOOP.search(piece))]
    return b"".join([first[:end], *rows, first[end:]])


def _last_row(content: bytes) -> int:
    return max(content.rfind(b"\nATOM "), content.rfind(b"\nHETATM "))


def _end_of_rows(content: bytes, last_row: int) -> int:
    after = _AFTER_ROWS.search(content, last_row)
    return after.start() if after else len(content)


def _check_row_count(content: bytes) -> None:
    if len(content) > 30 * MAX_ATOMS:
        check_atom_count(content.count(b"\nATOM") + content.count(b"\nHETATM"))


def _read_atoms(block: gemmi.cif.Block) -> tuple[gemmi.Structure, Atoms]:
    rows = len(block.find_values("_atom_site.Cartn_x"))
    check_atom_count(rows)
    structure = gemmi.make_structure_from_block(with_required_columns(block))
    atoms, flat = _flatten(structure)
    first = gemmi.cif.as_string(block.find_values("_atom_site.id")[0])
    in_order = first == str(flat.serials[0]) and (np.diff(flat.serials) == 1).all()
    return structure, atoms if in_order and len(atoms) == rows else _in_file_order(block, rows)


def from_gemmi(structure: gemmi.Structure) -> Entry:
    """Atoms come in the order of iteration over models, chains and residues."""
    remarks = "\n".join(
        line for line in structure.raw_remarks if line[6:11] in ("   2 ", "   3 ", "  99 ")
    )
    atoms, flat = _flatten(structure)
    header = _header(structure, _chains_of_subchains(structure), remarks, np.nan)
    return Entry(structure.name or "structure", atoms, header, occupancy=np.array(flat.occ))


def with_required_columns(block: gemmi.cif.Block) -> gemmi.cif.Block:
    """Modelling programs leave out columns without which gemmi reads no atoms."""
    loop = block.find_values("_atom_site.Cartn_x").get_loop()
    for tag in ("id", "type_symbol", "label_alt_id", "label_asym_id"):
        if loop is not None and not block.find_values(f"_atom_site.{tag}"):
            loop.add_columns([f"_atom_site.{tag}"], ".")
    return block


def _in_file_order(block: gemmi.cif.Block, rows: int) -> Atoms:
    """gemmi regroups atoms by residue, so each carries its row through its id."""
    ids = block.find_values("_atom_site.id")
    for row in range(rows):
        ids[row] = str(row)
    atoms, flat = _flatten(gemmi.make_structure_from_block(block))
    if len(atoms) != rows:
        raise BFactorError("the _atom_site table lacks atom names, residue names or numbers")
    return atoms[np.argsort(flat.serials)]


def _flatten(structure: gemmi.Structure) -> tuple[Atoms, gemmi.FlatStructure]:
    chains = [chain for model in structure for chain in model]
    labels = np.array([chain.name.encode() for chain in chains], bytes)
    sizes = [chain.count_atom_sites() for chain in chains]
    check_atom_count(sum(sizes))
    if not sum(sizes):
        raise BFactorError("no atoms with names, residue names and numbers")
    try:
        flat = gemmi.FlatStructure(structure)
    except RuntimeError:
        flat = gemmi.FlatStructure(_without_long_labels(structure.clone()))
    flat.strings_as_numbers = False
    atoms = Atoms(
        xyz=np.array(flat.pos),
        name=np.array(flat.atom_names),
        resn=np.array(flat.residue_names),
        resi=np.array(flat.resnums),
        icode=np.where(flat.icodes == ord(" "), 0, flat.icodes).astype(np.uint8).view("S1"),
        chain=np.repeat(labels, sizes),
        segment=_segments(structure, sum(sizes)),
        altloc=np.array(flat.altlocs).view("S1"),
        element=_ATOMIC_NUMBERS[flat.elements].astype(np.uint8),
        hetero=flat.het_flags == ord("H"),
        model=np.array(flat.model_num),
        b=np.array(flat.b_iso),
    )
    return atoms, flat


def _segments(structure: gemmi.Structure, count: int) -> Array:
    if structure.input_format != gemmi.CoorFormat.Pdb:
        return np.zeros(count, np.int64)
    residues = [residue for model in structure for chain in model for residue in chain]
    numbers = np.unique([residue.segment for residue in residues], return_inverse=True)[1]
    return np.repeat(numbers, [len(residue) for residue in residues])


def _without_long_labels(structure: gemmi.Structure) -> gemmi.Structure:
    for model in structure:
        for chain in model:
            chain.name = chain.name[:_FLAT_NAME_LIMIT]
            for residue in chain:
                residue.subchain = residue.entity_id = ""
    return structure


def _chains_of_subchains(structure: gemmi.Structure) -> dict[str, str]:
    return {part.subchain_id(): chain.name for chain in structure[0] for part in chain.subchains()}


def _header(
    structure: gemmi.Structure, chain_of: dict[str, str], remarks: str, resolution: float
) -> Header:
    sequences, absent = {}, []
    for entity in structure.entities:
        names = entity.full_sequence
        for subchain in entity.subchains if names else ():
            if subchain in chain_of:
                sequences[chain_of[subchain]] = names
            elif len(names) > 20:
                absent.append(subchain)
    return read_header(structure, tuple(absent), sequences, remarks, resolution=resolution)
