"""The report: one HTML file that works offline, or a PDF."""

import base64
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np

from bfactor_core import __version__
from bfactor_core.analysis import runs
from bfactor_core.analysis.compare import Comparison
from bfactor_core.analysis.hotspots import Hotspots, hotspots
from bfactor_core.report.plots import picture, profile_figure
from bfactor_core.report.profile import Profile
from bfactor_core.report.tables import cell_text, records
from bfactor_core.result import Prediction, Table, take_rows
from bfactor_core.structure.chemistry import ATOM_NAMES, CB

MAX_ROWS = 3000
MAX_VIEW_RESIDUES = 20_000
_ASSETS = Path(__file__).with_name("assets")
_CHAIN_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_NO_PROMISE = "A flexible site is a place to try mutations. It is no promise of stabilisation."


@dataclass(frozen=True)
class Page:
    summary: str
    profile: Profile
    tables: list[tuple[str, str, Table]]  # heading, explanation, rows

    @classmethod
    def of(cls, result: Prediction | Comparison | Hotspots) -> "Page":
        if isinstance(result, Comparison):
            other = result.labels[1]
            return cls(
                result.summary,
                Profile.of_comparison(result),
                [
                    (
                        "Agreement",
                        "Errors are in Å², after matching the overall level.",
                        result.scores,
                    ),
                    (
                        "Stretches that differ",
                        f"The reference is {other}. A higher score is a larger difference.",
                        result.stretches,
                    ),
                    (
                        "Residues that differ",
                        "A deviation beyond ±1 lies outside the band.",
                        result.outliers,
                    ),
                    ("All residues", "", result.residues),
                ],
            )
        if isinstance(result, Hotspots):
            return cls(
                result.prediction.summary,
                Profile.of_prediction(result.prediction, result.rows),
                [
                    ("Most flexible residues", _NO_PROMISE, result.residues),
                    ("Most flexible segments", "", result.segments),
                    (
                        "All residues",
                        "b_low to b_high is a 90% interval, in Å².",
                        result.prediction.table,
                    ),
                ],
            )
        if result.entry is None and runs.layout(result)[0][-1] > 0:
            return cls(
                result.summary, Profile.of_prediction(result), [("All residues", "", result.table)]
            )
        return replace(cls.of(hotspots(result, top=10)), profile=Profile.of_prediction(result))

    def html(self) -> str:
        import jinja2

        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, trim_blocks=True
        )
        environment.filters["cell"] = cell_text
        return environment.get_template("report.html").render(
            name=self.profile.prediction.name,
            summary=self.summary.removeprefix(f"{self.profile.prediction.name}: ").split("; "),
            image=base64.b64encode(self.picture("png")).decode(),
            tables=[_section(*table) for table in self.tables],
            view=_view(self.profile),
            asset=lambda name: (_ASSETS / name).read_text("utf-8"),
            version=__version__,
        )

    def pdf(self) -> bytes:
        from bfactor_core.report.pdf import report_pdf

        sections = [_section(*table) for table in self.tables[:-1]]  # all but every residue
        return report_pdf(profile_figure(self.profile), self.summary, sections)

    def picture(self, format: str) -> bytes:
        return picture(profile_figure(self.profile), format)


def _section(heading: str, explanation: str, table: Table) -> dict[str, Any]:
    total = len(next(iter(table.values())))
    # The page names the entry and context once, and most proteins have no insertion codes.
    constant = {
        name for name in ("entry", "context", "model_number") if len(set(table.get(name, ()))) < 2
    }
    unused = {name for name, column in table.items() if total and _is_empty(column)}
    shown = {name: column for name, column in table.items() if name not in constant | unused}
    rows = records(take_rows(shown, slice(MAX_ROWS)))
    numeric = {name for name, column in shown.items() if column.dtype.kind in "iuf"}
    return {
        "heading": heading,
        "explanation": explanation,
        "columns": list(shown),
        "rows": rows,
        "total": total,
        "numeric": numeric,
    }


def _is_empty(column: np.ndarray) -> bool:
    return bool(np.isnan(column).all() if column.dtype.kind == "f" else (column == "").all())


def _view(profile: Profile) -> dict[str, Any] | None:
    """The backbone as PDB text under plain labels, so that no name from the input is parsed."""
    prediction, table = profile.prediction, profile.table
    if not prediction.proteins or len(table["b"]) > MAX_VIEW_RESIDUES:
        return None
    protein = prediction.proteins[0]
    atoms = np.flatnonzero(protein.slot < CB)
    xyz, residue = protein.xyz[atoms] - protein.xyz.mean(axis=0), protein.residue[atoms]
    stretch = np.cumsum(~protein.linked)
    number = (np.arange(len(stretch)) + stretch) % 10_000
    lines = [
        f"ATOM  {serial:5d}  {ATOM_NAMES[0][slot]:<3} ALA {_CHAIN_LETTERS[stretch[row] % 62]}"
        f"{number[row]:4d}    {x:8.2f}{y:8.2f}{z:8.2f}  1.00  0.00"
        f"           {ATOM_NAMES[0][slot][0]}"
        for serial, (slot, row, (x, y, z)) in enumerate(
            zip(protein.slot[atoms], residue, xyz, strict=True)
        )
    ]
    low, high = np.quantile(table["b"], [0.02, 0.98])
    palette = matplotlib.colormaps["coolwarm"]
    colours = palette((table["b"] - low) / max(high - low, 1e-6))
    return {
        "pdb": "\n".join(lines),
        "rows": residue.tolist(),
        "colours": [matplotlib.colors.to_hex(colour) for colour in colours],
        "keys": [
            f"{table['chain'][row]}:{runs.residue_label(table, row)}" for row in range(len(stretch))
        ],
        "labels": [
            f"{name}, {b:.1f} Å²" for name, b in zip(table["resn"], table["b"], strict=True)
        ],
        "range": [f"{low:.0f}", f"{high:.0f}"],
        "ramp": ", ".join(matplotlib.colors.to_hex(palette(step / 4)) for step in range(5)),
        "trace": len(atoms) < 2 * len(stretch),
    }
