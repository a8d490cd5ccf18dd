import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from bfactor_core import BFactorError, predict, predict_sequences
from bfactor_core.analysis.metrics import pearson
from bfactor_core.models.registry import SHIPPED, load_model, save_model, shipped_card
from bfactor_core.options import MODELS
from bfactor_core.training.recipes import make_recipe
from tests.support import PEPTIDE, SEQUENCE, TOXIN, assert_same


def test_shipped_weights_stay_under_30_mb():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) < 30e6


@pytest.mark.parametrize("name", MODELS)
def test_a_shipped_card_has_the_default_recipe_and_no_validation_entry_in_training(name):
    card = shipped_card(name)
    assert card["recipe"] == make_recipe(name, {})
    assert not set(card["training_ids"]) & set(card["validation_ids"])


@pytest.mark.parametrize(
    ("name", "least"), [("rf", 0.5), ("gbt", 0.5), ("cnn", 0.5), ("seq", 0.3), ("seq-gp", 0.25)]
)
def test_shipped_models_track_experiment(name, least):
    table = predict(TOXIN, model=name).table
    assert pearson(table["b"], table["b_input"]) > least


@pytest.mark.parametrize("name", ["graph", "seq-rf"])
@pytest.mark.parametrize("target", ["copy", "copy.zip"])
def test_a_saved_model_is_whole(name, target):
    save_model(load_model(name), Path(target))
    assert_same(predict(PEPTIDE, model=target), predict(PEPTIDE, model=name), 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "later release"),
        ({"features": {"version": 99}}, "later release"),
        ({"method": "os"}, "damaged"),
        ({"graphs": ["../local"]}, "damaged"),
        ({"graphs": ["encode", "exchange_0", "other"]}, "other.onnx is missing"),
        ({"graphs": []}, "damaged"),
        ({"calibration": {}}, "damaged"),
    ],
)
def test_a_damaged_card_is_named(change, message):
    shutil.copytree(SHIPPED / "graph", "mine")
    Path("mine/card.json").write_text(json.dumps(shipped_card("graph") | change))
    with pytest.raises(BFactorError, match=message):
        predict(PEPTIDE, model="mine")


def test_other_things_are_no_models():
    shutil.copytree(SHIPPED / "graph", "cut")
    Path("cut/encode.onnx").write_bytes(b"not a graph")
    with zipfile.ZipFile("pickle.zip", "w") as archive:
        archive.writestr("model.pkl", b"anything")
    for source, message in [
        ("cut", "damaged"),
        ("pickle.zip", "card.json is missing"),
        (PEPTIDE, "not a model"),
        (".", "no card.json"),
    ]:
        with pytest.raises(BFactorError, match=message):
            predict(PEPTIDE, model=source)


@pytest.mark.parametrize("letters", ["MKTAY", SEQUENCE * 500], ids=["peptide", "as long as titin"])
def test_sequences_of_any_length(letters):
    table = predict_sequences(letters).table
    assert len(table["b"]) == len(letters) and (table["b_low"] > 0).all()


def test_a_structure_model_refuses_a_sequence():
    with pytest.raises(BFactorError, match="needs a structure"):
        predict_sequences(SEQUENCE, model="graph")


def test_a_sequence_model_gives_a_structure_its_sequences_values():
    from_structure = predict(PEPTIDE, model="seq")
    from_letters = predict_sequences(from_structure.proteins[0].sequence).table
    assert from_structure.context == "sequence"
    np.testing.assert_allclose(from_structure.table["z"], from_letters["z"], atol=1e-3)
