"""The operations of `simd_numpy` as LLVM instructions, which it lowers to whatever the CPU has.

Offsets are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from thesis.compute.simd_numpy import LANES

intrinsic: Any = extending.intrinsic  # callers omit the first argument, which its own annotations do not know

_I16, _I32 = ir.IntType(16), ir.IntType(32)
_VECTOR = ir.VectorType(_I32, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _LanesType()


def _shuffle(builder: Any, a: Any, b: Any, picks: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(picks)), list(picks)))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any, target: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), target.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0], args[1], _VECTOR), align=4)

    return _lanes(array, types.intp), code


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, array, args[0], args[1], _VECTOR), align=4)

    return types.none(array, types.intp, _lanes), code


@intrinsic
def load_pairs(typing: Any, array: Any, first: Any, second: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        half = ir.VectorType(_I16, LANES)
        a, b = (builder.load(_pointer(context, builder, array, args[0], at, half), align=2) for at in args[1:])
        return builder.bitcast(_shuffle(builder, a, b, [i // 2 + i % 2 * LANES for i in range(32)]), _VECTOR)

    return _lanes(array, types.intp, types.intp), code


def _splat(builder: Any, value: Any) -> Any:
    one = builder.insert_element(ir.Constant(_VECTOR, None), value, _I32(0))
    return _shuffle(builder, one, one, [0] * LANES)


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    return _lanes(types.int32), lambda context, builder, signature, args: _splat(builder, args[0])


@intrinsic
def load_splat(typing: Any, array: Any, offset: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _splat(builder, builder.load(_pointer(context, builder, array, args[0], args[1], _I32)))

    return _lanes(array, types.intp), code


def _binary(result: Any, emit: Callable[[Any, Any, Any], Any]) -> Any:
    def operation(typing: Any, a: Any, b: Any) -> Any:
        return result(_lanes, _lanes), lambda context, builder, signature, args: emit(builder, *args)

    return intrinsic(operation)


def _bits(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.icmp_signed("<=", a, b), _I16), ir.IntType(64))


add = _binary(_lanes, lambda builder, a, b: builder.add(a, b))
minimum = _binary(_lanes, lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
maximum = _binary(_lanes, lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
at_most = _binary(types.int64, _bits)


@intrinsic
def dot_pairs(typing: Any, a: Any, b: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, y = (builder.bitcast(value, ir.VectorType(_I16, 32)) for value in args)
        features = context.codegen().magic_tuple()[2]
        if "+avx512bw" in features:  # one instruction, which LLVM does not always find
            kind = ir.FunctionType(_VECTOR, [x.type] * 2)
            madd = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.pmaddw.d.512")
            return builder.call(madd, [x, y])
        if "+avx2" in features:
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
