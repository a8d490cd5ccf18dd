"""Features of a residue's place in its chain: local shape, ends and completeness."""

import numpy as np

from bfactor_core.structure.atoms import Array, changes
from bfactor_core.structure.chemistry import CA, FULL_SIZE, SLOTS, C, N
from bfactor_core.structure.protein import Protein


def local_frames(protein: Protein, xyz: Array) -> Array:
    """(r, 3, 3): axes as rows, from N, Cα and C or else from the Cα trace; zero if undefined."""
    slots, ca, linked = protein.slots, protein.ca, protein.linked
    has_backbone = (slots[:, [N, CA, C]] >= 0).all(axis=1)
    index = np.arange(len(ca))
    continues = np.append(linked[1:], False)
    before = np.where(has_backbone, slots[:, N], ca[index - linked])
    after = np.where(has_backbone, slots[:, C], ca[index + continues])
    back, ahead = _unit(xyz[before] - xyz[ca]), _unit(xyz[after] - xyz[ca])
    along, out = _unit(ahead - back), _unit(ahead + back)
    return np.stack([along, out, cross(along, out)], axis=1)


def chain_features(protein: Protein, xyz: Array, in_crystal: bool) -> Array:
    """(r, 22): distance to chain ends and breaks, shape of the trace, size and completeness."""
    count = len(protein.chain)
    index, stretch = np.arange(count), np.cumsum(~protein.linked) - 1
    columns = []
    for group in (protein.chain, stretch):
        first, last = group_bounds(group)
        for steps in (index - first, last - index):
            columns += [2 * np.exp(-steps / 1.5), 2 * np.exp(-steps / 6)]
        columns.append(np.log((last - first + 1) / 150) / 2)

    trace = xyz[protein.ca]
    bonds = _unit(np.diff(trace, axis=0, prepend=trace[:1])) * protein.linked[:, None]
    bonds = np.concatenate([np.zeros((1, 3)), bonds, np.zeros((2, 3))])
    bends = cross(bonds[:-1], bonds[1:])
    cosine, sine = dot(bends[:-1], bends[1:]), dot(bonds[:-2], bends[1:])
    columns += [dot(bonds[1:-2], bonds[2:-1]), cosine[:-1], sine[:-1], cosine[1:], sine[1:]]

    present = (protein.slots[:, :SLOTS] >= 0).sum(axis=1)
    missing = 1 - present / FULL_SIZE[protein.residue_type]
    chain_size = np.bincount(protein.chain)
    chain_present = np.bincount(protein.chain, present) / chain_size
    columns += [
        2 * missing,
        present == 1,
        np.diff(protein.start) > present,
        np.clip(chain_present - 2, 0, 1)[protein.chain],
        np.clip(chain_present - 5, 0, 1)[protein.chain],
        np.full(count, np.log(min(count, 3000) / 300) / 2),
        np.full(count, in_crystal),
    ]
    return np.array(columns, np.float32).T


def group_bounds(group: Array) -> tuple[Array, Array]:
    """The first and last row of each row's group. Groups ascend from 0."""
    starts = np.flatnonzero(changes(group))
    return starts[group], np.append(starts[1:], len(group))[group] - 1


def dot(first: Array, second: Array) -> Array:
    return np.einsum("ij,ij->i", first, second)


def cross(first: Array, second: Array) -> Array:
    return first[:, [1, 2, 0]] * second[:, [2, 0, 1]] - first[:, [2, 0, 1]] * second[:, [1, 2, 0]]


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(dot(vectors, vectors) + 1e-4)[:, None]
