from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from bfactor_core import BFactorError, compare, evaluate, hotspots, normalise, predict
from bfactor_core.analysis import metrics
from bfactor_core.structure.read import read_entry
from tests.support import INTERLEUKIN, PEPTIDE, PROTEASE, TOXIN, edit_atoms, entry_of, pdb_text, put

VALUES = st.lists(st.integers(0, 60), min_size=4, max_size=30, unique=False).filter(
    lambda v: len(set(v)) > 2
)


@given(VALUES, st.randoms(use_true_random=False))
def test_scores_match_scipy(values, random):
    x = np.array(values, float)
    y = np.array(random.sample(values, len(values)), float)
    assert metrics.spearman(x, y) == pytest.approx(scipy.stats.spearmanr(x, y)[0], abs=1e-9)
    assert metrics.slope(x, y) == pytest.approx(scipy.stats.linregress(x, y).slope, abs=1e-9)
    np.testing.assert_allclose(normalise(x), scipy.stats.zscore(x), atol=1e-9)
    assert np.isfinite(normalise(x, "mad")).all()


def test_the_modified_z_score_and_groups():
    np.testing.assert_allclose(
        normalise([1, 2, 3, 4, 100], "mad"), 0.6745 * np.array([-2, -1, 0, 1, 97])
    )
    np.testing.assert_allclose(
        normalise([1, 10, 3, 30, np.nan, 5], groups=list("ababac")), [-1, -1, 1, 1, np.nan, 0]
    )
    table = predict(TOXIN, normalise_by="chain").table
    assert all(abs(table["z"][table["chain"] == chain].mean()) < 1e-9 for chain in "ACD")


def test_the_papers_five_scores():
    scores = metrics.regression_errors(np.array([1.0, 2, 5]), np.array([0.0, 2, 4]))
    assert [scores[name] for name in ("rmse", "mae", "rae", "rrse")] == pytest.approx(
        [(2 / 3) ** 0.5, 2 / 3, 0.5, 0.5]
    )


def test_scores_overall_and_by_chain(protease):
    scores, table = compare(PROTEASE).scores, protease.table
    assert scores["chain"].tolist() == ["all", "A", "B"]
    assert scores["pearson"][2] == pytest.approx(
        scipy.stats.pearsonr(table["b"][99:], table["b_input"][99:])[0]
    )
    scaled = predict(PROTEASE, scale="input").table
    assert scores["mae"][0] == pytest.approx(np.abs(scaled["b"] - scaled["b_input"]).mean())
    np.testing.assert_allclose(compare(PROTEASE).residues["b_high"], scaled["b_high"], rtol=1e-6)


def test_planted_high_b_ranks_first():
    entry = read_entry(PROTEASE)
    inside = (entry.atoms.chain == b"B") & (entry.atoms.resi >= 72) & (entry.atoms.resi <= 78)
    result = compare(
        replace(entry, atoms=replace(entry.atoms, b=entry.atoms.b * np.where(inside, 2.5, 1)))
    )
    first = {name: column[0] for name, column in result.stretches.items()}
    assert (first["chain"], first["first"], first["last"], first["reference_is"]) == (
        "B",
        72,
        78,
        "higher",
    )
    assert 72 <= result.outliers["resi"][0] <= 78


def test_the_lattice_comparison_is_the_two_predictions(protease):
    result = compare(PROTEASE, lattice=True)
    np.testing.assert_allclose(result.residues["z"], protease.table["z"])
    np.testing.assert_allclose(
        result.residues["z_reference"], predict(PROTEASE, context="isolated").table["z"]
    )
    with pytest.raises(BFactorError, match="no crystal lattice"):
        compare(PEPTIDE, lattice=True)


def test_two_structures_pair_by_sequence_not_by_number():
    def mutate(line):
        number = int(line[22:26])
        if number < 4 or (line[21] == "A" and number in (50, 51)):
            return None
        if number == 82 and line[17:20] == "VAL":
            line = None if line[13:15] == "CG" else put(line, 17, "ALA")
        return line and put(
            put(line, 22, f"{number + 100:4d}"), 21, {"A": "X", "B": "Y"}.get(line[21], " ")
        )

    result = compare(PROTEASE, against=entry_of(edit_atoms(pdb_text(), mutate)))
    table = result.residues
    assert (
        result.prediction.context == "isolated"
        and "190 residues are aligned, 2 of them" in result.summary
    )
    assert (
        table["reference_chain"][81],
        table["reference_resi"][81],
        table["reference_resn"][81],
    ) == ("X", "182", "ALA")
    assert np.isnan(table["b_reference"][:3]).all()
    assert result.scores["pearson"][result.scores["against"] == "both experiments, as z"][0] > 0.99
    with pytest.raises(BFactorError, match="no chain has a like sequence"):
        compare(PROTEASE, against=INTERLEUKIN)


RMSF = np.linspace(0.5, 1.7, 13).round(2)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("resi,rmsf\n", "{},{}\n"),
        ("\ufeffMy run\r\n\r\nResidue;RMSF (Å);\r\n", "{};{comma};\r\n"),
        ("chain\tresi\tresn\tvalue\n", "E\t{}\tALA\t{}\n"),
        ('# gmx rmsf\n@ title "RMS fluctuation"\n', "  {}   {}\n"),
        ("#Res  AtomicFlx\n", "{}.000 {}\n"),
        ("", "E {} {}\n"),
        ('"","resid","rmsf"\n', '"x",{},{}\n'),
    ],
)
def test_a_users_values_in_the_forms_that_programs_save(header, row):
    rows = [
        row.format(n, value, comma=str(value).replace(".", ",")) for n, value in enumerate(RMSF, 1)
    ]
    Path("v.txt").write_bytes((header + "".join(rows[::-1])).encode())
    result = compare(PEPTIDE, values="v.txt")
    np.testing.assert_array_equal(result.residues["value"], RMSF)
    assert result.scores["pearson"][0] == pytest.approx(
        metrics.pearson(predict(PEPTIDE).table["b"], RMSF)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("resi,a,b\n1,2,3\n", "name the one column of values, from: a, b"),
        ("1,0.5\n2,0.7\n3,0.9\n", "numbers repeat between chains"),
        ("chain,resi,v\nA,1,high\n", "line 2: 'high' is not a number"),
        ("chain,resi,v\nA,1,1\nA,1,2\n", "listed twice"),
        ("chain,resi,v\n" + "".join(f"A,{n},{n}\n" for n in range(99)), "such as A0"),
        ("chain,resi,v\nA,1,1\nA,2,1\nA,3,1\n", "constant"),
        ("chain;resi;v\nA;1;1,234\nA;2;987\n", "decimal or thousands"),
        ("chain,resi,v\nA,1,0,5\n", "line 2 has 4 columns"),
        ("0.5\n0.7\n", "add a header line"),
    ],
)
def test_ambiguous_values_are_refused(text, message):
    Path("v.csv").write_text(text)
    with pytest.raises(BFactorError, match=message):
        compare(PROTEASE, values="v.csv")


def test_hot_spots_are_the_isolated_top_with_the_measured_rank():
    found, table = hotspots(PROTEASE, top=7).residues, predict(PROTEASE, context="isolated").table
    order = np.argsort(-table["b"])[:7]
    assert found["resi"].tolist() == table["resi"][order].tolist()
    assert found["rank_input"].tolist() == [
        (table["b_input"] >= b).sum() for b in table["b_input"][order]
    ]


def test_ends_and_gap_edges_are_flagged():
    gapped = entry_of(edit_atoms(pdb_text(), lambda x: None if 48 <= int(x[22:26]) <= 52 else x))
    found = hotspots(gapped, top=0, chain="A").residues
    flagged = {
        flag: sorted(found["resi"][found["flag"] == flag])
        for flag in ("N-terminus", "C-terminus", "gap")
    }
    assert flagged == {
        "N-terminus": [1, 2, 3],
        "C-terminus": [97, 98, 99],
        "gap": [45, 46, 47, 53, 54, 55],
    }
    assert set(hotspots(gapped, top=0, skip_ends=True).residues["flag"]) == {""}


@pytest.mark.parametrize("listed", ["41, A:68-70 B:2", "41;A: 68 – 70;B/2", [41, "A:68-70", "B:2"]])
def test_lists_and_ligands_leave_residues_out(listed):
    found = hotspots(PROTEASE, top=0, exclude=listed).residues
    gone = {(c, n) for c in "AB" for n in range(1, 100)} - set(
        zip(found["chain"], found["resi"], strict=True)
    )
    assert gone == {("A", 41), ("B", 41), ("A", 68), ("A", 69), ("A", 70), ("B", 2)}
    far = hotspots(PROTEASE, top=0, ligand_distance=5)
    assert 25 not in far.residues["resi"] and far.residues["ligand_distance"].min() >= 5


def test_ligand_distances_are_the_same_through_the_tree(protease, monkeypatch):
    direct = hotspots(protease, top=0).residues["ligand_distance"]
    monkeypatch.setattr("bfactor_core.analysis.hotspots.MAX_DIRECT_PAIRS", 0)
    np.testing.assert_allclose(hotspots(protease, top=0).residues["ligand_distance"], direct)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "A:500"}, "names no residue"),
        ({"exclude": "D25"}, "can't read"),
        ({"chain": "Q"}, "no chain"),
    ],
)
def test_a_mistyped_list_is_an_error(options, message):
    with pytest.raises(BFactorError, match=message):
        hotspots(PROTEASE, **options)


def test_evaluation_of_models_side_by_side():
    Path("bad.pdb").write_text("nothing here, really")
    result = evaluate([PROTEASE, TOXIN, PEPTIDE, "bad.pdb"], ["graph", "gnm"])
    summary, own = result.summary, result.scores["pearson_ca"][result.scores["model"] == "graph"]
    assert summary["proteins"].tolist() == [3, 3] and len(result.failures) == 1
    assert summary["pearson_ca_low"][0] < summary["pearson_ca"][0] == pytest.approx(own.mean())
    direct = predict(PEPTIDE)
    ca = direct.proteins[0].index[direct.proteins[0].ca]
    assert own[2] == pytest.approx(metrics.pearson(direct.b[ca], direct.entry.atoms.b[ca]))
    assert evaluate([PROTEASE], per="chain").scores["chain"].tolist() == ["A", "B"]
