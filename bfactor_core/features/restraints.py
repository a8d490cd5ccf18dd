"""How a refined backbone departs from textbook geometry.

That tells refinement programs and eras apart, which differ in the overall level of B at one
resolution. It bears on the level alone, and only for structures that state an R value.
"""

import numpy as np

from bfactor_core.features.chains import cross, dot
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.chemistry import CA, CB, C, N, O
from bfactor_core.structure.protein import Protein

# Two atoms and their usual distance in Å. Slots from 5 on are in the next residue.
_NEXT = CB + 1
_FIRST, _SECOND, _USUAL = map(np.array, zip(
    (N, CA, 1.459), (CA, C, 1.524), (C, O, 1.234), (CA, CB, 1.531), (C, _NEXT + N, 1.331),
    (N, C, 2.460), (CA, _NEXT + N, 2.430), (C, _NEXT + CA, 2.435), (O, _NEXT + N, 2.253),
    strict=True,
))  # fmt: skip
TERMS = 2 * len(_USUAL) + 2


def restraint_summary(protein: Protein) -> Array:
    """The bias and scatter of nine distances, and how far peptides twist. Zeros if unknown."""
    slots = np.hstack([protein.slots[:-1, :_NEXT], protein.slots[1:, :2]])
    slots = slots[protein.linked[1:] & (slots >= 0).all(axis=1)]
    if len(slots) < 5:
        return np.zeros(TERMS)
    xyz = protein.xyz.take(slots, 0)
    spans = xyz.take(_FIRST, 1) - xyz.take(_SECOND, 1)
    excess = (np.sqrt(np.einsum("rpi,rpi->rp", spans, spans)) - _USUAL).clip(-0.1, 0.1)
    bias = excess.mean(axis=0)
    scatter = np.abs(excess - bias).mean(axis=0)
    # The volume that Cα, C, N and Cα span is about 0.04 Å³ for each degree of twist.
    twist = np.abs(dot(spans[:, 1], cross(spans[:, 4], spans[:, 7]))).clip(0, 0.6).mean()
    twist = np.log(max(twist, 0.02) / 0.15)
    return np.concatenate([
        100 * bias.clip(-0.02, 0.02), np.log(scatter.clip(0.002, 0.05) / 0.015), [twist, twist**2],
    ])  # fmt: skip
