"""The man pages as man shows them, and the completion as bash performs it."""

import re

import pytest

from support.command import BUILD, dverg, run

PAGES = BUILD / "share/man/man1"
COMPLETION = BUILD / "share/bash-completion/completions/dverg"
# Debian's bash loads a command's completion through this, at the first tab.
LOADER = "/usr/share/bash-completion/bash_completion"


def commands():
    listed = dverg("--help").stdout.partition("Commands:\n")[2]
    return re.findall(r"^  (\S+)", listed, re.M)


def shown(page):
    result = run("man", "--warnings=w", "--local-file", PAGES / f"{page}.1",
                 env={"LC_ALL": "C.UTF-8", "MANWIDTH": "80", "MANPAGER": "cat"})
    assert result.stderr == ""
    return " ".join(result.stdout.split())


def test_every_command_has_a_page():
    names = [f"dverg-{command}" for command in commands()]
    assert sorted(page.stem for page in PAGES.iterdir()) == sorted(["dverg", *names])
    overview = shown("dverg")
    assert [name for name in names if f"{name}(1)" not in overview] == []


def test_pages_say_all_that_the_help_says():
    for command in commands():
        page = shown(f"dverg-{command}")
        text = re.sub(r"^(Examples|Usage|Options):|  # ", "  ", dverg(command, "--help").stdout,
                      flags=re.M)
        assert [part for part in re.split(r"\s\s+|\n", text) if part not in page] == []


@pytest.fixture
def complete(tmp_path):
    """Types each line into an interactive bash, and returns the words once all matches are in."""
    folder = tmp_path / "files"
    (folder / "sub").mkdir(parents=True)
    for name in ("some file", "spin"):
        (folder / name).touch()

    def type_lines(*lines, setup=f"source '{COMPLETION}'"):
        insert_matches = "\x1b*"
        script = f"{setup}\ndverg() {{ printf '%s|' \"$@\"; echo; }}\n"
        script += "".join(f"dverg {line}{insert_matches}\n" for line in lines)
        result = run("bash", "--norc", "--noprofile", "-i", stdin=script, cwd=folder,
                     env={"INPUTRC": "/dev/null", "TERM": "dumb", "XDG_DATA_DIRS": BUILD / "share"})
        assert "bash: _dverg" not in result.stderr and "bash: comp" not in result.stderr
        return [answer.split("|")[:-1] for answer in result.stdout.splitlines()]

    return type_lines


def test_completes_commands_and_all_their_options(complete):
    names = commands()
    first, *options = complete("", *(f"{name} --" for name in names))
    assert sorted(first) == sorted([*names, "help"])
    for name, words in zip(names, options, strict=True):
        listed = re.findall(r"^  (?:-.,|   ) (--[\w-]+)", dverg(name, "--help").stdout, re.M)
        assert sorted(words[1:]) == sorted(listed)


def test_completes_values_and_files(complete):
    expected = {
        "sym": "symbolize",
        "--v": "--version",
        "help sta": "help|stacks",
        "stacks --format ": "stacks|--format|folded|json|pprof|text",
        "stacks -f p": "stacks|-f|pprof",
        "stacks --format=f": "stacks|--format=folded",
        "stacks --format=text sp": "stacks|--format=text|spin",
        "types --byte-order=": "types|--byte-order=big|little",
        "addr2line --demangle=r": "addr2line|--demangle=rust",
        "addr2line --demangle sp": "addr2line|--demangle|spin",
        "symbolize s": "symbolize|some file|spin|sub",
        "symbolize -o so": "symbolize|-o|some file",
        "symbolize --debug-file=sp": "symbolize|--debug-file=spin",
        "symbolize --debug-dir s": "symbolize|--debug-dir|sub",
        "symbolize --threads s": "symbolize|--threads|s",
        "dump --unit main.c sp": "dump|--unit|main.c|spin",
        "dump spin e": "dump|spin|entries",
        "profile -- sha384s": "profile|--|sha384sum",
        "profile -- ./sp": "profile|--|./spin",
        "profile -- cat --format sp": "profile|--|cat|--format|spin",
        "profile -- cat --js": "profile|--|cat|--js",
        "nonsense --j": "nonsense|--j",
    }
    assert dict(zip(expected, map("|".join, complete(*expected)))) == expected


def test_bash_completion_loads_it_on_demand(complete):
    assert complete("stacks --format fo", setup=f"source {LOADER}") == [
        ["stacks", "--format", "folded"]]
