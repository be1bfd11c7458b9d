"""tests/cli/test_python.py runs these in an interpreter of their own, which can import dverg."""

import os

import pytest
from support import scenes
from support.workshop import Workshop

# A sanitizer's runtime is for the interpreter, not for the programs that it starts.
PRELOAD = os.environ.pop("LD_PRELOAD", "")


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
