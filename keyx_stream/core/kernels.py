"""How every numba kernel is compiled, and the few helpers that all of them share.

Kernels check no bounds. The Python function beside each one sizes its arrays.
"""

import codecs
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike, NDArray

from keyx_stream.core.kernel_cache import cache_in_use

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Odd, so that multiplying by it loses nothing. Stored statistics depend on it and on `mix`.
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

# How many steps ahead of itself a loop calls `prefetch`.
LOOK_AHEAD = 48
_CACHE_LINE = 64  # bytes
_FUSED = ("contract",)  # A product and its sum may be one instruction.

# Without its runtime numba counts no references, as it otherwise does for each array at each call of a step.
# The price is that such code cannot allocate.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function, fastmath: bool = False) -> Function:
    """Compile an entry point that fills the arrays it is given."""
    with cache_in_use() as is_cached:
        return cast(Function, numba.njit(cache=is_cached, nogil=True, fastmath=fastmath, **_OPTIONS)(function))


def vector_kernel(function: Function) -> Function:
    """A kernel that may add in any order, so that sums use vector instructions. Its last bits vary by processor."""
    return kernel(function, fastmath=True)


class _Step(CPUDispatcher):  # type: ignore[misc]
    """Compiled once for all constant arguments. numba's own does it for each, though inlining folds them anyway."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template([numba.types.unliteral(kind) for kind in args], kws)


def inlined(function: Function) -> Function:
    """Compile a step of a kernel. Python cannot call it."""
    options = {"nopython": True, "forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    return cast(Function, _Step(function, targetoptions=options))


@contextmanager
def announcing_compilation(log: logging.Logger) -> Iterator[None]:
    """Log once if any kernel has to be compiled, rather than loaded from numba's cache."""

    class Announcer(event.Listener):  # type: ignore[misc]
        has_spoken = False

        def on_start(self, _event: object) -> None:
            if not self.has_spoken:
                log.info("compiling kernels for this machine, which takes under a minute; they are kept for later runs")
            self.has_spoken = True

        def on_end(self, _event: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


@inlined
def mix(value: np.uint64) -> np.uint64:
    """Spread every bit of a hash over all the others."""
    value = (value ^ (value >> np.uint64(32))) * MULTIPLIER
    return value ^ (value >> np.uint64(29))


@inlined
def extend(prefix: np.uint64, part: np.uint64) -> np.uint64:
    """The hash of a sequence with one more part. An empty sequence is 0."""
    return prefix * MULTIPLIER + part


@inlined
def slots_for(count: int) -> int:
    """The size of an open-addressed table that `count` keys fill by half at most."""
    size = 16
    while size < 2 * count:
        size *= 2
    return size


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]`, so that the misses of a loop over a large table overlap."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(function, [builder.bitcast(address, pointer), number(0), number(3), number(1)])

    return numba.types.void(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_context: Any, value: Any) -> Any:
    """How many bits of a uint64 are set."""
    return numba.int64(numba.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def local_floats(_context: Any, size: Any) -> Any:
    """A constant number of float32 zeros on the stack, which last until the calling function returns.

    No other array can overlap them, so loops over them use vector instructions without checking for that first.
    """
    kind, length = numba.float32[::1], size.literal_value

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.VectorType(ir.FloatType(), length))
        room.align = _CACHE_LINE
        array, first = context.make_array(kind)(context, builder), builder.bitcast(room, ir.FloatType().as_pointer())
        count, step = (context.get_constant(numba.intp, number) for number in (length, np.float32().itemsize))
        return populate_array(array, first, [count], [step], step, None)._getvalue()

    return kind(size), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def add_product(_context: Any, sums: Any, inputs: Any, weights: Any, height: Any, width: Any) -> Any:
    """`sums[:width] += inputs[:height] @ weights[:height]`, for float32 and constant sizes. `weights` is that wide.

    numba would keep the sums in memory. Here they stay in vector registers, and add up in one order on every processor.
    """
    rows, columns, number = height.literal_value, width.literal_value, ir.IntType(32)
    vector = ir.VectorType(ir.FloatType(), columns)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        arrays = zip((sums, inputs, weights), arguments, strict=False)
        out, factors, matrix = (context.make_array(kind)(context, builder, value).data for kind, value in arrays)
        out = builder.bitcast(out, vector.as_pointer())
        # Narrow sums would wait on one another, so they are split into lanes.
        lanes = [builder.load(out, align=4), *[vector([0.0] * columns)] * min(128 // columns - 1, 3)]
        for row in range(rows):
            factor = builder.insert_element(vector(None), builder.load(builder.gep(factors, [number(row)])), number(0))
            factor = builder.shuffle_vector(factor, factor, ir.VectorType(number, columns)(None))
            line = builder.bitcast(builder.gep(matrix, [number(row * columns)]), vector.as_pointer())
            term = builder.fmul(factor, builder.load(line, align=4), flags=_FUSED)
            lanes[row % len(lanes)] = builder.fadd(lanes[row % len(lanes)], term, flags=_FUSED)
        builder.store(reduce(builder.fadd, lanes), out, align=4)

    return numba.types.void(sums, inputs, weights, height, width), generate


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """Starting on a cache line. numpy's own do not, so their rows and vector loads would straddle two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def zero_starts(documents: int) -> Array:
    """Room for where each document's rows start, and where the last one's end."""
    return np.zeros(documents + 1, np.int64)


def sizes_of(starts: Array) -> Array:
    """As `np.diff`, in a fifth of the time."""
    sizes: Array = starts[1:] - starts[:-1]
    return sizes


def indices_of_runs(starts: Array, sizes: Array) -> Array:
    """For each start in turn, so many indices from it on. `sizes` is int64."""
    indices: Array = np.arange(sizes.sum()) + (starts + sizes - sizes.cumsum()).repeat(sizes)
    return indices


def code_points(text: str) -> Array:
    """Read-only."""
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32, offset=len(codecs.BOM_UTF32))


def text_of(points: Array) -> str:
    return codecs.utf_32_le_decode(points.data, "surrogatepass", True)[0]
