"""The most flexible residues and segments, as candidates for saturation mutagenesis (B-FIT)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfactor_core.analysis import runs
from bfactor_core.errors import BFactorError, blame
from bfactor_core.features.chains import group_bounds
from bfactor_core.prediction import predict
from bfactor_core.result import IDENTITY, Prediction, Table, take_rows
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.read import Source

END_REACH = 3  # residues from a terminus or gap that get its flag
SEGMENT_SHARE = 0.15  # a segment's residues are all in this most flexible share
MAX_DIRECT_PAIRS = 20_000_000  # these take less time than importing SciPy's tree
_RANGE = re.compile(r"(?:([^\s:/]+)[:/])?(-?\d+)([A-Za-z]?)(?:-(-?\d+)([A-Za-z]?))?")


@dataclass(frozen=True)
class Hotspots:
    prediction: Prediction
    residues: Table
    segments: Table
    rows: Array  # of the prediction's table, in order of rank


def hotspots(
    source: Source | Prediction,
    *,
    top: int = 20,
    chain: str | None = None,
    exclude: str | Iterable[str | int] = "",
    ligand_distance: float = 0,
    skip_ends: bool = False,
    within: Array | None = None,
    **options: Any,
) -> Hotspots:
    """The `top` residues and segments; 0 gives all. The context is isolated unless one is given.

    `chain` lists the chains to rank, and `within` is a mask of the residues to rank. `exclude`
    lists residues such as "57,A:102,B:10-20". `options` are those of `predict`.
    """
    if top < 0 or not ligand_distance >= 0:
        raise BFactorError("top and the ligand distance must be 0 or more")
    options.setdefault("context", "isolated")
    prediction = source if isinstance(source, Prediction) else predict(source, **options)
    table, (chains, linked) = prediction.first_frame, runs.layout(prediction)
    flag, distance = _flags(chains, linked), _ligand_distances(prediction)
    with blame(prediction.name):
        if prediction.entry is None and chains[-1] > 0:
            raise BFactorError(
                f"hot spots are ranked for one sequence, and there are {chains[-1] + 1}"
            )
        eligible = (
            _in_chains(table, chain) & ~_listed(table, exclude) & ~(distance < ligand_distance)
        )
        eligible &= (flag == "") if skip_ends else True
        eligible &= True if within is None else within
        if not eligible.any():
            raise BFactorError("no residue is left to rank")
    rows = np.flatnonzero(eligible)
    measured = np.full(len(eligible), np.nan)
    if prediction.has_measured_b:
        measured[rows[np.argsort(-table["b_input"][rows], kind="stable")]] = np.arange(
            1, len(rows) + 1
        )
    columns = {name: table[name] for name in (*IDENTITY, "b", "z", "b_low", "b_high", "b_input")}
    columns |= {"rank_input": measured, "flag": flag, "ligand_distance": distance}
    best = slice(top or None)

    flexible = eligible & (table["b"] >= np.quantile(table["b"][rows], 1 - SEGMENT_SHARE))
    found = runs.find_runs(flexible, linked, 2, bridge=eligible)
    segments = runs.run_table(table, found) | {
        "b": np.array([table["b"][run].mean() for run in found]),
        "z": np.array([table["z"][run].mean() for run in found]),
        "flag": np.array([" ".join(dict.fromkeys(filter(None, flag[run]))) for run in found], str),
    }
    return Hotspots(
        prediction,
        take_rows(runs.ranked(take_rows(columns, rows), table["b"][rows]), best),
        take_rows(runs.ranked(segments, segments["b"]), best),
        rows[np.argsort(-table["b"][rows], kind="stable")][best],
    )


def _flags(chains: Array, linked: Array) -> Array:
    """Ends move because nothing holds them, and gap edges because a loop is missing."""
    index = np.arange(len(chains))
    (first, last), (after_gap, before_gap) = (
        group_bounds(chains),
        group_bounds(np.cumsum(~linked) - 1),
    )
    steps = (index - first, last - index, np.minimum(index - after_gap, before_gap - index))
    return np.select([each < END_REACH for each in steps], ["N-terminus", "C-terminus", "gap"], "")


def _ligand_distances(prediction: Prediction) -> Array:
    if not prediction.proteins or not len(prediction.proteins[0].ligand_xyz):
        return np.full(len(prediction.first_frame["b"]), np.nan)
    protein = prediction.proteins[0]
    if len(protein.xyz) * len(protein.ligand_xyz) < MAX_DIRECT_PAIRS:
        own, ligand = protein.xyz - protein.xyz[0], protein.ligand_xyz - protein.xyz[0]
        squared = ((ligand**2).sum(axis=1) - 2 * own @ ligand.T).min(axis=1) + (own**2).sum(axis=1)
        distances = np.sqrt(squared.clip(0))
    else:
        from scipy.spatial import KDTree

        distances = KDTree(protein.ligand_xyz).query(protein.xyz)[0]
    return np.minimum.reduceat(distances, protein.start[:-1])


def _in_chains(table: Table, chain: str | None) -> Array:
    present = list(dict.fromkeys(table["chain"].tolist()))
    wanted = re.findall(r"[^\s,;+]+", chain or "") or present
    if unknown := [label for label in wanted if label not in present]:
        raise BFactorError(f"there is no chain {unknown[0]!r}; the chains are {', '.join(present)}")
    return np.isin(table["chain"], wanted)


def _listed(table: Table, exclude: str | Iterable[str | int]) -> Array:
    text = exclude if isinstance(exclude, str) else ",".join(map(str, exclude))
    text = re.sub(r"(?<=\w)\s+-\s+", "-", re.sub(r"\s*:\s*", ":", text.replace("–", "-")))
    listed, resi, icode = np.zeros(len(table["b"]), bool), table["resi"], table["icode"]
    for item in re.findall(r"[^\s,;+]+", text):
        match = _RANGE.fullmatch(item)
        if match is None:
            raise BFactorError(f"can't read {item!r}; list residues as 57,A:102,B:10-20")
        label, first, first_code, last, last_code = match.groups("")
        inside = (resi > int(first)) | (resi == int(first)) & (icode >= first_code.upper())
        if last:
            inside &= (resi < int(last)) | (resi == int(last)) & (
                icode <= (last_code.upper() or "~")
            )
        else:
            inside &= (resi == int(first)) & (icode == first_code.upper())
        inside &= _in_chains(table, label)
        if not inside.any():
            raise BFactorError(f"{item} names no residue of the protein")
        listed |= inside
    return listed
