"""What an input's B column holds. Predictions never depend on this."""

import numpy as np

from bfactor_core.errors import BFactorError
from bfactor_core.structure.atoms import Array, Header
from bfactor_core.structure.grid import count_near
from bfactor_core.structure.protein import Protein

MEASURED, RESIDUAL, PLDDT, CONSTANT, PREDICTED = "B", "residual B", "pLDDT", "constant", "predicted"


def b_column_kind(b: Array, protein: Protein, header: Header) -> str:
    """`b` holds the column's values for the protein's atoms."""
    if not np.isfinite(b).all() or np.ptp(b) == 0 or b.mean() <= 0:
        return CONSTANT
    if header.rewritten:
        return PREDICTED
    if b.max() <= 100 and (header.predicted or _looks_like_plddt(b, protein, header)):
        return PLDDT
    return RESIDUAL if header.residual_b else MEASURED


def require_measured(kind: str, purpose: str) -> None:
    causes = {
        CONSTANT: "is constant, empty or unreadable",
        PLDDT: "holds pLDDT, not B-factors",
        PREDICTED: "holds this tool's own prediction",
    }
    if kind in causes:
        raise BFactorError(f"the B column {causes[kind]}, so it can't be used {purpose}")


def _looks_like_plddt(b: Array, protein: Protein, header: Header) -> bool:
    """With no header to say: confidence is high in the core, where B is low."""
    if header.method or header.resolution or b.min() < 0:
        return False
    b = 100 * b if b.max() <= 1 else b
    mean = protein.residue_mean(b)
    one_per_residue = len(b) > len(mean) and np.allclose(b, mean[protein.residue])
    if not (one_per_residue or np.median(b) > 50) or len(mean) < 3:
        return False
    ca = protein.xyz[protein.ca]
    burial = count_near(ca, ca, 12)
    return bool(np.dot(burial - burial.mean(), mean) > 0)
