"""The central types: what an input holds, as arrays."""

from dataclasses import dataclass, field, fields
from typing import Any

import gemmi
import numpy as np
from numpy.typing import ArrayLike, NDArray

from bfactor_core.errors import BFactorError

Array = NDArray[Any]

MAX_ATOMS = 5_000_000
MAX_COORDINATE = 100_000.0


def check_atom_count(count: int) -> None:
    if count > MAX_ATOMS:
        raise BFactorError(f"{count:,} atoms is over the limit of {MAX_ATOMS:,}")


@dataclass(frozen=True)
class Atoms:
    """Every atom of an input, in the input's order. Text columns are byte strings."""

    xyz: Array  # (n, 3), Å
    name: Array
    resn: Array
    resi: Array
    icode: Array
    chain: Array
    segment: Array  # an integer that changes where the input marks a new molecule
    altloc: Array
    element: Array  # atomic number, 0 where the input gives none
    hetero: Array
    model: Array
    b: Array

    def __post_init__(self) -> None:
        check_atom_count(len(self))
        if not len(self) or -MAX_COORDINATE < self.xyz.min() <= self.xyz.max() < MAX_COORDINATE:
            return
        atom = np.argmin((np.abs(self.xyz) < MAX_COORDINATE).all(axis=1))
        raise BFactorError(
            f"the coordinates of atom {atom + 1} are not numbers within {MAX_COORDINATE:,.0f} Å"
        )

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, which: Array | slice) -> "Atoms":
        if not isinstance(which, slice) and which.dtype == bool:
            which = np.flatnonzero(which)
        columns = vars(self).values()
        return Atoms(*(c[which] if isinstance(which, slice) else c.take(which, 0) for c in columns))

    @classmethod
    def joined(cls, parts: list["Atoms"]) -> "Atoms":
        return cls(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls))
        )

    @classmethod
    def from_arrays(
        cls,
        xyz: ArrayLike,
        name: ArrayLike,
        resn: ArrayLike,
        resi: ArrayLike,
        *,
        chain: ArrayLike = "A",
        icode: ArrayLike = "",
        segment: ArrayLike = "",
        altloc: ArrayLike = "",
        element: ArrayLike = "",
        hetero: ArrayLike = False,
        model: ArrayLike = 1,
        b: ArrayLike = 0.0,
    ) -> "Atoms":
        """Build from (n, 3) coordinates in Å, and columns of n values or of one for all."""
        points = np.ascontiguousarray(xyz, dtype=np.float64)
        if points.ndim != 2 or points.shape[1] != 3:
            raise BFactorError(f"xyz must have shape (n, 3); got {points.shape}")

        def column(label: str, values: ArrayLike, dtype: type) -> Array:
            try:
                array: Array = np.asarray(values, dtype=dtype)
                array = np.char.strip(array) if dtype is bytes else array
                return np.array(np.broadcast_to(array, len(points)))
            except ValueError as error:
                raise BFactorError(
                    f"{label} must be one value or {len(points)}, as numbers or ASCII text"
                ) from error

        symbols, symbol = np.unique(column("element", element, bytes), return_inverse=True)
        numbers = [gemmi.Element(text.decode()).atomic_number for text in symbols]
        chains, segments = label_chains(
            column("chain", chain, bytes), column("segment", segment, bytes)
        )
        return cls(
            xyz=points,
            name=column("name", name, bytes),
            resn=column("resn", resn, bytes),
            resi=column("resi", resi, np.int32),
            icode=column("icode", icode, bytes),
            chain=chains,
            segment=segments,
            altloc=column("altloc", altloc, bytes),
            element=np.array(numbers, np.uint8)[symbol],
            hetero=column("hetero", hetero, bool),
            model=column("model", model, np.int32),
            b=column("b", b, np.float32),
        )


def label_chains(chain: Array, segment_id: Array) -> tuple[Array, Array]:
    """Chain labels, with the segment id standing in for a blank one; and segment numbers."""
    if changes(segment_id).sum() < 2:  # one id for all tells nothing apart
        return chain, np.zeros(len(chain), np.int64)
    return np.where(chain == b"", segment_id, chain), np.unique(segment_id, return_inverse=True)[1]


def changes(*columns: Array) -> Array:
    """A mask of the rows that differ from the row before in any column. The first is set."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        if column.dtype.kind == "S" and column.itemsize in (1, 2, 4, 8):
            column = column.view(f"u{column.itemsize}")
        changed[1:] |= column[1:] != column[:-1]
    return changed


def equal_runs(column: Array) -> list[Array]:
    """The rows of each run of equal values."""
    return np.split(np.arange(len(column)), np.flatnonzero(changes(column))[1:])


@dataclass(frozen=True)
class Header:
    """What an input says about its experiment."""

    cell: gemmi.UnitCell | None = None
    space_group: str = ""
    ncs: Array = field(default_factory=lambda: np.empty((0, 4, 4)))  # operators not yet applied
    method: str = ""
    resolution: float | None = None  # Å
    r_value: float | None = None
    absent_chains: tuple[str, ...] = ()  # listed in the sequence records, with no atoms
    misfit: str = ""  # why the lattice no longer fits, if the caller knows
    predicted: bool = False  # a computed model
    residual_b: bool = False  # the B column leaves out the TLS part
    rewritten: bool = False  # the B column holds a prediction by this package
    code: str = ""  # the PDB id
    sequences: dict[str, list[str]] = field(default_factory=dict)  # SEQRES names by chain


@dataclass(frozen=True)
class Entry:
    """One input. `content` is kept so that the output can be the input with new B values."""

    name: str
    atoms: Atoms
    header: Header = field(default_factory=Header)
    format: str = ""  # pdb, pqr, cif or bcif; empty for arrays
    content: bytes = field(default=b"", repr=False)
    occupancy: Array | None = field(default=None, repr=False)  # written back, with no `content`


def as_text(column: Array) -> Array:
    """A column of byte strings as `str`."""
    codes = np.ascontiguousarray(column).view(np.uint8)
    if codes.max(initial=0) < 128:
        return codes.astype(np.uint32).view(f"U{column.itemsize}")
    return np.char.decode(column, "utf-8", "replace")
