"""Brief training of each kind of model on a few small structures."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

from bfactor_core import predict
from bfactor_core.analysis.metrics import pearson
from bfactor_core.features.graph import graph_features
from bfactor_core.features.sequence import sequence_features
from bfactor_core.files import cache_folder
from bfactor_core.models.base import Work
from bfactor_core.models.graph import GraphModel
from bfactor_core.models.registry import load_model
from bfactor_core.structure.context import choose_scene
from bfactor_core.training import cnn, export, graph, keras_loop, sequence, train
from bfactor_core.training.cross_validation import assign_folds
from bfactor_core.training.job import Item, Job, load_labelled, usable_items
from bfactor_core.training.recipes import make_recipe
from bfactor_core.training.sequence_labels import labelled_chains
from tests.support import (
    AMBER,
    HELICES,
    INTERLEUKIN,
    PEPTIDE,
    PROTEASE,
    SEQUENCE,
    TOXIN,
    cif_text,
    read_table,
    structure,
)


@pytest.fixture
def folder():
    Path("set").mkdir()
    for path in (PROTEASE, HELICES, PEPTIDE):
        shutil.copy(path, "set")
    return "set"


def job_for(method, **changes):
    return Job(
        method, make_recipe(method, changes), usable_items([str(PROTEASE), str(HELICES)], 1), 1
    )


def test_graph_learns_resumes_exactly_and_agrees_with_onnx(monkeypatch, capfd):
    job = job_for("graph", epochs=4, layers=2, width=16, learning_rate=0.01)
    entries = graph.cache_examples(job.items, 1)
    unbroken = graph.fit_network(entries, job.recipe, Path("first.npz"), 1)

    def stop_after_two(message):
        if message.startswith("epoch 2"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(keras_loop, "say", stop_after_two)
        graph.fit_network(entries, job.recipe, Path("second.npz"), 1)
    resumed = graph.fit_network(entries, job.recipe, Path("second.npz"), 1)
    assert "resuming after epoch 2" in capfd.readouterr().err
    for first, second in zip(unbroken.get_weights(), resumed.get_weights(), strict=True):
        np.testing.assert_allclose(first, second, atol=1e-6)

    def scene_of(path):
        _, header, protein, b = load_labelled(str(path))
        return choose_scene(protein, header, "auto")[0], b

    graphs = graph.export(resumed, graph_features(scene_of(PEPTIDE)[0]))
    scene, b = scene_of(PROTEASE)
    features = graph_features(scene)
    in_keras = resumed.coupled(features | resumed.local(features))
    monkeypatch.setattr("bfactor_core.models.graph.PIECE", 70)
    in_onnx = GraphModel({}, graphs).outputs(scene, Work())
    for name, values in in_keras.items():
        np.testing.assert_allclose(in_onnx[name], values, atol=1e-4)
    assert pearson(in_onnx["log_b"], b) > 0.4


def test_the_sequence_network_agrees_with_onnx():
    job = job_for("seq", epochs=2, blocks=3, width=16, teacher="none")
    chains = [chain for entry in labelled_chains(job.items, 1) for chain in entry]
    network = sequence.fit_network(
        sequence.with_esm(chains, job.recipe), job.recipe, job.checkpoint, 1
    )
    features = sequence_features([SEQUENCE, "MK"])
    in_onnx = export.keras_graph(network.trunk, sequence_features(["MKTAY"])).run(features)
    for name, values in network.trunk(features).items():
        assert np.ptp(values) > 0
        np.testing.assert_allclose(in_onnx[name], values, atol=1e-4)


def test_the_cnn_has_the_papers_parameters_and_agrees_with_onnx():
    random = np.random.default_rng(0)
    rows = {
        "table": random.random((9, 59), np.float32),
        "image": random.random((9, 8, 30, 3), np.float32),
    }
    network = cnn.build(rows["table"], rows["image"], make_recipe("cnn", {}, paper=True))
    assert network.count_params() == 21_584
    in_onnx = export.keras_graph(lambda x: {"value": network(x)}, rows).run(rows)["value"]
    np.testing.assert_allclose(in_onnx, network(rows), atol=1e-4)


@pytest.mark.parametrize("method", ["rf", "gbt", "seq-linear", "seq-tree", "seq-gp", "seq-rf"])
def test_scikit_learn_agrees_with_onnx(method):
    changes = {"trees": 10} if method in ("rf", "gbt") else {"relief_rows": 30, "attributes": 6}
    changes |= {"min_leaf": 5} if method == "seq-rf" else {}
    regressor = train.fit(job_for(method, **changes), method).graphs["regressor"]
    rows = {
        "table": np.random.default_rng(0).normal(size=(50, regressor.columns)).astype(np.float32)
    }
    direct = regressor.run(rows)["value"]
    assert np.ptp(direct) > 0
    exported = type(load_model("rf").graphs["regressor"])(regressor.content).run(rows)["value"]
    np.testing.assert_allclose(exported.reshape(direct.shape), direct, atol=2e-3)


@pytest.mark.parametrize(
    "options",
    [
        "--model graph --epochs 1 --set layers=2",
        "--model cnn --paper --epochs 2",
        "--model gbt --paper --set trees=50",
        "--model seq --epochs 1 --set teacher=none --set blocks=1",
        "--model seq-linear --set relief_rows=30",
        "--model gnm --set cutoff=9",
    ],
)
def test_a_trained_folder_predicts(options, folder, cli):
    shutil.copy(AMBER, folder)
    done = cli("train", folder, "--validation", TOXIN, "-o", "mine", *options.split())
    assert done.status == 0 and "skipped set/helix_amber.pdb: the B column is constant" in done.err
    assert load_model("mine").card["training_ids"] == ["1HPV", "3AL1", "PEPT"]
    table = predict(INTERLEUKIN, model="mine").table
    assert (table["b_low"] < table["b"]).all() and 5 < table["b"].mean() < 150
    assert not list(cache_folder().glob("checkpoints/*"))


def test_a_list_of_ids_trains_and_like_repeats_it(server, cli, folder):
    for code, path in (("1hpv", PROTEASE), ("3al1", HELICES), ("1tii", TOXIN)):
        server.pages[f"/{code}.cif.gz"] = gzip.compress(cif_text(structure(path)).encode())
    Path("ids.txt").write_text("# my set\n1HPV, 3al1\r\n1tii\n")
    assert cli("train", "ids.txt", "--model", "rf", "--set", "trees=5", "-o", "first").status == 0
    assert cli("train", "--like", "first", "-o", "second").status == 0
    np.testing.assert_array_equal(*(predict(PEPTIDE, model=name).b for name in ("first", "second")))
    overlap = cli("evaluate", folder, "--model", "first")
    assert "first was trained on" in overlap.err and read_table(overlap.out)["in_training"] != ["0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set epochs=many", "epochs must be a whole number above 0"),
        ("--set depth=3", "a setting of graph must be one of"),
        ("--set dropout=1", "from 0 to below 1"),
        ("--paper", "must be one of rf, gbt, cnn"),
        ("-o set", "already exists"),
    ],
)
def test_mistakes_stop_before_any_work(options, message, folder, cli):
    done = cli("train", folder, "-o", "mine", *options.split())
    assert done.status == 1 and message in done.err and not Path("mine").exists()


def test_folds_never_split_an_entry():
    items = [Item(f"{n}.pdb", f"ID{n % 7}", str(n)) for n in range(20)]
    folds = assign_folds(items, 3, seed=0)
    assert sorted(item for fold in folds for item in fold) == sorted(items)
    assert sum(len({item.id for item in fold}) for fold in folds) == 7
    assert len(assign_folds(items, None, seed=0)) == 7


def test_leave_one_out_never_trains_on_the_scored_protein(folder, cli, monkeypatch):
    from bfactor_core.training import cross_validation

    trained = []
    monkeypatch.setattr(
        cross_validation,
        "fit",
        lambda job, name: trained.append({i.id for i in job.items}) or train.fit(job, name),
    )
    done = cli(
        *f"evaluate {folder} --model rf --paper --set trees=5 --leave-one-out".split(),
        *("--table", "-", "--importance", "i.tsv"),
    )
    scored = [name.upper() for name in read_table(done.out)["entry"]]
    assert [{"1HPV", "3AL1", "PEPT"} - ids for ids in trained] == [{name} for name in scored]
    assert sum(map(float, read_table(Path("i.tsv").read_text())["importance"])) == pytest.approx(
        1, abs=1e-3
    )
