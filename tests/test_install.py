"""Real installations outside the checkout: a wheel, a git URL, and the Plugin Manager's zip.

PYMOL_PYTHON names the Python of another PyMOL, such as conda-forge's, to install into instead.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import PROTEASE, ROOT, numbers, read_table

pytestmark = pytest.mark.xdist_group("install")


def run(*command, **settings):
    environment = {
        name: value for name, value in os.environ.items() if name != "PYTHONPATH"
    } | settings
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env=environment,
        check=False,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def uv(python, action, *arguments):
    run(sys.executable, "-m", "uv", "pip", action, "-q", "--python", python, *arguments)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("bfactor_core", "plugin"):
        shutil.copytree(
            ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "-m", "copy"]):
        run(*git, *step)
    return folder


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    if "PYMOL_PYTHON" in os.environ:
        return Path(os.environ["PYMOL_PYTHON"])
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    uv(folder / "bin/python", "install", "pymol-open-source==3.2.0a0", "PySide6-Essentials")
    return folder / "bin/python"


def assert_predicts(python, protease, **settings):
    done = run(python.with_name("bfactor"), "predict", PROTEASE, **settings)
    np.testing.assert_allclose(
        numbers(read_table(done.stdout)["b"]), protease.table["b"], atol=0.02
    )
    return done.stderr


def assert_the_dialog_works(python, protease, **settings):
    if not shutil.which("xvfb-run"):
        pytest.skip("Xvfb isn't installed")
    script = ROOT / "tests/plugin/drive_gui.py"
    run("xvfb-run", "-a", python, "-m", "pymol", "-q", script, STRUCTURE=str(PROTEASE), **settings)
    seen = json.loads(Path("gui.json").read_text())
    assert "error" not in seen, seen["error"]
    assert seen["loaded by itself"] and seen["turns"] > 3
    assert seen["cancelled"] == ["Cancelled. Nothing was changed.", seen["original"]]
    assert "resolution must be a number" in seen["mistake"]
    assert seen["predicted"] == [protease.summary, pytest.approx(np.nanmean(protease.b), rel=1e-3)]
    assert seen["plot click"] == [[["A", 41]], True]
    assert seen["table click"][0] == [["A", int(seen["table click"][1].split()[1])]]
    assert seen["restored"] == seen["original"]
    assert Path("export.tsv").read_text().count("\n") == 199
    assert Path("export.pdb").exists() and Path("export.png").exists()


def test_the_zip_says_what_to_install_and_then_works(source, python, protease):
    run(sys.executable, source / "plugin/build_zip.py", "plugin.zip")
    Path("install.py").write_text(
        "from unittest import mock\n"
        "import pymol.plugins as plugins\n"
        "from pymol.plugins import installation, legacysupport\n"
        "legacysupport.tkMessageBox = mock.Mock()\n"
        "plugins.initialize(-2)\n"
        "folder = installation.get_default_user_plugin_path()\n"
        "installation.installPluginFromFile('plugin.zip', 0, folder)\n"
    )
    home = {"HOME": str(Path.cwd())}
    Path(".pymol/startup").mkdir(parents=True)
    run(python, "-m", "pymol", "-cqy", "install.py", **home)
    installed = Path(".pymol/startup/bfactor_pymol").resolve()
    Path("use.pml").write_text(
        f"import sys\nsys.path.append('{installed.parent}')\n"
        "import bfactor_pymol\npredict_bfactor 1hpv\n"
    )
    advice = run(python, "-m", "pymol", "-cq", "use.pml").stdout
    requirements = installed / "bundled/requirements.txt"
    assert "lacks biotite, gemmi" in advice and f'-m pip install -r "{requirements}"' in advice
    uv(python, "install", "-r", requirements)
    assert_the_dialog_works(python, protease, **home)


def test_a_wheel_predicts_without_tensorflow_and_the_gui_loads_it(source, python, protease):
    run(sys.executable, "-m", "uv", "build", "-q", "--wheel", "-o", "dist", source)
    uv(python, "install", *Path("dist").glob("*.whl"))
    assert "compiling for this computer" in assert_predicts(python, protease)
    training = [python.with_name("bfactor"), "train", PROTEASE, "-o", "m"]
    refusal = subprocess.run(training, capture_output=True, text=True, check=False).stderr
    assert refusal.startswith("bfactor: training needs keras") and refusal.count("\n") == 1
    assert_the_dialog_works(python, protease, HOME=str(Path.cwd()))


def test_a_git_url_installs_and_runs_read_only_with_no_home(source, python, protease):
    uv(python, "install", "--reinstall-package", "bfactor", f"git+{source.as_uri()}")
    run(python.with_name("bfactor"), "compile")
    assert "compiling" not in assert_predicts(python, protease)
    if os.geteuid() != 0 or not shutil.which("unshare"):
        pytest.skip("making a read-only mount needs root")
    script = 'mount --bind -o ro "$1" "$1" && ! touch "$1/x" 2>/dev/null && shift && "$@"'
    settings = {"HOME": "/proc/none", "BFACTOR_CACHE": "", "XDG_CACHE_HOME": ""}
    for model in ("graph", "gbt"):
        command = [
            python.with_name("bfactor"),
            "predict",
            ROOT / "galaxy_tools/test-data/3al1.pdb",
            "--model",
            model,
        ]
        done = run(
            "unshare", "-m", "sh", "-c", script, "sh", python.parents[1], *command, **settings
        )
        assert "compiling" not in done.stderr and done.stdout.count("\n") == 27
