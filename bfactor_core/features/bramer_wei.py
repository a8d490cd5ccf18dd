"""The per-atom features of Bramer and Wei 2018: a table, and an MWCG image."""

from functools import cached_property

import numpy as np

from bfactor_core.features import mwcg, secondary
from bfactor_core.structure.atoms import Array, Header
from bfactor_core.structure.chemistry import (
    CARBON,
    NITROGEN,
    OXYGEN,
    RESIDUE_NAMES,
    SELENIUM,
    SULFUR,
)
from bfactor_core.structure.protein import Protein

VERSION = 1
SIZE_CLASSES = (500, 750, 1000, 1500, 2000, 2500, 3000, 4000, 5000, 30000)
# Used when the input states none: typical of the training entries.
DEFAULT_RESOLUTION, DEFAULT_R_VALUE = 1.5, 0.17

COLUMNS = (
    *(f"mwcg_{form}_{scale}_{name}" for form, scale, _ in mwcg.RIGIDITY_KERNELS for name in "CNO"),
    *(f"packing_{reach}" for reach in ("short", "medium", "long")),
    *(f"element_{name}" for name in "CNOS"),
    *(f"residue_{name}" for name in RESIDUE_NAMES[:20]),
    *(f"secondary_{letter}" for letter in secondary.STRIDE_CLASSES),
    *("phi", "psi", "area"),
    *(f"size_{size}" for size in SIZE_CLASSES),
    *("resolution", "r_value"),
)
_RELATIVE = COLUMNS.index("element_C")


class PaperFeatures:
    """Computes rows on demand, because the images of a large protein take much memory."""

    def __init__(self, protein: Protein, header: Header) -> None:
        mwcg.check_size(len(protein.xyz))
        self.protein = protein
        classes = secondary.stride_classes(protein)[:, None] == list(secondary.STRIDE_CLASSES)
        size = np.isin(protein.element, list(mwcg.ELEMENTS.values())).sum()
        size_class = np.arange(10) == min(int(np.searchsorted(SIZE_CLASSES, size)), 9)
        entry = [
            *size_class,
            header.resolution or DEFAULT_RESOLUTION,
            header.r_value or DEFAULT_R_VALUE,
        ]
        self._by_residue = np.column_stack([
            protein.residue_type[:, None] == np.arange(20), classes,
            *secondary.backbone_angles(protein), secondary.accessible_area(protein),
            np.tile(entry, (len(classes), 1)),
        ])  # fmt: skip

    def model_inputs(self, atoms: Array, images: bool) -> dict[str, Array]:
        """As `rows`, with rigidities and packing densities as z-scores among the protein's Cα.

        Their raw values mostly tell the protein's size, on which trees waste their splits.
        """
        features, (mean, spread) = self.rows(atoms, images), self._ca_statistics
        table = features["table"]
        table[:, :_RELATIVE] = ((table[:, :_RELATIVE] - mean) / spread).clip(-10, 10)
        return features

    @cached_property
    def _ca_statistics(self) -> tuple[Array, Array]:
        values = self.rows(self.protein.ca, images=False)["table"][:, :_RELATIVE].astype(float)
        least = np.append(np.full(9, 0.01), np.full(3, 0.5 / len(self.protein.xyz)))
        return values.mean(axis=0), np.maximum(values.std(axis=0), least)

    def rows(self, atoms: Array, images: bool) -> dict[str, Array]:
        """`table` (atoms, COLUMNS), and if asked `image` (atoms, 8, 30, 3)."""
        protein, count = self.protein, len(self.protein.xyz)
        sums, close = mwcg.rigidity_sums(protein.xyz, protein.element, atoms)
        shells = np.diff(close, axis=1, prepend=0, append=count - 1)
        element = np.where(protein.element[atoms] == SELENIUM, SULFUR, protein.element[atoms])
        table = np.column_stack([
            sums.reshape(-1, 9), shells / count,
            element[:, None] == [CARBON, NITROGEN, OXYGEN, SULFUR],
            self._by_residue[protein.residue[atoms]],
        ])  # fmt: skip
        features = {"table": table.astype(np.float32)}
        if images:
            sums = mwcg.kernel_sums(protein.xyz, protein.element, atoms, mwcg.IMAGE_KERNELS)
            features["image"] = sums.reshape(-1, *mwcg.IMAGE_SHAPE)
        return features
