"""Recordings whose every frame is known."""

from support import elf, marks
from support.call_chains import CPU_CLOCK, PAGE_FAULTS, Recording, Thread
from support.command import dverg, run

# With a frame record in each function, so that no chain has a gap.
COMPILER = "gcc -O2 -g -fno-omit-frame-pointer -fstack-protector-all"
MAIN, WORKER, OTHER = Thread(100, 100), Thread(100, 101), Thread(200, 200)
BASES = {100: 0x5555_0000_0000, 200: 0x5666_0000_0000}
JIT = 0x7000_0000


class Scene:
    """Two processes of one program, loaded at different addresses."""

    def __init__(self, workshop, binary, events=(CPU_CLOCK,), path=None):
        self.workshop, self.binary = workshop, binary
        self.recording = Recording(events)
        for thread, name in (MAIN, b"scales"), (WORKER, b"pool worker"), (OTHER, b"other"):
            self.recording.name(thread, name)
        for thread in MAIN, OTHER:
            self.recording.map_code(thread, BASES[thread.pid], binary, path)
        self.clamp, self.weigh = marks.deepest_address(binary), marks.addresses(binary, 2)[0]
        self.callers = [marks.addresses(binary, 3)[0] + 1,
                        elf.symbols(binary)["_start"].address + 9]

    def sample(self, thread, leaf, *, callers=2, **details):
        chain = [leaf, *self.callers[:callers]]
        self.recording.sample(thread, [BASES[thread.pid] + each for each in chain], **details)

    def write(self):
        return self.recording.write(self.workshop / "perf.data")

    def stacks(self, *flags, **options):
        return dverg("stacks", self.write(), *flags, **options)

    def pprof(self, *flags):
        self.stacks("--format", "pprof", "-o", self.workshop / "profile.pb.gz")
        result = run("go", "tool", "pprof", *flags, self.workshop / "profile.pb.gz")
        assert result.stderr == ""
        return result.stdout


def populate(scene):
    scene.sample(MAIN, scene.clamp, weight=1000)
    scene.sample(WORKER, scene.weigh, weight=200)
    scene.sample(OTHER, scene.clamp, weight=30)
    scene.sample(MAIN, scene.clamp + 1, weight=4)
    scene.sample(MAIN, scene.weigh, weight=5, callers=1)
    return scene


def with_two_events(workshop, binary):
    scene = Scene(workshop, binary, (CPU_CLOCK, PAGE_FAULTS))
    scene.sample(MAIN, scene.weigh, weight=7, event=PAGE_FAULTS)
    scene.sample(MAIN, scene.weigh, weight=1000)
    return scene
