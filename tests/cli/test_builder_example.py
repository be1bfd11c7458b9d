"""The example of docs/builder.md."""

from pathlib import Path

from support.command import BUILD, run

ROOT = Path(__file__).resolve().parents[2]


def test_the_page_shows_the_example_and_what_it_prints(tmp_path):
    page = (ROOT / "docs/builder.md").read_text()
    assert f"```cpp\n{(ROOT / 'examples/build_dictionary.cc').read_text()}```" in page
    assert f"```\n{run(BUILD / 'bin/build_dictionary', cwd=tmp_path).stdout}```" in page


def test_objdump_reads_what_it_writes(tmp_path):
    run(BUILD / "bin/build_dictionary", cwd=tmp_path)
    run("objcopy", "--add-section", ".ctf=node.ctf", "/bin/true", "host", cwd=tmp_path)
    dump = run("objdump", "--ctf", "host", cwd=tmp_path).stdout
    assert "struct node (size 0x10)" in dump
    assert "[0x42] depth" in dump
