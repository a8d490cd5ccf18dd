"""Forking is unsafe beside TensorFlow or PyMOL, so each case starts a new Python."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PRELUDE = """
import os, random, threading, time
from bfactor_core.parallel import map_workers
"""


def run(script):
    command = [sys.executable, "-c", PRELUDE + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def test_results_keep_their_order_whatever_their_size_and_time():
    done = run("""
def work(text):
    time.sleep(random.Random(text).choice([0, 0, 0, 0.03]))
    return text * 2
for count in (0, 1, 2, 3, 90):
    items = [str(n) * 10 ** (n % 7) for n in range(count)]
    print(list(map_workers(work, items, 3)) == [item * 2 for item in items])
""")
    assert done.stdout.split() == ["True"] * 5


def test_few_results_wait_behind_a_slow_one():
    done = run("""
items = iter(range(1000))
results = map_workers(lambda n: time.sleep(0.5 * (n == 1)), items, 2)
next(results), next(results)
print(next(items))
""")
    assert int(done.stdout) < 25


def test_an_error_arrives_in_its_turn_with_its_place():
    done = run("for n in map_workers(lambda n: 6 // (3 - n), range(9), 2): print(n)")
    assert done.stdout.split() == ["2", "3", "6"]
    assert "ZeroDivisionError" in done.stderr and "in <lambda>" in done.stderr


def test_a_worker_killed_within_a_message_is_reported():
    done = run("""
def work(n):
    if n == 2:
        time.sleep(0.2)
        threading.Timer(0.2, os.kill, (os.getpid(), 9)).start()
    return bytes(5_000_000 * (n == 2))
for result in map_workers(work, range(3), 2):
    time.sleep(0.8)
""")
    assert "a worker was killed" in done.stderr
