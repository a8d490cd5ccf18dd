import gzip
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from bfactor_core.options import MODELS
from bfactor_core.parallel import thread_count
from tests.support import (
    COMMAND,
    PEPTIDE,
    PROTEASE,
    SEQUENCE,
    TOXIN,
    cif_text,
    numbers,
    read_table,
    run_command,
    structure,
)


def folder_of(count, source=PEPTIDE):
    Path("in").mkdir()
    for number in range(count):
        Path(f"in/{number:04d}.pdb").symlink_to(source)
    return "in"


def test_the_table_goes_to_stdout_and_matches_python(cli, protease):
    done = cli("predict", PROTEASE)
    assert done.err.startswith("1hpv: model graph, crystal context, predicted scale at 1.9 Å")
    table = read_table(done.out)
    assert list(table) == list(protease.table)
    np.testing.assert_allclose(numbers(table["b"]), protease.table["b"], atol=0.006)


def test_one_bad_file_does_not_stop_a_batch(cli):
    Path(folder_of(2), "0001b.pdb").write_text("")
    Path("in/more.cif.gz").write_bytes(gzip.compress(cif_text(structure(PEPTIDE)).encode()))
    Path("in/seqs.fasta").write_text(f">a\n{SEQUENCE}\n")
    done = cli("predict", "in", "--out-dir", "out", "--summary", "out/all.tsv")
    assert (
        done.status == 1 and "0001b.pdb: the file is empty" in done.err and "1 failed" in done.err
    )
    assert sorted(os.listdir("out")) == [
        "0000.pdb",
        "0001.pdb",
        "all.tsv",
        "more.cif.gz",
        "seqs.tsv",
    ]
    assert read_table(Path("out/all.tsv").read_text())["entry"] == ["0000", "0001", "more", "a"]
    assert gzip.decompress(Path("out/more.cif.gz").read_bytes()).startswith(b"data_")


def test_two_inputs_with_one_name_both_get_an_output(cli):
    for folder, source in (("a", PEPTIDE), ("b", PROTEASE)):
        Path(folder).mkdir()
        shutil.copy(source, f"{folder}/x.pdb")
    assert cli("predict", "a", "b", "--out-dir", "out", "--format", "tsv").status == 0
    assert [Path("out", name).read_text().count("\n") for name in ("x.tsv", "x_2.tsv")] == [14, 199]


@pytest.mark.parametrize(
    "arguments",
    [
        "predict -o x.pdb",
        "predict -o link.pdb",
        "predict --out-dir .",
        "predict --table x.pdb",
        "compare --report x.pdb",
        "hotspots --table x.pdb",
        "features -o x.pdb",
        "evaluate --table x.pdb",
    ],
)
def test_an_input_is_never_overwritten(arguments, cli):
    shutil.copy(PEPTIDE, "x.pdb")
    Path("link.pdb").symlink_to("x.pdb")
    command, *options = arguments.split()
    done = cli(command, "x.pdb", *options)
    assert done.status == 1 and "is an input" in done.err
    assert Path("x.pdb").read_bytes() == PEPTIDE.read_bytes()


def test_overwriting_can_be_asked_for(cli):
    shutil.copy(PEPTIDE, "x.pdb")
    assert cli("predict", "x.pdb", "-o", "x.pdb", "--overwrite").status == 0
    assert "PREDICTED BY BFACTOR" in Path("x.pdb").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{PROTEASE} -o a.pdb", "is for one input"),
        ("-o a.pdb --json a.pdb", "named for two outputs"),
        ("--table none/a.tsv", "folder doesn't exist"),
        ("--table .", "this is a folder"),
        ("-o a.csv", "can't write .csv"),
        ("--plot a.gif", "must end in .png"),
        ("--skip-existing", "needs --out-dir"),
        ("--resolution 0", "resolution must be from"),
    ],
)
def test_mistakes_stop_before_any_output(options, message, cli):
    done = cli("predict", PEPTIDE, *options.split())
    assert done.status == 1 and message in done.err and os.listdir() == []


def test_a_failure_keeps_the_earlier_output(cli):
    Path("out.tsv").write_text("earlier")
    assert cli("predict", "missing.pdb", "--table", "out.tsv").status == 1
    assert Path("out.tsv").read_text() == "earlier"


def test_workers_give_identical_results(protease):
    Path(folder_of(5, PROTEASE), "many.fasta").write_text(f">a\n{SEQUENCE}\n" * 100)
    one, two = (run_command("predict", "in", "--threads", count).stdout for count in (1, 2))
    assert one == two and one.count(b"\n") == 1 + 5 * 198 + 100 * len(SEQUENCE)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_only_whole_files_and_a_rerun_skips_them(threads, stop, cli):
    arguments = ["predict", folder_of(150, TOXIN), "--out-dir", "out", "--threads", str(threads)]
    process = subprocess.Popen(
        [*COMMAND, *arguments, "--table", "all.tsv"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not Path("out/0003.pdb").exists():
        time.sleep(0.01)
    os.killpg(process.pid, stop) if stop == signal.SIGINT else process.send_signal(stop)
    assert process.communicate(timeout=60)[1].endswith(b"interrupted\n")
    assert process.returncode == 130
    done = {path.name: path.stat() for path in Path("out").iterdir()}
    assert sorted(os.listdir()) == ["in", "out"] and len({s.st_size for s in done.values()}) == 1
    for name in sorted(os.listdir("in"))[len(done) + 2 :]:
        os.remove(f"in/{name}")
    assert cli(*arguments, "--skip-existing").status == 0
    assert len(os.listdir("out")) == len(done) + 2
    assert all(Path("out", name).stat().st_mtime_ns == s.st_mtime_ns for name, s in done.items())


def test_workers_end_when_the_command_is_killed():
    command = [*COMMAND, "predict", "-q", folder_of(400, TOXIN), "--threads", "2"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    while not process.stdout.readline().startswith(b"0005"):
        assert process.poll() is None
    process.kill()
    # The pipe stays open for as long as any worker lives.
    assert b"0399" not in process.communicate(timeout=60)[0]


def test_a_closed_pipe_is_quiet():
    process = subprocess.Popen(
        [*COMMAND, "predict", "-q", folder_of(40, TOXIN)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.readline()
    process.stdout.close()
    assert b"Traceback" not in process.stderr.read() and process.wait() == 141


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("model", ["graph", "gnm", "cnn"])
def test_one_thread_means_one_and_prediction_imports_no_training(model, monkeypatch):
    """ONNX Runtime's telemetry would show here too, as a second thread."""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = (
        "import atexit, os, sys; from bfactor_core.cli.main import run;"
        "heavy = {'tensorflow', 'keras', 'sklearn', 'torch', 'pymol'};"
        "atexit.register(lambda: print(len(os.listdir('/proc/self/task')),"
        " heavy & set(sys.modules))); run()"
    )
    arguments = ["predict", TOXIN, "--table", "t.tsv", "--threads", "1", "--model", model]
    assert (
        subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
        == "1 set()\n"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_the_default_thread_count_respects_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_features_as_table_and_arrays(cli):
    table = read_table(
        cli("features", PEPTIDE, PROTEASE, "--atoms", "ca", "--table", "-", "--arrays", "f.npz").out
    )
    with np.load("f.npz") as arrays:
        assert arrays["image"].shape == (211, 8, 30, 3) and arrays["format_version"] == 1
        expected = np.column_stack([numbers(table[name]) for name in arrays["columns"]])
        np.testing.assert_allclose(arrays["features"], expected, rtol=1e-6)
        assert arrays["entry"].tolist() == table["entry"]


def test_models(cli):
    assert read_table(cli("models").out)["model"] == list(MODELS)
    assert '"training_ids": 7419' in cli("models", "graph").out
    assert len(cli("models", "graph", "--ids").out.split()) == 7419
