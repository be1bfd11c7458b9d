"""Unusable input gets one line that names the file and the cause; damage stays local."""

import os
import random
import re

import pytest

from support import elf, marks
from support.command import address_lines, dverg, functions, json_lines, only_line

COMMANDS = ["symbolize {} 0x1000", "info {}", "dump {} units", "addr2line -e {} 0x1000"]


@pytest.mark.parametrize("command", COMMANDS)
def test_unusable_files(workshop, scales, command):
    contents = scales.read_bytes()
    (workshop / "a").write_bytes(b"")
    (workshop / "b").write_bytes(contents[:20])
    (workshop / "c").write_bytes(contents[:len(contents) // 2])
    os.mkfifo(workshop / "d")
    causes = {"absent": "no such file", "include": "directory", "scales.c": "not an ELF",
              "a": "empty|not an ELF", "b": "truncated", "c": "truncated", "d": "regular file"}
    for name, cause in causes.items():
        file = str(workshop / name)
        result = dverg(*(word.format(file) for word in command.split()), status=2)
        assert result.stdout == ""
        assert file in only_line(result.stderr)
        assert re.search(cause, result.stderr.replace(file, ""), re.IGNORECASE), result.stderr


@pytest.mark.parametrize("arguments, culprit", [
    ("symbolise", "symbolize"),
    ("symbolize --bogus {}", "--bogus"),
    ("symbolize --threads many {}", "--threads"),
    ("symbolize --prefix-map old {}", "--prefix-map"),
    ("symbolize {} 0x10000000000000000", "0x10000000000000000"),
    ("dump {} tables", "tables"),
    ("addr2line -z", "-z"),
])
def test_bad_usage(scales, arguments, culprit):
    result = dverg(*(word.format(scales) for word in arguments.split()), status=2)
    assert result.stdout == ""
    assert culprit in result.stderr


@pytest.mark.parametrize("command", ["symbolize", "info", "dump", "addr2line", "llvm-symbolizer"])
def test_help_shows_examples(command):
    assert command in dverg("--help").stdout
    assert f"dverg {command} " in dverg(command, "--help").stdout


def test_a_failed_write_is_reported(scales):
    result = dverg("symbolize", "-o", "/dev/full", scales, "main", status=2)
    assert "No space left" in only_line(result.stderr)


def test_a_failed_run_leaves_the_output_file_as_it_was(workshop):
    (workshop / "answers").write_text("old")
    dverg("symbolize", "-o", workshop / "answers", workshop / "absent", "0x10", status=2)
    assert (workshop / "answers").read_text() == "old"


@pytest.mark.parametrize("compiler", ["gcc -O2 -gdwarf-5", "clang-22 -O2 -gdwarf-5"])
@pytest.mark.parametrize("section, offset, damage", [
    pytest.param(".debug_info", 4, b"\x63\x00", id="unit version"),
    pytest.param(".debug_info", 8, b"\xff\xff\xff\x7f", id="abbreviation offset"),
    pytest.param(".debug_info", 12, b"\xff\x7f", id="abbreviation code"),
    pytest.param(".debug_line", 4, b"\x63\x00", id="line table version"),
])
def test_a_damaged_unit_costs_only_that_unit(workshop, compiler, section, offset, damage):
    binary = workshop.scales(compiler)
    elf.overwrite(binary, elf.sections(binary)[section].offset + offset, damage)
    addresses = [*marks.addresses(binary, 2), *marks.addresses(binary, 3),
                 *marks.addresses(binary, 4)]
    result = dverg("symbolize", "--json", binary, stdin=address_lines(addresses))
    in_weigh, in_main, intact = json_lines(result)
    assert (functions(in_weigh), functions(in_main)) == (["weigh"], ["main"])
    assert marks.chain(intact) == "balance@mark"
    assert str(binary) in only_line(result.stderr)
    assert ".debug_" in result.stderr
    assert "balance.c" in dverg("dump", binary, "lines").stdout


def test_a_damaged_compressed_section_leaves_the_symbols(workshop, scales):
    binary = workshop.objcopy(scales, "--compress-debug-sections=zlib", "compressed")
    compression_header_size = 24
    elf.overwrite(binary, elf.sections(binary)[".debug_info"].offset + compression_header_size,
                  b"\xff" * 16)
    result = dverg("symbolize", "--json", binary, "main")
    assert functions(json_lines(result)[0]) == ["main"]
    assert ".debug_info" in only_line(result.stderr)


@pytest.mark.parametrize("compiler", ["gcc -O2 -gdwarf-4", "clang-22 -O2 -gdwarf-5"])
def test_random_damage_to_debug_sections_still_answers_every_address(workshop, compiler):
    binary = workshop.scales(compiler)
    contents, addresses = binary.read_bytes(), elf.function_addresses(binary)
    offsets = [offset for name, section in elf.sections(binary).items()
               if name.startswith(".debug_")
               for offset in range(section.offset, section.offset + section.size)]
    for seed in range(60):
        generator, damaged = random.Random(seed), bytearray(contents)
        for offset in generator.sample(offsets, 8):
            damaged[offset] = generator.choice([0, 0x7f, 0x80, 0xff, generator.randrange(256)])
        binary.write_bytes(damaged)
        result = dverg("symbolize", "--json", binary, stdin=address_lines(addresses))
        assert len(json_lines(result)) == len(addresses), f"seed {seed}"
        dverg("dump", binary, "entries")
