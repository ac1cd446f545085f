"""A SIMD vector type for Numba, holding one number from each of many networks.

`a * b + c` on vectors compiles to a few SIMD instructions. There are two vector sizes:

- *lanes*: one number for each network;
- a *tile*: the same for `unit_count` adjacent hidden units, about eight registers in total. That
  many independent sums hide the latency of each floating-point instruction.

A few float64 networks would leave most lanes empty. Viewing their arrays as `NARROW_DTYPE` compiles
the same source for eight lanes.

Mixed sizes broadcast as in NumPy. Each float64 operation rounds once, so every processor gives the
same bits. float32 operations may fuse a multiply with an add; no other fast-math flag is set.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils  # documented in Numba's "Low-level extension API" examples
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ganeum.runtime.compilation import get_cpu_features

type Emitter = Callable[..., Any]
"""Takes an IR builder and LLVM vectors of equal length, and returns an LLVM vector."""


class TileShape(NamedTuple):
    unit_count: int
    lane_count: int


CACHE_LINE_BYTES = 64
# The cache key includes the CPU features, so cached code always has the matching lane count.
REGISTER_BYTES = 64 if "+avx512f" in get_cpu_features() else 32
NARROW_DTYPE = np.dtype([("narrow", np.float64)])  # float64, but a distinct type to Numba
TILE_SHAPES = {  # by NumPy type character
    NARROW_DTYPE.char: TileShape(unit_count=1, lane_count=8),
    "d": TileShape(unit_count=1, lane_count=REGISTER_BYTES),  # Tiny networks: many lanes.
    "f": TileShape(unit_count=8, lane_count=REGISTER_BYTES // 4),  # Wider networks: many units.
}
_TILE_SHAPES_BY_NUMBA_TYPE = {
    from_dtype(dtype): TILE_SHAPES[dtype.char]
    for dtype in (NARROW_DTYPE, np.dtype("d"), np.dtype("f"))
}


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, length: int) -> None:
        is_float32 = dtype == types.float32
        self.dtype = dtype
        self.length = length
        self.scalar_type = types.float32 if is_float32 else types.float64
        self.llvm_type = ir.VectorType(ir.FloatType() if is_float32 else ir.DoubleType(), length)
        super().__init__(f"Vector({dtype}, {length})")


register_model(VectorType)(
    lambda manager, vector_type: models.PrimitiveModel(manager, vector_type, vector_type.llvm_type)
)


def _get_scalar_type(operand_type: Any) -> VectorType:
    return VectorType(operand_type.dtype, 1)


def _get_lanes_type(operand_type: Any) -> VectorType:
    return VectorType(operand_type.dtype, _TILE_SHAPES_BY_NUMBA_TYPE[operand_type.dtype].lane_count)


def _get_tile_type(operand_type: Any) -> VectorType:
    unit_count, lane_count = _TILE_SHAPES_BY_NUMBA_TYPE[operand_type.dtype]
    return VectorType(operand_type.dtype, unit_count * lane_count)


def _define_intrinsic(typer: Callable[..., Any]) -> Any:
    """`numba.extending.intrinsic`, with a type annotation."""
    return intrinsic(typer)


# Arithmetic


def _emit_shuffle(builder: Any, vector: Any, indices: list[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(indices))(indices)
    return builder.shuffle_vector(vector, vector, mask)


def _emit_broadcast(
    context: Any, builder: Any, value: Any, value_type: Any, result_type: VectorType
) -> Any:
    if not isinstance(value_type, VectorType):
        scalar = context.cast(builder, value, value_type, result_type.scalar_type)
        value_type = _get_scalar_type(result_type)
        value = builder.insert_element(value_type.llvm_type(None), scalar, ir.IntType(32)(0))
    indices = [index % value_type.length for index in range(result_type.length)]
    return _emit_shuffle(builder, value, indices)


def _build_elementwise(emit: Emitter, *operand_types: Any) -> Any:
    """Return the signature and code generator that broadcast the operands and apply `emit`."""
    vector_types = (operand for operand in operand_types if isinstance(operand, VectorType))
    result_type = max(vector_types, key=operator.attrgetter("length"))

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        vectors = (_emit_broadcast(context, builder, *operand, result_type) for operand in operands)
        return emit(builder, *vectors)

    return result_type(*operand_types), generate_code


def _register_operator(python_operator: Any, instruction: str) -> None:
    def emit_instruction(builder: Any, left: Any, right: Any) -> Any:
        flags = ("contract",) if left.type.element == ir.FloatType() else ()
        return getattr(builder, instruction)(left, right, flags=flags)

    def infer_signature(left: Any, right: Any) -> Any:
        has_vector = isinstance(left, VectorType) or isinstance(right, VectorType)
        return _build_elementwise(emit_instruction, left, right)[0] if has_vector else None

    def lower_operator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _signature, generate_code = _build_elementwise(emit_instruction, *signature.args)
        return generate_code(context, builder, signature, values)

    type_callable(python_operator)(lambda context: infer_signature)
    lower_builtin(python_operator, VectorType, VectorType)(lower_operator)
    lower_builtin(python_operator, VectorType, types.Number)(lower_operator)
    lower_builtin(python_operator, types.Number, VectorType)(lower_operator)


def _define_llvm_function(name: str) -> Any:
    def emit_call(builder: Any, value: Any) -> Any:
        full_name = f"llvm.{name}.v{value.type.count}{value.type.element.intrinsic_name}"
        function_type = ir.FunctionType(value.type, [value.type])
        function = cgutils.get_or_insert_function(builder.module, function_type, full_name)
        return builder.call(function, [value])

    return intrinsic(lambda typing_context, value: _build_elementwise(emit_call, value))


def _define_select(comparison: str) -> Any:
    """Define `if_true if left <comparison> right else if_false`. NaN compares false."""

    def emit_select(builder: Any, left: Any, right: Any, if_true: Any, if_false: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, left, right), if_true, if_false)

    def select(typing_context: Any, left: Any, right: Any, if_true: Any, if_false: Any) -> Any:
        return _build_elementwise(emit_select, left, right, if_true, if_false)

    return intrinsic(select)


def _emit_ldexp(builder: Any, value: Any, exponent: Any) -> Any:
    """Add an integral `exponent` to the exponent bits. The result must be a normal number."""
    float_info = np.finfo(np.float64 if value.type.element == ir.DoubleType() else np.float32)
    length, mantissa_bits = value.type.count, int(float_info.nmant)
    integer_type = ir.VectorType(ir.IntType(float_info.bits), length)
    # Adding 1.5 * 2**mantissa_bits moves an integral `exponent` into the lowest mantissa bits.
    biased = builder.fadd(exponent, value.type([1.5 * 2**mantissa_bits] * length))
    shift = integer_type([mantissa_bits] * length)
    increment = builder.shl(builder.bitcast(biased, integer_type), shift)
    return builder.bitcast(builder.add(builder.bitcast(value, integer_type), increment), value.type)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")
sqrt = _define_llvm_function("sqrt")
rint = _define_llvm_function("rint")
select_if_less = _define_select("<")
select_if_equal = _define_select("==")


@_define_intrinsic
def ldexp(typing_context: Any, value: Any, exponent: Any) -> Any:
    return _build_elementwise(_emit_ldexp, value, exponent)


@_define_intrinsic
def sum_units(typing_context: Any, tile: Any) -> Any:
    """Sum a tile over its units, leaving one number per lane."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half_length := vector.type.count // 2) >= signature.return_type.length:
            low_half = _emit_shuffle(builder, vector, list(range(half_length)))
            high_half = _emit_shuffle(builder, vector, list(range(half_length, 2 * half_length)))
            vector = builder.fadd(low_half, high_half)
        return vector

    return _get_lanes_type(tile)(tile), generate_code


@_define_intrinsic
def broadcast_to_lanes(typing_context: Any, value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit_broadcast(context, builder, values[0], value, signature.return_type)

    return _get_lanes_type(value)(value), generate_code


def _define_zero(get_vector_type: Callable[[Any], VectorType]) -> Any:
    """Use negative zero: it is the exact additive identity, so LLVM removes the addition."""

    def make_zero(typing_context: Any, like: Any) -> Any:
        vector_type = get_vector_type(like)
        constant = vector_type.llvm_type([-0.0] * vector_type.length)
        return vector_type(like), lambda context, builder, signature, values: constant

    return intrinsic(make_zero)


make_zero_lanes = _define_zero(_get_lanes_type)
make_zero_tile = _define_zero(_get_tile_type)


@_define_intrinsic
def is_float64(typing_context: Any, like: Any) -> Any:
    """Return a compile-time constant, so that LLVM removes the branch that is not taken."""
    constant = ir.IntType(1)(like.dtype != types.float32)
    return types.boolean(like), lambda context, builder, signature, values: constant


# Memory access. An array is treated as a flat sequence of vectors, and `index` counts vectors.
# There is no bounds checking: the caller validates every shape in Python first.


def _emit_address(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector_type: VectorType
) -> Any:
    data = cgutils.create_struct_proxy(array_type)(context, builder, value=array).data
    address = builder.gep(data, [builder.mul(index, index.type(vector_type.length))])
    return builder.bitcast(address, vector_type.llvm_type.as_pointer())


def _define_load(get_vector_type: Callable[[Any], VectorType]) -> Any:
    def load_vector(typing_context: Any, array: Any, index: Any) -> Any:
        vector_type = get_vector_type(array)

        def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            address = _emit_address(context, builder, array, values[0], values[1], vector_type)
            return builder.load(address, align=4, typ=vector_type.llvm_type)

        return vector_type(array, types.intp), generate_code

    return intrinsic(load_vector)


load_tile = _define_load(_get_tile_type)
load_lanes = _define_load(_get_lanes_type)
load_scalar = _define_load(_get_scalar_type)


@_define_intrinsic
def store_vector(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _emit_address(context, builder, array, values[0], values[1], value)
        builder.store(values[2], address, align=4)

    return types.void(array, types.intp, value), generate_code


@_define_intrinsic
def align_stack(typing_context: Any) -> Any:
    """Align the stack frame, so that no vector spilled from a register crosses a cache line."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        # One aligned variable aligns the whole frame. The empty assembly prevents its removal.
        variable = cgutils.alloca_once(builder, ir.IntType(8))
        variable.align = CACHE_LINE_BYTES
        function_type = ir.FunctionType(ir.VoidType(), [variable.type])
        builder.asm(function_type, "", "r", [variable], side_effect=True)

    return types.void(), generate_code
