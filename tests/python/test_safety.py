"""Threads, the interpreter lock, and objects that are misused."""

import inspect
import sys
import threading
import time
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import marks
from support.command import TIMEOUT_SECONDS, run

import dverg

CLASSES = [each for each in map(vars(dverg).get, dverg.__all__) if inspect.isclass(each)]


@pytest.mark.parametrize("work", ["symbolize", "types", "accesses"])
def test_another_thread_runs_during_a_call(shop, work):
    module = dverg.Module(shop)
    symbolizer, accesses = dverg.Symbolizer(module), dverg.Accesses(module)
    addresses = array("Q", range(100_000))
    call = {"symbolize": lambda: symbolizer.symbolize(addresses), "accesses": accesses.all,
            "types": lambda: dverg.Types(module)}[work]
    gate, progress = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: progress.append(gate.acquire()))
    interval = sys.getswitchinterval()
    # Now a thread runs only if another gives up the lock, which nothing below does but the call.
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not progress and time.monotonic() < deadline:
            call()
        assert progress
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_eight_threads_share_objects(scales):
    module = dverg.Module(scales)
    locations = dverg.Symbolizer(module).symbolize(25 * marks.addresses(scales, 1))
    probes, dictionary = dverg.Probes(module), dverg.Dictionary()
    integer = dictionary.add_integer("int", 4)

    def work(number):
        dictionary.add_typedef(f"t{number}", integer)
        dictionary.child().add_pointer(integer)
        dictionary.to_bytes()
        return list(locations), probes.define("weigh").definitions[0].event

    with ThreadPoolExecutor(8) as pool:
        read, events = zip(*pool.map(work, range(64)))
    assert all(each == list(locations) for each in read)
    assert (len(set(events)), len(dictionary.types())) == (64, 65)


def test_exit_while_daemon_threads_work(scales, interpreter_environment):
    script = """if True:
        import dverg, sys, threading
        symbolizer, started = dverg.Symbolizer(dverg.Module(sys.argv[1])), threading.Semaphore(0)
        def work():
            while True:
                symbolizer.symbolize(range(100))
                started.release()
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
            started.acquire()
    """
    assert run(sys.executable, "-c", script, scales, env=interpreter_environment).stderr == ""


def test_wrong_and_unfinished_objects_raise(shop):
    with pytest.raises(AttributeError):
        dverg.Module.__new__(dverg.Module).info()
    with pytest.raises(ValueError):
        dverg.Variables(dverg.Module._of(dverg.Dictionary()._handle))
    with pytest.raises(TypeError):
        dverg.Variables(dverg.Dictionary())
    with pytest.raises(ValueError):
        len(dverg.Locations(None))


def test_everything_has_help():
    kinds = (property, classmethod, type(run))
    members = [member for each in CLASSES for name, member in vars(each).items()
               if not name.startswith("_") and isinstance(member, kinds)]
    assert len(members) > 80
    assert [each for each in CLASSES + members if not each.__doc__] == []


@pytest.mark.parametrize("call", [
    dverg.Symbolizer, dverg.Variables, dverg.Probes, dverg.Accesses, dverg.Dictionary.from_types,
    lambda path: dverg.AddressSpace.of_process(0, path),
    lambda path: dverg.AddressSpaceBuilder().map(0, 1, 0, path),
])
def test_a_path_in_place_of_an_object_is_a_type_error(call):
    with pytest.raises(TypeError, match=r"expected a dverg\.\w+, not str"):
        call("./server")
