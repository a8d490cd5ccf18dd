"""Kernels run as stored machine code, so each case starts a new Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PROTEASE, ROOT

HELPER = """
from bfactor_core.compiled import kernel
GAIN = 2

@kernel
def scaled(value):
    return GAIN * value
"""
PROGRAM = """
from typing import NamedTuple
import numpy as np
from bfactor_core.compiled import kernel
from helper import scaled

class Pair(NamedTuple):
    first: float
    second: float

@kernel
def fill(source, pair, target):
    for row in range(len(source)):
        target[row] = scaled(source[row, 1]) + pair.first
    return -len(source)

table, target = np.arange(6, dtype=np.float32).reshape(3, 2), np.zeros(3)
print(fill(eval(input()), Pair(second=9.0, first=0.5), target), *target)
"""


def python(*arguments, typed="", **settings):
    settings = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"} | settings
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, input=typed, env=os.environ | settings, capture_output=True, text=True, check=True
    )


@pytest.fixture
def run():
    Path("helper.py").write_text(HELPER)
    Path("program.py").write_text(PROGRAM)

    def run(source="table", **settings):
        done = python("program.py", typed=source, **{"NUMBA_CACHE_DIR": "code"} | settings)
        return done.stdout.strip(), "compiling" in done.stderr

    return run


def test_stored_code_is_used_until_anything_that_it_came_from_changes(run):
    assert run() == ("-3 2.5 6.5 10.5", True)
    assert run() == ("-3 2.5 6.5 10.5", False)
    Path("helper.py").write_text(HELPER.replace("GAIN = 2", "GAIN = 3"))
    assert run() == ("-3 3.5 9.5 15.5", True)
    swapped = PROGRAM.replace("first: float\n    second", "second: float\n    first")
    Path("program.py").write_text(swapped)
    assert run() == ("-3 3.5 9.5 15.5", True)
    assert run(NUMBA_CPU_NAME="generic") == ("-3 3.5 9.5 15.5", True)


def test_each_layout_and_type_of_array_gets_its_own_code(run):
    assert run()[0] == run("np.asfortranarray(table)")[0] == run("table.astype('i2')")[0]
    assert run("table[::-1]") == ("-3 10.5 6.5 2.5", False)


def test_damaged_or_unstorable_code_is_compiled_again(run):
    run()
    (stored,) = Path("code").iterdir()
    stored.write_bytes(stored.read_bytes()[:-20])
    assert run() == ("-3 2.5 6.5 10.5", True)
    assert run(NUMBA_CACHE_DIR="program.py/code") == ("-3 2.5 6.5 10.5", True)


def test_a_later_run_predicts_without_the_slow_imports(protease):
    script = (
        "import sys, bfactor_core; print(bfactor_core.predict(sys.argv[1]).b[0],"
        "*{'numba', 'scipy', 'matplotlib', 'biotite'} & set(sys.modules))"
    )
    assert python("-c", script, PROTEASE).stdout == f"{protease.b[0]}\n"
