"""Turn a kernel into machine code that needs neither Numba nor Python. Only a first run does."""

from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import intrinsic

from bfactor_core.compiled import Kernel
from bfactor_core.messages import say

# With no reference counts and no wrappers, the code calls only the C maths library.
_jit = numba.njit(
    fastmath=True,
    error_model="numpy",
    forceinline=True,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    _nrt=False,
)


def machine_code(kernel: Kernel, kinds: Any, name: str, machine: Any) -> bytes:
    """An object file. Its function `name` takes the address of arguments of those `kinds`."""
    _announce()
    function, arguments = _jitted(kernel), _numba_type(kinds)

    @intrinsic
    def read(typing: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            layout = context.get_value_type(arguments)
            return builder.load(builder.bitcast(values[0], layout.as_pointer()))

        return arguments(address), generate

    entry = _jit(lambda address: function(*read(address)))
    entry.compile((types.voidptr,))
    compiled = entry.overloads[entry.signatures[0]]
    module = binding.parse_assembly(compiled.library.get_llvm_str())
    for each in (*module.functions, *module.global_variables):
        if each.name == compiled.fndesc.llvm_func_name:
            each.name = name
        elif not each.is_declaration and not each.name.startswith("llvm."):
            each.linkage = "internal"
    return bytes(machine.emit_object(module))


@cache
def _announce() -> None:
    say("compiling for this computer; this takes some seconds, and later runs skip it")


@cache
def _jitted(kernel: Kernel) -> Any:
    uses = {n: _jitted(v) if isinstance(v, Kernel) else v for n, v in kernel.uses().items()}
    return _jit(FunctionType(kernel.function.__code__, kernel.function.__globals__ | uses))


def _numba_type(kinds: Any) -> Any:
    kind, *parts = kinds
    if kind is np.ndarray:
        dtype, dimensions, contiguous = parts
        return types.Array(numba.from_dtype(dtype), dimensions, "C" if contiguous else "A")
    if issubclass(kind, tuple):
        return types.BaseTuple.from_types([_numba_type(part) for part in parts], kind)
    return types.float64 if kind is float else types.int64
