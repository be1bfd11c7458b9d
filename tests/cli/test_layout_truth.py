"""Whatever built a program, `dverg layout` agrees with the compiler about random structs."""

from dataclasses import replace

import pytest

from support import layouts, random_structs
from support.command import dverg

C_COMPILERS = [
    *(f"{compiler} -gdwarf-{version}"
      for compiler in ("gcc", "clang-22") for version in (2, 3, 4, 5)),
    *(f"{target}-linux-gnu-gcc -gdwarf-{version}"
      for target in ("aarch64", "i686", "powerpc") for version in (2, 5)),
    "clang-22 -g --target=powerpc64-linux-gnu",
    "clang-22 -g --target=i686-linux-gnu",
    "clang-22 -g --target=armv7-linux-gnueabihf",
]
FORMS = [
    "gcc -gdwarf-4 -fdebug-types-section",
    "gcc -gdwarf-5 -fdebug-types-section -gsplit-dwarf",
    "gcc -gdwarf-4 -gsplit-dwarf",
    "gcc -g -O2 -flto",
    "clang-22 -g -gsplit-dwarf",
    "clang-22 -g -O2 -flto -fuse-ld=lld",
]
CPP_COMPILERS = [f"{compiler} {flags}" for compiler in ("g++", "clang++-22")
                 for flags in ("-gdwarf-2", "-g", "-gdwarf-4 -fdebug-types-section")]


def measure(workshop, compiler, records):
    how = random_structs.measure_cpp if "++" in compiler else random_structs.measure_c
    plain = " ".join(word for word in compiler.split() if not word.startswith(("-g", "-f")))
    return how(workshop, plain, random_structs.declarations(records), records)


def to_ctf(binary):
    dverg("types", binary, "--to", "ctf", "-o", f"{binary}.ctf")
    return f"{binary}.ctf"


def bits(ranges):
    """The set of bits that they cover, as a number."""
    result = 0
    for offset, size in ranges:
        result |= (1 << size) - 1 << offset
    return result


def assert_all_space_is_accounted_for(layout):
    used = bits((member["bit_offset"], member["bit_size"]) for member in layout["members"]
                if member["role"] != "virtual_base")
    size, padding = 8 * layout["size"], layout["padding_bits"]
    rest = bits([*layouts.ranges(layout), *layouts.ranges(layout, "opaque"),
                 (size - padding, padding)])
    assert (used & rest, used | rest) == (0, bits([(0, size)])), layout


def assert_agrees(binary, records, truths, is_ctf=False):
    answers = layouts.by_name(binary, "s*")
    for record in records:
        truth, answer = truths[record.name], answers[record.name]
        expected = truth.places
        found = {path: (offset, expected[path][1] and size)
                 for path, (offset, size) in layouts.places(answer).items() if path in expected}
        assert (answer["size"], found) == (truth.size, expected), record.text
        assert_all_space_is_accounted_for(answer)
        is_hidden = record.hides_something or (is_ctf and (
            record.has_alignment_attribute or answer["alignment_basis"] == "guessed"))
        if not is_hidden or answer["alignment_basis"] == "stated":
            assert answer["alignment"] == truth.alignment, record.text


def assert_dwarf_and_ctf_agree(binary, records, truths):
    assert_agrees(binary, records, truths)
    ctf = to_ctf(binary)
    assert_agrees(ctf, records, truths, is_ctf=True)
    assert layouts.changes(binary, ctf) == {}


@pytest.mark.parametrize("seed, compiler", list(enumerate(C_COMPILERS)))
def test_c(workshop, seed, compiler):
    records = random_structs.generate(seed, 60)
    binary = layouts.build(workshop, random_structs.program(records), compiler)
    assert_dwarf_and_ctf_agree(binary, records, measure(workshop, compiler, records))


@pytest.mark.parametrize("compiler", FORMS)
def test_forms_of_debug_info(workshop, compiler):
    records = random_structs.generate(100, 30)
    (workshop / "structs.c").write_text(random_structs.program(records))
    binary = workshop.compile_units(f"{compiler} -w", ["structs.c"])
    assert_dwarf_and_ctf_agree(binary, records, measure(workshop, compiler, records))


def test_dwz(workshop):
    records = random_structs.generate(101, 30)
    (workshop / "structs.c").write_text(random_structs.program(records))
    plain, first, second = (workshop.compile("gcc -g -w structs.c", name) for name in "abc")
    workshop.run("dwz -m shared.debug", first, second)
    assert_dwarf_and_ctf_agree(first, records, measure(workshop, "gcc", records))
    assert layouts.changes(plain, first) == {}


@pytest.mark.parametrize("seed, compiler", list(enumerate(CPP_COMPILERS)))
def test_cpp(workshop, seed, compiler):
    records = random_structs.generate(seed, 40, cpp=True)
    (workshop / "classes.cc").write_text(random_structs.program(records))
    binary = workshop.compile(f"{compiler} -std=c++20 -w classes.cc")
    assert_dwarf_and_ctf_agree(binary, records, measure(workshop, compiler, records))


def reordered(record, suggestion):
    """The record with its fields in the suggested order. Unnamed bit-fields are dropped."""
    position = {path: index for index, path in enumerate(layouts.places(suggestion))}
    fields = sorted((each for each in record.fields if each.paths),
                    key=lambda each: position[each.paths[0][0]])
    extra = record.extra.replace(f"{record.name}()", f"{record.name}_new()")
    return replace(record, name=f"{record.name}_new", fields=fields, extra=extra)


@pytest.mark.parametrize("seed, compiler", list(enumerate(
    ["gcc", "clang-22", "i686-linux-gnu-gcc", "powerpc-linux-gnu-gcc", "g++", "clang++-22"])))
def test_a_suggested_order_compiles_to_the_promised_layout(workshop, seed, compiler):
    records = random_structs.generate(200 + seed, 80, cpp="++" in compiler)
    binary = layouts.build(workshop, random_structs.program(records), f"{compiler} -g")
    answers = layouts.by_name(binary, "--reorder", "s*")
    better = [(record, reordered(record, answers[record.name]["reordered"]))
              for record in records if answers[record.name]["reordered"]]
    assert len(better) >= 5

    truths = measure(workshop, compiler, records + [new for _, new in better])
    for old, new in better:
        promised, truth = answers[old.name]["reordered"], truths[new.name]
        assert truth.size <= promised["size"] < truths[old.name].size, old.text
        if not old.hides_something and "++" not in compiler:
            assert (promised["size"], layouts.places(promised)) == (truth.size, truth.places)


@pytest.mark.parametrize("cpp", [False, True])
def test_gcc_and_clang_do_not_differ(workshop, cpp):
    source = random_structs.program(random_structs.generate(300, 40, cpp=cpp, plain=True))
    gcc, clang = ("g++", "clang++-22") if cpp else ("gcc", "clang-22")
    assert layouts.changes(layouts.build(workshop, source, f"{gcc} -gdwarf-3", "gcc"),
                           layouts.build(workshop, source, f"{clang} -O2 -g", "clang")) == {}
