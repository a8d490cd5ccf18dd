"""Read a PyMOL object into the core's arrays."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pymol import cmd

from bfactor_core.errors import BFactorError
from bfactor_core.structure.atoms import Array, Atoms, Entry

from . import origins
from .originals import original_b

_FIELDS = ("index", "rank", "name", "resn", "resi", "chain", "segi", "alt", "elem", "type", "b")


@dataclass(frozen=True)
class Gathered:
    """An object in its original frame, with the original b. Each state is a model."""

    entry: Entry
    index: Array  # PyMOL's number for each atom
    selected: Array  # a mask


def gather(name: str, selection: str, state: int) -> Gathered:
    atoms, index, records = _read_states(name, f"%{name}", state, "text_type")
    if records.any():
        atoms = replace(
            atoms, b=np.array([*map(original_b, records, atoms.b.tolist())], np.float32)
        )
    header, moved = origins.recover(name, atoms[atoms.model == atoms.model[0]], int(atoms.model[0]))
    if moved is not None:
        atoms = replace(atoms, xyz=atoms.xyz @ moved[:3, :3].T + moved[:3, 3])
    left_out = [atom for _, atom in cmd.index(f"%{name} and not ({selection})")]
    return Gathered(Entry(name, atoms, header), index, ~np.isin(index, left_out))


def as_shown(name: str, selection: str, state: int) -> Entry:
    """The selection as it is now, with its current b and place."""
    atoms, _, occupancy = _read_states(name, f"%{name} and ({selection})", state, "q")
    return Entry(
        name,
        atoms,
        origins.own_header(name, int(atoms.model[0])),
        occupancy=occupancy.astype(float),
    )


def _read_states(name: str, selection: str, state: int, extra: str) -> tuple[Atoms, Array, Array]:
    parts = [part for each in _states(name, state) if (part := _read_state(selection, each, extra))]
    if not parts:
        raise BFactorError(f"{name} has no atoms in that state")
    atoms, index, values = zip(*parts, strict=True)
    return Atoms.joined(list(atoms)), np.concatenate(index), np.concatenate(values)


def _states(name: str, state: int) -> list[int]:
    count = cmd.count_states(f"%{name}")
    if state == -1:
        return [1 if count == 1 else max(min(cmd.get_object_state(name), count), 1)]
    if not 0 <= state <= count:
        raise BFactorError(f"{name} has states 1 to {count}; got state {state}")
    return [state] if state else list(range(1, count + 1))


def _read_state(selection: str, state: int, extra: str) -> tuple[Atoms, Array, Array] | None:
    """The atoms, their numbers in PyMOL, and their `extra` property."""
    fields, cells = (*_FIELDS, extra), list[Any]()
    cmd.iterate_state(state, selection, f"add(({', '.join(fields)}))", space={"add": cells.extend})
    if not cells:
        return None
    index, rank, names, resn, resi, chain, segi, alt, elem, kind, b, extras = (
        cells[column :: len(fields)] for column in range(len(fields))
    )
    places = {label: re.findall(r"(-?\d+)(.*)", label)[0] for label in set(resi)}
    numbers = {label: int(number) for label, (number, _) in places.items()}
    codes = {label: code for label, (_, code) in places.items()}
    atoms = Atoms.from_arrays(
        cmd.get_coords(selection, state), names, resn, [numbers[label] for label in resi],
        icode=[codes[label] for label in resi], chain=chain, segment=segi, altloc=alt, element=elem,
        hetero=np.array(kind, object) == "HETATM", model=state, b=b,
    )  # fmt: skip
    # PyMOL sorts by residue number, which isn't always the order along the chain.
    as_loaded = np.argsort(rank, kind="stable")
    is_ca = atoms.name == b"CA"
    is_better = _steps(atoms.xyz[as_loaded[is_ca[as_loaded]]]) > _steps(atoms.xyz[is_ca])
    order = as_loaded if is_better else slice(None)
    return atoms[order], np.array(index)[order], np.array(extras, object)[order]


def _steps(ca: Array) -> int:
    return int((np.abs(np.linalg.norm(np.diff(ca, axis=0), axis=1) - 3.6) < 0.8).sum())
