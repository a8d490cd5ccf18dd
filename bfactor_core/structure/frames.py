"""Split an input's models into the structures that are predicted alone."""

import numpy as np

from bfactor_core.structure.atoms import Array, Atoms, Entry, Header, equal_runs


def split_frames(atoms: Atoms, header: Header) -> list[Array | slice]:
    """The atoms of each model; or of all at once, if the models are parts of one assembly."""
    if (atoms.model == atoms.model[0]).all():
        return [slice(None)]
    order = np.argsort(atoms.model, kind="stable")
    frames = [order[rows] for rows in equal_runs(atoms.model[order])]
    frames.sort(key=lambda frame: frame[0])
    if "NMR" not in header.method and _is_assembly([atoms.xyz[frame] for frame in frames]):
        return [slice(None)]
    return list(frames)


def first_frame(entry: Entry) -> Atoms:
    return entry.atoms[split_frames(entry.atoms, entry.header)[0]]


def _is_assembly(models: list[Array]) -> bool:
    """Assembly files hold rigid copies side by side. An ensemble's models flex or overlap."""
    shapes: dict[int, Array] = {}
    for xyz in models:
        radii = np.linalg.norm(xyz - xyz.mean(axis=0), axis=1)
        if np.abs(radii - shapes.setdefault(len(xyz), radii)).max() > 0.05:
            return False
    cubes = [
        np.unique(np.floor(xyz / 2).astype(np.int64) @ [1 << 40, 1 << 20, 1]) for xyz in models
    ]
    shared = sum(map(len, cubes)) - len(np.unique(np.concatenate(cubes)))
    # A Cα trace fills few cubes, so even a trace laid on another shares only some.
    return bool(shared < 0.025 * sum(map(len, cubes)))
