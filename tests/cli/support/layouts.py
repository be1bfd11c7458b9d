"""Asks `dverg layout`, and puts its answers in a form that is easy to compare."""

from support.command import dverg, json_lines


def ask(binary, *arguments, **options):
    return json_lines(dverg("layout", "--json", binary, *arguments, **options))


def by_name(binary, *arguments):
    answers = ask(binary, *arguments)
    named = {answer["name"]: answer for answer in answers}
    assert len(named) == len(answers)
    return named


def places(layout, prefix=""):
    """{path: (bit offset, bit size)}, where a base's path is "(base NAME)"."""
    result = {}
    for member in layout["members"]:
        place = member["bit_offset"], member["bit_size"]
        if member["role"] == "base":
            result[f"{prefix}(base {member['type'].removeprefix('struct ')})"] = place
        elif member["name"]:
            result[prefix + member["name"]] = place
        if "members" in member:
            result |= places(member, f"{prefix}{member['name']}." if member["name"] else prefix)
    return result


def ranges(layout, key="holes"):
    return [(each["bit_offset"], each["bit_size"]) for each in layout.get(key, [])]


def changes(old, new, *arguments):
    """{type: "added" | "removed" | {member, enumerator or subject: (old, new)}}"""
    result = dverg("layout", "--json", "--diff", old, new, *arguments, status=None)
    assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
    return {change["name"]: {each["name"] or each["subject"]: (each["old"], each["new"])
                             for each in change["differences"]} or change["change"]
            for change in json_lines(result)}


def build(workshop, source, compiler="gcc -g", name="program"):
    """Compiles C or C++ text to a library that has all its types."""
    path = workshop / f"{name}.{'cc' if '++' in compiler else 'c'}"
    path.write_text(source)
    flags = " -std=c++20" if "++" in compiler else ""
    flags += " -fuse-ld=lld" if "clang" in compiler else ""
    flags += " -w -shared -fPIC -nostdlib -fno-eliminate-unused-debug-types"
    return workshop.compile(f"{compiler}{flags} {path.name}", name)
