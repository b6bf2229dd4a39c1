"""The operations of `simd_numpy` as LLVM instructions, which it lowers to whatever the CPU has.

Offsets are not checked. Where one operand is a number, it stands for a vector that has it in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing import templates

from thesis.compute.processor import FEATURES
from thesis.compute.simd_numpy import LANES, wide_lanes

intrinsic: Any = extending.intrinsic  # callers omit the first argument, which its own annotations do not know

_I16, _I32 = ir.IntType(16), ir.IntType(32)
_ELEMENTS = {"bool": ir.IntType(1), "int32": _I32, "float32": ir.FloatType(), "float64": ir.DoubleType()}
_MANTISSA_BITS = {"float32": 23, "float64": 52}


class _Vector(types.Type):
    def __init__(self, element: Any, count: int = LANES) -> None:
        self.element, self.count = element, count
        self.llvm = ir.VectorType(_ELEMENTS[element.name], count)
        self.is_float = isinstance(element, types.Float)
        super().__init__(f"Vector({count} x {element})")


@extending.register_model(_Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.llvm)


_INTEGERS = _Vector(types.int32)


def _shuffle(builder: Any, a: Any, b: Any, picks: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(picks)), list(picks)))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any, target: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), target.as_pointer())


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, _Vector):
        return value
    number = context.cast(builder, value, kind, vector.element)
    one = builder.insert_element(ir.Constant(vector.llvm, None), number, _I32(0))
    return _shuffle(builder, one, one, [0] * vector.count)


def _vector_among(kinds: Any) -> _Vector:
    return next(kind for kind in kinds if isinstance(kind, _Vector))


def _lane_by_lane(emit: Callable[..., Any]) -> Any:
    """The code of `emit(builder, the type of the vectors, *vectors)`, for operands that may be numbers."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _vector_among(signature.args)
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, vector, *(_spread(context, builder, value, kind, vector) for value, kind in pairs))

    return code


def _define_operator(operation: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    @templates.infer_global(operation)
    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: Any, kws: Any) -> Any:
            if not any(isinstance(kind, _Vector) for kind in args):
                return None
            vector = _vector_among(args)
            return (_Vector(types.boolean, vector.count) if compares else vector)(*args)

    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        extending.lower_builtin(operation, *kinds)(_lane_by_lane(emit))


def _arithmetic(of_floats: str, of_integers: str) -> Callable[..., Any]:
    return lambda builder, vector, a, b: getattr(builder, of_floats if vector.is_float else of_integers)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, vector, a, b: (builder.fcmp_ordered if vector.is_float else builder.icmp_signed)(sign, a, b)


_define_operator(operator.add, _arithmetic("fadd", "add"))
_define_operator(operator.sub, _arithmetic("fsub", "sub"))
_define_operator(operator.mul, _arithmetic("fmul", "mul"))
_define_operator(operator.truediv, lambda builder, vector, a, b: builder.fdiv(a, b))
_define_operator(operator.lt, _comparison("<"), compares=True)
_define_operator(operator.gt, _comparison(">"), compares=True)
_define_operator(operator.eq, _comparison("=="), compares=True)


@templates.infer
class _LaneTyping(templates.AbstractTemplate):  # type: ignore[misc]
    key = "static_getitem"

    def generic(self, args: Any, kws: Any) -> Any:
        return args[0].element(*args) if isinstance(args[0], _Vector) else None


@extending.lower_builtin("static_getitem", _Vector, types.IntegerLiteral)
def _lane(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_element(args[0], _I32(args[1]))


def _first_if(sign: str) -> Any:
    def emit(builder: Any, vector: _Vector, a: Any, b: Any) -> Any:
        return builder.select(_comparison(sign)(builder, vector, a, b), a, b)

    def operation(typing: Any, a: Any, b: Any) -> Any:
        return _vector_among([a, b])(a, b), _lane_by_lane(emit)

    return intrinsic(operation)


minimum = _first_if("<")
maximum = _first_if(">")


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    vector = _vector_among([a, b])

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if_so, if_not = _spread(context, builder, args[1], a, vector), _spread(context, builder, args[2], b, vector)
        return builder.select(args[0], if_so, if_not)

    return vector(mask, a, b), code


@intrinsic
def sqrt(typing: Any, x: Any) -> Any:
    name = f"llvm.sqrt.v{x.count}f{x.element.bitwidth}"
    return x(x), lambda context, builder, signature, args: _call(builder, name, x.llvm, *args)


def _loader(count_of: Callable[[str], int]) -> Any:
    def operation(typing: Any, array: Any, offset: Any) -> Any:
        vector = _Vector(array.dtype, count_of(array.dtype.name))

        def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_pointer(context, builder, array, args[0], args[1], vector.llvm), align=4)

        return vector(array, types.intp), code

    return intrinsic(operation)


load = _loader(lambda dtype: LANES)
load_wide = _loader(wide_lanes)


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, array, args[0], args[1], value.llvm), align=4)

    return types.none(array, types.intp, _Vector(array.dtype, value.count)), code


@intrinsic
def load_pairs(typing: Any, array: Any, first: Any, second: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        half = ir.VectorType(_I16, LANES)
        a, b = (builder.load(_pointer(context, builder, array, args[0], at, half), align=2) for at in args[1:])
        return builder.bitcast(_shuffle(builder, a, b, [i // 2 + i % 2 * LANES for i in range(32)]), _INTEGERS.llvm)

    return _INTEGERS(array, types.intp, types.intp), code


@intrinsic
def gather(typing: Any, array: Any, offsets: Any, first: Any) -> Any:
    vector = _Vector(array.dtype)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = ir.Constant(vector.llvm, None)
        for lane in range(LANES):  # the instruction for this is slower on many CPUs
            at = builder.add(args[2], args[2].type(lane))
            offset = builder.load(_pointer(context, builder, offsets, args[1], at, _I32))
            value = builder.load(_pointer(context, builder, array, args[0], offset, vector.llvm.element))
            result = builder.insert_element(result, value, _I32(lane))
        return result

    return vector(array, offsets, types.intp), code


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _pointer(context, builder, array, args[0], args[1], ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.none(array, types.intp), code


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    vector = _Vector(value)
    return vector(value), lambda context, builder, signature, args: _spread(context, builder, args[0], value, vector)


@intrinsic
def load_splat(typing: Any, array: Any, offset: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load(_pointer(context, builder, array, args[0], args[1], _I32))
        return _spread(context, builder, value, types.int32, _INTEGERS)

    return _INTEGERS(array, types.intp), code


@intrinsic
def lane_numbers(typing: Any) -> Any:
    return _INTEGERS(), lambda context, builder, signature, args: ir.Constant(_INTEGERS.llvm, list(range(LANES)))


@intrinsic
def as_bits(typing: Any, x: Any) -> Any:
    return _INTEGERS(x), lambda context, builder, signature, args: builder.bitcast(args[0], _INTEGERS.llvm)


@intrinsic
def greatest(typing: Any, x: Any) -> Any:
    name = f"llvm.vector.reduce.smax.v{LANES}i32"
    return types.int32(_INTEGERS), lambda context, builder, signature, args: _call(builder, name, _I32, *args)


@intrinsic
def at_most(typing: Any, a: Any, b: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.icmp_signed("<=", *args), _I16), ir.IntType(64))

    return types.int64(_INTEGERS, _INTEGERS), code


@intrinsic
def dot_pairs(typing: Any, a: Any, b: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, y = (builder.bitcast(value, ir.VectorType(_I16, 32)) for value in args)
        if "+avx512bw" in FEATURES:  # one instruction, which LLVM does not always find
            return _call(builder, "llvm.x86.avx512.pmaddw.d.512", _INTEGERS.llvm, x, y)
        if "+avx2" in FEATURES:
            halves = [[_shuffle(builder, v, v, half) for v in (x, y)] for half in (range(16), range(16, 32))]
            low, high = (_call(builder, "llvm.x86.avx2.pmadd.wd", ir.VectorType(_I32, 8), *half) for half in halves)
            return _shuffle(builder, low, high, range(LANES))
        products = builder.mul(*(builder.sext(value, ir.VectorType(_I32, 32)) for value in (x, y)))
        return builder.add(*(_shuffle(builder, products, products, range(odd, 32, 2)) for odd in (0, 1)))

    return _INTEGERS(_INTEGERS, _INTEGERS), code


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), code


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(builder: Any, vector: _Vector, a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    return _vector_among([a, b, c])(a, b, c), _lane_by_lane(emit)


def _rounder(vector: _Vector) -> Any:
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
        integers = ir.VectorType(ir.IntType(x.element.bitwidth), x.count)
        whole = builder.bitcast(builder.fadd(args[1], _rounder(x)), integers)
        exponent = builder.shl(whole, ir.Constant(integers, _MANTISSA_BITS[x.element.name]))
        return builder.bitcast(builder.add(builder.bitcast(args[0], integers), exponent), x.llvm)

    return x(x, x), code
