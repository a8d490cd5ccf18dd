"""The untrained baselines. Their cards hold only settings and the conversion to Å²."""

import numpy as np

from bfactor_core.features import fluctuations
from bfactor_core.models.base import Model, Pattern, Work, plain_pattern
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.lattice import Scene


class BaselineModel(Model):
    @property
    def uses_lattice(self) -> bool:
        return bool(self.card["method"] == "wcn")

    def pattern(self, scene: Scene, work: Work) -> Pattern:
        protein = scene.protein
        if self.card["method"] == "wcn":
            relative = self._inverse_contacts(scene)
        else:
            relative = self._by_residue(protein.xyz[protein.ca], work.threads)[protein.residue]
        # A residue with no springs has no modes. It is as flexible as any.
        relative = np.where(relative > 1e-9, relative, max(relative.max(), 1e-9))
        return plain_pattern(relative, protein.residue_mean(relative))

    def _by_residue(self, ca: Array, threads: int) -> Array:
        method, recipe = self.card["method"], self.card["recipe"]
        if method == "pffri":
            return fluctuations.pffri(ca, recipe["scale"], recipe["power"])
        import scipy.linalg  # noqa: F401  # its BLAS must be loaded to be limited
        from threadpoolctl import threadpool_limits

        network = fluctuations.gnm if method == "gnm" else fluctuations.anm
        if threads == 1 or len(ca) < 1000:
            return network(ca, recipe["cutoff"])
        with threadpool_limits(threads):
            return network(ca, recipe["cutoff"])

    def _inverse_contacts(self, scene: Scene) -> Array:
        protein = scene.protein
        surroundings = np.concatenate([protein.xyz, protein.ligand_xyz, scene.mate_atoms()[0]])
        xyz = protein.xyz - scene.origin
        contacts = fluctuations.weighted_contacts(xyz, surroundings - scene.origin)
        return fluctuations.blur(1 / (contacts + 0.01), xyz, self.card["recipe"]["blur"])


MODEL = BaselineModel
