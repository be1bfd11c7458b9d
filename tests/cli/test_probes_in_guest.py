"""A real kernel takes the definitions, and prints the values that the programs know."""

import re

from support import guest, probes

C_BUILDS = ["gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-4 -no-pie -fno-pie", "clang-22 -O0 -gdwarf-4",
            "clang-22 -O2"]
CPP_BUILDS = ["g++ -O2", "clang++-22 -O0"]

# A spec, then the values of each hit. Optimized code may lack those whose name ends with "?".
C_CASES = [
    ("walk node->id next=node->next->id depth *count node->label node->next->tag "
     "node->next->small inner=node->tag[1]",
     [{"id": "1", "next": "2", "depth": "-3", "count": "6", "label": '"head"', "tag": '"end"',
       "small": "-4", "inner": "116"}]),
    ("walk wide=depth:s64 bare=depth:u hex=node->id:x8 node->label:ustring bytes=node->tag:u8[2]",
     [{"wide": "-3", "bare": "253", "hex": "0x1", "label": '"head"', "bytes": "{115,116}"}]),
    ("walk counter zeroed greeting row=grid[1] last=grid[2][3] who=$comm:string five=\\5:u8",
     [{"counter": "41", "zeroed": "0", "greeting": '"hello"', "row": "{10,11,12,13}",
       "last": "-23", "who": '"probed"', "five": "5"}]),
    ("bits flags->low flags->middle flags->high flags->negative:u",
     [{"low": "5", "middle": "99", "high": "70000", "negative": "3"}]),
    ("by_value pair.first pair.second halves.low:u halves.high:u",
     [{"first": "100", "second": "-200", "low": "3", "high": "4000000000"}]),
    ("mixed $params", [{"before": "-1", "after": "0xffff"}]),
    ("many a f g", [{"a": "1", "f": "6", "g": "-7"}]),
    ("{computed} i j t id=(*pp)->id", [{"i": "1000", "j?": "1016", "t?": "3000", "id?": "2"}]),
    ("{inner} $vars", [{"v": "42"}]),
    ("{spent} early", [{"early?": "77"}]),
    ("scale factor", [{"factor": "12"}, {"factor": "-9"}, {"factor?": "144"}]),
    ("cloned first=*pointer", [{"first?": "10"}] * 2),
    ("count_words words:string[2]", [{"words": '{"one","two"}'}]),
    ("many%return $retval", [{"retval": "14"}]),
    ("next_of%return $retval->label", [{"label": '"tail"'}]),
    ("make_pair%return $retval.first $retval.second", [{"first": "-7", "second": "8"}]),
    ("make_big%return $retval.words", [{"words": "{1,2,3,4}"}]),
    ("%shop:sale arg1 arg2:string arg3 arg4",
     [{"arg1": "-12", "arg2": '"tea"', "arg3": "-3", "arg4": "41"}]),
]
CPP_CASES = [
    ("ns::Derived::get this->own inherited index key",
     [{"own": "-22", "inherited": "11", "index": "3"},
      {"own": "-22", "inherited": "11", "key": '"key"'}]),
    ("twice value", [{"value": "-5"}, {"value": "6"}]),
    ("place%return $retval", [{"retval": "-22"}]),
]

LIBRARY = "int shared[2] = {1, 2}; int peek(void) { return shared[1]; }"
# It gets its own copy of the array, and the library's is never used.
LIBRARY_USER = "extern int shared[2]; int peek(void); int main() { shared[1] = 9; peek(); }"

SCRIPT = """
mount -t tracefs tracefs /sys/kernel/tracing
cd /sys/kernel/tracing
while read -r line; do echo "$line" >>uprobe_events || { cat error_log; false; }; done </work/lines
echo 1 >events/test/enable
for program in /work/program*; do ln -s $program /tmp/probed; /tmp/probed; rm /tmp/probed; done
cat trace >/out/trace
"""


def test_uprobes_print_what_the_programs_know(workshop, tmp_path):
    places = {tag: probes.line_of(workshop, "probed.c", tag)
              for tag in ("computed", "inner", "spent")}
    programs, lines, expected = [], "", {}
    for number, build in enumerate(C_BUILDS + CPP_BUILDS):
        source, cases = ("probed.c", C_CASES) if build in C_BUILDS else ("probed.cc", CPP_CASES)
        program = workshop.compile(f"{build} -g -D_SDT_HAS_SEMAPHORES {source}", f"program{number}")
        specs = []
        for index, (spec, values) in enumerate(cases):
            specs.append(f"test:p{number}c{index}={spec.format(**places)}")
            expected[f"p{number}c{index}"] = (build, spec, values)
        answer = probes.define(program, *specs, status=None)
        assert answer.returncode <= ("-O2" in build), answer.stderr
        lines += answer.stdout.replace(str(workshop.folder), "/work")
        programs.append(program)

    (workshop / "shared.c").write_text(LIBRARY)
    (workshop / "user.c").write_text(LIBRARY_USER)
    library = workshop.compile("gcc -O2 -g -shared -fPIC shared.c", "libshared.so")
    programs.append(workshop.compile(f"gcc user.c {library}", "program-with-copy"))
    lines += probes.define(library, "test:copied=peek shared[1]").stdout
    expected["copied"] = ("gcc -O2", "peek", [{"shared": "9"}])

    (workshop / "lines").write_text(lines)
    results = guest.run_script(tmp_path / "guest", SCRIPT, [*programs, workshop / "lines"])
    recorded = {}
    for event, values in probes.hits((results.out / "trace").read_text()):
        recorded.setdefault(re.sub(r"_\d+$", "", event), []).append(values)

    wrong = []
    for event, (build, spec, wanted) in expected.items():
        got = recorded.get(event, [])
        known = [{name.rstrip("?"): value for name, value in values.items()
                  if not name.endswith("?") or "-O0" in build or name[:-1] in printed}
                 for values, printed in zip(wanted, got)]
        if len(got) != len(wanted) or got != known:
            wrong.append(f"{build}: {spec}: {got}")
    assert not wrong, "\n".join(wrong)
