"""Without DWARF, names come from symbol tables and from the PLT's relocations."""

import lzma
import re

import pytest

from support import elf, marks
from support.command import address_lines, dverg, functions, json_lines, only_line, symbolize
from support.workshop import LINKERS


def test_symbols_name_code_and_the_missing_debug_info_is_said_once(workshop):
    binary = workshop.scales("gcc -O2")
    weigh = elf.symbols(binary)["weigh"]
    result = dverg("symbolize", "--json", binary, stdin=address_lines(weigh.addresses))
    assert ([(marks.chain(answer), answer["symbol"]) for answer in json_lines(result)]
            == [("weigh@?", "weigh")] * weigh.size)
    message = only_line(result.stderr)
    assert str(binary) in message
    assert "no debug info" in message
    assert "--debug-file" in message


def test_a_stripped_library_keeps_only_its_exported_names(workshop):
    (workshop / "exports").write_text("{ global: balance; local: *; };")
    library = workshop.scales("gcc -O2 -g -shared -fPIC -Wl,--version-script=exports")
    symbols = elf.symbols(library)
    stripped, _ = workshop.split_debug_file(library)
    answers = symbolize(stripped, [symbols[name].address + 1 for name in ("balance", "weigh")])
    assert [functions(answer) for answer in answers] == [["balance"], []]


def test_minidebuginfo_is_merged_with_the_dynamic_symbols(workshop):
    binary = workshop.scales("gcc -O2 -g -Wl,--export-dynamic-symbol=balance")
    stripped, debug_file = workshop.split_debug_file(binary)
    mini = workshop.objcopy(debug_file, "--strip-all --keep-symbol=weigh", "mini")
    (workshop / "mini.xz").write_bytes(lzma.compress(mini.read_bytes()))
    shipped = workshop.objcopy(stripped, "--add-section=.gnu_debugdata=mini.xz", "shipped")
    symbols = elf.symbols(binary)
    answers = symbolize(shipped, [symbols[name].address for name in ("weigh", "balance")])
    assert [functions(answer) for answer in answers] == [["weigh"], ["balance"]]


def test_symbols_are_demangled_unless_asked_not_to(workshop):
    binary = workshop.compile("g++ -O2 shapes.cc")
    mangled = "_ZNK3geo3BoxIiE6volumeEi"
    assert functions(symbolize(binary, [mangled])[0]) == ["geo::Box<int>::volume(int) const"]
    assert functions(symbolize(binary, [mangled], "--no-demangle")[0]) == [mangled]


def test_aarch64_mapping_symbols_are_not_names(workshop):
    binary = workshop.scales("aarch64-linux-gnu-gcc -O2")
    assert marks.chains(binary, [2]) == {2: {"weigh@?"}}


def test_a_global_name_is_preferred_to_a_weak_one(workshop):
    (workshop / "names.c").write_text(
        'int strong(void) { return 1; }\n'
        'int a_weak(void) __attribute__((weak, alias("strong")));\n'
        'int z_weak(void) __attribute__((weak, alias("strong")));\n')
    binary = workshop.compile("gcc -shared -fPIC names.c")
    assert functions(symbolize(binary, ["a_weak"])[0]) == ["strong"]


@pytest.mark.parametrize("compiler", [
    *(f"gcc {flags}" for flags in LINKERS.values()),
    "gcc -no-pie",
    "gcc -Wl,-z,now",
    "gcc -fcf-protection -Wl,-z,ibtplt",
    f"gcc -fcf-protection -Wl,-z,force-ibt {LINKERS['lld']}",
    "aarch64-linux-gnu-gcc",
    "aarch64-linux-gnu-gcc -no-pie -Wl,-z,force-bti,-z,pac-plt",
    "clang-22 --target=aarch64-linux-gnu -fuse-ld=lld",
    "i686-linux-gnu-gcc",
    "i686-linux-gnu-gcc -fno-pie -no-pie",
    "i686-linux-gnu-gcc -fcf-protection -Wl,-z,ibtplt",
])
def test_plt_stubs_are_named(workshop, compiler):
    binary = workshop.compile(f"{compiler} -O0 -g imports.c")
    # main() calls the stubs in the source's order, whatever a disassembler makes of their names.
    code = workshop.run("llvm-objdump-22 --disassemble-symbols=main", binary).stdout
    calls = re.findall(r"\t(?:call[lq]|bl)\t0x([0-9a-f]+) <(?!__x86)", code)
    stubs = [int(target, 16) for target in calls]
    expected = [[f"{name}@plt"] for name in ("puts", "getenv", "abort", "rand")]
    workshop.run("llvm-strip-22 -o stripped", binary)
    for file in (binary, workshop / "stripped"):
        for offset in (0, 4):
            answers = symbolize(file, [stub + offset for stub in stubs])
            assert [functions(answer) for answer in answers] == expected
