"""Read PDB format as programs really write it. gemmi, which is stricter, reads the header."""

import re
from dataclasses import dataclass

import gemmi
import numpy as np

from bfactor_core.errors import BFactorError
from bfactor_core.structure import chemistry
from bfactor_core.structure.atoms import (
    MAX_ATOMS,
    Array,
    Atoms,
    Header,
    check_atom_count,
    label_chains,
)
from bfactor_core.structure.columns import (
    DECIMAL,
    INTEGER,
    SPACE,
    ZERO,
    irregular_runs,
    number_column,
    real_column,
    text_column,
)
from bfactor_core.structure.header import read_header

MAX_LINES = 8_000_000
_HEADER_RECORDS = (b"HEAD", b"TITL", b"EXPD", b"SEQR", b"CRYS", b"SCAL", b"MTRI")
_ELEMENT_NUMBERS = np.zeros(1 << 16, np.uint8)
for _number in range(1, 100):
    for _symbol in ("D", "H") if _number == 1 else (gemmi.Element(_number).name,):
        for _text in (_symbol.rjust(2), _symbol.ljust(2), _symbol.upper().rjust(2)):
            _ELEMENT_NUMBERS[np.frombuffer(_text.encode(), np.uint16)] = _number


@dataclass(frozen=True)
class Lines:
    """A PDB file as a table of characters."""

    text: Array  # (lines, 81), each ending in a newline
    record: Array  # (lines,), the first four characters

    @classmethod
    def of(cls, content: bytes) -> "Lines":
        if len(content) > MAX_LINES and max(map(content.count, (b"\n", b"\r"))) > MAX_LINES:
            raise BFactorError(f"over the limit of {MAX_LINES:,} lines")
        if len(content) > 54 * MAX_ATOMS:
            check_atom_count(content.count(b"\nATOM") + content.count(b"\nHETATM"))
        text = _as_rows(content)
        if not content.isascii():
            text[text > 126] = ord("?")
        return cls(text, text[:, :4].copy().view(np.uint32)[:, 0])

    def are(self, *records: bytes) -> Array:
        codes = np.frombuffer(b"".join(records), np.uint32)
        return np.logical_or.reduce([self.record == code for code in codes])

    @property
    def atom_rows(self) -> Array:
        return np.flatnonzero(self.are(b"ATOM", b"HETA"))


def _as_rows(content: bytes) -> Array:
    """The PDB's own files have lines of one width, and need no splitting."""
    flat = np.frombuffer(content, np.uint8)
    aligned = len(flat) % 81 == 0 and (flat[80::81] == ord("\n")).all()
    if aligned and np.count_nonzero(flat < SPACE) == len(flat) // 81:
        return flat.reshape(-1, 81).copy()
    text = np.array(content.splitlines(), "S81").view(np.uint8).reshape(-1, 81)
    np.maximum(text, SPACE, out=text)
    text[:, 80] = ord("\n")
    return text


def read_pdb(content: bytes) -> tuple[Atoms, Header]:
    lines = Lines.of(content)
    rows = lines.atom_rows
    if not len(rows):
        raise BFactorError("not a structure: no atoms in PDB, mmCIF or BinaryCIF format")
    check_atom_count(len(rows))
    text = lines.text.take(rows, axis=0)
    _check_complete(content, lines, text)
    xyz = _coordinates(text, rows)
    if has_old_line_labels(text[-1].tobytes()):
        text[:, 72:80] = SPACE
    resn, chain = _residue_and_chain(text)
    chain, segment = label_chains(chain, text_column(text, 72, 76))
    unnamed = chain == b""
    if unnamed.any():
        segment = np.where(unnamed, np.cumsum(lines.are(b"TER "))[rows], segment)
    name, altloc = text_column(text, 12, 16), text_column(text, 16, 17)
    element = _ELEMENT_NUMBERS[text[:, 76:78].copy().view(np.uint16)[:, 0]]
    (resi, icode), b = _residue_numbers(text), real_column(text, 60, 66).astype(np.float32)
    hetero, model = text[:, 0] == ord("H"), _model_numbers(lines, rows)
    atoms = Atoms(xyz, name, resn, resi, icode, chain, segment, altloc, element, hetero, model, b)

    remarks = _remarks(lines)
    preamble = lines.text[lines.are(*_HEADER_RECORDS)]
    preamble[preamble[:, 0] != ord("T"), 72:80] = SPACE
    structure = gemmi.read_pdb_string(preamble.tobytes() + remarks.encode())
    sequences = {entity.name: entity.full_sequence for entity in structure.entities}
    sequences = {label: names for label, names in sequences.items() if names}
    absent = tuple(
        label
        for label, names in sequences.items()
        if len(names) > 20 and not unnamed.any() and not (chain == label.encode()).any()
    )
    return atoms, read_header(structure, absent, sequences, remarks)


def has_old_line_labels(line: bytes) -> bool:
    """Before 1996, columns 73-80 held the id and a line number (1HPV, 1GDR)."""
    return bool(re.fullmatch(rb"\w{4}[ \dA-Z]{3}\d", line[72:80]))


def _residue_and_chain(text: Array) -> tuple[Array, Array]:
    """Column 21 belongs to a four-letter residue name (TIP3) or to a two-letter chain id."""
    resn, chain = text_column(text, 17, 21), text_column(text, 21, 22)
    contested = (text[:, 20] != SPACE) & (text[:, 21] != SPACE)
    if not contested.any():
        return resn, chain
    known = [
        name
        for name in np.unique(resn[contested])
        if chemistry.residue_meaning(name.decode())[0] != chemistry.OTHER and len(name) == 4
    ]
    long_chain = contested & ~np.isin(resn, known)
    return (
        np.where(long_chain, text_column(text, 17, 20), resn),
        np.where(long_chain, text_column(text, 20, 22), chain),
    )


def _check_complete(content: bytes, lines: Lines, text: Array) -> None:
    if content.endswith((b"\n", b"\r")) or not lines.are(b"ATOM", b"HETA", b"ANIS")[-1]:
        return
    shortest = min((len(line.tobytes().rstrip()) for line in text[-20:-1]), default=0)
    if len(lines.text[-1].tobytes().rstrip()) < shortest:
        raise BFactorError(f"the file is truncated: it stops within line {len(lines.text)}")


def _coordinates(text: Array, rows: Array) -> Array:
    axes, forms = zip(*(number_column(text, at, at + 8) for at in (30, 38, 46)), strict=True)
    damaged = (np.array(forms) != DECIMAL).any(axis=0)
    if damaged.any():
        atom = damaged.argmax()
        raise BFactorError(
            f"line {rows[atom] + 1} has no valid coordinates in columns 31-54: "
            f"{text[atom, 30:54].tobytes().decode().strip()!r}"
        )
    return np.stack(axes, axis=1)


def _residue_numbers(text: Array) -> tuple[Array, Array]:
    """With their insertion codes. Past 9999, programs use hybrid-36 or run into the code."""
    numbers, forms = number_column(text, 22, 26)
    resi, icode = numbers.astype(np.int32), text_column(text, 26, 27)
    for rows, label in irregular_runs(text, forms, 22, 26):
        if re.fullmatch("[A-Za-z][A-Za-z0-9]{3}", label):
            resi[rows] = int(label, 36) - int("A000", 36) + 10_000
    fifth_digit = text[:, 26] - ZERO
    spills = np.flatnonzero((fifth_digit < 10) & (resi >= 1000))
    resi[spills], icode[spills] = resi[spills] * 10 + fifth_digit[spills], b""
    return resi, icode


def _remarks(lines: Lines) -> str:
    """Remarks 2 and 3, on resolution and refinement, our own, and those with no number."""
    text = lines.text[lines.are(b"REMA")]
    number, form = number_column(text, 6, 10)
    wanted = (number == 2) | (number == 3) | (number == 99) | (form != INTEGER)
    return text[wanted].tobytes().decode()


def _model_numbers(lines: Lines, rows: Array) -> Array:
    """Frames may end in ENDMDL or a bare END. Stated numbers are kept if they are distinct."""
    frame = np.cumsum(lines.are(b"MODE", b"ENDM", b"END "))[rows]
    if frame[0] == frame[-1]:
        return np.ones(len(rows), np.int32)
    frames, ordinal = np.unique(frame, return_inverse=True)
    stated = text_column(lines.text[lines.are(b"MODE")], 5, 14)
    if len(set(stated.tolist())) == len(stated) == len(frames) and np.char.isdigit(stated).all():
        return stated.astype(np.int32)[ordinal]
    return (ordinal + 1).astype(np.int32)
