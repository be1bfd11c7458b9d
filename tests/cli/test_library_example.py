"""The example of docs/library.md."""

from support import marks
from support.command import BUILD, run
from support.library import ROOT


def test_the_page_shows_the_example():
    page = (ROOT / "docs/library.md").read_text()
    assert f"```cpp\n{(ROOT / 'examples/annotate.cc').read_text()}```" in page


def test_it_prints_the_chain_and_goes_on_after_a_missing_file(scales):
    questions = f"/no/such/file 0x10\n{scales} {marks.deepest_address(scales):#x}\n"
    result = run(BUILD / "bin/annotate", stdin=questions)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["clamp", "scale", "weigh"]
    assert result.stderr == "/no/such/file: No such file or directory\n"
