"""Fixtures shared by the tests of the dverg command."""

import signal

import pytest

pytest.register_assert_rewrite("support")

from support.workshop import Workshop  # noqa: E402

# A shell's background job ignores Ctrl-C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path, monkeypatch):
    """Keeps the user's caches, servers and locale out of every test."""
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LC_ALL", "C")
    for name in ("XDG_CACHE_HOME", "DEBUGINFOD_URLS", "DEBUGINFOD_CACHE_PATH", "PERF_BUILDID_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def workshop(tmp_path):
    return Workshop(tmp_path / "work")


@pytest.fixture
def scales(workshop):
    """The C program of two units, from gcc -O2."""
    return workshop.scales()
