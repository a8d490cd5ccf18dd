"""BinaryCIF to and from mmCIF text, through Biotite's codecs and gemmi's faster text."""

import io
from collections.abc import Iterator
from typing import Any

import gemmi
import numpy as np

from bfactor_core.errors import BFactorError
from bfactor_core.structure.atoms import check_atom_count
from bfactor_core.structure.mmcif import in_pieces, parse_document

PIECE = 5000  # rows that are Python objects at one time
_MASKS = {False: 1, None: 2}  # gemmi's and BinaryCIF's forms of CIF's . and ?


def is_bcif(content: bytes) -> bool:
    """A MessagePack map with BinaryCIF's top-level keys."""
    return content[0] & 0xF0 == 0x80 and any(
        key in content[:200] for key in (b"dataBlocks", b"encoder")
    )


def bcif_as_mmcif(content: bytes) -> bytes:
    from biotite.structure.io import pdbx

    parts = []
    try:
        for name, block in pdbx.BinaryCIFFile.read(io.BytesIO(content)).items():
            parts.append(f"data_{'_'.join(name.split()) or 'unnamed'}\n".encode())
            for title, category in block.items():
                check_atom_count(category.row_count)
                parts += [*_as_text(title, category), b"#\n"]
        return b"".join(parts)
    except BFactorError:
        raise
    except Exception as error:  # Biotite and MessagePack raise many unrelated types
        raise BFactorError("the BinaryCIF is damaged or truncated") from error


def _as_text(title: str, category: Any) -> Iterator[bytes]:
    for start in range(0, category.row_count, PIECE):
        rows, block = slice(start, start + PIECE), gemmi.cif.Block("piece")
        columns = {tag: _as_list(column, rows) for tag, column in category.items()}
        block.set_mmcif_category(f"_{title}.", columns)
        repeated = 2 + len(columns) if start else 1  # lines of the heading
        yield block.as_string().encode().split(b"\n", repeated)[-1].rstrip() + b"\n"


def _as_list(column: Any, rows: slice) -> list[object]:
    values = column.data.array[rows]
    # A float32 would gain digits as a Python float.
    values = (values.astype(str) if values.dtype == np.float32 else values).astype(object)
    if column.mask is not None:
        for text, code in _MASKS.items():
            values[column.mask.array[rows] == code] = text
    return list(values.tolist())


def mmcif_as_bcif(content: bytes) -> bytes:
    from biotite.structure.io import pdbx

    parts: dict[tuple[str, str, str], list[tuple[np.ndarray, np.ndarray]]] = {}
    for name, block in _named_blocks(content):
        for title in block.get_mmcif_category_names():
            for tag, texts in block.get_mmcif_category(title).items():
                mask = np.array([_MASKS.get(text, 0) for text in texts], np.uint8)
                values = np.array([text or "" for text in texts], str)
                parts.setdefault((name, title[1:-1], tag), []).append((values, mask))
    binary = pdbx.BinaryCIFFile()
    for name, title, tag in list(parts):
        values, mask = map(np.concatenate, zip(*parts.pop((name, title, tag)), strict=True))
        values = _as_numbers(tag, values, mask) if title == "atom_site" else values
        categories = binary.setdefault(name, pdbx.BinaryCIFBlock())
        category = categories.setdefault(title, pdbx.BinaryCIFCategory())
        category[tag] = pdbx.BinaryCIFColumn(values, mask if mask.any() else None)
    output = io.BytesIO()
    binary.write(output)
    return output.getvalue()


def _named_blocks(content: bytes) -> Iterator[tuple[str, gemmi.cif.Block]]:
    """Later pieces of a large file come under the name of the block that they continue."""
    pieces = in_pieces(content)
    document, with_atoms = parse_document(next(pieces))
    yield from ((block.name, block) for block in document)
    yield from ((with_atoms.name, parse_document(piece)[1]) for piece in pieces)


def _as_numbers(tag: str, values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Viewers expect the numeric columns of the atom table to be stored as numbers."""
    filled = np.where(mask == 0, values, "0")
    if tag in ("Cartn_x", "Cartn_y", "Cartn_z", "occupancy", "B_iso_or_equiv"):
        return filled.astype(np.float64)
    if tag in ("id", "label_seq_id", "auth_seq_id", "pdbx_PDB_model_num", "pdbx_formal_charge"):
        is_number = np.char.isdigit(np.char.lstrip(filled, "-+")).all()
        return filled.astype(np.int32) if is_number else values
    return values
