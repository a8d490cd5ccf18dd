"""Train any model: fit it, calibrate it, and write its card."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from bfactor_core import __version__
from bfactor_core.errors import BFactorError, blame
from bfactor_core.messages import say
from bfactor_core.models.base import Model
from bfactor_core.models.registry import FORMAT_VERSION, model_class, save_model
from bfactor_core.options import MODELS
from bfactor_core.training import calibrate
from bfactor_core.training.job import Fitted, Item, Job, Recipe, usable_items
from bfactor_core.training.recipes import PAPER

_KERAS, _SCIKIT_LEARN = ("keras", "tensorflow", "tf2onnx"), ("sklearn", "skl2onnx")
_LIBRARIES = {
    **dict.fromkeys(("graph", "sequence", "cnn"), _KERAS),
    "mwcg": _SCIKIT_LEARN,
    "aaindex": (*_SCIKIT_LEARN, "aaindex", "skrebate"),
    "baseline": (),
}


def train(
    method: str,
    recipe: Recipe,
    sources: list[str],
    validation: list[str],
    output: Path,
    threads: int,
) -> Model:
    """With no `validation`, a tenth of the structures is held out for it."""
    require_libraries(method)
    with blame(output):
        if output.exists() and (output.is_file() or any(output.iterdir())):
            raise BFactorError("already exists; name a new folder")
        if not os.access(next(p for p in output.resolve().parents if p.exists()), os.W_OK):
            raise BFactorError("can't be written")
    items = usable_items(sources, threads)
    if validation:
        held_out = usable_items(validation, threads)
    else:
        held_out = sample(items, min(max(len(items) // 10, 1), 300), recipe["seed"] + 1)
    taken = {item.digest for item in held_out}
    items = [item for item in items if item.digest not in taken]
    if not items:
        raise BFactorError("training needs a structure that isn't used for validation")
    job = Job(method, recipe, sample(items, recipe["entries"], recipe["seed"]), threads)
    say(f"training {method} on {len(job.items):,} structures, validating on {len(held_out):,}")
    model = fit(job, output.name.removesuffix(".zip") or method)
    level_items = sample(job.items, recipe["level_entries"], recipe["seed"])
    model.card |= calibrate.calibrate(model, level_items, held_out, threads)
    model.card["training_ids"] = [item.id for item in job.items]
    model.card["validation_ids"] = [item.id for item in held_out]
    with blame(output):
        output.resolve().parent.mkdir(parents=True, exist_ok=True)
        save_model(model, output)
    job.checkpoint.unlink(missing_ok=True)
    return model


def require_libraries(method: str) -> None:
    """Before the features, which may take an hour."""
    needed = _LIBRARIES.get(method) or _LIBRARIES[MODELS[method]]
    if missing := [name for name in needed if not find_spec(name)]:
        raise BFactorError(
            f"training needs {', '.join(missing)}: run pip install '.[train]' in a clone"
        )


def fit(job: Job, name: str) -> Model:
    """The model, not yet calibrated."""
    kind = MODELS[job.method]
    require_libraries(job.method)
    fitted = Fitted({})
    if kind != "baseline":
        fitted = import_module(f"bfactor_core.training.{kind}").fit(job)
    cls = model_class(kind)
    card = {
        "format_version": FORMAT_VERSION,
        "name": name,
        "method": job.method,
        "made_by": f"bfactor {__version__}",
        "graphs": list(fitted.graphs),
        "features": {"version": cls.feature_version} | fitted.features,
        "recipe": job.recipe,
    }
    if job.method in PAPER:
        card["paper_settings_not_used"] = {
            key: value for key, value in PAPER[job.method].items() if job.recipe[key] != value
        }
    return cls(card | fitted.findings, fitted.graphs)


def sample(items: list[Item], count: int, seed: int) -> list[Item]:
    """`count` of the items, in their order; all of them if `count` is 0."""
    chosen = np.random.default_rng(seed).permutation(len(items))[: count or None]
    return [items[index] for index in np.sort(chosen)]
