"""Write an entry with new B values, in its own format or another."""

import numpy as np

from bfactor_core.errors import BFactorError
from bfactor_core.structure import bcif, convert, write_mmcif, write_pdb
from bfactor_core.structure.atoms import Array, Entry


def own_format(entry: Entry) -> str:
    """PQR has no B column, and arrays have no format."""
    return {"pqr": "pdb", "": "cif"}.get(entry.format, entry.format)


def write_structure(entry: Entry, b: Array, remark: str, format: str) -> bytes:
    """`b` has a value for each atom, or NaN to keep the input's. `format` is pdb, cif or bcif."""
    if entry.format in ("pdb", "pqr") and format == "pdb":
        return write_pdb.patch(entry.content, entry.atoms, b, remark)
    try:
        return _through_mmcif(entry, b, remark, format)
    except (ValueError, RuntimeError) as error:  # gemmi writes some labels without quoting them
        raise BFactorError(
            f"can't be written as {format}: a label is damaged, or has a blank or starts with "
            f"one of ' \" _ # ; ({' '.join(str(error).split())[:100]})"
        ) from error


def _through_mmcif(entry: Entry, b: Array, remark: str, format: str) -> bytes:
    content = entry.content
    if entry.format in ("pdb", "pqr"):
        content = convert.as_mmcif(convert.from_pdb(entry, keep_anisotropy=np.isnan(b)))
    elif not content:
        content = convert.as_mmcif(convert.from_arrays(entry))
    content = write_mmcif.patch(content, b, remark)
    if format == "pdb":
        return write_pdb.add_remark(convert.mmcif_as_pdb(content), remark)
    return bcif.mmcif_as_bcif(content) if format == "bcif" else content
