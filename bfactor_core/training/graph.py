"""Train the `graph` model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bfactor_core.errors import BFactorError
from bfactor_core.features import graph
from bfactor_core.files import cache_folder
from bfactor_core.messages import say
from bfactor_core.models.graph import NEXT, run_stage
from bfactor_core.models.runtime import Graph
from bfactor_core.structure.atoms import Array
from bfactor_core.structure.lattice import isolated_scene
from bfactor_core.training import augment, graph_examples
from bfactor_core.training.graph_examples import Capacity, Example
from bfactor_core.training.job import (
    Fitted,
    Item,
    Job,
    Recipe,
    cached_arrays,
    digest,
    epochs_done,
    load_labelled,
    map_items,
)

if TYPE_CHECKING:
    from bfactor_core.training.graph_network import GraphNetwork

MAX_RESIDUES = 20_000  # a batch must hold the largest structure


def fit(job: Job) -> Fitted:
    finished = epochs_done(job.checkpoint) == job.recipe["epochs"]
    entries = [] if finished else cache_examples(job.items, job.threads)
    network = fit_network(entries, job.recipe, job.checkpoint, job.threads)
    _, header, protein, _ = load_labelled(job.items[0].source)
    return Fitted(export(network, graph.graph_features(isolated_scene(protein, header))))


def cache_examples(items: list[Item], threads: int) -> list[list[Example]]:
    donors = [load_labelled(item.source) for item in items[:40]]
    rotamers = augment.collect_rotamers([(donor.protein, donor.b) for donor in donors])
    name = f"graph-{graph.VERSION}-{digest(b''.join(shapes.tobytes() for shapes in rotamers))[:8]}"
    folder = cache_folder() / "features" / name
    folder.mkdir(parents=True, exist_ok=True)

    def write(item: Item) -> dict[str, Array]:
        atoms, header, protein, _ = load_labelled(item.source)
        if len(protein.chain) > MAX_RESIDUES:
            raise BFactorError(f"over {MAX_RESIDUES:,} residues")
        examples = graph_examples.write_views(atoms, header, folder / item.digest, rotamers)
        return {example.view: np.array([example.atoms, example.residues]) for example in examples}

    def examples_of(item: Item) -> list[Example]:
        try:
            sizes = cached_arrays(name, item.digest, lambda: write(item))
        except BFactorError as error:
            say(f"skipped {item.source}: {error}")
            return []
        stem = folder / item.digest
        return [Example(view, f"{stem}.{view}", *size.tolist()) for view, size in sizes.items()]

    entries = list(filter(None, map_items(examples_of, items, threads, "features")))
    if not entries:
        raise BFactorError("no structure is left to train on")
    return entries


def fit_network(
    entries: list[list[Example]], recipe: Recipe, checkpoint: Path, threads: int
) -> "GraphNetwork":
    """With no `entries`, the weights of a finished `checkpoint`."""
    # Imported late, because feature workers can be forked only before TensorFlow starts.
    from bfactor_core.training import keras_loop
    from bfactor_core.training.graph_network import GraphNetwork, Shape

    keras_loop.start(recipe["seed"], threads)
    capacity = _capacity(entries, recipe["batch_residues"])
    width = recipe["width"]
    shape = Shape(
        residue=width, hidden=2 * width, layers=recipe["layers"], dropout=recipe["dropout"]
    )
    network = GraphNetwork(shape, capacity)
    keras_loop.build(network, graph_examples.load_batch([], capacity))
    if not entries:
        keras_loop.restore_weights(network, checkpoint)
        return network
    random = np.random.default_rng(recipe["seed"])
    plans = [
        graph_examples.plan_batches(graph_examples.draw_epoch(entries, random), capacity)
        for _ in range(recipe["epochs"])
    ]
    network.compile(keras_loop.muon(recipe, sum(map(len, plans))))

    def epoch_data(epoch: int) -> dict[str, Any]:
        load = partial(graph_examples.load_batch, capacity=capacity)
        return keras_loop.streamed(load, plans[epoch], threads)

    keras_loop.run_epochs(network, recipe["epochs"], epoch_data, checkpoint)
    return network


def _capacity(entries: list[list[Example]], residues: int) -> Capacity:
    """A small set gets smaller batches, so that an epoch still has some steps."""
    examples = [example for views in entries for example in views]
    residues = min(residues, sum(views[0].residues for views in entries) // 64)
    residues = max([residues, 8, *(example.residues for example in examples)])
    return Capacity(max([7 * residues, *(example.atoms for example in examples)]), residues)


def export(network: "GraphNetwork", features: dict[str, Array]) -> dict[str, Graph]:
    from bfactor_core.training.export import keras_graph

    coupled, graphs, features = network.coupled, dict[str, Graph](), dict(features)

    def encode(x: dict[str, Any]) -> dict[str, Any]:
        local = network.local(x)
        return coupled.begin(x | local) | {"atom_state": local["atom_state"]}

    def add(name: str, stage: Callable[..., dict[str, Any]], inputs: str) -> None:
        example = {key: features[key] for key in inputs.split()}
        graphs[name] = keras_graph(lambda x: {NEXT + k: v for k, v in stage(x).items()}, example)
        features.update(run_stage(graphs[name], features))

    add("encode", encode, "atom atom_kind member residue residue_type edge envelope chain")
    for number, exchange in enumerate(coupled.exchanges):
        inputs = f"state own value neighbour weight_{number}"
        if exchange.chain_summary:
            features["chain_mean"], inputs = features["summary"], f"{inputs} chain_mean"
        if exchange is coupled.exchanges[-1]:
            inputs += " atom_state atom_place atom_residue"
        add(f"exchange_{number}", partial(coupled.step, number), inputs)
    return graphs
