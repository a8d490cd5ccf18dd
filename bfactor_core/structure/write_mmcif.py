"""Put new B values into an mmCIF document, and keep every other category."""

import gemmi
import numpy as np

from bfactor_core.structure.atoms import Array
from bfactor_core.structure.header import SIGNATURE
from bfactor_core.structure.mmcif import in_pieces, join_pieces, parse_document

_STALE_COLUMNS = ("_atom_site.aniso_", "_atom_site.u_iso_or_equiv", "_atom_site.b_iso_or_equiv_esd")


def patch(content: bytes, b: Array, remark: str) -> bytes:
    pieces, others = in_pieces(content), []
    document, block = parse_document(next(pieces))
    untouched = set[str]()
    done = _set_b(block, b, untouched)
    for piece in pieces:
        part = parse_document(piece)[1]
        done += _set_b(part, b[done:], untouched)
        others.append(part.as_string().encode())
    if done != len(b):
        raise ValueError(f"{done:,} rows for {len(b):,} atoms")
    category = "_atom_site_anisotrop."
    if table := block.get_mmcif_category(category, raw=True):
        _set_rows(block, category, table, [atom in untouched for atom in table["id"]])
    for category in ("_pdbx_refine_tls.", "_pdbx_refine_tls_group."):
        block.find_mmcif_category(category).erase()
    _add_remark(block, remark)
    options = gemmi.cif.WriteOptions(gemmi.cif.Style.Pdbx)
    options.prefer_pairs = False  # the atoms must stay a table, however few come first
    return join_pieces(document.as_string(options).encode(), others)


def _set_b(block: gemmi.cif.Block, b: Array, untouched: set[str]) -> int:
    """Returns how many of `b` it used. The ids of atoms that keep theirs go into `untouched`."""
    atoms = block.find_mmcif_category("_atom_site.")
    atoms.ensure_loop()
    if not block.find_values("_atom_site.B_iso_or_equiv"):
        atoms.loop.add_columns(["_atom_site.B_iso_or_equiv"], "0")
    b = b[: atoms.loop.length()]
    rewritten = np.flatnonzero(~np.isnan(b)).tolist()
    column = block.find_values("_atom_site.B_iso_or_equiv")
    for row, value in zip(rewritten, b[rewritten].tolist(), strict=True):
        column[row] = f"{value:.2f}"
    for tag in list(atoms.loop.tags):
        if tag.lower().startswith(_STALE_COLUMNS):
            stale = block.find_values(tag)
            for row in rewritten:
                stale[row] = "?"
    if ids := block.find_values("_atom_site.id"):
        untouched.update(ids[row] for row in np.flatnonzero(np.isnan(b)).tolist())
    return len(b)


def _add_remark(block: gemmi.cif.Block, remark: str) -> None:
    table = block.get_mmcif_category("_software.", raw=True)
    count = len(next(iter(table.values()), []))
    numbers = [int(text) for text in table.get("pdbx_ordinal", []) if text.isdigit()]
    ours = {
        "name": "bfactor",
        "classification": "other",
        "description": gemmi.cif.quote(remark),
        "pdbx_ordinal": str(max(numbers, default=count) + 1),
    }
    table = {tag: [*table.get(tag, ["?"] * count), ours.get(tag, "?")] for tag in table | ours}
    earlier = table["description"][:-1]
    _set_rows(block, "_software.", table, [*(SIGNATURE not in text for text in earlier), True])


def _set_rows(
    block: gemmi.cif.Block, category: str, table: dict[str, list[str]], keep: list[bool]
) -> None:
    if not any(keep):
        block.find_mmcif_category(category).erase()
        return
    columns = {
        tag: [v for v, kept in zip(values, keep, strict=True) if kept]
        for tag, values in table.items()
    }
    block.set_mmcif_category(category, columns, raw=True)
