"""Two things that the CPU can do and numba cannot say. Other devices have plain forms of both."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from manille_env.kernel.layout import VIEW_SIZE


@intrinsic
def store_flags(_: Any, out: Any, index: Any, bits: Any) -> Any:
    """From `out[index]` on, write a byte for each of the low 32 bits, with one vector store."""
    if out.layout != "C":
        raise TypeError("the row must be contiguous")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = context.make_array(signature.args[0])(context, builder, arguments[0])
        flags, as_bytes = (ir.VectorType(ir.IntType(width), 32) for width in (1, 8))
        low = builder.bitcast(builder.trunc(arguments[2], ir.IntType(32)), flags)
        place = builder.bitcast(builder.gep(row.data, [arguments[1]]), as_bytes.as_pointer())
        builder.store(builder.zext(low, as_bytes), place, align=1)

    return types.void(out, types.int64, types.int64), build


@intrinsic
def view_on_stack(_: Any) -> Any:
    """Room for a view. The compiler knows that no other array overlaps it, and saves the copy."""

    def build(context: Any, builder: Any, signature: Any, _: Any) -> Any:
        view = context.make_array(signature.return_type)(context, builder)
        data = cgutils.alloca_once(builder, ir.IntType(64), VIEW_SIZE)
        size, step = (context.get_constant(types.intp, number) for number in (VIEW_SIZE, 8))
        context.populate_array(view, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None)
        return view._getvalue()

    return types.Array(types.int64, 1, "C")(), build
