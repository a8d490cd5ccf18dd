"""Fit the numbers that turn a model's pattern into Å² and intervals: see `models.calibration`."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bfactor_core.analysis.metrics import pearson, slope
from bfactor_core.errors import BFactorError
from bfactor_core.messages import say
from bfactor_core.models.base import Card, Model, Pattern, Work
from bfactor_core.models.calibration import Calibration, level_terms, shape
from bfactor_core.prediction import scene_for
from bfactor_core.structure.atoms import Array, Header, equal_runs
from bfactor_core.structure.protein import Protein, find_protein
from bfactor_core.training import augment
from bfactor_core.training.job import Item, load_labelled, map_items

COVERAGE = 0.9
_RIDGE = 1.0
_TYPICAL_LEVEL_MISS = {"resolution": 0.3, "structure": 0.43}  # SD of the log, in the PDB
_LEVEL_FORMS = ("auto", "isolated") * 4 + ("backbone", "ca")


class Trial(NamedTuple):
    """A model's pattern for a structure, beside the truth."""

    pattern: Pattern
    b: Array
    protein: Protein
    resolution: float | None
    r_value: float | None
    solvent: float | None

    @property
    def context(self) -> str:
        return "isolated" if self.solvent is None else "crystal"


class LevelRow(NamedTuple):
    terms: Array
    target: float
    entry: int
    context: str
    source: str  # what the level rests on: resolution, or structure alone


def calibrate(model: Model, training: list[Item], validation: list[Item], threads: int) -> Card:
    """The level is fitted on training structures, and spread and intervals on held-out ones."""
    contexts = ("auto", "isolated") if model.uses_lattice else ("isolated",)

    def in_each_context(item: Item) -> list[Trial]:
        return list({t.context: t for form in contexts for t in _try(model, item, form)}.values())

    held_out = [
        t for ts in map_items(in_each_context, validation, threads, "validating") for t in ts
    ]
    if not held_out:
        raise BFactorError("the model could predict none of the validation structures")
    by_context = {
        context: [trial for trial in held_out if trial.context == context] or held_out
        for context in ("crystal", "isolated")
    }
    calibration: Calibration = {
        context: {"gain": _gain(trials), "width": 1.0} for context, trials in by_context.items()
    }

    def level_rows(item: Item) -> list[LevelRow]:
        form = _LEVEL_FORMS[int(item.digest, 16) % len(_LEVEL_FORMS)]
        trials = _try(model, item, form if model.uses_lattice else "isolated")
        return [row for trial in trials for row in _level_rows(trial, calibration)]

    fitting = map_items(level_rows, training, threads, "fitting the level")
    rows = [row for some in fitting for row in some] or _level_rows(held_out[0], calibration)
    calibration["level"], level_misses = _fit_level(rows, len(held_out[0].pattern.restraints))
    for context, trials in by_context.items():
        _fit_intervals(calibration[context], trials, _by_source(rows, level_misses, context))
    scores = {
        context: _scores(trials)
        for context, trials in by_context.items()
        if trials[0].context == context
    }
    return {"validation_scores": scores, "calibration": calibration}


def _try(model: Model, item: Item, form: str) -> list[Trial]:
    atoms, header, protein, b = load_labelled(item.source)
    try:
        if form in ("backbone", "ca"):
            atoms = (augment.only_ca if form == "ca" else augment.only_backbone)(atoms, protein)
            protein, form = find_protein(atoms), "isolated"
            b = atoms.b[protein.index]
        scene, _ = scene_for(model, protein, header, form)
        return [_trial(model.pattern(scene, Work()), b, protein, header, scene.solvent)]
    except BFactorError as error:
        say(f"skipped {item.source}: {error}")
        return []


def _trial(
    pattern: Pattern, b: Array, protein: Protein, header: Header, solvent: float | None
) -> Trial:
    return Trial(pattern, np.maximum(b, 0.5), protein, header.resolution, header.r_value, solvent)


def _solve(increasing: Callable[[float], float], target: float, low: float, high: float) -> float:
    for _ in range(18):
        middle = (low + high) / 2
        low, high = (middle, high) if increasing(middle) < target else (low, middle)
    return round((low + high) / 2, 4)


def _gain(trials: list[Trial]) -> float:
    """The gain at which measured B rises one for one with predicted B, in the median protein."""

    def flatness(gain: float) -> float:
        shapes = [shape(trial.pattern.relative, gain) for trial in trials]
        slopes = [
            slope(s / s.mean(), t.b / t.b.mean()) for s, t in zip(shapes, trials, strict=True)
        ]
        return -float(np.median(np.nan_to_num(slopes, nan=1)))

    return _solve(flatness, -1, 0.05, 2.5)


def _level_rows(trial: Trial, calibration: Calibration) -> list[LevelRow]:
    """The structure with and without its header's figures, as users bring both."""
    shaped = shape(trial.pattern.relative, calibration[trial.context]["gain"])
    target = float(np.log(trial.b.mean() / shaped.mean()))
    stated = [(trial.resolution, trial.r_value), (trial.resolution, None), (None, None)]
    return [
        LevelRow(
            level_terms(trial.pattern, resolution, r_value, trial.solvent),
            target,
            zlib.crc32(trial.b.tobytes()),
            trial.context,
            "resolution" if resolution else "structure",
        )
        for resolution, r_value in dict.fromkeys(stated)
    ]


def _fit_level(rows: list[LevelRow], restraints: int) -> tuple[list[float], Array]:
    """Ridge regression toward the mean level, rising with resolution as crystals do.

    Also each row's miss, as it would be had its structure been left out.
    """
    terms, targets = np.array([row.terms for row in rows]), np.array([row.target for row in rows])
    prior = np.zeros(terms.shape[1])
    prior[1] = 1.3
    prior[[0, (len(prior) - restraints) // 2]] = np.mean(targets - terms @ prior)
    influence = np.linalg.solve(terms.T @ terms + _RIDGE * np.eye(len(prior)), terms.T)
    fitted = prior + influence @ (targets - terms @ prior)
    misses = targets - terms @ fitted
    for own in equal_runs(np.array([row.entry for row in rows])):
        misses[own] = np.linalg.solve(
            np.eye(len(own)) - terms[own] @ influence[:, own], misses[own]
        )
    return fitted.round(6).tolist(), misses


def _by_source(rows: list[LevelRow], misses: Array, context: str) -> dict[str, Array]:
    """The level's misses with and without a resolution. A few structures can't tell their size."""
    found = {}
    for source, typical in _TYPICAL_LEVEL_MISS.items():
        own = misses[[(row.context, row.source) == (context, source) for row in rows]]
        found[source] = own if len(own) >= 30 else np.random.default_rng(0).normal(0, typical, 999)
    return found


def _fit_intervals(fitted: Card, trials: list[Trial], level_misses: dict[str, Array]) -> None:
    """The level's misses come from the training structures, which far outnumber `trials`."""

    def pattern_misses(trial: Trial) -> Array:
        b = shape(trial.pattern.relative, fitted["gain"])
        mean = trial.protein.residue_mean
        return np.log(mean(trial.b) / mean(b) * b.mean() / trial.b.mean())

    misses = np.concatenate([pattern_misses(trial) for trial in trials])
    error = np.concatenate([trial.pattern.error for trial in trials])
    # Each protein counts alike, so that a few large ones don't set the width.
    weight = np.concatenate(
        [np.full(len(t.pattern.error), 1 / len(t.pattern.error)) for t in trials]
    )

    def quantile(values: Array) -> float:
        return round(float(np.quantile(values, COVERAGE, weights=weight, method="inverted_cdf")), 4)

    fitted["width"] = quantile(np.abs(misses) / error)
    for source, levels in level_misses.items():
        total = misses + np.random.default_rng(0).choice(levels, len(misses))
        unexplained = total**2 - (fitted["width"] * error) ** 2
        fitted[f"level_error_from_{source}"] = quantile(np.sqrt(unexplained.clip(0)))


def _scores(trials: list[Trial]) -> dict[str, float]:
    def mean(scores: list[float]) -> float:
        return round(float(np.nan_to_num(scores).mean()), 4)

    return {
        "entries": len(trials),
        "pearson_ca": mean(
            [pearson(t.pattern.relative[t.protein.ca], t.b[t.protein.ca]) for t in trials]
        ),
        "pearson_all": mean([pearson(t.pattern.relative, t.b) for t in trials]),
    }
