"""What the CPU can do and numba cannot say. Other devices do without."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.misc import CPointer
from numba.extending import intrinsic, lower_builtin, type_callable

from manille_env.kernel.layout import VIEW_SIZE, Row

CALL_SIZE = 128

_WORD = ir.IntType(64)
_STORED_FUNCTION = ir.FunctionType(_WORD, [_WORD, _WORD, _WORD.as_pointer()])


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


@intrinsic  # type: ignore[untyped-decorator]
def copy_words(_: Any, source: Any, target: Any, count: Any) -> Any:
    """Copy the start of one row to another, with vector instructions."""
    if {source.layout, target.layout} != {"C"}:
        raise TypeError("the rows must be contiguous")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = zip(signature.args[:2], arguments, strict=False)
        origin, place = (context.make_array(kind)(context, builder, row).data for kind, row in rows)
        cgutils.raw_memcpy(builder, place, origin, arguments[2], 8)

    return types.void(source, target, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def bytes_of(_: Any, row: Any) -> Any:
    """A pointer to a row's bytes."""
    if row.layout != "C":
        raise TypeError("the row must be contiguous")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.bitcast(data, ir.IntType(8).as_pointer())

    return CPointer(types.uint8)(row), build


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
    data = cgutils.alloca_once(builder, _WORD, VIEW_SIZE)
    size, step = (context.get_constant(types.intp, number) for number in (VIEW_SIZE, 8))
    layout = {"shape": [size], "strides": [step], "itemsize": step}
    context.populate_array(view, data=data, meminfo=None, **layout)
    return view._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def store_call(typing: Any, call: Any, function: Any, arguments: Any) -> Any:
    """Store the address of a compiled function, and its arguments, in a row of `CALL_SIZE` words.

    So code that knows nothing of their types can call `function(first, stop, arguments)`.
    """
    inner = typing.resolve_function_type(function, (types.int64, types.int64, arguments), {})

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        if 8 + context.get_abi_sizeof(values[2].type) > 8 * CALL_SIZE:
            raise TypeError("the function has too many arguments")

        def place_of_arguments(builder: Any, words: Any) -> Any:
            return builder.bitcast(builder.gep(words, [_WORD(1)]), values[2].type.as_pointer())

        stored = ir.Function(builder.module, _STORED_FUNCTION, "stored_call")
        stored.linkage = "internal"
        body, (first, stop, words) = ir.IRBuilder(stored.append_basic_block()), stored.args
        compiled = function.dispatcher.overloads[inner.args]
        context.add_linking_libs([compiled.library])
        given = first, stop, body.load(place_of_arguments(body, words))
        status, _ = context.call_internal_no_propagate(body, compiled.fndesc, inner, given)
        body.ret(body.zext(status.is_error, _WORD))

        row = context.make_array(signature.args[0])(context, builder, values[0])
        builder.store(builder.ptrtoint(stored, _WORD), row.data)
        builder.store(values[2], place_of_arguments(builder, row.data))

    return types.void(call, function, arguments), build


@intrinsic  # type: ignore[untyped-decorator]
def make_call(_: Any, call: Any, first: Any, stop: Any) -> Any:
    """Make a stored call, whose arrays must still exist. Return 1 if it raised an error, or 0."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = context.make_array(signature.args[0])(context, builder, values[0]).data
        function = builder.inttoptr(builder.load(words), _STORED_FUNCTION.as_pointer())
        return builder.call(function, [*values[1:], words])

    return types.int64(call, types.int64, types.int64), build
