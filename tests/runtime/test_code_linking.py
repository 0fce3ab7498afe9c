"""These fail if numba changes the private steps that `code_linking` overrides."""

import gc

import numpy as np
from numba.core import codegen

from workbench.runtime import code_cache, code_linking
from workbench.runtime.compiling import compiled, helper, inlined


@inlined
def doubled(value):
    return 2 * value


@helper
def filled(count, value):
    result = np.empty(count)
    for n in range(count):
        result[n] = doubled(value) / n
    return result


def test_helpers_are_translated_once_and_become_no_machine_code(monkeypatch):
    translated = []
    emitted = []
    translate = code_linking._translate
    emit = codegen.JITCodeLibrary._finalize_specific
    monkeypatch.setattr(code_cache, "attach", lambda _: None)
    monkeypatch.setattr(
        code_linking, "_translate", lambda f, *a: translated.append(f) or translate(f, *a)
    )
    monkeypatch.setattr(
        codegen.JITCodeLibrary, "_finalize_specific", lambda s: emitted.append(s.name) or emit(s)
    )

    def caller(count):
        return filled(count, 1.0), filled(2, 3.0)

    first, second = compiled(caller)(3)
    assert (first.tolist(), second.tolist()) == ([np.inf, 2, 1], [np.inf, 6])
    assert translated == [filled, doubled]
    assert caller.__qualname__ in emitted
    assert not {"filled", "doubled"} & set(emitted)
    assert gc.isenabled()


def test_the_overridden_steps_exist():
    own = {name for name in vars(code_linking._LinkOnlyLibrary) if not name.startswith("_abc")}
    assert {name for name in own if not name.startswith("__")} <= set(dir(codegen.JITCodeLibrary))
