"""A numba type for 16 floats that are computed together. LLVM maps it to whatever vectors the CPU has.

Arrays are two-dimensional, and hold fp32 or, as int16, the bits of bf16. `load` also converts int32, and
`store` rounds to int8. Indices are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_ROUNDER = 1.5 * 2**23  # a float plus this has the nearest whole number in its lowest bits
helper = njit(cache=True, _nrt=False)  # no reference counting in the inner loops
_FLOATS, _WORDS, _HALVES = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32), ir.IntType(16)))


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _words(value: int) -> Any:
    return ir.Constant(_WORDS, [value] * LANES)


def _address(context: Any, builder: Any, kind: Any, arguments: Any, element: Any) -> Any:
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
            return builder.load(_address(context, builder, array, arguments, _FLOATS), align=4)
        if array.dtype == types.int32:
            return builder.sitofp(builder.load(_address(context, builder, array, arguments, _WORDS), align=4), _FLOATS)
        halves = builder.load(_address(context, builder, array, arguments, _HALVES), align=2)
        return builder.bitcast(builder.shl(builder.zext(halves, _WORDS), _words(16)), _FLOATS)

    return _lanes(array, types.intp, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """array[row, column : column + 16] = value"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        bits = arguments[3]
        if array.dtype == types.int8:
            shifted = builder.fadd(bits, ir.Constant(_FLOATS, [_ROUNDER] * LANES))
            bits = builder.trunc(builder.bitcast(shifted, _WORDS), ir.VectorType(ir.IntType(8), LANES))
        elif array.dtype != types.float32:
            rounded = builder.add(builder.bitcast(bits, _WORDS), _words(0x8000))
            bits = builder.trunc(builder.lshr(rounded, _words(16)), _HALVES)
        builder.store(bits, _address(context, builder, array, arguments, bits.type), align=1)

    return types.void(array, types.intp, types.intp, _lanes), build


@intrinsic
def broadcast(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column] in every lane"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, builder.load(_address(context, builder, array, arguments, ir.FloatType())))

    return _lanes(array, types.intp, types.intp), build


@intrinsic
def full(_: Any, value: Any) -> Any:
    return _lanes(types.float32), lambda context, builder, signature, arguments: _repeated(builder, arguments[0])


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _lanes(a, b), lambda context, builder, signature, arguments: _larger(builder, *arguments)


def _shuffled(builder: Any, a: Any, b: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(_WORDS, places))


def _folding(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def fold(_: Any, lanes: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            x = arguments[0]
            for step in (8, 4, 2, 1):
                x = combine(builder, x, _shuffled(builder, x, x, [i ^ step for i in range(LANES)]))
            return builder.extract_element(x, ir.IntType(32)(0))

        return types.float32(lanes), build

    return fold


total = _folding(lambda builder, a, b: builder.fadd(a, b))
largest = _folding(_larger)


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The totals of four, in the first four lanes. It takes less than half the work of four calls of `total`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def halved(x: Any, y: Any) -> Any:
            evens, odds = (_shuffled(builder, x, y, [*range(first, 2 * LANES, 2)]) for first in (0, 1))
            return builder.fadd(evens, odds)

        x = halved(halved(*arguments[:2]), halved(*arguments[2:]))
        x = halved(x, x)
        return halved(x, x)

    return _lanes(a, b, c, d), build


@intrinsic
def exceeds(_: Any, a: Any, b: Any) -> Any:
    """Whether any lane of a is above b's."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, b), build


@intrinsic
def turn(_: Any, turned: Any, array: Any, row: Any, column: Any) -> Any:
    """turned[column : column + 16, row : row + 16] = array[row : row + 16, column : column + 16].T, in fp32"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def places(which: int, first: Any, second: Any) -> list[Any]:
            starts = ((arguments[which], builder.add(first, first.type(i)), second) for i in range(LANES))
            return [_address(context, builder, signature.args[which], start, _FLOATS) for start in starts]

        rows = [builder.load(place, align=4) for place in places(1, *arguments[2:])]
        halves = [[half + i // 2 + i % 2 * LANES for i in range(LANES)] for half in (0, LANES // 2)]
        for _ in range(4):  # four perfect shuffles swap the bits of a place's row and column
            rows = [_shuffled(builder, rows[i], rows[i + 8], half) for i in range(8) for half in halves]
        for lanes, place in zip(rows, places(0, arguments[3], arguments[2]), strict=True):
            builder.store(lanes, place, align=4)

    return types.void(turned, array, types.intp, types.intp), build


@intrinsic
def _power_of_two(_: Any, shifted: Any) -> Any:
    """2ⁿ, from n + _ROUNDER"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        exponent = builder.add(builder.bitcast(arguments[0], _WORDS), _words(127))
        return builder.bitcast(builder.shl(exponent, _words(23)), _FLOATS)

    return _lanes(shifted), build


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


@helper
def exp(x: Any) -> Any:
    """eˣ for x ≤ 0, to fp32's precision. It stops near 2⁻⁶⁰, so that no product becomes a slow subnormal."""
    x = maximum(full(-60.0), x * full(np.log2(np.e)))
    shifted = x + full(_ROUNDER)
    r = (x - (shifted - full(_ROUNDER))) * full(np.log(2))
    series = full(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * r + full(coefficient)
    return series * _power_of_two(shifted)
