"""Inputs of many shapes, from a hello world to one huge unit."""

import random
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import inputs
from bench.inputs import output, unpacked
from bench.programs import ROOT

FOLDER = inputs.CACHE / "wide"
GO_SOURCE = Path("/usr/lib/go/src")
UNIT_COUNT = 10_000
LTO_FUNCTION_COUNT = 20_000

_HELLO = """#include <stdio.h>
struct greeting { char mark; const char *text; };
int main(int count, char **words) {
  struct greeting greeting = {'!', count > 1 ? words[1] : "world"};
  return printf("Hello, %s%c\\n", greeting.text, greeting.mark) < 0;
}
"""
_SHARED = """struct list { struct list *next, *previous; char mark; long count; };
static inline __attribute__((always_inline)) long weigh(struct list *list) {
  return list->next->count + list->mark;
}
"""
_FUNCTION = """struct item_@ { char kind; struct list list; int uses; struct item_@ *parent; };
__attribute__((used)) long visit_@(struct item_@ *item) {
  item->parent->uses += item->kind;
  return weigh(&item->list);
}
"""
_MAIN = "int main(void) { return 0; }\n"


def binary(name: str) -> Path:
    """Returns the path of the named input, making it if need be."""
    path = FOLDER / name
    if not path.exists():
        print(f"Making {path}", file=sys.stderr)
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            shutil.copy(_RECIPES[name](Path(scratch)), Path(scratch) / "finished")
            (Path(scratch) / "finished").rename(path)
    return path


def text(name: str, lines: Callable[[], list[str]]) -> Path:
    """Returns a file of these lines, which are asked for only once."""
    path = FOLDER / name
    if not path.exists():
        unfinished = FOLDER / f"{name}.partial"
        unfinished.write_text("".join(f"{line}\n" for line in lines()))
        unfinished.rename(path)
    return path


def addresses(name: str, count: int) -> Path:
    """Returns a file of uniformly random code addresses, the same on every run."""
    def choose() -> list[str]:
        code = max(inputs.code_sections(binary(name)), key=len)
        return [hex(address) for address in random.Random(1).choices(code, k=count)]

    return text(f"{name}.{count}.addresses", choose)


def _source(name: str, content: str) -> Path:
    path = FOLDER / f"{name}.c"
    path.write_text(content)
    return path


def _hello(scratch: Path) -> Path:
    output("gcc", "-O2", "-g", _source("hello", _HELLO), "-o", scratch / "out")
    return scratch / "out"


def _libstdcxx(_: Path) -> Path:
    return next(unpacked("libstdc++6-12-dbg").glob("usr/lib/*/debug/libstdc++.so.6.0.*[0-9]"))


def _module(_: Path) -> Path:
    return next(module for module in inputs.modules() if module.name == "xfs.ko")


def _go(scratch: Path) -> Path:
    output("go", "build", "-o", scratch / "out", "cmd/compile")
    return scratch / "out"


def _rust(scratch: Path) -> Path:
    rustc: list[str | Path] = ["/usr/bin/rustc", "-g", "--edition=2018", "--cap-lints=allow",
                               "-L", scratch, "--out-dir", scratch]
    # In the order of their dependencies, each with its level of optimization and its features.
    crates = {"regex-syntax": (1, "unicode-perl"), "regex": (1, "std unicode-perl"),
              "unicode-ident": (0, ""), "proc-macro2": (0, ""),
              "syn": (0, "full derive parsing clone-impls extra-traits visit fold")}
    for crate, (level, features) in crates.items():
        package = unpacked(f"librust-{crate}-dev")
        source = next(package.glob("usr/share/cargo/registry/*/src/lib.rs"))
        name = crate.replace("-", "_")
        output(*rustc, "--crate-type=rlib", f"--crate-name={name}", f"-Copt-level={level}",
               *(f'--cfg=feature="{feature}"' for feature in features.split()), source)
        rustc.append(f"--extern={name}")
    output(*rustc, "-Clink-dead-code", ROOT / "bench/workloads/search.rs")
    return scratch / "search"


def _lto(count: int, scratch: Path) -> Path:
    """All code is in one unit, whose entries refer to a second that has all names and types."""
    functions = "".join(_FUNCTION.replace("@", f"{number:05}") for number in range(count))
    output("gcc", "-g", "-flto", "-flto-partition=one", "-o", scratch / "out",
           _source(f"lto-{count}", _SHARED + functions + _MAIN))
    return scratch / "out"


def _units(count: int, scratch: Path) -> Path:
    """Links copies of one object, each with a number of its own in its names."""
    blank = "NNNNN"
    source = _source(f"unit_{blank}", "#include <stdio.h>\nFILE *file_NNNNN;\n" + _SHARED + "".join(
        _FUNCTION.replace("@", blank + suffix) for suffix in ("", *"abcdefghi")))
    output("gcc", "-O2", "-g", "-c", source, "-o", scratch / "blank.o")
    template = (scratch / "blank.o").read_bytes()
    objects = [scratch / f"{number}.o" for number in range(count)]
    for number, path in enumerate(objects):
        path.write_bytes(template.replace(blank.encode(), b"%05d" % number))
    (scratch / "objects").write_text("".join(f'"{path}"\n' for path in objects))
    output("clang-22", "-fuse-ld=lld", _source("main", _MAIN), f"@{scratch}/objects",
           "-o", scratch / "out")
    return scratch / "out"


_RECIPES: dict[str, Callable[[Path], Path]] = {
    "hello": _hello,
    "libstdc++": _libstdcxx,
    "rust": _rust,
    "go": _go,
    "module": _module,
    "lto": partial(_lto, LTO_FUNCTION_COUNT),
    "lto-tenth": partial(_lto, LTO_FUNCTION_COUNT // 10),
    "units": partial(_units, UNIT_COUNT),
    "units-tenth": partial(_units, UNIT_COUNT // 10),
}
