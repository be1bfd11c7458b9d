#include "support/dictionaries.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;

TEST(Dictionary, KeepsTheFirstMembersOffset) {
  Basic types;
  const TypeId id = types.add_struct("s");
  types.add_member(id, "a", types.int_type, 64);
  EXPECT_THAT(types.members(id), ElementsAre(MemberInfo{"a", types.int_type, 64}));
  EXPECT_EQ(types.size(id), 12);
}

TEST(Dictionary, PadsTheTailAndPacksBitFields) {
  Basic types;
  const TypeId id = types.add_struct_of("s", {{"a", types.long_type}, {"b", types.char_type}});
  EXPECT_EQ(types.size(id), 16);
  types.add_bit_field(id, "c", types.int_type, 3);
  types.add_member(id, "d", types.add_slice(types.int_type, 5));
  EXPECT_EQ(types.find_member(id, "c"), (MemberInfo{"c", types.int_type, 72, 3}));
  EXPECT_EQ(types.find_member(id, "d"), (MemberInfo{"d", types.int_type, 75, 5}));
  EXPECT_EQ(types.size(id), 16);
}

TEST(Dictionary, NeverChangesAStatedSize) {
  Basic types;
  const TypeId roomy = types.add_struct("roomy", 64);
  types.add_member(roomy, "a", types.char_type);
  EXPECT_EQ(types.size(roomy), 64);
  const TypeId packed = types.add_struct("packed", 8);
  types.add_bit_field(packed, "a", types.long_type, 24, 40);
  EXPECT_EQ(types.size(packed), 8);
  EXPECT_REFUSED(types, outside, add_bit_field(packed, "b", types.int_type, 1));
}

TEST(Dictionary, InfersPackingFromOffsets) {
  Basic types;
  const TypeId id = types.add_struct_of("s", {{"a", types.char_type}});
  types.add_member(id, "b", types.int_type, 8);
  EXPECT_EQ(types.size(id), 5);
  EXPECT_EQ(types.alignment(id), 1);
}

TEST(Dictionary, LaysOutStructsBeyondFourGigabytes) {
  Basic types;
  const TypeId id = types.add_struct_of(
      "s", {{"a", types.add_array({types.long_type, 1U << 30})}, {"b", types.char_type}});
  const Dictionary read = Dictionary::from_bytes(types.to_bytes());
  EXPECT_EQ(read.find_member(id, "b")->bit_offset, 1UL << 36);
  EXPECT_EQ(read.size(id), (1UL << 33) + 8);
}

TEST(Dictionary, KeepsAnEnumsSizeAndCutsNoValue) {
  Basic types;
  const TypeId small = types.add_enum("small", 1);
  const TypeId large = types.add_enum("large", 8);
  types.add_enumerator(small, "low", -128);
  types.add_enumerator(small, "high", 255);
  EXPECT_REFUSED(types, value_overflow, add_enumerator(small, "over", 256));
  EXPECT_REFUSED(types, value_overflow, add_enumerator(large, "over", 1L << 31));
  const Dictionary read = Dictionary::from_bytes(types.to_bytes());
  EXPECT_EQ(read.size(small), 1);
  EXPECT_EQ(read.size(large), 8);
  EXPECT_THAT(read.enumerators(small),
              ElementsAre(EnumeratorInfo{"low", -128}, EnumeratorInfo{"high", 255}));
  EXPECT_EQ(read.find_enumerator(small, "high"), 255);
  EXPECT_EQ(read.find_enumerator(small, "over"), std::nullopt);
}

TEST(Dictionary, AlignsByAllMembersAndDoesNotOverlapAnEnum) {
  Basic types;
  const TypeId id = types.add_struct_of(
      "s", {{"a", types.add_enum("e")}, {"b", types.char_type}, {"c", types.long_type}});
  EXPECT_EQ(types.find_member(id, "b")->bit_offset, 32);
  EXPECT_EQ(types.alignment(id), 8);
}

TEST(Dictionary, HasOneRootOfEachName) {
  Basic types;
  const TypeId root = types.add_struct("s");
  EXPECT_REFUSED(types, duplicate_type, add_struct("s"));
  EXPECT_REFUSED(types, duplicate_type, add_typedef("int", root));
  types.add_struct("s", {}, Visibility::hidden);
  types.add_struct("unseen", {}, Visibility::hidden);
  EXPECT_EQ(types.find("struct s"), root);
  EXPECT_EQ(types.find("struct unseen"), std::nullopt);
  EXPECT_NE(types.add_union("s"), root);
}

TEST(Dictionary, PromotesAForwardInPlace) {
  Basic types;
  const TypeId id = types.add_forward(TypeKind::union_, "u");
  EXPECT_EQ(types.add_forward(TypeKind::union_, "u"), id);
  EXPECT_EQ(types.find("u"), std::nullopt);
  EXPECT_EQ(types.forwarded_kind(id), TypeKind::union_);
  EXPECT_EQ(types.size(id), std::nullopt);
  EXPECT_EQ(types.add_union("u"), id);
  EXPECT_EQ(types.kind(id), TypeKind::union_);
  EXPECT_EQ(types.add_forward(TypeKind::union_, "u"), id);
}

TEST(Dictionary, RollbackUndoesChangesToOlderTypes) {
  Basic types;
  const TypeId record = types.add_struct_of("s", {{"a", types.char_type}});
  const TypeId colour = types.add_enum("colour");
  const TypeId array = types.add_array({types.int_type, 2});
  types.add_forward(TypeKind::struct_, "later");
  const std::string before = types.to_bytes();
  const Snapshot snapshot = types.snapshot();
  types.add_member(record, "b", types.long_type);
  types.add_enumerator(colour, "red", 1);
  types.set_array(array, {types.char_type, 9});
  types.add_struct_of("later", {{"held", record}});
  types.set_unit_name("unit.c");
  types.rollback(snapshot);
  EXPECT_TRUE(types.to_bytes() == before);
  types.add_member(record, "b", types.char_type);
  EXPECT_EQ(types.size(record), 2);
}

TEST(Dictionary, DiscardDropsVariablesAndCommitEndsSnapshots) {
  Basic types;
  const Snapshot early = types.snapshot();
  types.add_variable("kept", types.int_type);
  types.commit();
  types.add_variable("dropped", types.int_type);
  types.discard();
  EXPECT_THAT(types.symbols(), ElementsAre(TypedSymbol{"kept", types.int_type}));
  EXPECT_EQ(types.find_variable("dropped"), std::nullopt);
  EXPECT_REFUSED(types, stale_snapshot, rollback(early));
  EXPECT_REFUSED(types, stale_snapshot, rollback(Basic().snapshot()));
}

TEST(Dictionary, TakesBitsOfTypedefsAndOfTheParentsTypes) {
  Basic parent;
  const TypeId alias = parent.add_typedef("word", parent.int_type);
  Dictionary child = Dictionary::child_of(parent);
  const TypeId id = child.add_struct("s");
  child.add_bit_field(id, "a", alias, 3);
  EXPECT_THAT(child.members(id), ElementsAre(MemberInfo{"a", alias, 0, 3}));
  EXPECT_EQ(child.integer_encoding(child.add_slice(alias, 2, 1)),
            (IntegerEncoding{.size = 4, .is_signed = true, .bit_size = 2, .bit_offset = 1}));
  EXPECT_REFUSED(child, bad_id, add_bit_field(id, "b", 999, 3));
  EXPECT_REFUSED(child, duplicate_member, add_bit_field(id, "a", alias, 3));
}

TEST(Dictionary, ChildSeesItsParentButCannotChangeIt) {
  Basic parent;
  const TypeId shared = parent.add_struct("s");
  {
    Dictionary child = Dictionary::child_of(parent);
    EXPECT_EQ(child.find("struct s"), shared);
    const TypeId pointer = child.add_pointer(shared);
    EXPECT_EQ(pointer, 0x8000'0001);
    EXPECT_EQ(child.pointer_to(shared), pointer);
    EXPECT_EQ(child.find("struct s*"), pointer);
    EXPECT_EQ(parent.pointer_to(shared), std::nullopt);
    EXPECT_REFUSED(child, in_parent, add_member(shared, "a", parent.int_type));
    EXPECT_REFUSED(child, parent_is_child, child_of(child));
    EXPECT_REFUSED(parent, bad_id, add_const(pointer));
    EXPECT_REFUSED(parent, has_children, discard());
    EXPECT_REFUSED(parent, not_child, set_parent_name("other"));
    const TypeId own = child.add_struct("s");
    EXPECT_EQ(child.find("struct s"), own);
  }
  parent.discard();
  EXPECT_TRUE(parent.types().empty());
}

TEST(Dictionary, RefusesBadTypes) {
  Basic types;
  const TypeId array = types.add_array({types.int_type, 2});
  const TypeId pointer = types.add_pointer(array);
  const TypeId forward = types.add_forward(TypeKind::struct_, "f");
  const TypeId function = types.add_function({types.add_void()});
  EXPECT_REFUSED(types, bad_encoding, add_integer("none", {}));
  EXPECT_REFUSED(types, bad_encoding, add_integer("wide", {.size = 4, .bit_size = 0x10008}));
  EXPECT_REFUSED(types, bad_encoding, add_float("odd", 4, FloatFormat::none));
  EXPECT_REFUSED(types, bad_encoding, add_enum("odd", 3));
  EXPECT_REFUSED(types, no_name, add_typedef("", array));
  EXPECT_REFUSED(types, bad_name, add_struct(std::string_view("a\0b", 3)));
  EXPECT_REFUSED(types, not_tag, add_forward(TypeKind::integer, "i"));
  EXPECT_REFUSED(types, not_scalar, add_slice(pointer, 1));
  EXPECT_REFUSED(types, slice_overflow, add_slice(types.int_type, 30, 3));
  EXPECT_REFUSED(types, not_object, add_array({function, 1}));
  EXPECT_REFUSED(types, incomplete, add_array({types.int_type, 1, forward}));
  EXPECT_REFUSED(types, too_large, add_array({types.char_type, 1UL << 32}));
  EXPECT_REFUSED(types, bad_id, set_array(array, {999, 1}));
  EXPECT_REFUSED(types, cycle, set_array(array, {pointer, 1}));
  EXPECT_REFUSED(types, not_array, set_array(pointer, {types.int_type, 1}));
  EXPECT_REFUSED(types, bad_id, add_function({types.int_type, {999, no_type}}));
  EXPECT_REFUSED(types, no_name, add_variable("", array));
  EXPECT_REFUSED(types, not_function, add_function_symbol("f", array));
  EXPECT_REFUSED(types, not_object, add_data_symbol("f", function));
  types.add_function_symbol("f", function);
  EXPECT_REFUSED(types, duplicate_symbol, add_data_symbol("f", array));
}

TEST(Dictionary, RefusesBadMembers) {
  Basic types;
  const TypeId inner = types.add_struct_of("inner", {{"a", types.int_type}});
  const TypeId outer = types.add_struct_of("outer", {{"a", inner}});
  const TypeId forward = types.add_forward(TypeKind::struct_, "f");
  const TypeId colour = types.add_enum("colour");
  types.add_enumerator(colour, "red", 0);
  EXPECT_REFUSED(types, in_use, add_member(inner, "b", types.int_type));
  EXPECT_REFUSED(types, cycle, add_member(outer, "b", outer));
  EXPECT_REFUSED(types, incomplete, add_member(outer, "b", forward));
  EXPECT_REFUSED(types, misplaced, add_member(outer, "b", types.int_type, 33));
  EXPECT_REFUSED(types, too_large, add_member(outer, "b", types.int_type, ~0UL - 7));
  EXPECT_REFUSED(types, slice_overflow, add_bit_field(outer, "b", types.int_type, 0));
  EXPECT_REFUSED(types, not_record, add_member(forward, "b", types.int_type));
  EXPECT_REFUSED(types, not_enum, add_enumerator(outer, "red", 1));
  EXPECT_REFUSED(types, duplicate_enumerator, add_enumerator(colour, "red", 1));

  // With sizes and offsets stated, structs may be filled from the outside in.
  const TypeId first = types.add_struct("first", 4);
  const TypeId second = types.add_struct("second", 4);
  types.add_member(first, "a", second, 0);
  EXPECT_REFUSED(types, cycle, add_member(second, "a", first, 0));
  types.add_member(second, "a", types.int_type, 0);
  EXPECT_EQ(types.alignment(first), 4);
}

TEST(Dictionary, GrowsLargeStructsInTurn) {
  Basic types;
  const std::array records{types.add_struct("a"), types.add_struct("b"), types.add_struct("c")};
  for (int index = 0; index < 20'000; ++index) {
    for (const TypeId id : records) types.add_member(id, std::to_string(index), types.int_type);
  }
  for (const TypeId id : records) EXPECT_EQ(types.find_member(id, "12345")->bit_offset, 32 * 12345);
  EXPECT_REFUSED(types, duplicate_member, add_member(records[1], "19999", types.int_type));
}

TEST(Dictionary, FindsCNames) {
  Basic types;
  const TypeId node = types.add_struct("node");
  types.add_pointer(node);
  const TypeId twice = types.add_pointer(types.add_pointer(node));
  const TypeId text = types.add_pointer(types.add_volatile(types.add_const(types.char_type)));
  const TypeId fixed = types.add_const(text);
  const TypeId size = types.add_integer("long unsigned int", {.size = 8});
  const TypeId alias = types.add_typedef("size_t", size);
  const TypeId size_pointer = types.add_pointer(size);
  const TypeId vector = types.add_struct("vector<const int *, 2>");
  EXPECT_EQ(types.find(" struct\tnode* * \r\n"), twice);
  EXPECT_EQ(types.find("volatile char const*"), text);
  EXPECT_EQ(types.find("const volatile char *const"), fixed);
  EXPECT_EQ(types.find("unsigned  long"), size);
  EXPECT_EQ(types.find("signed long"), types.long_type);
  EXPECT_EQ(types.find("size_t *"), size_pointer);
  EXPECT_EQ(types.pointer_to(alias), size_pointer);
  EXPECT_EQ(types.resolve(types.add_const(alias)), size);
  EXPECT_EQ(types.find("struct vector<const int *, 2>"), vector);
  for (const char* absent : {"", "*", "const", "struct", "node", "union node", "const char *",
                             "unsigned", "signed char", "struct node * x", "long long"}) {
    EXPECT_EQ(types.find(absent), std::nullopt) << absent;
  }
}

TEST(Dictionary, FindsMembersWithinUnnamedOnes) {
  Basic types;
  const TypeId inner = types.add_struct_of("", {{"x", types.int_type}, {"y", types.int_type}});
  const TypeId either = types.add_union();
  types.add_member(either, "", inner);
  const TypeId outer = types.add_struct_of("s", {{"a", types.long_type}, {"", either}});
  EXPECT_EQ(types.find_member(outer, "y"), (MemberInfo{"y", types.int_type, 96}));
  EXPECT_EQ(types.find_member(outer, ""), std::nullopt);
}

TEST(Dictionary, RefusesNamesThatClashThroughUnnamedMembers) {
  Basic types;
  const TypeId inner = types.add_struct_of("", {{"x", types.int_type}});
  const TypeId middle = types.add_struct_of("", {{"", inner}});
  const TypeId outer = types.add_struct_of("s", {{"a", types.int_type}});
  const Snapshot before = types.snapshot();
  types.add_member(outer, "", middle);
  EXPECT_REFUSED(types, duplicate_member, add_member(outer, "x", types.int_type));
  EXPECT_REFUSED(types, duplicate_member, add_member(outer, "", inner));
  types.add_member(outer, "named", inner);
  types.rollback(before);
  types.add_member(outer, "x", types.int_type);
  EXPECT_REFUSED(types, duplicate_member, add_member(outer, "", middle));

  // Filled from the outside in.
  const TypeId first = types.add_struct("first", 12);
  const TypeId second = types.add_struct("second", 8);
  types.add_member(first, "a", types.int_type, 0);
  const Snapshot apart = types.snapshot();
  types.add_member(first, "", second, 32);
  EXPECT_REFUSED(types, duplicate_member, add_member(second, "a", types.int_type, 0));
  types.add_member(second, "b", types.int_type, 0);
  EXPECT_REFUSED(types, duplicate_member, add_member(first, "b", types.int_type, 64));
  types.rollback(apart);
  types.add_member(second, "a", types.int_type, 0);
}

TEST(Dictionary, UnknownLastParameterIsNotVariadic) {
  Basic types;
  const TypeId id = types.add_function({types.int_type, {no_type}});
  const Dictionary read = Dictionary::from_bytes(types.to_bytes());
  EXPECT_FALSE(read.function(id).is_variadic);
  EXPECT_EQ(read.kind(read.function(id).parameters.at(0)), TypeKind::unknown);
}

}  // namespace
}  // namespace dverg::test
