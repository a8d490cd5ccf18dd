"""The default model: messages between residues, with the crystal's neighbours as extra edges."""

from functools import partial
from itertools import pairwise

import numpy as np

from bfactor_core.features import graph
from bfactor_core.features.restraints import restraint_summary
from bfactor_core.models.base import Model, Pattern, Work
from bfactor_core.models.calibration import well_ordered
from bfactor_core.models.runtime import Graph
from bfactor_core.parallel import map_threads
from bfactor_core.result import join_tables
from bfactor_core.structure.atoms import Array, changes
from bfactor_core.structure.lattice import Scene

PIECE = 512  # residues whose features fit in the CPU's cache
NEXT = "next_"  # starts each output's name, because ONNX can't reuse an input's

Values = dict[str, Array]


class GraphModel(Model):
    """Its graphs are stages. Each runs on a piece at a time, so that memory and threads scale."""

    feature_version = graph.VERSION
    graph_names = ("encode", "exchange_0")

    @property
    def uses_lattice(self) -> bool:
        return True

    def pattern(self, scene: Scene, work: Work) -> Pattern:
        protein, out = scene.protein, self.outputs(scene, work)
        relative = np.exp(np.clip(out["log_b"] - out["log_b"].mean(), -3, 3))
        # The level is read from the well-ordered residues, as it is applied to them.
        weight = np.minimum(well_ordered(relative) / protein.residue_mean(relative), 1) ** 4
        summary = weight.astype(np.float32) @ out["state"] / weight.sum()
        error = np.exp(np.clip(out["log_error"], -5, 0))
        return Pattern(relative, error, summary, restraint_summary(protein))

    def outputs(self, scene: Scene, work: Work) -> Values:
        features, count = graph.GraphFeatures(scene), scene.beads.residues
        bounds = list(pairwise(np.linspace(0, count, -(-count // PIECE) + 1).astype(int).tolist()))
        encoder, *exchanges = self.graphs.values()
        threads, pieces = min(work.threads, len(bounds)), []

        def encode(rows: tuple[int, int]) -> Values:
            local = features.local(*rows)
            kept = {name: local[name] for name in ("neighbour", "atom_place", "atom_residue")}
            return kept | run_stage(encoder, local)

        for piece in map_threads(encode, bounds, threads):
            pieces.append(piece)
            work.report(0.7 * len(pieces) / len(bounds))
        for number, exchange in enumerate(exchanges):
            _share(pieces, bounds, scene.protein.chain)
            results = map_threads(partial(run_stage, exchange), pieces, threads)
            for piece, result in zip(pieces, results, strict=True):
                piece |= result
            work.report(0.7 + 0.3 * number / len(exchanges))
        names = ("log_b", "log_error", "state")
        return join_tables([{name: piece[name] for name in names} for piece in pieces])


def run_stage(stage: Graph, piece: Values) -> Values:
    """Copies, because ONNX Runtime never gives back the memory that its results took."""
    return {name.removeprefix(NEXT): values.copy() for name, values in stage.run(piece).items()}


def _share(pieces: list[Values], bounds: list[tuple[int, int]], chain: Array) -> None:
    """Give each piece what the others offer: every residue's value, and its chains' means."""
    value = np.concatenate([piece["value"] for piece in pieces])
    for piece in pieces:
        piece["value"] = value
    if "summary" in pieces[0]:
        summary = np.concatenate([piece.pop("summary") for piece in pieces])
        sums = np.add.reduceat(summary, np.flatnonzero(changes(chain)))
        means = sums / np.bincount(chain)[:, None].astype(np.float32)
        for piece, (first, last) in zip(pieces, bounds, strict=True):
            piece["chain_mean"] = means[chain[first:last]]


MODEL = GraphModel
