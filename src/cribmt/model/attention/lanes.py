"""A numba type for 16 floats that are computed together. LLVM maps it to whatever vectors the CPU has.

Arrays are two-dimensional, and hold fp32 or, as int16, the bits of bf16. Indices are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_FLOATS, _WORDS, _HALVES = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32), ir.IntType(16)))


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _words(value: int) -> Any:
    return ir.Constant(_WORDS, [value] * LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, element: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, arguments[1:3])
    return builder.bitcast(pointer, element.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_FLOATS, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _words(0))


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + 16]"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if array.dtype == types.float32:
            return builder.load(_address(context, builder, signature, arguments, _FLOATS), align=4)
        halves = builder.load(_address(context, builder, signature, arguments, _HALVES), align=2)
        return builder.bitcast(builder.shl(builder.zext(halves, _WORDS), _words(16)), _FLOATS)

    return _lanes(array, types.intp, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """array[row, column : column + 16] = value"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        bits = arguments[3]
        if array.dtype != types.float32:
            rounded = builder.add(builder.bitcast(bits, _WORDS), _words(0x8000))
            bits = builder.trunc(builder.lshr(rounded, _words(16)), _HALVES)
        builder.store(bits, _address(context, builder, signature, arguments, bits.type), align=2)

    return types.void(array, types.intp, types.intp, _lanes), build


@intrinsic
def broadcast(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column] in every lane"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, builder.load(_address(context, builder, signature, arguments, ir.FloatType())))

    return _lanes(array, types.intp, types.intp), build


@intrinsic
def full(_: Any, value: Any) -> Any:
    return _lanes(types.float32), lambda context, builder, signature, arguments: _repeated(builder, arguments[0])


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(a, b), build


@intrinsic
def power_of_two(_: Any, shifted: Any) -> Any:
    """2ⁿ, from n + ROUNDER. Such a float has the whole number n in its lowest bits."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        exponent = builder.add(builder.bitcast(arguments[0], _WORDS), _words(127))
        return builder.bitcast(builder.shl(exponent, _words(23)), _FLOATS)

    return _lanes(shifted), build


ROUNDER = 1.5 * 2**23


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])  # a * b + c may be fused

        return _lanes(a, b), build

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
