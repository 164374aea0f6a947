"""A linear layer whose rows do not depend on each other.

Tensors use torch's matrix product. Arrays do not use BLAS: it rounds a row differently
depending on the rows beside it, so equal posts would stop tying and an answer could change
with the batch. Its call also costs more than a small cascade's whole product.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .dispatch import tensors
from .jit import Array, matrix, vector_kernel

_FEATURES = binding.get_host_cpu_features().flatten()
ROWS = 4
NARROW = 16
# As many columns as let ROWS rows of sums stay in the vector registers.
WIDE = 64 if "+avx512f" in _FEATURES else NARROW


def linear(x: Array, weight: Array, base: Array | None = None, relu: bool = False) -> Array:
    """`x @ weight + base`, then an optional ReLU. `base` is a bias, or has a row for each of `x`."""
    if type(x) is np.ndarray:
        out = matrix(len(x), weight.shape[1], x.dtype)
        # One signature for all three kinds of base, because each takes half a second to compile.
        _forward(x, weight, out[:0] if base is None else base[None] if base.ndim == 1 else base, relu, out)
        return out
    out = x @ weight if base is None else tensors().torch.addmm(base, x, weight)
    return out.relu_() if relu else out


def _tile(columns: int) -> Any:
    """A kernel that adds to `ROWS` x `columns` values of `out`, over the first `used` features in `live`.

    Rows past the last repeat the last.
    """

    @intrinsic
    def tile(_: Any, x: Any, weight: Any, out: Any, row: Any, column: Any, floor: Any, live: Any, used: Any) -> Any:
        if any(array.layout != "C" or array.dtype != out.dtype for array in (x, weight, out)):
            return None

        def generate(context: Any, build: Any, signature: Any, args: Any) -> None:
            x, weight, out = (context.make_array(signature.args[i])(context, build, args[i]) for i in range(3))
            (count, depth), (_, width) = (cgutils.unpack_tuple(build, array.shape) for array in (x, weight))
            scalar = context.get_value_type(signature.args[5])
            bits = signature.args[5].bitwidth
            vector, lane = ir.VectorType(scalar, columns), ir.IntType(32)
            fma = cgutils.get_or_insert_function(
                build.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{columns}f{bits}"
            )

            def splat(value: Any) -> Any:
                one = build.insert_element(vector(ir.Undefined), value, lane(0))
                return build.shuffle_vector(one, one, ir.VectorType(lane, columns)([0] * columns))

            def slot(array: Any, row: Any) -> Any:
                start = build.gep(array.data, [build.add(build.mul(row, width), args[4])])
                return build.bitcast(start, vector.as_pointer())

            last = build.sub(count, count.type(1))
            rows = [build.add(args[3], count.type(step)) for step in range(ROWS)]
            rows = [build.select(build.icmp_signed("<", row, last), row, last) for row in rows]
            sums = [cgutils.alloca_once_value(build, build.load(slot(out, row), align=4)) for row in rows]
            live = context.make_array(signature.args[6])(context, build, args[6])
            with cgutils.for_range(build, args[7]) as loop:
                feature = build.load(build.gep(live.data, [loop.index]))
                weights = build.load(slot(weight, feature), align=4)
                for row, total in zip(rows, sums, strict=True):
                    value = build.load(build.gep(x.data, [build.add(build.mul(row, depth), feature)]))
                    build.store(build.call(fma, [splat(value), weights, build.load(total)]), total)
            least = splat(args[5])
            for row, total in zip(rows, sums, strict=True):
                value = build.load(total)
                build.store(build.select(build.fcmp_ordered("<", value, least), least, value), slot(out, row), align=4)

        return types.void(x, weight, out, types.intp, types.intp, out.dtype, live, types.intp), generate

    return tile


_wide, _narrow = _tile(WIDE), _tile(NARROW)


@vector_kernel
def _forward(x: np.ndarray, weight: np.ndarray, base: np.ndarray, relu: bool, out: np.ndarray) -> None:
    x, weight = np.ascontiguousarray(x), np.ascontiguousarray(weight)
    (count, depth), width = x.shape, weight.shape[1]
    if len(weight) != depth:
        raise ValueError("expected a row of weights for each feature")
    if base.shape[1] != width or (len(base) > 1 and len(base) != count):
        raise ValueError("expected a bias, or a base of the result's shape")
    floor = x.dtype.type(0 if relu else -np.inf)
    wide, narrow = width - width % WIDE, width - width % NARROW
    rest = np.empty((width - narrow, depth), x.dtype)
    for column in range(len(rest)):
        for feature in range(depth):
            rest[column, feature] = weight[feature, narrow + column]
    present, live = np.empty(depth, np.uint8), np.empty(depth + 1, np.intp)
    for first in range(0, count, ROWS):
        for row in range(first, min(first + ROWS, count)):
            given = np.uint64(row if len(base) > 1 else 0)
            for column in range(width):
                out[row, column] = base[given, column] if len(base) else 0
            for column in range(len(rest)):
                dot = x.dtype.type(0)
                for feature in range(depth):
                    dot += x[row, feature] * rest[column, feature]
                out[row, narrow + column] = max(out[row, narrow + column] + dot, floor)
        if not narrow:
            continue
        # Missing evidence and ReLU leave about half of all features zero, and much the same ones in each row.
        a, b, c, d = x[first], x[min(first + 1, count - 1)], x[min(first + 2, count - 1)], x[min(first + 3, count - 1)]
        for feature in range(depth):
            present[feature] = (a[feature] != 0) | (b[feature] != 0) | (c[feature] != 0) | (d[feature] != 0)
        used = np.uint64(0)
        for feature in range(depth):
            live[used] = feature
            used += np.uint64(present[feature])
        for column in range(0, wide, WIDE):
            _wide(x, weight, out, first, column, floor, live, used)
        for column in range(wide, narrow, NARROW):
            _narrow(x, weight, out, first, column, floor, live, used)
