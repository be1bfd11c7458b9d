"""The addr2line stand-in prints GNU's formats and holds its clients' dialogues."""

import re

import pytest

from support import elf, marks, perf_data
from support.command import STAND_INS, address_lines, dverg, run
from support.dialogue import Dialogue

ADDR2LINE = STAND_INS / "addr2line"
GNU_ADDR2LINE = "/usr/bin/addr2line"
ZERO = "0x0000000000000000"


@pytest.fixture
def shapes(workshop):
    """GNU's answers are right for this program; it misreads file numbers of DWARF 5."""
    return workshop.compile("g++ -O2 -gdwarf-4 shapes.cc")


def assert_same_as_gnu(*arguments, **options):
    ours = run(ADDR2LINE, *arguments, **options)
    assert ours.stdout == run(GNU_ADDR2LINE, *arguments, **options).stdout != ""


@pytest.mark.parametrize("flags", [
    "", "-a", "-f", "-i", "-s", "-p", "-fi", "-afi", "-aif", "-Cfi", "-fp", "-ap", "-ip", "-Cfpia",
    "-a -f -i -s -p -C", "-fi --demangle=gnu-v3", "-fiC -r", "-fiC -R", "-f -b elf64-x86-64",
    "--functions --pretty-print --inlines --addresses --basenames --demangle",
])
def test_formats(shapes, flags):
    addresses = [*marks.addresses(shapes, 1), elf.symbols(shapes)["main"].address, 0x7fffffff]
    assert_same_as_gnu(*flags.split(), "-e", shapes, *map(hex, addresses))
    assert_same_as_gnu(*flags.split(), "-e", shapes, stdin=address_lines(addresses))


@pytest.mark.parametrize("arguments", ["-fe {}", "-f -e{}", "-f --exe={}", "-f --exe {}"])
def test_ways_to_name_the_file(shapes, arguments):
    assert_same_as_gnu(*arguments.format(shapes).split(), "main")


def test_options_may_follow_addresses(shapes):
    assert_same_as_gnu("main", "-e", shapes, "-f")


def test_the_default_file_is_a_out(workshop, shapes):
    shapes.rename(workshop / "a.out")
    assert_same_as_gnu("-f", "main", cwd=workshop.folder)


def test_arguments_from_a_file(workshop, shapes):
    (workshop / "arguments").write_text(f"-f\n-e '{shapes}' main\n")
    assert_same_as_gnu(f"@{workshop / 'arguments'}")


def test_spellings_of_addresses(shapes):
    main = elf.symbols(shapes)["main"].address
    assert_same_as_gnu("-af", "-e", shapes, stdin=f"{main:x}\n{main:016x}\nmain+0x4\nmain+4\n,\n")


def test_a_symbol_without_a_line(shapes):
    assert_same_as_gnu("-f", "-e", shapes, "_start")


def test_discriminator(workshop):
    (workshop / "loop.c").write_text("int main(int n) {\n  for (int i = 0; i < n; ++i) --n;\n}\n")
    binary = workshop.compile("gcc -O0 -gdwarf-4 loop.c")
    addresses = address_lines(elf.symbols(binary)["main"].addresses)
    assert "(discriminator " in run(ADDR2LINE, "-e", binary, stdin=addresses).stdout
    assert_same_as_gnu("-e", binary, stdin=addresses)


def test_addresses_of_a_32_bit_file_have_8_digits(workshop):
    assert_same_as_gnu("-af", "-e", workshop.scales("i686-linux-gnu-gcc -O2 -gdwarf-4"), "main")


def test_section_offsets_as_faddr2line_asks_for_a_module(workshop):
    module = workshop.compile("gcc -O2 -gdwarf-4 -ffunction-sections -c scales.c", "scales.o")
    for section in (".text.weigh", ".text.startup.main"):
        assert_same_as_gnu("--functions", "--pretty-print", "--inlines", "--addresses",
                           f"--exe={module}", f"--section={section}", "0x2")


def test_the_subcommand_and_the_link_are_the_same(shapes):
    arguments = ["-afiC", "-e", shapes, "main"]
    assert dverg("addr2line", *arguments).stdout == run(ADDR2LINE, *arguments).stdout != ""


@pytest.mark.parametrize("flags, request_format, line_count, ending", [
    pytest.param("-i -f", "{:016x}\n,\n", 8, ["??", "??:0"], id="perf 6.1"),
    pytest.param("-a -i -f", "{:016x}\n,\n", 10, [ZERO, "??", "??:0"], id="current perf"),
    pytest.param("-aif", "{:x}\nffffffffffffffff\n", 10, ["0xffffffffffffffff", "??", "??:0"],
                 id="pprof"),
    pytest.param("-C -i -f", "{:#x}\n0xffffffffffffffff\n", 8, ["??", "??:0"], id="sanitizers"),
    pytest.param("-Cfpia", "{:#x}\n,\n", 4, [f"{ZERO}: ?? ??:0"], id="seastar, faddr2line"),
])
def test_dialogue(scales, flags, request_format, line_count, ending):
    request = request_format.format(marks.deepest_address(scales))
    with Dialogue(ADDR2LINE, "-e", scales, *flags.split()) as dialogue:
        for _ in range(3):
            lines = dialogue.ask(request, line_count)
            assert lines[-len(ending):] == ending
            assert re.findall(r"(?m)(?:^| )(clamp|scale|weigh)\b", "\n".join(lines)) == [
                "clamp", "scale", "weigh"]


def test_perfs_opening_comma_never_resolves(workshop):
    module = workshop.compile("gcc -O2 -g -c balance.c", "balance.o")
    with Dialogue(ADDR2LINE, "-e", module, "-a", "-i", "-f") as dialogue:
        assert dialogue.ask(",\n", 3) == [ZERO, "??", "??:0"]
    assert "balance" in run(ADDR2LINE, "-e", module, "-fi", "0").stdout.splitlines()


def test_a_request_may_arrive_in_pieces(scales):
    with Dialogue(ADDR2LINE, "-fe", scales) as dialogue:
        assert dialogue.ask("main\nwei", 2)[0] == "main"
        assert dialogue.ask("gh\n", 2)[0] == "weigh"


def test_perfs_terminator_never_appears_inside_a_chain(workshop, scales):
    binary = workshop.objcopy(scales, "--remove-section=.debug_line", "no-lines")
    lines = run(ADDR2LINE, "-fi", "-e", binary, hex(marks.deepest_address(scales))).stdout.split()
    assert lines[::2] == ["clamp", "scale", "weigh"]
    assert "??:0" not in lines


def test_perf_script_shows_inlined_frames(workshop):
    binary = workshop.scales("gcc -O2 -g -no-pie")
    addresses = [marks.deepest_address(binary), *marks.addresses(binary, 3)]
    recording = perf_data.write(workshop / "perf.data", binary, elf.sections(binary)[".text"],
                                addresses)
    # With this PATH, perf can find no other addr2line.
    output = run("/usr/bin/perf", "script", "--input", recording, "--inline", "--full-source-path",
                 "--fields", "ip,sym,srcline", env={"PATH": str(STAND_INS)}).stdout
    frames = re.findall(r"(?m)^\s+[0-9a-f]+ (\w+).*\n\s+(\S+):(\d+)", output)
    assert [f"{function}@{marks.tag(file, line)}" for function, file, line in frames] == [
        "clamp@mark", "scale@clamp", "weigh@scale", "main@mark"], output
