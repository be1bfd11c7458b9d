"""tests/cli/test_python.py runs these in an interpreter of their own, which can import dverg."""

import dataclasses
import functools
import os
import types
import typing

import pytest
from support import scenes
from support.workshop import Workshop

from dverg import _core

# A sanitizer's runtime is for the interpreter, not for the programs that it starts.
PRELOAD = os.environ.pop("LD_PRELOAD", "")

hints_of = functools.cache(typing.get_type_hints)


def fits(value, hint):
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, part) for part in parts)
    if origin is typing.Literal:
        return value in parts
    if origin is tuple:
        return isinstance(value, tuple) and all(fits(each, parts[0]) for each in value)
    return isinstance(value, origin or hint)


def check_fields(value):
    if isinstance(value, tuple):
        for each in value[::1 + len(value) // 8]:  # of a long one, a sample
            check_fields(each)
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            content = getattr(value, field.name)
            assert fits(content, hints_of(type(value))[field.name]), (field.name, value)
            check_fields(content)
    return value


@pytest.fixture(autouse=True)
def results_fit_their_annotations(monkeypatch):
    """The extension fills the fields of results, so no type checker can see that."""
    for name, function in vars(_core).items():
        if callable(function):
            monkeypatch.setattr(_core, name, lambda *given, f=function: check_fields(f(*given)))


@pytest.fixture
def interpreter_environment():
    return {"LD_PRELOAD": PRELOAD}


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("python") / "work")


@pytest.fixture(scope="session")
def scales(workshop):
    return workshop.scales("gcc -O2 -g -no-pie")


@pytest.fixture(scope="session")
def scenery(workshop):
    return workshop.compile(scenes.X86_64, "scenery")


@pytest.fixture(scope="session")
def shop(workshop):
    (workshop / "shop.c").write_text("""
        enum state { CLOSED = -1, OPEN = 4 };
        struct till { char flag; long total; unsigned drawers : 3; enum state state; };
        struct till tills[4];
        __attribute__((noipa)) void ring(struct till* till, long price) { till->total += price; }
        int main(int argc, char** argv) { ring(&tills[1], argc); }
    """)
    return workshop.compile("gcc -O2 -g shop.c", "shop")
