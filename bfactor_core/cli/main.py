"""The `bfactor` command. Heavy imports wait until a command runs, so `--help` is instant."""

import argparse
import gc
import os
import signal
import sys
from importlib import import_module

from bfactor_core import __version__
from bfactor_core.cli import arguments
from bfactor_core.errors import BFactorError
from bfactor_core.messages import say

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("bfactor", description="Predict protein B-factors.")
    top.add_argument("--version", action="version", version=f"bfactor {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for declare in arguments.COMMANDS:
        about = str(declare.__doc__)
        command = commands.add_parser(
            declare.__name__, help=about.splitlines()[0], description=about
        )
        declare(command)
    return top


def main(argv: list[str] | None = None) -> int:
    """0 on success, 1 if any input failed, 2 for bad usage and 130 when interrupted."""
    options = parser().parse_args(argv)
    try:
        return int(import_module(f"bfactor_core.cli.{options.command}").run(options))
    except BFactorError as error:
        say(f"bfactor: {error}")
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"bfactor: {error.filename or 'error'}: {error.strerror or error}")
    except MemoryError:
        say("bfactor: out of memory")
    except KeyboardInterrupt:
        say("bfactor: interrupted")
        return 130
    return 1


def run() -> None:
    """The entry point of the installed command, which owns its process."""
    # Libraries start a pool as they load. Work is split by --threads instead.
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(300_000)  # importing makes many objects and no garbage
    status = main()
    gc.freeze()  # or exiting would walk all of them again
    sys.exit(status)
