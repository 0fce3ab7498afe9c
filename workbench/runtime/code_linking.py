"""Let a helper become machine code only as a part of the function that Python calls.

numba optimises each function together with all that it calls, and makes machine code of the lot. A
chain of eight calls so compiles its last function eight times. It has no public way to change that,
so this module overrides two private steps of its code library.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from numba.core import codegen, compiler, types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable


class _LinkOnlyLibrary(codegen.JITCodeLibrary):
    """LLVM code that callers link in, and that never runs by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def register(function: Callable[..., Any], *, inline: bool) -> None:
    """Let compiled code call a plain function."""

    @cache
    def translated(argument_types: tuple) -> Any:
        return _translate(function, argument_types, inline)

    def plain(argument_types: tuple) -> tuple:
        """Without the values of constants, each of which would be translated anew."""
        return tuple(types.unliteral(one) for one in argument_types)

    @wraps(function)  # numba reads the names of the arguments
    def signature_for(*argument_types: Any) -> Any:
        return translated(plain(argument_types)).signature

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = translated(plain(signature.args))
        context.add_linking_libs([code.library])
        return context.call_internal(builder, code.fndesc, code.signature, values)

    type_callable(function)(lambda _: signature_for)
    lower_builtin(function, types.VarArg(types.Any))(call)


def _translate(function: Callable[..., Any], argument_types: tuple, inline: bool) -> Any:
    """The function as LLVM code, for arguments of these types."""
    flags = compiler.Flags()
    flags.nrt = True  # it may make arrays
    flags.error_model = "numpy"
    flags.forceinline = inline
    flags.no_compile = True
    flags.no_cpython_wrapper = True
    flags.no_cfunc_wrapper = True
    target = cpu_target.target_context
    library = _LinkOnlyLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        cpu_target.typing_context, target, function, argument_types, None, flags, {}, library
    )
