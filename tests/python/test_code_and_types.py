"""Variables, probes, accesses and types, against what the source and the calling convention say."""

import pytest
from support.command import dverg as command

import dverg


@pytest.fixture
def module(shop):
    return dverg.Module(shop)


def address_of(module, name):
    return module.symbols_named(name)[0].address


def test_variables(module):
    variables = dverg.Variables(module)
    ring = address_of(module, "ring")
    [point] = variables.visible_at(ring)
    assert (point,) == variables.visible_at("ring")
    assert (point.address, point.function, point.line) == (ring, "ring", 5)
    assert [(each.kind, each.name, each.type, each.location) for each in point.variables] == [
        ("parameter", "till", "struct till *", "rdi"), ("parameter", "price", "long int", "rsi")]
    assert variables.find(ring, "till->total").location == "[rdi+8]"
    assert variables.find(ring, "absent") is None
    assert [each.name for each in variables.in_register(ring, 4)] == ["price"]
    [scope] = variables.scopes_at(ring)
    assert (scope.kind, scope.name, scope.ranges[0].begin) == ("function", "ring", ring)
    match = variables.at_data_address(address_of(module, "tills") + 24 + 9)
    assert match == dverg.DataMatch("tills", 33, "[1].total", "long int", 1)


def test_probes(module, shop):
    probes = dverg.Probes(module)
    found = probes.define("ring till->total")
    [definition] = found.definitions
    assert definition.text + "\n" == command("probe", shop, "ring till->total").stdout
    assert (definition.event, definition.address) == ("ring", address_of(module, "ring"))
    assert (found.is_served, found.site_count, probes.events_file) == (True, 1, "uprobe_events")
    with pytest.raises(dverg.Error) as raised:
        probes.define("rang")
    assert raised.value.code == "not_found"


def test_accesses(module):
    accesses = dverg.Accesses(module)
    ring = address_of(module, "ring")
    found, nowhere = accesses.at([ring, 1])
    [access] = found.accesses
    assert (access.kind, access.type, access.fields) == ("field", "struct till", ("total",))
    assert (access.offset, access.size, access.is_read, access.is_written) == (8, 8, True, True)
    assert (found.absence, nowhere.absence) == (None, "no_function")
    listing = dverg.FunctionAccesses("ring", ring, True, (access,))
    assert accesses.in_function("ring") == (listing,)
    assert listing in accesses.all()
    assert [each.accesses for each in accesses.of_field("till.total")] == [(access,)]
    assert accesses.spell(ring).startswith("add")


@pytest.mark.parametrize("format", ["dwarf", "ctf", "btf"])
def test_layouts(module, tmp_path, format):
    types = dverg.Types(module)
    if format != "dwarf":
        (tmp_path / "raw").write_bytes(getattr(types, f"to_{format}")().data)
        types = dverg.Types(tmp_path / "raw")
    assert types.format == format
    layout = types.layout("struct till")
    assert [(each.name, each.bit_offset, each.bit_size) for each in layout.members] == [
        ("flag", 0, 8), ("total", 64, 64), ("drawers", 128, 3), ("state", 160, 32)]
    assert (layout.size, layout.alignment) == (24, 8)
    assert layout.holes == (dverg.BitRange(8, 56), dverg.BitRange(131, 29))
    assert types.layout("enum state").enumerators == (dverg.Enumerator("CLOSED", -1),
                                                      dverg.Enumerator("OPEN", 4))
    [waste] = types.waste()
    assert (waste.hole_bits, waste.reordered_size) == (85, 16)
    assert types.reorder("till").smaller.size == 16
    assert types.summary(waste.type_id) == dverg.TypeSummary("struct", "till", "struct till", 24)
    assert b"struct till {" in types.to_c().data
    with pytest.raises(dverg.Error, match="near it: .*till"):
        types.layout("tell")
    with pytest.raises(dverg.Error):
        types.layout(types.ids.stop)


def test_built_dictionary_has_the_compilers_layout(module, tmp_path):
    built = dverg.Dictionary()
    state = built.add_enum("state")
    built.add_enumerator(state, "CLOSED", -1)
    till = built.add_struct("till")
    built.add_member(till, "flag", built.add_integer("char", 1, signed=True, char=True))
    built.add_member(till, "total", built.add_integer("long int", 8, signed=True))
    built.add_member(till, "drawers", built.add_integer("unsigned int", 4), bit_size=3)
    built.add_member(till, "state", state)
    built.add_variable("tills", built.add_array(till, 4))
    built.write(tmp_path / "built", big_endian=True, compress_from=0)

    def members(dictionary):
        return [(each.name, dictionary.spell(each.type), each.bit_offset, each.bit_size)
                for each in dictionary.members(dictionary.find("struct till"))]

    read = dverg.Dictionary.open(tmp_path / "built")
    assert members(read) == members(dverg.Dictionary.from_types(dverg.Types(module)))
    assert read.array(read.find_variable("tills")) == dverg.ArrayInfo(till, 4, 0)
    assert (read.size(till), read.alignment(till), read.kind(till)) == (24, 8, "struct")
    assert read.enumerators(state) == (dverg.Enumerator("CLOSED", -1),)
    assert read.integer_encoding(read.find("char")) == dverg.IntegerEncoding(1, True, True, False,
                                                                             8, 0)


def test_derived_types_and_children():
    parent = dverg.Dictionary(pointer_size=4)
    real = parent.add_typedef("real", parent.add_float("double", 8, "double"))
    child = parent.child()
    node = child.add_pointer(child.add_const(child.add_forward("union", "node")))
    function = child.add_function(real, [node], variadic=True)
    child.add_function_symbol("weigh", function)
    read = dverg.Dictionary.from_bytes(child.to_bytes(), parent=parent)
    del parent, child
    assert read.spell(read.find_symbol("weigh")) == "real (const union node *, ...)"
    assert read.function(function) == dverg.FunctionInfo(real, (node,), True)
    assert read.symbols() == (dverg.TypedSymbol("weigh", function, "function"),)
    assert (read.size(node), read.float_format(read.resolve(real))) == (4, "double")
    other = dverg.Dictionary(pointer_size=4)
    assert other.spell(other.copy_type(read, node)) == "const union node *"


def test_refusals_and_rollback():
    dictionary = dverg.Dictionary()
    record = dictionary.add_struct("once")
    snapshot = dictionary.snapshot()
    dictionary.add_struct("once", hidden=True)
    for refusal, call in (("duplicate_type", lambda: dictionary.add_struct("once")),
                          ("bad_id", lambda: dictionary.add_pointer(99)),
                          ("not_tag", lambda: dictionary.add_forward("class", "x")),
                          ("stale_snapshot", lambda: dictionary.rollback((12345, 9)))):
        with pytest.raises(dverg.DictionaryError) as raised:
            call()
        assert raised.value.refusal == refusal
    with pytest.raises(OverflowError):
        dictionary.kind(2**32 + record)
    dictionary.rollback(snapshot)
    assert dictionary.types() == (record,)
