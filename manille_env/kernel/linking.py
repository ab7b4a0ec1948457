"""Compiling a function that only compiled code calls.

numba would optimize it together with all that it calls, and make machine code of the result. It
would do so in every process, and for each set of options that a caller has. Yet a caller links a
copy of the function's LLVM code, and optimizes that anew. So only this code is made, and only once.
"""

from collections.abc import Callable
from typing import Any, ClassVar

from llvmlite.binding import Linkage, parse_assembly
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from manille_env.kernel.cache import cache_name, disk_cache


class _LibraryToLink(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Keep the code for the callers. LLVM's engine gets only the variables that numba sets."""
        code = self._shared_module = self._final_module
        for function in code.functions:
            if not function.is_declaration:
                function.linkage = Linkage.linkonce_odr
        variables = (each for each in code.global_variables if each.linkage == Linkage.common)
        self._final_module: Any = parse_assembly("\n".join(map(str, variables)))


class CompilerToLink(Compiler):
    """The `pipeline_class` of such a function."""

    _results: ClassVar[dict[tuple[Any, ...], Any]] = {}

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        key = function, *self.state.args
        if key not in self._results:
            self._results[key] = self._load_or_compile(function)
        return self._results[key]._replace(metadata={})  # numba notes each request's time there

    def _load_or_compile(self, function: Callable[..., Any]) -> Any:
        function.__qualname__ = cache_name(function)
        stored, context, types = disk_cache(function), self.state.targetctx, self.state.args
        if result := stored.load_overload(types, context):
            context.insert_user_function(result.entry_point, result.fndesc, [result.library])
            return result
        self.state.library = _LibraryToLink(context.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        result = super().compile_extra(function)
        stored.save_overload(types, result)
        return result
