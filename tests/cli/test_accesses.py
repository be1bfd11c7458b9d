"""The ways to ask `dverg accesses`. What is true follows from the programs' source, and objdump."""

import re
from collections import Counter

import pytest

from support.command import dverg, json_lines, only_line, run
from support.workshop import Workshop

BUILDS = ["gcc -O2", "gcc -O2 -gdwarf-4 -no-pie", "gcc -O2 -gsplit-dwarf", "clang-22 -O2",
          "gcc -O2 -fno-pic -mcmodel=kernel -nostdlib -no-pie -r"]


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("ledger") / "work").compile("gcc -O2 -g ledger.c")


def ask(*arguments, **options):
    return json_lines(dverg("accesses", "--json", *arguments, **options))


def fields(rows):
    return [(row["type"], row["field"]) for row in rows if row["kind"] == "field"]


def users(binary, field, *flags):
    return {row["function"] for row in ask(binary, "--field", field, *flags)}


@pytest.mark.parametrize("compiler", BUILDS)
def test_functions_and_their_fields(workshop, compiler):
    binary = workshop.compile(f"{compiler} -g ledger.c")
    assert fields(ask(binary, "read_next_hits")) == [("struct account", "next"),
                                                     ("struct account", "stats.hits")]
    assert fields(ask(binary, "read_*_id")) == [("struct bank", "first.id")]
    assert fields(ask(binary, "read_any_value@ledger.c")) == [("struct account", "slots[].value")]
    assert fields(ask(binary, "only_inlined")) == [("struct bank", "first.stats.misses")]
    [counter] = ask(binary, "add")
    assert [counter[key] for key in ("kind", "variable", "read", "write")] == [
        "variable", "total", True, True]
    assert users(binary, "struct account.id") == {"read_id", "write_id", "read_held_id"}


def test_every_key(ledger):
    [wide] = ask(ledger, "write_wide")
    assert int(wide.pop("address"), 16) and wide.pop("line") and wide.pop("file")
    assert wide == {"kind": "field", "type": "struct account", "field": "stats.misses",
                    "offset": 24, "evidence": "debug_info", "fields": ["stats.misses", "next"],
                    "size": 16, "read": False, "write": True, "variable": None, "through": None,
                    "function": "write_wide", "instruction": "movups %xmm0, 0x18(%rdi)"}
    element = ask(ledger, "read_history")[-1]
    assert (element["type"], element["field"], element["through"]) == (
        "long int", None, "struct account.history")


def test_disassembly(ledger):
    text = dverg("accesses", ledger, "read_id", "caller", "only_inlined").stdout
    assert re.search(r"ledger.c:\d+  KEEP long read_id.*\n +0x\w+  mov \(%rdi\), %rax +"
                     r"read  8  struct account.id \[debug_info\]\n", text)
    whole, stretch = text.split("inlined into caller")
    assert "<add>" in whole and "struct bank.serial" in whole
    assert "first.stats.misses" in stretch and "serial" not in stretch


def test_addresses_are_answered_in_order(ledger):
    [load] = ask(ledger, "read_id")
    address = int(load["address"], 16)
    lines = [f"\ufeff{address + 1:x}, 0x7fffffff", "", " read_id+3 ", hex(address), "read_code+3"]
    rows = ask(ledger, stdin="\r\n".join(lines))
    assert [(row["kind"], row["evidence"]) for row in rows] == [
        ("unknown", "no_instruction"), ("unknown", "no_function"), ("stack", "address"),
        ("field", "debug_info"), ("unknown", "no_access")]
    assert rows[3] == load
    assert "no function is here" in dverg("accesses", ledger, "0").stdout


@pytest.mark.parametrize("field, expected", {
    "account_t->id": {"read_id", "write_id", "read_held_id"},
    "struct bank.first.id": {"read_held_id"},
    "account.stats": {"read_next_hits", "write_wide", "caller"},
    "account.next": {"read_next_hits", "write_wide"},
    "account.common.high": {"read_pair", "read_high"},
    "common.low": {"read_pair", "read_low"},
    "account.slots[].value": {"read_any_value", "read_third_value"},
    "account.slots[2]": {"read_any_value", "read_third_value", "read_third_key"},
    "account.slots[1].value": {"read_any_value"},
    "union either": {"read_real"},
    "common.common_state": set(),
}.items(), ids=lambda value: value if isinstance(value, str) else "")
def test_a_field_is_found_by_its_bytes(ledger, field, expected):
    assert users(ledger, field) == expected


def test_reads_and_writes(ledger):
    assert users(ledger, "account.id", "--writes") == {"write_id"}
    assert users(ledger, "account.id", "--reads") == {"read_id", "read_held_id"}


@pytest.mark.parametrize("compiler", ["g++ -O2 -fno-ipa-sra", "clang++-22 -O2"])
def test_bases_and_copies(workshop, compiler):
    for name in ("one", "two"):
        workshop.run(f"{compiler} -g -fPIC -c -DENTRY={name} ledger.cc -o {name}.o")
    binary = workshop.compile(f"{compiler} -shared one.o two.o")
    for field in ("shop::Priced.price", "Item<int>.price", "shop::Item<*>.price"):
        [row] = ask(binary, "--field", field)
        assert (row["function"], row["offset"]) == ("shop::Item<int>::cost() const", 8)
    assert fields(ask(binary, "Item::label")) == [("shop::Item<int>", "name")]


def test_all_is_what_objdump_sees_and_adds_up(ledger):
    rows = ask(ledger, "--all")
    ours = Counter(int(row["address"], 16) for row in rows)
    listing = run("objdump", "-d", "--no-show-raw-insn", ledger).stdout
    # The C runtime's helpers have neither a size nor unwind info.
    listing = re.sub(r"<(_init|\w*register_tm_clones|__do_global_dtors_aux)>:\n.*?\n\n", "",
                     listing, flags=re.DOTALL)
    assert ours == Counter(int(address, 16) for address, text
                           in re.findall(r"^ +(\w+):\t(.*\(%.*)", listing, re.MULTILINE)
                           if not re.search(r"lea|nop", text))
    assert [row["kind"] for row in rows if row["function"] == "bare"] == ["unknown"]
    assert ask(ledger, "bare")[0]["evidence"] == "untyped"

    [totals] = ask(ledger, "--summary")
    assert totals["accesses"] == len(rows) and totals["bare_scalars"] == 1
    assert Counter((row["kind"], row["evidence"]) for row in rows) == {
        (kind, evidence): count
        for kind, counts in totals["kinds"].items() for evidence, count in counts.items()}
    share = totals["typed"] / (totals["typed"] + totals["unknown"])
    assert f"Coverage: {share:.1%}" in dverg("accesses", ledger, "--all").stdout


def test_threads_do_not_change_the_output():
    library = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    one, several = (dverg("accesses", library, "--all", "--threads", n).stdout for n in (1, 3))
    same = one == several
    assert same and one.count("\n") > 10_000


@pytest.mark.parametrize("arguments, status, message", [
    (["read_idd"], 1, "did you mean 'read_id'"),
    (["read_idd+4"], 1, "did you mean 'read_id'"),
    (["--field", "struct acount.id"], 1, "did you mean 'account'"),
    (["--field", "account.comon_state"], 1, "did you mean 'struct account.common.common_state'"),
    (["--field", "account.hits"], 1, "did you mean 'struct account.stats.hits'"),
    (["--field", "account.slots[4]"], 1, "no field"),
    (["--field", "account.next->id"], 2, "cannot follow a pointer"),
    (["--field", "account.slots[x]"], 2, "an index is"),
    (["--field", "account.slots[1"], 2, "an index is"),
    (["--field", "account."], 2, "a name is missing"),
    (["0xzz"], 2, "not a hexadecimal number"),
    (["--all", "main"], 2, "take no FUNCTION"),
    (["--reads", "main"], 2, "need --all"),
])
def test_mistakes(ledger, arguments, status, message):
    result = dverg("accesses", ledger, *arguments, status=status)
    assert message in result.stderr and result.stdout == ""


def test_files_that_will_not_do(workshop, ledger):
    stripped, debug = workshop.split_debug_file(ledger)
    assert "--debug-file" in only_line(dverg("accesses", debug, "--all", status=2).stderr)
    assert ask(stripped, "--debug-file", debug, "--all") == ask(ledger, "--all")
    foreign = workshop.compile("clang-22 --target=aarch64-linux-gnu -g -c -DENTRY=f ledger.cc")
    assert "only in x86-64" in only_line(dverg("accesses", foreign, "--all", status=2).stderr)
