"""docs/limits.md against the headers, whose values the compiler gives."""

import re

from support.library import ROOT

UNITS = {"": 1, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}


def test_the_page_has_every_limit_with_its_value(workshop):
    headers = sorted((ROOT / "src").rglob("limits.h"))
    names = [name for header in headers
             for name in re.findall(r"^inline constexpr [\w: ]+ (\w+) =", header.read_text(), re.M)]
    (workshop / "limits.cc").write_text(
        "#include <cstdio>\n" + "".join(f'#include "{header}"\n' for header in headers)
        + "int main() {"
        + "".join(f'std::printf("%llu\\n", 0ULL + dverg::limits::{name});' for name in names) + "}")
    values = workshop.run(str(workshop.compile("g++ -std=c++20 limits.cc"))).stdout.split()

    rows = re.findall(r"^\| `(\w+)` \| ([\d,]+) ?(\w*) \|", (ROOT / "docs/limits.md").read_text(),
                      re.M)
    assert names
    assert sorted((name, int(number.replace(",", "")) * UNITS[unit])
                  for name, number, unit in rows) == sorted(zip(names, map(int, values)))
