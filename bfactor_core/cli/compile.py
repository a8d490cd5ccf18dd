"""`bfactor compile`"""

from argparse import Namespace

import gemmi
import numpy as np

from bfactor_core.prediction import predict
from bfactor_core.structure.atoms import Atoms, Entry, Header
from bfactor_core.structure.read import parse_entry
from bfactor_core.structure.write import write_structure


def run(options: Namespace) -> int:
    """A made-up chain in a crystal, with a hydrogen on each residue, reaches every kernel."""
    count = 12
    steps = np.arange(2 * count) // 2 * 1.2
    xyz = np.column_stack([3 * np.cos(steps), 3 * np.sin(steps), steps + np.arange(2 * count) % 2])
    atoms = Atoms.from_arrays(xyz, ["CA", "HA"] * count, "ALA", np.arange(2 * count) // 2)
    entry = Entry("chain", atoms, Header(gemmi.UnitCell(12, 12, 18, 90, 90, 90), "P 1"))
    entry = parse_entry("chain", write_structure(entry, atoms.b, "", "pdb"))
    for model in ("graph", "wcn", "cnn"):
        predict(entry, model=model)
    return 0
