"""Two things that the CPU can do and numba cannot say. Other devices have plain forms of both."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, type_callable

from manille_env.kernel.layout import VIEW_SIZE, Row


@intrinsic  # type: ignore[untyped-decorator]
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


def view_on_stack() -> Row:
    """Room for a view, until the calling function returns.

    On the stack, the compiler knows that no other array overlaps it.
    """
    return np.empty(VIEW_SIZE, np.int64)


@type_callable(view_on_stack)  # type: ignore[untyped-decorator]
def _type_view(_: Any) -> Any:
    return lambda: types.Array(types.int64, 1, "C")


@lower_builtin(view_on_stack)  # type: ignore[untyped-decorator]
def _build_view(context: Any, builder: Any, signature: Any, _: Any) -> Any:
    view = context.make_array(signature.return_type)(context, builder)
    data = cgutils.alloca_once(builder, ir.IntType(64), VIEW_SIZE)
    size, step = (context.get_constant(types.intp, number) for number in (VIEW_SIZE, 8))
    layout = {"shape": [size], "strides": [step], "itemsize": step}
    context.populate_array(view, data=data, meminfo=None, **layout)
    return view._getvalue()
