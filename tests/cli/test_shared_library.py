"""What libdverg.so exports and needs."""

import json
import re

from support import library, marks
from support.command import run

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl",
             "CXXConversionDecl"}


def exports():
    rows = run("nm", "-D", "--defined-only", "--without-symbol-versions", library.LIBRARY).stdout
    return {name for _, kind, name in map(str.split, rows.splitlines()) if kind != "A"}


def demangled(names):
    """This also makes the variants of a constructor one."""
    return set(run("c++filt", stdin="\n".join(names)).stdout.splitlines())


def declarations(node, is_public=True):
    """Yields each function, with whether it is public and whether the header defines it."""
    if node.get("kind") in FUNCTIONS:
        is_inline = (any(part["kind"] == "CompoundStmt" for part in node.get("inner", []))
                     or node.keys() & {"isImplicit", "explicitlyDefaulted", "explicitlyDeleted",
                                       "pure", "inline", "constexpr"})
        if "mangledName" in node:
            yield node["mangledName"], is_public, bool(is_inline)
        return
    is_open = node.get("tagUsed") != "class"
    for part in node.get("inner", []):
        if part.get("kind") == "AccessSpecDecl":
            is_open = part["access"] != "private"
        yield from declarations(part, is_public and is_open)


def cpp_declarations():
    source = "".join(f'#include "{path}"\n' for path in library.INCLUDE.glob("dverg/*.h")
                     if path.name != "dverg.h")
    text = run("clang++-22", "-std=c++20", f"-I{library.INCLUDE}", "-fsyntax-only", "-Xclang",
               "-ast-dump=json", "-Xclang", "-ast-dump-filter=dverg", "-xc++", "-",
               stdin=source).stdout
    return list(declarations({"inner": json.loads("[" + text.replace("}\n{", "},{") + "]")}))


def test_it_exports_the_public_headers_and_nothing_else():
    names = exports()
    assert {name for name in names if not name.startswith("_Z")} == set(library.c_declarations())

    declared = cpp_declarations()
    exported = demangled(name for name in names if name.startswith("_Z"))
    needed = demangled({name for name, is_public, _ in declared if is_public}
                       - {name for name, _, is_inline in declared if is_inline})
    assert len(needed) > 200
    assert needed - exported == set()
    others = exported - demangled(name for name, _, _ in declared)
    assert {re.sub(r"^(typeinfo( name)?|vtable) for ", "", name) for name in others} == {
        "dverg::Error", "dverg::DictionaryError", "dverg::Memory"}


def test_it_has_a_soname_and_takes_the_systems_libraries():
    dynamic = run("readelf", "-d", library.LIBRARY).stdout
    assert "soname: [libdverg.so.0]" in dynamic
    for name in ("libzstd.so", "liblzma.so", "libabsl_hash.so", "libstdc++.so"):
        assert f"Shared library: [{name}" in dynamic


def test_exceptions_cross_it_in_cpp_and_never_in_c(tmp_path, scales):
    program = library.build(library.ROOT / "tests/capi/programs/exceptions.cc",
                            tmp_path / "exceptions", "g++ -std=c++20")
    run(program, scales, hex(marks.deepest_address(scales)),
        env={"ASAN_OPTIONS": "alloc_dealloc_mismatch=0"})


def test_an_evicted_module_is_freed_before_the_heap_is_trimmed(tmp_path, scales):
    run(library.build(library.ROOT / "tests/capi/programs/trim.c", tmp_path / "trim"), scales)
