"""A Numba type for a short row of float32 that stays in vector registers.

Numba's own vectoriser keeps the sums of a small matrix product in memory, which is several times slower. LLVM splits
these rows into whatever registers the processor has, so nothing here depends on an instruction set.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

# Six rows of sums and one of weights must fit the registers. Numba keys its cache by the same features.
_FEATURES = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
LANES = 32 if "+avx512f" in (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES) else 16

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class LanesType(types.Type):
    pass


Matrix = NDArray[np.float32]
Lanes = Any  # in annotations: the type exists in compiled code only
_lanes = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
_intrinsic: Callable[..., Callable[..., Any]] = intrinsic  # Numba's own hint would ask callers for the context


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number in every lane."""
    if kind == _lanes:
        return value
    first = builder.insert_element(_FLOATS(None), context.cast(builder, value, kind, types.float32), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    index = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    return cgutils.get_item_pointer(
        context, builder, kind, context.make_array(kind)(context, builder, arguments[0]), index
    )


@_intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES] of a contiguous float32 matrix, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _lanes(matrix, row, column), emit


@_intrinsic
def broadcast(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column] in every lane, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _widen(context, builder, builder.load(_address(context, builder, signature, arguments)), matrix.dtype)

    return _lanes(matrix, row, column), emit


@_intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """The reverse of `load`. The value may also be a number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), _FLOATS.as_pointer())
        builder.store(_widen(context, builder, arguments[3], value), address, align=4)

    return types.void(matrix, row, column, value), emit


@_intrinsic
def shift_to_exponent(_: Any, value: Any) -> Any:
    """2 ** n, for a value that holds n + 127 in its lowest bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS([23] * LANES)), _FLOATS)

    return _lanes(value), emit


def _define(operation: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Lets `operation` take two rows, or a row and a number."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True)))

    type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(operation, *kinds)(lower)


# "contract" lets a product and a sum become one instruction. Nothing may be reordered: see `_exponential`.
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
