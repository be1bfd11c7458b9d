"""`dverg trace` on a real kernel, in one boot: what it follows, and what it leaves behind."""

import re
import shutil
from collections import Counter

import pytest

from bench import inputs
from support import probes, tracing
from support.command import only_line
from support.workshop import Workshop

pytestmark = pytest.mark.xdist_group("trace")  # or each worker would boot

EVENTS = "/sys/kernel/tracing/uprobe_events"
FOREIGN = "p:other/kept /work/dverg:0x0000000000000040"
FILES = ["followed", "libplugin.so", "many", "many.c", "kettle", "dummy.ko", "rebuilt.ko"]
FLOOD = 2000
MANY_LINES = 300
SIGNALS = ["INT", "TERM", "HUP"]

MISTAKES = {
    "step": (2, "needs one of -p PID, --all and -- COMMAND"),
    "step --all -- ./followed": (2, "needs one of"),
    "-- ./followed": (2, "needs a SPEC"),
    "step --all": (2, "--all needs a FILE"),
    "step -p 0": (2, "--pid needs a positive number"),
    "step -p 2147483647": (2, "there is no process"),
    "step -d soon -- ./followed": (2, "--duration needs a time"),
    "step -o followed -- ./followed": (2, "would overwrite"),
    "step -- absent": (2, "absent: no such command in PATH"),
    "./missing step -- ./followed": (2, "./missing: No such file"),
    "stpe -- ./followed": (1, "did you mean 'step'?"),
    "step+2 -- ./followed": (2, "inside an instruction"),
    "main.boil%return -- ./kettle": (2, "a return probe would crash a Go program"),
    "dummy.ko dummy_xmit --all": (2, "the module dummy is not loaded"),
}

# A shell ignores SIGINT in what it starts in the background, so the tracer takes the place of one.
SIGNALLED = """
rm -f messages; followed forever & pid=$!
sh -c '(until grep -qs tracing messages; do usleep 20000; done; kill -{signal} $$) &
       exec dverg trace step -p '$pid' -o hits 2>messages'
kill $pid; rm hits; cat {events}
"""

SNIPPETS = {
    "foreign": f"echo '{FOREIGN}' >>{EVENTS}",
    "command": "echo typed | dverg trace --json 'step number word' 'step%return $retval' "
               "-- followed echo 7",
    "both ends": "dverg trace --json step step%return -- followed deep",
    "text": "dverg trace 'step number word' --if 'number == 2' -- followed echo </dev/null",
    "counts": "dverg trace --json step --count-by word -o counts -- followed echo </dev/null\n"
              "cat counts",
    "crash": "dverg trace step -- followed crash",
    "family": """
        rm -f up go; followed family & pid=$!
        until [ -e up ]; do usleep 10000; done
        dverg trace --json 'step number' -p $pid 2>family & started family; touch go; wait $!""",
    "chain": """
        rm -f go; followed chain >born & pid=$!
        dverg trace --json followed 'step number' -p $pid 2>chain & started chain; touch go
        wait $!; cat born >&2""",
    "siblings": "dverg trace --json followed 'step number' -- taskset 1 followed siblings",
    "cousins": "dverg trace --json followed 'step number' -- taskset 1 followed cousins",
    "rally": "dverg trace --json 'step number' -- followed rally",
    "script": "dverg trace --json followed 'step number' "
              "-- sh -c 'followed deep 1; followed deep 2'",
    "library": """
        followed forever 1 & other=$!
        dverg trace --json 'in_library value' -- sh -c 'exit 9' 2>&1 | head -1 >&2
        dverg trace --json 'in_library value' -- followed library 2; kill $other""",
    "bystander": """
        followed forever 1 & other=$!; followed forever 2 & pid=$!
        dverg trace --json 'in_library value' -p $pid -o hits 2>bystander & started bystander
        until grep -q uprobes /proc/$pid/maps; do usleep 10000; done; usleep 200000
        for each in $other $pid; do grep -c uprobes /proc/$each/maps >&2 || true; done
        kill $other $pid; wait $!; cat hits""",
    "dlopen": "dverg trace --json libplugin.so 'in_library value' -- followed dlopen 3",
    "all": """
        dverg trace --json followed 'step number' --all -n 2 2>all & started all
        followed deep 1; followed deep 2; wait $!""",
    "odd path": "cp followed 'a b#c'; dverg trace --json 'step number' -- './a b#c' deep 4",
    "namespace": """
        mkdir hidden
        unshare -m sh -c 'mount -t tmpfs none hidden; cp followed hidden
                          exec hidden/followed forever' &
        until grep -qs libfollowed /proc/$!/maps; do usleep 10000; done
        dverg trace --json step -p $! -n 1 --stack; kill $!""",
    "deleted": """
        cp followed gone; ./gone forever &
        until grep -qs libfollowed /proc/$!/maps; do usleep 10000; done
        rm gone; dverg trace --json 'step word' -p $! -n 1; kill $!""",
    "marker": "dverg trace --json '%scene:cue' -- followed marker 5",
    "refused": "dverg trace --json masking 'step number' caller -- followed deep 6",
    "all refused": "dverg trace masking -- followed echo </script",
    "stack": "dverg trace --json --stack step -- followed deep",
    "stack text": "dverg trace --stack step -- followed deep",
    "max hits": "dverg trace --json 'step number' -n 3 -- followed forever; ! pidof followed",
    "duration": "dverg trace step -d 200ms -- followed forever; ! pidof followed",
    "lost": f"""
        rm -f up go; taskset 1 followed flood {FLOOD} & pid=$!
        until [ -e up ]; do usleep 10000; done
        dverg trace --json --stack 'step number' -p $pid 2>lost & started lost
        kill -STOP $!; touch go; wait $pid; kill -CONT $!; wait $!; cat lost >&2""",
    "many": "ulimit -n 50; dverg trace --json 'many.c;*sink* $vars' -- many",
    **{signal: SIGNALLED.format(signal=signal, events=EVENTS) for signal in SIGNALS},
    "PIPE": f"dverg trace step -- followed forever | head -1 >/dev/null; cat {EVENTS}",
    "shrunk": f"""
        cp followed followed.debug
        dverg trace --debug-file followed.debug followed step --stack >shrunk -- sh -c '
          followed deep; until grep -q main shrunk; do usleep 10000; done
          : >followed.debug; followed echo </dev/null' || cat {EVENTS}""",
    "sweep": f"""
        followed forever & pid=$!
        dverg trace step -p $pid >/dev/null 2>killed & killed=$!; started killed
        dverg trace step -p $pid >/dev/null 2>living & living=$!; started living
        kill -KILL $killed; wait $killed || true; echo $killed $living; cat {EVENTS}; echo
        unshare -pf --mount-proc dverg trace step -- followed deep >/dev/null; cat {EVENTS}
        kill $pid; wait $living""",
    **{arguments: f"dverg trace {arguments}" for arguments in MISTAKES},
    "kernel": """
        insmod dummy.ko
        dverg trace --json --stack dummy.ko dummy_get_stats64 dummy_get_stats64%return \\
          -- grep -q dummy0 /proc/net/dev
        cat /sys/kernel/tracing/kprobe_events >&2""",
    "refused kprobe": "dverg trace --json dummy.ko dummy_get_stats64 'dummy_xmit x=@absent:u8' "
                      "-- grep -q dummy0 /proc/net/dev",
    "other build": "dverg trace rebuilt.ko dummy_xmit --all",
    "no privilege": """
        mkdir /etc; echo nobody:x:99:99::/:/bin/sh >/etc/passwd
        su nobody -c 'dverg trace step -- followed deep'""",
    "left": f"cat {EVENTS}",
    "no tracefs": "umount /sys/kernel/tracing; dverg trace step -- followed deep",
}


def many_lines():
    """Its blocks have variables of so many kinds that few probes fetch the same fields."""
    blocks = []
    for line in range(MANY_LINES):
        kind = ["char", "short", "int", "long"][line % 4]
        more = "".join(f"int v{index} = {index};" for index in range(line % 7))
        text = 'const char* text = "text";' if line % 3 else ""
        more += "short row[12] = {1, 2};" if line % 5 == 0 else ""
        blocks.append(f"{{ {text} {kind} own = {line % 100}; {more} int line = {line};\n"
                      "sink = 0; }\n")
    return f"int\nsink;\nint main(void) {{\n{''.join(blocks)}}}\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workshop = Workshop(tmp_path_factory.mktemp("trace") / "work")
    for name in ("libfollowed.so", "libplugin.so"):
        workshop.compile("gcc -O2 -g -shared -fPIC followed_library.c", name)
    workshop.compile(f"gcc -O0 -g -D_SDT_HAS_SEMAPHORES followed.c {workshop / 'libfollowed.so'}",
                     "followed")
    (workshop / "many.c").write_text(many_lines())
    workshop.compile(f"gcc -O0 -g -fdebug-prefix-map={workshop.folder}=/work many.c", "many")
    workshop.run("/usr/bin/go build -o kettle kettle.go",
                 env={"CGO_ENABLED": "0", "GOROOT": "", "GOCACHE": str(workshop / "cache")})
    module = next(inputs.kernel_package().glob("lib/modules/*/kernel/drivers/net/dummy.ko"))
    shutil.copy(module, workshop.folder)
    workshop.objcopy(module, "--remove-section=.note.gnu.build-id", "rebuilt.ko")
    return workshop


@pytest.fixture(scope="module")
def seen(built):
    files = [built / name for name in FILES]
    return tracing.run_in_guest(built.folder.parent / "guest", SNIPPETS, files, processors=2)


def succeeded(outcome):
    assert outcome.returncode == 0, outcome.stderr
    return outcome


def functions(hit):
    return [frame["function"] for frame in hit["frames"]]


def test_a_command_keeps_its_streams_and_status(seen):
    outcome = seen["command"]
    assert (outcome.returncode, outcome.stderr) == (7, "typed\n")
    assert [list(hit["values"].values()) for hit in outcome.hits] == [
        [0, "echo"], [0], [1, "echo"], [2], [2, "echo"], [4]]
    times = [hit["time"] for hit in outcome.hits]
    assert times == sorted(set(times))
    assert seen["crash"].returncode == 128 + 6


def test_an_entry_and_a_return_share_an_instruction(seen):
    assert [hit["event"] for hit in succeeded(seen["both ends"]).hits] == ["step", "step__return"]


def test_text_conditions_and_counts(seen):
    assert re.search(r'step.* number=2 word="echo"$', only_line(succeeded(seen["text"]).stdout))
    [row] = succeeded(seen["counts"]).hits
    assert {"echo", 3} <= set(row.values())


def test_a_process_with_its_threads_and_children_old_and_new(seen):
    outcome = succeeded(seen["family"])
    assert sorted(outcome.values("number")) == [1, 2, 3, 4, 5]
    assert len({hit["tid"] for hit in outcome.hits}) == 5


def test_threads_born_during_the_attach_are_reported_once(seen):
    outcome = succeeded(seen["chain"])
    assert sorted(outcome.values("number")) == list(range(int(outcome.stderr)))


@pytest.mark.parametrize("scene", ["siblings", "cousins"])
def test_a_process_keeps_its_probes_when_its_siblings_exit(seen, scene):
    counts = Counter(succeeded(seen[scene]).values("number"))
    assert counts == {count: count for count in (100, 200, 300, 400)}


def test_hits_of_two_processors_come_in_order(seen):
    assert succeeded(seen["rally"]).values("number") == list(range(40))


def test_programs_that_a_command_starts(seen):
    assert succeeded(seen["script"]).values("number") == [1, 2]


def test_a_function_is_found_in_the_libraries(seen):
    assert succeeded(seen["library"]).values("value") == [2]
    assert "or its libraries" in seen["library"].stderr
    assert succeeded(seen["dlopen"]).values("value") == [3]


def test_another_user_of_the_library_is_neither_reported_nor_stopped(seen):
    outcome = succeeded(seen["bystander"])
    assert set(outcome.values("value")) == {2}
    assert outcome.stderr.split() == ["0", "1"]  # the kernel maps [uprobes] at a breakpoint


def test_the_whole_system(seen):
    assert succeeded(seen["all"]).values("number") == [1, 2]


def test_files_that_the_kernel_could_not_be_told_by_path(seen):
    assert succeeded(seen["odd path"]).values("number") == [4]
    assert succeeded(seen["deleted"]).values("word") == ["deep"]
    [hit] = succeeded(seen["namespace"]).hits
    assert functions(hit)[:3] == ["step", "caller", "main"]


def test_a_marker_has_its_semaphore_raised(seen):
    assert succeeded(seen["marker"]).values("arg1") == [5]


def test_a_refused_instruction_costs_only_its_site(seen):
    outcome = succeeded(seen["refused"])
    assert [hit["event"] for hit in outcome.hits] == ["caller", "step"]
    assert re.match(r"dverg: masking: left out the site at 0x\w+: it is an instruction that",
                    only_line(outcome.stderr))
    alone = seen["all refused"]
    assert alone.returncode == 2 and alone.stderr.endswith("dverg: no site can be probed\n")


def test_stacks(seen, built):
    [hit] = succeeded(seen["stack"]).hits
    assert functions(hit)[:3] == ["step", "caller", "main"]
    assert (functions(hit)[-1], hit["end"]) == ("_start", "root")
    line = probes.line_of(built, "followed.c", "caller")
    assert re.search(rf"\n  #1 +0x\w+ caller at \S+/{line}\n", succeeded(seen["stack text"]).stdout)


def test_kprobes_in_a_module_with_the_stack_through_the_kernel(seen):
    outcome = succeeded(seen["kernel"])
    entry, leaving = outcome.hits
    assert (entry["event"], leaving["event"]) == ("dummy_get_stats64", "dummy_get_stats64__return")
    assert functions(entry)[0] == "dummy_get_stats64"
    assert int(entry["frames"][0]["address"], 16) % 16 == 0  # not the byte after the breakpoint
    assert {"dev_get_stats", "vfs_read"} <= set(functions(entry))
    assert entry["frames"][-1]["module"] == "/bin/busybox"
    assert outcome.stderr == ""
    assert "this is not the loaded module" in seen["other build"].stderr


def test_a_refused_kprobe_has_the_reason_from_the_kernels_log(seen):
    outcome = succeeded(seen["refused kprobe"])
    assert [hit["event"] for hit in outcome.hits] == ["dummy_get_stats64"]
    assert "refused by the kernel: Invalid probed address or symbol" in only_line(outcome.stderr)


def test_limits_end_the_trace_and_the_command(seen):
    assert succeeded(seen["max hits"]).values("number") == [0, 1, 2]
    succeeded(seen["duration"])


def test_every_event_is_either_printed_or_counted_as_lost(seen):
    outcome = succeeded(seen["lost"])
    lost = int(re.search(r"lost (\d+) events", outcome.stderr)[1])
    assert outcome.values("number") == list(range(FLOOD - lost))


def test_hundreds_of_sites_share_a_few_events(seen):
    assert [hit["values"] for hit in succeeded(seen["many"]).hits] == [
        {"own": line % 100, "line": line, **{f"v{index}": index for index in range(line % 7)},
         **({"row": [1, 2] + [0] * 10} if line % 5 == 0 else {}),
         **({"text": "text"} if line % 3 else {})} for line in range(MANY_LINES)]


@pytest.mark.parametrize("ending", [*SIGNALS, "PIPE", "shrunk", "left"])
def test_only_the_probes_of_others_are_left(seen, ending):
    assert succeeded(seen[ending]).stdout == FOREIGN + "\n"


def test_a_debug_file_that_shrinks_ends_the_trace(seen):
    assert "followed.debug: it was cut short" in seen["shrunk"].stderr


def test_the_probes_of_a_dead_tracer_are_swept_even_from_another_namespace(seen):
    output = succeeded(seen["sweep"]).stdout
    killed, living = output.split()[:2]
    before, after = (re.findall(r"p:dverg_(\d+)_", part) for part in output.split("\n\n"))
    assert (before, after) == ([killed, living], [living])


@pytest.mark.parametrize("scene, advice", [("no privilege", "needs root, or CAP_PERFMON"),
                                           ("no tracefs", "mount -t tracefs")])
def test_it_says_what_it_needs(seen, scene, advice):
    assert seen[scene].returncode == 2
    assert advice in only_line(seen[scene].stderr)


@pytest.mark.parametrize("arguments", MISTAKES)
def test_mistakes(seen, arguments):
    status, message = MISTAKES[arguments]
    assert seen[arguments].returncode == status
    assert message in seen[arguments].stderr
