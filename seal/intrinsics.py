"""A prefetch, which numba has no name for. It saves up to a tenth of scoring on large graphs."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT32 = ir.IntType(32)


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. An index out of range does no harm."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        prototype = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], prototype)
        read, keep, as_data = _INT32(0), _INT32(3), _INT32(1)
        builder.call(function, [pointer, read, keep, as_data])

    return types.void(array, types.int64), generate


prefetch: Any = intrinsic(_prefetch)
