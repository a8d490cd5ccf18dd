"""Kernels: functions that Numba compiles once for a computer, and that then run without it.

Importing Numba takes longer than twenty predictions, even if its own cache is full. So a kernel's
machine code is stored, and later runs load it with llvmlite alone.
"""

import ctypes
import os
import struct
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from bfactor_core import __version__
from bfactor_core.files import write_whole

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's calling convention: a place for the result, one for an exception, and the argument.
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_LOADING = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile on first use, and release the GIL while running.

    Python may pass arrays, integers, floats and named tuples of them, and gets an integer back.
    A kernel allocates nothing. It may use other kernels and constants, imported by name so that
    a change in them is noticed.
    """
    return cast(Function, update_wrapper(Kernel(function), function))


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._entries: dict[Any, Any] = {}

    def __call__(self, *arguments: Any) -> int:
        words: list[int] = []
        kinds = _flatten(arguments, words)
        entry = self._entries.get(kinds) or self._load(kinds)
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        packed = struct.pack(f"{len(words)}q", *words)
        if entry(ctypes.byref(result), ctypes.byref(exception), packed) > 0:
            raise RuntimeError(f"{self.function.__name__} raised an exception")
        return result.value

    def uses(self) -> dict[str, Any]:
        """The globals that the function reads. Their values are compiled in."""
        known = self.function.__globals__
        return {name: known[name] for name in self.function.__code__.co_names if name in known}

    def _load(self, kinds: Any) -> Any:
        from llvmlite import binding

        with _LOADING:
            if kinds not in self._entries:
                cpu, machine, engine = _machine()
                facts = repr((__version__, cpu, _labels(kinds), _fingerprint(self))).encode()
                name = f"{self.function.__name__}_{zlib.crc32(facts):08x}{zlib.adler32(facts):08x}"
                if not (code := _read_code(name)):
                    from bfactor_core.machine_code import machine_code

                    _store_code(name, code := machine_code(self, kinds, name, machine))
                engine.add_object_file(binding.ObjectFileRef.from_data(code))
                engine.finalize_object()
                self._entries[kinds] = _ENTRY(engine.get_function_address(name))
        return self._entries[kinds]


def _flatten(values: tuple[Any, ...], words: list[int]) -> Any:
    """Lay `values` out in `words` as Numba holds them in memory. Returns their types."""
    kinds: list[Any] = [type(values)]
    for value in values:
        if isinstance(value, np.ndarray):
            words += (0, 0, value.size, value.itemsize, value.ctypes.data)
            words += value.shape + value.strides
            kinds.append((np.ndarray, value.dtype, value.ndim, value.flags.c_contiguous))
        elif isinstance(value, tuple):
            kinds.append(_flatten(value, words))
        elif isinstance(value, float | np.floating):
            words += struct.unpack("q", struct.pack("d", value))
            kinds.append((float,))
        else:
            words.append(value)
            kinds.append((int,))
    return tuple(kinds)


def _labels(kinds: Any) -> Any:
    """With a named tuple's fields, because compiled code knows them by their order."""
    if isinstance(kinds, tuple):
        return tuple(map(_labels, kinds))
    return kinds.descr if isinstance(kinds, np.dtype) else getattr(kinds, "_fields", kinds)


def _fingerprint(value: Any) -> Any:
    if isinstance(value, Kernel):
        code, uses = value.function.__code__, value.uses().values()
        return code.co_code, code.co_consts, code.co_names, *map(_fingerprint, uses)
    if isinstance(value, np.ndarray):
        return zlib.crc32(value.tobytes())
    return getattr(value, "__name__", value)


@cache
def _machine() -> tuple[str, Any, Any]:
    """The CPU in words, its code generator, and the engine that holds the loaded code."""
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    named = os.environ.get("NUMBA_CPU_NAME")
    cpu = named or binding.get_host_cpu_name()
    features = "" if named else binding.get_host_cpu_features().flatten()
    target = binding.Target.from_triple(binding.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    machine = target.create_target_machine(cpu, features, opt=3, reloc=reloc, jit=True)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    return f"{target.triple} {cpu} {features}", machine, engine


def _folders() -> Iterator[Path]:
    """Beside the package, where all of its users find the code; or else in the user's cache."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen)
        return
    yield Path(__file__).with_name("__pycache__")
    from platformdirs import user_cache_path

    # Not BFACTOR_CACHE, which a group may share: whoever can write here can run code.
    with suppress(RuntimeError):  # there is no home folder
        yield user_cache_path("bfactor") / "compiled"


def _read_code(name: str) -> bytes:
    for folder in _folders():
        with suppress(OSError, zlib.error):  # zlib's checksum keeps damaged code from running
            return zlib.decompress((folder / f"{name}.kernel").read_bytes())
    return b""


def _store_code(name: str, code: bytes) -> None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            write_whole(folder / f"{name}.kernel", zlib.compress(code))
            return
