"""Makes the seeds of the fuzz targets, from the programs that the tests build.

Usage, in tests/cli: python3 -m support.fuzz_seeds FUZZER FOLDER
"""

import re
import struct
import sys
from pathlib import Path

from support import elf, perf_data
from support.command import DVERG, run
from support.workshop import Workshop

# No start-up code, and addresses of 16 bits, as fuzz/sections.h has them.
BARE = ("-no-pie -nostdlib -w -Wl,-emain,--unresolved-symbols=ignore-all,--build-id=none"
        ",--eh-frame-hdr,-Ttext=0x1000,-Tdata=0x4000")
TIGHT = "-nostdlib -shared -fPIC -w -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16"
# By fuzz/sections.cc's numbers.
MACHINES = ["gcc", "i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc", "powerpc-linux-gnu-gcc"]
BINARY, DWO, DWP, ALT = range(4)
DEBUG = r"\.(text|data|debug_.*|gnu_debugaltlink|note\.(stapsdt|gnu\.build-id)|stapsdt\.base)"


def contents(path, section):
    return path.read_bytes()[section.offset:section.offset + section.size]


def parts(path, names=DEBUG, file=BINARY):
    return b"".join(b"\xfeSEC%c%s\0" % (file, name.encode())
                    + struct.pack("<H", section.address & 0xffff) + contents(path, section)
                    for name, section in elf.sections(path).items() if re.fullmatch(names, name))


def sections(workshop, command, names=DEBUG):
    compiler = command.split()[0]
    machine = MACHINES.index(compiler) if compiler in MACHINES else 0
    return bytes([machine]) + parts(workshop.compile(f"{command} {BARE}"), names)


def as_kernel(workshop, program, name):
    return workshop.objcopy(program, "--add-section .init.text=borrowed.c --add-section "
                            ".init.data=borrowed.c --add-symbol _text=.text:0", name)


def elf_files(workshop):
    for compiler in MACHINES:
        yield workshop.compile(f"{compiler} -O2 -g1 -c hot_cold.c").read_bytes()
        if "powerpc" not in compiler:  # its linker pads to 64 KB
            yield workshop.compile(f"{compiler} -O2 {TIGHT} scales.c").read_bytes()
    library = workshop.compile(f"g++ -O2 -g1 {TIGHT} -Wl,-z,ibtplt shapes.cc", "library")
    for flags in ("--compress-debug-sections=zlib", "--compress-debug-sections=zlib-gnu",
                  "--compress-debug-sections=zstd", "--strip-all --add-gnu-debuglink=library"):
        yield workshop.objcopy(library, flags, "copy").read_bytes()
    yield as_kernel(workshop, library, "copy").read_bytes()
    flags = "--add-section .gnu.linkonce.this_module=borrowed.c"
    yield workshop.objcopy(workshop.compile("gcc -O2 -g -c chase.c"), flags, "copy").read_bytes()
    workshop.run("xz -f", workshop.objcopy(library, "--only-keep-debug -R .debug_*", "mini"))
    flags = "--strip-all --add-section .gnu_debugdata=mini.xz"
    yield workshop.objcopy(library, flags, "copy").read_bytes()
    workshop.run("llvm-objcopy-22 --strip-sections library copy")
    yield (workshop / "copy").read_bytes()


def split_entries(workshop):
    for version in (4, 5):
        workshop.run(f"clang++-22 -O2 -gdwarf-{version} -gsplit-dwarf -fdebug-compilation-dir=. "
                     "-c shapes.cc -o entries.input.o")
        skeleton = sections(workshop, "gcc entries.input.o")
        yield skeleton + parts(workshop / "entries.input.dwo", file=DWO)
        workshop.run("llvm-dwp-22 entries.input.dwo -o package")
        yield skeleton + parts(workshop / "package", file=DWP)
    twins = [workshop.compile(f"g++ -O2 -g shapes.cc {BARE}", name) for name in ("one", "two")]
    workshop.run("dwz --dwarf-5 -m shared -M entries.input.alt", *twins)
    yield b"\0" + parts(twins[0]) + parts(workshop / "shared", file=ALT)


def entries(workshop):
    for command in ("gcc -O2 -g hot_cold.c", "gcc -O2 -gdwarf-2 sites.c", "gcc -O1 -g chase.c",
                    "gcc -O0 -g -gdwarf64 cargo_hold.c", "gcc -O2 -g -flto scales.c balance.c",
                    "gcc -O2 -g stalls.c", "g++ -O2 -gdwarf-4 -fdebug-types-section shapes.cc",
                    "g++ -O2 -g probed.cc", "clang++-22 -O2 -g -gpubnames sites.cc",
                    "clang-22 -O2 -g every_btf_kind.c hot_cold.c", "g++ -O1 -g cargo_hold.cc",
                    *(f"{compiler} -O2 -g hot_cold.c" for compiler in MACHINES[1:])):
        yield sections(workshop, command)
    yield sections(workshop, "g++ -O2 -g -fPIE assorted.cc", DEBUG + r"|\.rodata")
    workshop.compile("/usr/bin/rustc -O -g --crate-type=lib --emit=obj few_variants.rs",
                     "variants.o")
    yield sections(workshop, "gcc variants.o")
    yield from split_entries(workshop)


def lines(workshop):
    for flags in ("-gdwarf-2", "-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gdwarf64"):
        yield sections(workshop, f"clang-22 -O2 {flags} -gline-tables-only scales.c balance.c")
    for compiler in MACHINES:
        yield sections(workshop, f"{compiler} -O2 -g1 hot_cold.c")


def expressions(workshop):
    dump = run("readelf", "-wi", workshop / "probed").stdout
    blocks = {bytes(int(byte, 16) for byte in block.split())
              for block in re.findall(r"byte block: ((?:[0-9a-f]+ )+)", dump)}
    yield from {block[0]: block for block in sorted(blocks)}.values()
    yield bytes.fromhex("55 9308 a30154 2310 9f 9308")  # two pieces, one from an entry value
    yield bytes.fromhex("7708 8000 3f1a 3b2a 3324 22")  # as a PLT's rule
    yield bytes.fromhex("7708 12 280100 20 9f")  # a branch


def frames(workshop):
    names = r"\.(text|eh_frame.*|debug_frame|gcc_except_table)"
    for command in (*(f"{compiler} -O1 -funwind-tables scales.c" for compiler in MACHINES),
                    "aarch64-linux-gnu-gcc -O2 -mbranch-protection=pac-ret scales.c",
                    "gcc -O0 -g -fno-asynchronous-unwind-tables scales.c", "g++ -O2 throws.cc"):
        yield sections(workshop, command, names)


def kernel_recording(workshop):
    """A stream with a sample in the kernel, in a module and in an eBPF program."""
    def record(kind, layout, *fields):
        body = struct.pack(layout, *fields)
        return struct.pack("<IHH", kind, 1, 8 + len(body)) + body

    text, module, program = elf.symbols(workshop / "kernel")["_text"].address, 0x9000, 0xa000
    return b"".join([
        b"PERFILE2", struct.pack("<Q", 16), record(64, "<IIQQQ96x", 1, 128, 0, 1, 3),
        record(1, "<iIQQQ24s", -1, 0, text, 0x1000, text, b"[kernel.kallsyms]_text"),
        record(1, "<iIQQQ8s", -1, 0, module, 0x1000, 0, b"[shop]"),
        record(17, "<QIHH8s", program, 16, 1, 0, b"bpf_a"),
        *(record(9, "<QII", address + 4, 1, 1) for address in (text, module, program))])


def recordings(workshop):
    yield kernel_recording(workshop)
    program = workshop.compile("gcc -O2 -g -no-pie stalls.c", "written")
    yield perf_data.write(workshop / "perf.data", program, elf.sections(program)[".text"],
                          elf.function_addresses(program)[::24]).read_bytes()
    workshop.compile("gcc -O2 -g -DSTEP=step busy.c", "busy")
    for flags, output, places in (
            ("-e cpu-clock:u --call-graph dwarf,128", "perf.data", "main vdso"),
            ("-e cpu-clock:u,task-clock:u -g -d --sample-cpu", "-", "child"),
            ("-e {cpu-clock:u,task-clock:u}:S --buildid-mmap", "perf.data", "main jit"),
            ("-e cpu-clock:u -g -z", "perf.data", "thread")):
        workshop.run("sh -c", f"perf record -q --no-bpf-event -N -c 10000000 {flags} -o {output} "
                              f"./busy {places} > stream")
        yield (workshop / ("stream" if output == "-" else output)).read_bytes()


def shrink_core(core, keeps_headers):
    """Keeps the notes, in the kernel's order, and the tops of the stacks."""
    (start,), (count,) = struct.unpack_from("<Q", core, 32), struct.unpack_from("<H", core, 56)
    segments = [struct.unpack_from("<2I6Q", core, start + 56 * i) for i in range(count)]
    notes, at = [], segments[0][2]
    while at < segments[0][2] + segments[0][5]:
        owner_size, size, kind = struct.unpack_from("<3I", core, at)
        data = at + 12 + owner_size + -owner_size % 4
        notes.append((kind, core[at + 12:data], core[data:data + min(size, 2048)]))
        at = data + size + -size % 4
    notes = [note for note in notes if note[1].startswith(b"CORE")]
    notes[0], notes[1] = notes[1], notes[0]
    tops = [struct.unpack_from("<Q", data, 112 + 19 * 8)[0] for kind, _, data in notes if kind == 1]
    kept = [(4, 0, 0, 0, b"".join(struct.pack("<3I", 5, len(data), kind) + owner + data
                                  + bytes(-len(data) % 4) for kind, owner, data in notes))]
    for kind, flags, offset, address, _, stored, size, _ in segments[1:]:
        data = core[offset:offset + stored]
        if top := next((top for top in tops if 0 <= top - address < size), None):
            kept.append((kind, flags, top - 64, 320, data[top - 64 - address:][:320]))
        elif b"__vdso_time" in data[:4096] and keeps_headers:
            kept.append((kind, flags, address, size, data))
        else:
            is_header = len(kept) == 1 and keeps_headers
            kept.append((kind, flags, address, size, data if is_header else b""))
    table, body = b"", b""
    for kind, flags, address, size, data in kept:
        table += struct.pack("<2I6Q", kind, flags, 64 + 56 * count + len(body), address, 0,
                             len(data), size, 1)
        body += data
    return core[:32] + struct.pack("<2Q", 64, 0) + core[48:58] + bytes(6) + table + body


def core_of(workshop, name, arguments="", keeps_headers=False):
    workshop.run("gdb -nx -batch --readnever", "-ex", f"run {arguments}", "-ex", "gcore core", name)
    return shrink_core((workshop / "core").read_bytes(), keeps_headers)


def cores(workshop):
    yield (workshop / "assorted.core").read_bytes()
    for name, level in (("crashed", "-O2"), ("crashed-plain", "-O0")):
        workshop.compile(f"gcc {level} -g crash_values.c", name)
        yield core_of(workshop, name, "plain", keeps_headers=level == "-O0")


def values(workshop):
    yield b"\0" + parts(workshop / "assorted")


def converted(workshop, flags):
    workshop.run(f"{DVERG} types -o converted {flags}")
    return (workshop / "converted").read_bytes()


def ctf(workshop):
    for source in ("cargo_hold.c", "declarators.c", "stalls.c"):
        yield workshop.compile(f"gcc -w -gctf -c {source}").read_bytes()
        yield contents(workshop / "program", elf.sections(workshop / "program")[".ctf"])
    workshop.compile("gcc -g -c chase.c", "chase.o")
    for flags in ("probed --compress none --byte-order big", "chase.o --compress zlib",
                  "chase.o --compress gzip", "chase.o probed --compress none"):
        yield converted(workshop, f"--to ctf {flags}")


def btf(workshop):
    for target in ("bpfel", "bpfeb"):
        path = workshop.compile(f"clang-22 --target={target} -O2 -g -c every_btf_kind.c")
        yield contents(path, elf.sections(path)[".BTF"])
    for source in ("chase.c", "declarators.c", "stalls.c"):
        workshop.compile(f"gcc -w -g -c {source}")
        yield converted(workshop, "program --to btf")
        yield converted(workshop, "program --to btf --base base.btf")


def indexes(workshop):
    for command in ("gcc scales.c balance.c", "g++ shapes.cc"):
        cache = workshop / f"cache-{command[:3]}"
        run(DVERG, "index", workshop.compile(f"{command} -O2 -g {BARE}"),
            env={"XDG_CACHE_HOME": str(cache)})
        (index,) = [path.read_bytes() for path in cache.rglob("*") if path.is_file()]
        yield index[:-4]  # the checksum of its one page


def specs(_):
    for spec in ("walk node->next->id depth node->label:string node->tag[1] *count &node->id",
                 "shop:sale=bits flags->middle straddling.wide grid[1][2]:s16 greeting:x8[3]",
                 "computed:4 $vars", "probed.c:55 $params", "scale* factor", "main@probed.c:1-3",
                 "next_of%return $retval->next", "use+0 %di +8(%sp):b3@5/32 @counter \\5 $comm",
                 "%shop:sale arg1 x=arg2:ustring@user $stack2", "shadow;*use(v)* v", "main:2+9"):
        yield spec.encode()


def logs(workshop):
    program = workshop / "probed"
    walk = elf.symbols(program)["walk"]
    yield f"{program}(+{walk.address + 1:#x})[0x55d0]\n{program}(walk+0x2) [0x55d0]\r\n".encode()
    yield (f"\x1b[1m    #0 0x55d0 in ({program}+{walk.address:#x})"
           f" (BuildId: {elf.build_id(program)})\x1b[0m\n").encode()
    size = walk.size + -walk.size % 16  # a kernel counts up to the next symbol
    yield (f"CPU: 0 PID: 1 Comm: init Not tainted 6.1\nRIP: 0010:walk+0x0/{size:#x}\n"
           f"Call Trace:\n[ 1.5] ? walk+0x2/{size:#x}\n serve+0x1a/0x40 [shop 9f2c]").encode()


MAKERS = {"elf": elf_files, "entries": entries, "lines": lines, "expressions": expressions,
          "frames": frames, "recordings": recordings, "cores": cores, "values": values,
          "ctf": ctf, "btf": btf, "index": indexes, "specs": specs, "logs": logs}


def step_counts(fuzzer):
    return {name: int(count) for name, count in map(str.split, run(fuzzer).stdout.splitlines())}


def prepare(folder):
    """Builds the sound files that targets and seeds refer to."""
    workshop = Workshop(folder / "programs")
    workshop.compile("gcc -O2 -g probed.c", "probed")
    as_kernel(workshop, workshop / "probed", "kernel")
    (workshop / "kallsyms").write_text(workshop.run("nm -n kernel").stdout
                                       + "0000000000009000 t serve\t[shop]\n")
    workshop.compile("gcc -g -c stalls.c", "stalls.o")
    workshop.compile("g++ -O1 -g assorted.cc", "assorted")
    (workshop / "assorted.core").write_bytes(core_of(workshop, "assorted"))
    workshop.run(f"{DVERG} types probed --to btf -o base.btf")
    return workshop


def write(workshop, target, steps):
    """Returns the files of each seed: one for each of the target's steps."""
    folder = workshop.folder.parent / "seeds" / target
    folder.mkdir(parents=True)
    files = []
    for number, seed in enumerate(MAKERS[target](workshop)):
        files.append([folder / f"{number}-{step}" for step in range(steps)])
        for step, path in enumerate(files[-1]):
            path.write_bytes(bytes([step]) + seed)
    return files


if __name__ == "__main__":
    prepared = prepare(Path(sys.argv[2]))
    for name, count in step_counts(sys.argv[1]).items():
        write(prepared, name, count)
