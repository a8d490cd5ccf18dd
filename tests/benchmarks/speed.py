"""Time every door and model beside the peers. Run it on an idle machine.

usage: speed.py [PART...]
parts: batch cold pymol sizes models commands many sequences paper
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import prody
from common import DATA, files, heading, row
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from bfactor_core import Atoms, predict
from bfactor_core.features import bramer_wei, fluctuations
from bfactor_core.models.registry import load_model
from bfactor_core.options import MODELS
from bfactor_core.report.profile import BLUE, GREEN, PURPLE, VERMILION
from bfactor_core.report.tables import table_text
from bfactor_core.structure.atoms import Entry
from bfactor_core.structure.protein import find_protein
from bfactor_core.structure.read import read_entry
from bfactor_core.structure.write import write_structure

BFACTOR, GEMMI = (Path(sys.executable).with_name(name) for name in ("bfactor", "gemmi"))
PICTURES = Path(__file__).resolve().parents[2] / "docs/pictures"
TYPICAL = min(files("test"), key=lambda path: abs(len(read_entry(path).atoms) - 2500))
LARGE = next((DATA / "superset").glob("1QKI.*"))
GNM_SCRIPT = (
    "import sys, prody; prody.LOGGER.verbosity = 'none'; model = prody.GNM();"
    "model.buildKirchhoff(prody.parsePDB(sys.argv[1], subset='ca'), cutoff=7.3);"
    "model.calcModes(None); prody.calcSqFlucts(model)"
)
LAUNCHER = (
    "import os, subprocess, sys, time; started = time.perf_counter();"
    "child = subprocess.Popen(sys.argv[1:], stdout=-3, stderr=-3);"
    "_, status, usage = os.wait4(child.pid, 0);"
    "print(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6); sys.exit(bool(status))"
)
prody.LOGGER.verbosity = "none"


def best(action, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return min(times)


def timed(*command, repeats=3, **settings):
    """Least seconds, and peak MB. A launcher measures, as our own child would count our memory."""
    arguments = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    runs = [subprocess.check_output(arguments, env=os.environ | settings) for _ in range(repeats)]
    seconds, memory = np.array([each.split() for each in runs], float).T
    return float(seconds.min()), round(memory.max())


def prody_gnm(path):
    model = prody.GNM()
    model.buildKirchhoff(prody.parsePDB(str(path), subset="ca"), cutoff=7.3)
    model.calcModes(None)
    return prody.calcSqFlucts(model)


def to_table(path):
    return table_text(predict(path, threads=1).table)


def batch():
    heading("Entries", "`gemmi wcn`", "One thread", "Ratio", "Two cores", "Ratio to one")
    paths = [path for path in files("test") if wcn(path)]  # gemmi stops at one that it refuses
    ours = [BFACTOR, "predict", "--context", "crystal", "--table"]
    commands = [[GEMMI, "wcn", "--blur=2"], *([*ours, f"{n}.tsv", "--threads", n] for n in (1, 2))]
    # They take turns, so that a slow spell of the machine falls on all alike.
    rounds = [[timed(*command, *paths, repeats=1)[0] for command in commands] for _ in range(5)]
    peer, one, two = np.min(rounds, axis=0)
    assert Path("1.tsv").read_bytes() == Path("2.tsv").read_bytes()
    cells = f"{peer:.2f} s", f"{one:.2f} s", f"{peer / one:.2f}×", f"{two:.2f} s"
    row(len(paths), *cells, f"{one / two:.2f}×")


def classes():
    """Means over `superset`. Returns the points of each program's line."""
    lines = {"bfactor": [], "gemmi wcn": [], "ProDy GNM": []}
    heading("Protein atoms", "Entries", "Ours", "`gemmi wcn`", "Ratio", "ProDy's GNM", "Ratio")
    sizes = {p: len(predict(p).proteins[0].xyz) for p in files("superset") if wcn(p)}
    for low, high in pairwise((0, 250, 500, 1000, 2000, 4000, 10_000)):
        paths = [path for path, size in sizes.items() if low <= size < high]
        actions = (
            lambda paths=paths: [to_table(path) for path in paths],
            lambda paths=paths: wcn(*paths),
            lambda paths=paths: [prody_gnm(path) for path in paths],
        )
        ours, *peers = (1000 * best(action) / len(paths) for action in actions)
        cells = [cell for peer in peers for cell in (f"{peer:.1f} ms", f"{peer / ours:.1f}×")]
        row(f"{low:,}–{high:,}", len(paths), f"{ours:.1f} ms", *cells)
        for points, time_each in zip(lines.values(), (ours, *peers), strict=True):
            points.append((np.mean([sizes[path] for path in paths]), time_each / 1000))
    return lines


def cold():
    heading(f"From a cold start, {Path(TYPICAL).stem}", "Seconds")
    row("`bfactor predict`", timed(BFACTOR, "predict", TYPICAL)[0])
    row("ProDy GNM script", timed(sys.executable, "-c", GNM_SCRIPT, TYPICAL)[0])
    row("`gemmi wcn`", timed(GEMMI, "wcn", "--blur=2", TYPICAL)[0])
    row(
        "First call after installing",
        timed(BFACTOR, "predict", TYPICAL, repeats=1, NUMBA_CACHE_DIR="fresh")[0],
    )


def pymol():
    from pymol import cmd

    cmd.reinitialize()
    script = "import pymol, timeit; print(timeit.timeit('import bfactor_pymol', number=1))"
    loading = float(subprocess.check_output([sys.executable, "-c", script]))
    print(f"\nLoading the plugin: {1000 * loading:.0f} ms")
    names = ("predict_bfactor", "compare_bfactor", "bfactor_hotspots")
    heading("Atoms", "PyMOL's `load`", *(f"`{name}`" for name in names))
    import bfactor_pymol

    for path in (TYPICAL, LARGE, assembly(10**5)[0]):
        cmd.delete("all")
        times = [best(partial(cmd.load, str(path), "entry", quiet=1), 1)]
        times += [best(partial(getattr(bfactor_pymol, name), "entry", quiet=1)) for name in names]
        row(f"{cmd.count_atoms('entry'):,}", *(f"{1000 * each:,.0f} ms" for each in times))


def assembly(count):
    """Copies of a typical protein on a grid, just touching, as mmCIF."""
    atoms = read_entry(TYPICAL).atoms
    atoms = atoms[find_protein(atoms).index]
    copies, step = round(count / len(atoms)), 0.9 * np.ptp(atoms.xyz, axis=0)
    places = list(np.ndindex((int(np.ceil(copies ** (1 / 3))),) * 3))[:copies]
    whole = Atoms.joined(
        [
            replace(
                atoms, xyz=atoms.xyz + step * place, chain=np.char.add(atoms.chain, b"%d" % number)
            )
            for number, place in enumerate(places)
        ]
    )
    Path(f"{count}.cif").write_bytes(write_structure(Entry("grid", whole), whole.b, "", "cif"))
    return f"{count}.cif", len(whole)


def sizes():
    lines = classes()
    heading("Atoms", "Warm", "µs an atom", "`gemmi wcn`", "Command", "On two cores", "Peak memory")
    for path, count in map(assembly, (10**4, 10**5, 10**6)):
        seconds, peer = (best(partial(action, path), 2) for action in (to_table, wcn))
        one, two = (timed(BFACTOR, "predict", path, "--threads", n, repeats=2) for n in (1, 2))
        times = (f"{each:.2f} s" for each in (peer, one[0], two[0]))
        memory = f"{max(one[1], two[1]):,} MB"
        row(f"{count:,}", f"{seconds:.2f} s", f"{1e6 * seconds / count:.1f}", *times, memory)
        lines["bfactor"].append((count, seconds))
        lines["gemmi wcn"].append((count, peer))
    times = (
        best(partial(to_table, LARGE)),
        best(partial(wcn, LARGE)),
        best(partial(prody_gnm, LARGE), 1),
    )
    assert wcn(LARGE)
    print("\n1QKI: {:.2f} s, gemmi {:.2f} s, ProDy's GNM {:.1f} s".format(*times))
    for points, seconds in zip(lines.values(), times, strict=True):
        points.append((len(predict(LARGE).proteins[0].xyz), seconds))
    draw(lines, "protein atoms", "speed.png")


def wcn(*paths):
    command = [GEMMI, "wcn", "--blur=2", *paths]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def draw(lines, unit, name):
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    for (label, points), colour, marker in zip(
        lines.items(), (BLUE, VERMILION, GREEN, PURPLE), "os^D", strict=False
    ):
        axes.loglog(
            *np.array(sorted(points)).T, marker=marker, markersize=4, color=colour, label=label
        )
    few_decades = np.ptp(np.log10(axes.get_xlim())) < 3
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.set(xlabel=unit, ylabel="seconds, one thread")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(PICTURES / name, dpi=110)


def models():
    heading("Model", f"Warm, {Path(TYPICAL).stem}", "Warm, 1QKI", "Cold command")
    for name in MODELS:
        small = best(lambda name=name: predict(TYPICAL, model=name, threads=1), 2)
        large = best(lambda name=name: predict(LARGE, model=name, threads=1), 1)
        whole = timed(BFACTOR, "predict", TYPICAL, "--model", name, repeats=2)[0]
        row(f"`{name}`", f"{1000 * small:.0f} ms", f"{large:.2f} s", f"{whole:.1f} s")


def commands():
    heading("Cold command", Path(TYPICAL).stem, "1QKI")
    for words in (
        "predict -o o.pdb",
        "predict -o o.cif",
        "predict -o o.bcif",
        "predict --plot o.png",
        "compare",
        "compare --lattice",
        "compare --report o.html",
        "hotspots",
        "features",
        "evaluate",
    ):
        name, *options = words.split()
        row(
            f"`{words}`",
            *(f"{timed(BFACTOR, name, p, *options, repeats=2)[0]:.1f} s" for p in (TYPICAL, LARGE)),
        )


def many():
    heading("Small files in one call", "Seconds", "Peak memory")
    small = sorted(files("test"), key=os.path.getsize)[:20]
    for count in (500, 10_000):
        Path(f"in{count}").mkdir()
        for number in range(count):
            Path(f"in{count}/{number}.dat").symlink_to(small[number % 20])
        seconds, memory = timed(BFACTOR, "predict", f"in{count}", "--table", "all.tsv", repeats=1)
        row(f"{count:,}", f"{seconds:.1f}", f"{memory} MB")


def sequences():
    heading("Sequences, two cores", "Seconds", "Peak memory")
    letters = (
        np.random.default_rng(0)
        .choice(np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", "S1"), 8_000_000)
        .tobytes()
    )
    for count, length in ((1, 35_000), (20_000, 400)):
        records = (
            b">s%d\n%s\n" % (n, letters[n * length : (n + 1) * length]) for n in range(count)
        )
        Path("in.fasta.gz").write_bytes(gzip.compress(b"".join(records), 1))
        seconds, memory = timed(BFACTOR, "predict", "in.fasta.gz", "--table", "s.tsv", repeats=1)
        row(f"{count:,} of {length:,} residues", f"{seconds:.1f}", f"{memory} MB")


def paper():
    """Table 5 and Figure 3 of Bramer and Wei: Cα only, with the features in hand."""
    lines = {name: [] for name in ("gnm", "rf", "gbt", "cnn")}
    heading("Entry", "Residues", *(f"`{name}`, ms" for name in lines))
    for code in ("3P6J", "1U9C", "3DRF", "2AH1", "1QKI"):
        entry = read_entry(next((DATA / "superset").glob(f"{code}.*")))
        protein = find_protein(entry.atoms)
        inputs = bramer_wei.PaperFeatures(protein, entry.header).model_inputs(
            protein.ca, images=True
        )
        for name, points in lines.items():
            graphs, ca = load_model(name).graphs, protein.xyz[protein.ca]
            action = (
                (lambda g=graphs, x=inputs: g["regressor"].run(x))
                if graphs
                else (lambda ca=ca: fluctuations.gnm(ca, 7.3))
            )
            points.append((len(ca), best(action)))
        row(code, len(protein.ca), *(f"{1000 * points[-1][1]:.1f}" for points in lines.values()))
    draw(lines, "residues", "paper_times.png")


if __name__ == "__main__":
    parts = (batch, cold, pymol, sizes, models, commands, many, sequences, paper)
    scratch = tempfile.mkdtemp()
    os.chdir(scratch)
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
    shutil.rmtree(scratch)
