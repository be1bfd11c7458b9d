"""The C interface, through the programs of tests/capi/programs/ and of examples/."""

import re
import shutil
from pathlib import Path

import pytest

from support import elf, libctf, library, marks
from support.command import dverg, json_lines, run, symbolize

pytestmark = pytest.mark.xdist_group("c_api")

PROGRAMS = library.ROOT / "tests/capi/programs"
EXAMPLES = library.ROOT / "examples"
FORMATS = {"dwarf": 1, "ctf": 2, "btf": 3, "c": 4}


def grown_headers(folder):
    """Copies the headers, and appends a field to each struct that is passed with its size."""
    fixed = ["string", "prefix", "cursor", "registers", "lowered", "bit_range", "snapshot",
             "layout_enumerator", "archive_member"]
    include = shutil.copytree(library.INCLUDE, folder / "include")
    grown = 0
    for path in include.glob("dverg/c/*.h"):
        text, count = re.subn(rf"(struct dverg_(?!(?:{'|'.join(fixed)}) )\w+ {{[^}}]*)}}",
                              r"\1uint64_t future[3];}", path.read_text())
        path.write_text(text)
        grown += count
    assert grown > 25
    return include


@pytest.fixture(scope="module", params=["today's header", "a later header"])
def ask(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ask")
    include = grown_headers(folder) if request.param == "a later header" else library.INCLUDE
    program = library.build(PROGRAMS / "ask.c", folder / "ask", include=include)

    def rows(*words, **options):
        return [line.split("\t") for line in run(program, *words, **options).stdout.splitlines()]
    return rows


def table(rows):
    return [["" if value is None else str(value) for value in row] for row in rows]


def leak_checker():
    """A sanitizer does that itself, and does not run under Valgrind."""
    return [] if library.sanitizers() else ["valgrind", "-q", "--leak-check=full",
                                            "--error-exitcode=9"]


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "clang-22 -xc -std=c99",
                                      "g++ -xc++ -std=c++11", "clang-22 -xc++ -std=c++20"])
def test_each_header_stands_alone(compiler, tmp_path):
    sources = []
    for header in [library.INCLUDE / "dverg/dverg.h", *library.INCLUDE.glob("dverg/c/*.h")]:
        sources.append(tmp_path / f"{header.stem}.c")
        sources[-1].write_text(f'#include "{header}"\n')
    run(*compiler.split(), *library.STRICT, f"-I{library.INCLUDE}", "-fsyntax-only", *sources)


def test_every_function_survives_null(tmp_path):
    calls = ""
    for name, (result, parameters) in library.c_declarations().items():
        call = f"{name}({', '.join('0' for _ in parameters)})"
        calls += f"INVALID({call});\n" if result == "dverg_error*" else f"{call};\n"
    source = tmp_path / "null.c"
    source.write_text(f'#include "{PROGRAMS}/check.h"\nint main(void) {{\n{calls}}}\n')
    run(library.build(source, tmp_path / "null"))


def test_errors_struct_sizes_and_the_cache(tmp_path):
    run(*leak_checker(), library.build(PROGRAMS / "rules.c", tmp_path / "rules"), cwd=PROGRAMS)


def test_walks_match_backtrace(tmp_path):
    run(library.build(PROGRAMS / "walk.c", tmp_path / "walk"))


def test_libctf_and_bpftool_read_what_it_builds(tmp_path):
    program = library.build(PROGRAMS / "build.c", tmp_path / "build")
    size, weights, visit = map(int, run(*leak_checker(), program, cwd=tmp_path).stdout.split())
    for types in (libctf.Dictionary(tmp_path / "node.ctf"),
                  libctf.Dictionary(tmp_path / "family.ctfa", "leaf")):
        node = types.find("struct node")
        assert types.size(node) == size
        assert [types.offsets(node)[name] for name in ("weights", "visit")] == [weights, visit]
        assert types.enumerators(types.find("enum colour")) == {"red": -1, "black": 7}
    dump = run("/usr/sbin/bpftool", "btf", "dump", "file", tmp_path / "node.btf").stdout
    assert f"STRUCT 'node' size={size} vlen=6" in dump
    assert re.search(rf"'visit' type_id=\d+ bits_offset={8 * visit}\n", dump)


@pytest.mark.parametrize("flags, bits", [([], 0), (["--no-inlines"], 1),
                                         (["--return-addresses"], 4)])
def test_frames_are_the_commands(ask, scales, flags, bits):
    addresses = [1, *elf.function_addresses(scales), 2]
    assert ask("symbolize", scales, 0, bits, *addresses) == table(
        [index, frame["function"], frame["file"], frame["line"] or 0, frame["column"] or 0,
         int(frame["inlined"])]
        for index, answer in enumerate(symbolize(scales, addresses, *flags))
        for frame in answer["frames"])


def test_name_styles(ask, workshop):
    (workshop / "pot.cc").write_text("namespace ns { int boil(int t) { return t; } }")
    binary = workshop.compile("g++ -g -shared pot.cc")
    address = elf.symbols(binary)["_ZN2ns4boilEi"].address
    assert [ask("symbolize", binary, style, 0, address)[0][1] for style in range(3)] == [
        "ns::boil(int)", "_ZN2ns4boilEi", "boil"]


def test_module_options_and_facts(ask, workshop, scales):
    stripped, debug_file = workshop.split_debug_file(scales)
    weigh = elf.symbols(scales)["weigh"]
    options = {"DEBUG_FILE": str(debug_file), "OLD_PREFIX": str(workshop.folder)}
    frames = ask("symbolize", stripped, 0, 0, *marks.addresses(scales, 2), env=options)
    assert [frame[1:3] for frame in frames] == [["weigh", "/new/scales.c"]]
    assert ask("describe", scales, "weigh") == table([
        [dverg("--version").stdout.split()[1], elf.build_id(scales), "x86-64"],
        [weigh.address, weigh.size]])
    assert "no debug info" in ask("describe", stripped, "weigh")[-1][0]


def test_probes_are_the_commands(ask, workshop):
    (workshop / "two.c").write_text("""
        static inline int twice(int n) { return *(volatile int*)&n * 2; }
        int first(int a) { return twice(a); }
        int second(int b) { return twice(b + 1); }""")
    binary = workshop.compile("gcc -O2 -g -shared two.c")
    lines = dverg("probe", binary, "twice").stdout.splitlines()
    assert len(lines) >= 2
    assert ask("probe", binary, "twice") == [[line] for line in lines]


def test_accesses_are_the_commands(ask, workshop):
    binary = workshop.compile("gcc -O2 -g -shared -fPIC ledger.c")
    expected = [row for row in json_lines(dverg("accesses", "--json", "--all", binary))
                if "address" in row]
    rows = ask("visit", binary, 0, "")
    assert [row[:3] for row in rows] == [
        [row["address"], row["kind"], row["evidence"]] for row in expected]
    hits = [row for row in rows if row[3:] == ["struct account", "stats.hits"]]
    assert hits
    by_field = ask("visit", binary, 3, "account.stats.hits")
    assert all(row in by_field for row in hits) and len(by_field) < len(rows)
    assert ask("at", binary, hits[0][0], 0, hits[-1][0]) == [hits[0], ["no function"], hits[-1]]
    name, = (name for name, symbol in elf.symbols(binary).items()
             if int(hits[0][0], 16) in symbol.addresses)
    assert hits[0] in ask("visit", binary, 1, name)


@pytest.fixture
def loose(workshop):
    (workshop / "loose.c").write_text(
        "struct pair { int a, b; }; struct loose { char c; long l; char d; struct pair p; } one;")
    return workshop.compile("gcc -g -shared loose.c")


@pytest.mark.parametrize("format_", ["dwarf", "ctf", "btf"])
def test_layouts(ask, workshop, loose, format_):
    if format_ != "dwarf":
        ask("convert", loose, FORMATS[format_], workshop / "types", loose)
    head = [["struct loose", 32, 2], ["c", 0, 8], ["l", 64, 64], ["d", 128, 8], ["p", 160, 64]]
    waste = ["loose", 32, 24]
    plain, expanded, reordered = (ask("layout", loose, FORMATS[format_], view, "loose")
                                  for view in range(3))
    assert plain == table([*head, waste])
    assert expanded == table([*head, ["a", 160, 32], ["b", 192, 32], waste])
    assert reordered[0][1] == "24"


@pytest.mark.parametrize("format_", ["ctf", "btf", "c"])
def test_conversions_are_the_commands(ask, workshop, loose, format_):
    ask("convert", loose, FORMATS[format_], workshop / "ours")
    dverg("types", loose, "--to", format_, "-o", workshop / "theirs")
    assert (workshop / "ours").read_bytes() == (workshop / "theirs").read_bytes()


def test_indexes(ask, scales):
    question = ["symbolize", scales, 0, 0, *elf.function_addresses(scales)]
    before = ask(*question)
    (path, size, build_id), = ask("index", scales)
    assert (Path(path).stat().st_size, build_id) == (int(size), elf.build_id(scales))
    assert path in dverg("index", "--list").stdout
    assert ask(*question) == before
    assert ask("unindex", scales) == [[path, size, build_id]]
    assert not Path(path).exists()


def test_the_program_of_the_manual(workshop, scales):
    source = workshop / "manual.c"
    page = (library.ROOT / "docs/c.md").read_text()
    source.write_text(re.search("```c\n(.*?)```", page, re.S)[1])
    program = library.build(source, workshop / "manual")
    output = run(program, scales, hex(marks.deepest_address(scales))).stdout
    assert output == "clamp\nscale\nweigh\n"


def test_the_sampler_finds_whole_stacks(workshop):
    sampler = library.build(EXAMPLES / "sampler.c", workshop / "sampler")
    # It ends once it has been stopped often enough, however loaded the machine is.
    (workshop / "spin.c").write_text("""
        #include <signal.h>
        #include <sys/resource.h>
        volatile long counter, signals;
        static inline __attribute__((always_inline)) void spin(void) {
          for (int i = 0; i < 200000; ++i) ++counter;
        }
        __attribute__((noinline)) long stops(void) {
          struct rusage usage;
          spin();
          return getrusage(RUSAGE_SELF, &usage) + usage.ru_nvcsw;
        }
        void note(int number) { ++signals; }
        int main(void) {
          signal(SIGUSR1, note);
          for (long first = stops(); stops() < first + 100;) {}
          raise(SIGUSR1);
          return signals != 1 || __builtin_puts("done 0") < 0;
        }""")
    output = run(sampler, workshop.compile("gcc -O2 -g -Wl,--build-id spin.c")).stdout
    stacks = {stack: int(count) for stack, count
              in (line.rsplit(" ", 1) for line in output.splitlines())}
    assert "done" in stacks
    assert sum(count for stack, count in stacks.items()
               if re.fullmatch("all;_start;.*;main;stops;spin", stack)) >= 50


def build_example(language, folder):
    program = folder / "symbolize"
    if language == "rust":
        run("/usr/bin/rustc", "-Dwarnings", f"-Clink-args={' '.join(library.LINK)}",
            f"-L{library.FOLDER}", EXAMPLES / "symbolize.rs", "-o", program)
    else:
        run("go", "build", "-o", program, EXAMPLES / "symbolize.go", timeout=300,
            env={"CGO_CFLAGS": f"-I{library.INCLUDE}", "CGO_LDFLAGS": " ".join(library.LINK)})
    return program


@pytest.mark.parametrize("language", ["rust", "go"])
def test_other_languages(language, workshop, scales):
    program = build_example(language, workshop.folder)
    addresses = elf.function_addresses(scales) * 2
    environment = library.runtime_environment()
    assert run(program, scales, *map(hex, addresses), env=environment).stdout == "".join(
        f"{answer['address']} {frame['function']} {frame['file'] or ''}:{frame['line'] or 0}\n"
        for answer in symbolize(scales, addresses) for frame in answer["frames"])
    assert "missing: " in run(program, "missing", "1", status=1, env=environment).stderr
