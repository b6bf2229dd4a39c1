"""The operations of `simd_numpy` as LLVM instructions, which it lowers to whatever the CPU has.

Offsets are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from thesis.compute.processor import FEATURES
from thesis.compute.simd_numpy import LANES, lanes_of

intrinsic: Any = extending.intrinsic  # callers omit the first argument, which its own annotations do not know

_I16, _I32 = ir.IntType(16), ir.IntType(32)
_VECTOR = ir.VectorType(_I32, LANES)
_ELEMENTS = {"int32": _I32, "float32": ir.FloatType(), "float64": ir.DoubleType()}
_MANTISSA_BITS = {"float32": 23, "float64": 52}


class _LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        self.llvm = ir.VectorType(_ELEMENTS[element.name], lanes_of(element.name))
        super().__init__(f"Lanes({element})")


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


_lanes = _LanesType(types.int32)


def _shuffle(builder: Any, a: Any, b: Any, picks: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(picks)), list(picks)))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any, target: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), target.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    vector = _LanesType(array.dtype)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0], args[1], vector.llvm), align=4)

    return vector(array, types.intp), code


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, array, args[0], args[1], args[2].type), align=4)

    return types.none(array, types.intp, _LanesType(array.dtype)), code


@intrinsic
def load_pairs(typing: Any, array: Any, first: Any, second: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        half = ir.VectorType(_I16, LANES)
        a, b = (builder.load(_pointer(context, builder, array, args[0], at, half), align=2) for at in args[1:])
        return builder.bitcast(_shuffle(builder, a, b, [i // 2 + i % 2 * LANES for i in range(32)]), _VECTOR)

    return _lanes(array, types.intp, types.intp), code


def _splat(builder: Any, value: Any, vector: Any) -> Any:
    one = builder.insert_element(ir.Constant(vector, None), value, _I32(0))
    return _shuffle(builder, one, one, [0] * vector.count)


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    vector = _LanesType(value)
    return vector(value), lambda context, builder, signature, args: _splat(builder, args[0], vector.llvm)


@intrinsic
def load_splat(typing: Any, array: Any, offset: Any) -> Any:
    vector = _LanesType(array.dtype)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load(_pointer(context, builder, array, args[0], args[1], vector.llvm.element))
        return _splat(builder, value, vector.llvm)

    return vector(array, types.intp), code


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def operation(typing: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, args: emit(builder, *args)

    return intrinsic(operation)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if a.type == _VECTOR else builder.fadd(a, b)


def _first_if(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    compare = builder.icmp_signed if a.type == _VECTOR else builder.fcmp_ordered
    return builder.select(compare(comparison, a, b), a, b)


add = _binary(_add)
minimum = _binary(lambda builder, a, b: _first_if(builder, "<", a, b))
maximum = _binary(lambda builder, a, b: _first_if(builder, ">", a, b))


@intrinsic
def at_most(typing: Any, a: Any, b: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.icmp_signed("<=", *args), _I16), ir.IntType(64))

    return types.int64(_lanes, _lanes), code


@intrinsic
def dot_pairs(typing: Any, a: Any, b: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, y = (builder.bitcast(value, ir.VectorType(_I16, 32)) for value in args)
        if "+avx512bw" in FEATURES:  # one instruction, which LLVM does not always find
            kind = ir.FunctionType(_VECTOR, [x.type] * 2)
            madd = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.pmaddw.d.512")
            return builder.call(madd, [x, y])
        if "+avx2" in FEATURES:
            kind = ir.FunctionType(ir.VectorType(_I32, 8), [ir.VectorType(_I16, 16)] * 2)
            madd = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pmadd.wd")
            low, high = (
                builder.call(madd, [_shuffle(builder, x, x, half), _shuffle(builder, y, y, half)])
                for half in (range(16), range(16, 32))
            )
            return _shuffle(builder, low, high, range(LANES))
        products = builder.mul(*(builder.sext(value, ir.VectorType(_I32, 32)) for value in (x, y)))
        return builder.add(*(_shuffle(builder, products, products, range(odd, 32, 2)) for odd in (0, 1)))

    return _lanes(_lanes, _lanes), code


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), code


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(builder.fmul(args[0], args[1], flags=["contract"]), args[2], flags=["contract"])

    return a(a, a, a), code


def _rounder(vector: Any) -> Any:
    """Adding this to a float rounds it to a whole number, which the sum's lowest bits then hold."""
    return ir.Constant(vector.llvm, 1.5 * 2 ** _MANTISSA_BITS[vector.element.name])


@intrinsic
def fraction(typing: Any, x: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = builder.fsub(builder.fadd(args[0], _rounder(x)), _rounder(x))
        return builder.fsub(args[0], whole)

    return x(x), code


@intrinsic
def times_power_of_two(typing: Any, value: Any, x: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(ir.IntType(x.element.bitwidth), x.llvm.count)
        whole = builder.bitcast(builder.fadd(args[1], _rounder(x)), integers)
        exponent = builder.shl(whole, ir.Constant(integers, _MANTISSA_BITS[x.element.name]))
        return builder.bitcast(builder.add(builder.bitcast(args[0], integers), exponent), x.llvm)

    return x(x, x), code
