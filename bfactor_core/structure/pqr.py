"""PQR is PDB format with free spacing, and charge and radius in place of occupancy and B."""

import re

from bfactor_core.errors import BFactorError

_ATOM_LINE = re.compile(rb"^(?:ATOM|HETATM)[^\r\n]*", re.M)
_NUMBER = rb"\s*(-?\d+\.\d{3})\d*"
_FIELDS = re.compile(
    rb"(ATOM|HETATM)\s*\d+\s+(\S{1,4})\s*(\S{1,4})\s+(?:([A-Za-z]|\d(?=\s+-?\d+[A-Z]?\s))\s*)?"
    rb"(-?\d+)([A-Z]?)\s" + _NUMBER * 3 + rb"\s*-?\d+\.\d+\s+\d+\.\d+(?:\s+[A-Za-z]{1,2})?\s*"
)


def is_pqr(content: bytes) -> bool:
    first = _ATOM_LINE.search(content, max(content.find(b"\nATOM"), 0))  # find is far faster
    if first is None:
        return False
    has_pdb_columns = first[0][57:58] == first[0][63:64] == b"."
    return (
        not has_pdb_columns
        and bool(re.search(rb"\.\d{3,}\s+\d\.\d{3,}[\sA-Za-z]*$", first[0]))
        and bool(_FIELDS.fullmatch(first[0]))
    )


def pqr_as_pdb(content: bytes) -> bytes:
    return _ATOM_LINE.sub(_pdb_line, content)


def _pdb_line(line: re.Match[bytes]) -> bytes:
    fields = _FIELDS.fullmatch(line[0])
    if fields is None:
        raise BFactorError(f"not a valid PQR line: {line[0][:80].decode('latin-1')!r}")
    record, name, resn, chain, resi, icode, *xyz = fields.groups(b" ")
    serial = int(re.findall(rb"\d+", line[0])[0]) % 100_000
    atom = b"%-6s%5d %-4s" % (record, serial, name if len(name) == 4 else b" " + name)
    residue = b"%-4s%s%-5s" % (resn.rjust(3), chain, resi.rjust(4) + icode)
    return b"%s %s   %s  1.00  0.00" % (atom, residue, b"".join(value.rjust(8) for value in xyz))
