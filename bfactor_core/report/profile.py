"""Draw flexibility along a chain. The colours are Okabe and Ito's, for colour-blind readers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bfactor_core.analysis import runs
from bfactor_core.analysis.compare import Comparison
from bfactor_core.result import Prediction, Table
from bfactor_core.structure.atoms import Array, equal_runs

BLUE, VERMILION, GREEN, PURPLE, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#555555"
MAX_CHAINS = 24
_GAP_WIDTH = (2, 8)  # residues of space that a break takes, whatever the numbering says


@dataclass(frozen=True)
class Profile:
    """What a profile shows, for each residue of the first frame."""

    prediction: Prediction
    table: Table  # with b, b_low and b_high
    labels: tuple[str, str, str]  # of the line, the band and the reference
    reference: Array | None = None
    marked: Array | None = None  # rows to point out

    @classmethod
    def of_prediction(cls, prediction: Prediction, marked: Array | None = None) -> "Profile":
        table = prediction.first_frame
        reference = table["b_input"] if prediction.has_measured_b else None
        return cls(
            prediction, table, ("predicted", "90% interval", "experiment"), reference, marked
        )

    @classmethod
    def of_comparison(cls, comparison: Comparison) -> "Profile":
        own, other = comparison.labels
        band = "90% interval" if own == "predicted" else "within 20%"
        table = comparison.residues
        return cls(comparison.prediction, table, (own, band, other), table["b_reference"])

    def chains(self) -> list[Array]:
        """The rows of each chain."""
        return equal_runs(runs.layout(self.prediction)[0])

    def title(self, rows: Array) -> str:
        if self.prediction.entry is None:
            return str(self.table["entry"][rows[0]])[:40]
        return f"chain {self.table['chain'][rows[0]]}".strip()

    def secondary_structure(self) -> Array:
        """DSSP's letters: from the coordinates, or predicted for the sequences that are drawn."""
        from bfactor_core.features import secondary

        if self.prediction.proteins:
            return secondary.dssp_classes(self.prediction.proteins[0])
        from bfactor_core.features.sequence import sequence_features
        from bfactor_core.models.registry import load_model

        sequences = [
            runs.sequence_of(self.table["resn"][rows]) for rows in self.chains()[:MAX_CHAINS]
        ]
        logits = load_model("seq").graphs["trunk"].run(sequence_features(sequences))["secondary"]
        return np.array(list(secondary.DSSP_CLASSES))[logits.argmax(axis=1)]


def draw_chain(axes: Axes, profile: Profile, rows: Array, classes: Array) -> Array:
    """Returns each residue's place along the axis."""
    table, linked = profile.table, runs.layout(profile.prediction)[1][rows]
    steps = np.where(linked, 1, np.clip(np.diff(table["resi"][rows], prepend=0), *_GAP_WIDTH))
    x, breaks = np.cumsum(steps).astype(float), np.flatnonzero(~linked)[1:]

    def broken(values: Array) -> Array:
        return np.insert(values.astype(float), breaks, np.nan)

    line, band, other = profile.labels
    style: dict[str, Any] = {"marker": "o", "markersize": 3} if len(rows) <= 60 else {}
    low, high = broken(table["b_low"][rows]), broken(table["b_high"][rows])
    axes.fill_between(broken(x), low, high, color=BLUE, alpha=0.16, linewidth=0, label=band)
    if profile.reference is not None:
        reference = broken(profile.reference[rows])
        axes.plot(broken(x), reference, color=VERMILION, linewidth=0.9, label=other, **style)
    axes.plot(broken(x), broken(table["b"][rows]), color=BLUE, linewidth=1.4, label=line, **style)
    if profile.marked is not None:
        hot = np.isin(rows, profile.marked)
        axes.plot(x[hot], table["b"][rows][hot], "v", color="black", markersize=4, label="hot spot")
    predicted = "predicted " * (profile.prediction.entry is None)
    for name, letters, colour, width in (("helix", "HGI", PURPLE, 5), ("strand", "E", GREEN, 2.5)):
        found = runs.find_runs(np.isin(classes[rows], list(letters)), linked, 2)
        if found:
            starts, ends = x[[r.start for r in found]] - 0.4, x[[r.stop - 1 for r in found]] + 0.4
            axes.hlines(
                np.full(len(found), 0.035), starts, ends, colour, linewidth=width,
                transform=axes.get_xaxis_transform(), label=predicted + name,
            )  # fmt: skip
    _label_residues(axes, table, rows, x)
    axes.set_title(profile.title(rows), loc="left", fontsize=9, pad=3, parse_math=False)
    axes.set_ylabel("B (Å²)")
    axes.spines[["top", "right"]].set_visible(False)
    return x


def _label_residues(axes: Axes, table: Table, rows: Array, x: Array) -> None:
    """Ticks at round author numbers, which needn't be evenly spaced."""
    span = x[-1] - x[0] + 1
    step = next(
        n * 10**power for power in range(9) for n in (1, 2, 5) if span / (n * 10**power) <= 11
    )
    ticks: list[int] = []
    for place in np.flatnonzero((table["resi"][rows] % step == 0) & (table["icode"][rows] == "")):
        if not ticks or x[place] - x[ticks[-1]] >= span / 16:
            ticks.append(int(place))
    ticks = ticks or [0]
    axes.set_xticks(
        x[ticks], [runs.residue_label(table, rows[place]) for place in ticks], parse_math=False
    )
    axes.set_xlim(x[0] - 1, x[-1] + 1)
