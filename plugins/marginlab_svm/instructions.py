"""Two aids to speed that the compiler does not find by itself. Only compiled code can call them."""

from typing import Any

from llvmlite import ir
from numba import extending, types

intrinsic: Any = extending.intrinsic  # Its own annotations do not know that callers omit the first argument.
INDEX_BITS = 2**12 - 1  # So at most 4096 values can be ranked.


@intrinsic
def ranked(_: Any, value: Any, index: Any) -> Any:
    """Return an integer that sorts as the float `value` does, but for its last bits, which hold `index`.

    The compiler takes the maximum of many integers at once, which it will not do for floats or for an argmax.
    """
    key = types.Integer.from_bitwidth(value.bitwidth)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(value.bitwidth)
        bits, place = builder.bitcast(arguments[0], whole), context.cast(builder, arguments[1], index, key)
        flips = builder.lshr(builder.ashr(bits, whole(value.bitwidth - 1)), whole(1))  # For a negative value.
        return builder.or_(builder.and_(builder.xor(bits, flips), whole(~INDEX_BITS)), place)

    return key(value, index), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the processor's cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, flag = context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(start, arguments[1:]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(fetch, [address, flag(0), flag(3), flag(1)])  # To read, into every cache, as data.

    return types.void(array, types.intp), generate
