#include "support/dictionaries.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;

TypeId add_list(Basic& types, std::string_view name, Visibility visibility, TypeId value) {
  const TypeId id = types.add_struct(name, {}, visibility);
  types.add_member(id, "next", types.add_pointer(id));
  types.add_member(id, "value", value);
  return id;
}

TEST(DictionaryCopy, KeepsParametersAndTheVariadicMark) {
  Basic from;
  Dictionary to(lp64);
  const TypeId id = from.add_function({from.add_void(), {from.int_type, from.char_type}, true});
  EXPECT_EQ(to.spell(to.copy(from, id)), "void (int, char, ...)");
}

TEST(DictionaryCopy, KeepsAUnionAndItsUnrepresentableMembers) {
  Basic from;
  Dictionary to(lp64);
  const TypeId id = from.add_union("u", 16);
  from.add_member(id, "vector", from.add_unknown("v4"), 0);
  from.add_member(id, "other", no_type, 0);
  const TypeId copied = to.copy(from, id);
  EXPECT_EQ(to.find("union u"), copied);
  EXPECT_THAT(to.members(copied),
              ElementsAre(MemberInfo{"vector", *to.find("v4")}, MemberInfo{"other", no_type}));
}

TEST(DictionaryCopy, RepeatedCopiesAddNothing) {
  Dictionary to(lp64);
  std::string first;
  for (int round = 0; round < 3; ++round) {
    Basic from;
    add_list(from, "list", Visibility::root, from.add_array({from.int_type, 3}));
    add_list(from, "list", Visibility::hidden, from.add_slice(from.int_type, 3));
    add_list(from, "", Visibility::root, from.add_pointer(from.add_function({from.int_type})));
    from.add_enumerator(from.add_enum(), "one", 1);
    for (int again = 0; again < 2; ++again) {
      for (const TypeId id : from.types()) EXPECT_EQ(to.spell(to.copy(from, id)), from.spell(id));
    }
    EXPECT_EQ(to.types().size(), from.types().size());
    if (round == 0) first = to.to_bytes();
    EXPECT_TRUE(to.to_bytes() == first);
    if (round == 1) to = Dictionary::from_bytes(first);
  }
}

TEST(DictionaryCopy, CyclesCloseOnTheCopy) {
  Basic from;
  Dictionary to(lp64);
  const TypeId id = add_list(from, "", Visibility::root, from.int_type);
  const TypeId pointer = to.copy(from, *from.pointer_to(id));
  EXPECT_EQ(to.find_member(*to.target(pointer), "next")->type, pointer);
}

TEST(DictionaryCopy, ForwardsMeetDefinitionsInEitherOrder) {
  Basic declared;
  Basic defined;
  const auto add_user = [](Basic& types, TypeId used) {
    return types.add_struct_of("user", {{"used", types.add_pointer(used)}});
  };
  const TypeId forward = declared.add_forward(TypeKind::struct_, "s");
  const TypeId definition = defined.add_struct_of("s", {{"a", defined.int_type}});
  const TypeId declared_user = add_user(declared, forward);
  const TypeId defined_user = add_user(defined, definition);
  EXPECT_EQ(defined.copy(declared, declared_user), defined_user);
  EXPECT_EQ(defined.copy(declared, forward), definition);
  EXPECT_EQ(declared.copy(defined, defined_user), declared_user);
  EXPECT_EQ(declared.size(forward), 4);
}

TEST(DictionaryCopy, ConflictsNameTheMember) {
  const auto conflict = [](const auto& build) {
    Basic from;
    Basic to;
    build(to, false);
    const TypeId id = from.add_struct_of("fresh", {{"p", from.add_pointer(build(from, true))}});
    std::string message = EXPECT_REFUSED(to, conflict, copy(from, id));
    EXPECT_EQ(EXPECT_REFUSED(to, conflict, copy(from, id)), message);
    return message;
  };
  EXPECT_EQ(conflict([](Basic& types, bool is_source) {
              return types.add_struct_of("s",
                                         {{"a", is_source ? types.float_type : types.int_type}});
            }),
            "`struct s` conflicts: member `a` is `float` in the source and `int` here");
  EXPECT_EQ(conflict([](Basic& types, bool is_source) {
              const TypeId id = types.add_union("u");
              types.add_member(id, "a", types.int_type);
              if (!is_source) types.add_member(id, "b", types.int_type);
              return id;
            }),
            "`union u` conflicts: member `b` is not in the source");
  EXPECT_EQ(conflict([](Basic& types, bool is_source) {
              const TypeId inner = types.add_struct({}, 8);
              types.add_member(inner, "x", types.int_type, is_source ? 32 : 0);
              return types.add_struct_of("s", {{"inner", inner}});
            }),
            "`struct s` conflicts: member `inner.x` is at bit 32 in the source and 0 here");
  EXPECT_EQ(conflict([](Basic& types, bool is_source) {
              const TypeId id = types.add_enum("e");
              types.add_enumerator(id, "one", is_source ? -1 : 1);
              return id;
            }),
            "`enum e` conflicts: member `one` is -1 in the source and 1 here");
  EXPECT_EQ(conflict([](Basic& types, bool is_source) {
              return types.add_typedef("word", is_source ? types.long_type : types.int_type);
            }),
            "`word` conflicts: it is `long int` in the source and `int` here");
  EXPECT_EQ(conflict([](Basic& types, bool is_source) {
              return types.add_integer("byte", {.size = 1, .is_signed = is_source});
            }),
            "`byte` conflicts: it has another kind, size or encoding of `byte`");
}

TEST(DictionaryCopy, NoticesChangesOnEitherSide) {
  Basic from;
  Basic to;
  const TypeId id = from.add_struct_of("s", {{"a", from.int_type}});
  const Snapshot empty = to.snapshot();
  to.copy(from, id);
  from.add_member(id, "b", from.int_type);
  EXPECT_REFUSED(to, conflict, copy(from, id));
  to.rollback(empty);
  EXPECT_EQ(to.size(to.copy(from, id)), 8);
  to.rollback(empty);
  to.add_enum("other");
  EXPECT_EQ(to.size(to.copy(from, id)), 8);
}

TEST(DictionaryCopy, SharesWhatAParentHas) {
  Basic parent;
  Dictionary first = Dictionary::child_of(parent);
  Dictionary second = Dictionary::child_of(parent);
  const TypeId id = first.add_pointer(parent.int_type);
  EXPECT_EQ(second.target(second.copy(first, id)), parent.int_type);
  Basic stranger;
  EXPECT_EQ(second.copy(stranger, stranger.long_type), parent.long_type);
  EXPECT_EQ(second.types().size(), 1);
  EXPECT_EQ(parent.spell(parent.copy(first, id)), "int *");
  EXPECT_EQ(first.copy(first, id), id);
  Dictionary narrow({.pointer_size = 4});
  EXPECT_REFUSED(narrow, model_mismatch, copy(parent, parent.int_type));
}

TEST(DictionaryCopy, ChainsOfAnyLengthNeedNoStack) {
  const auto add_chain = [](Basic& types) {
    TypeId id = types.int_type;
    for (int link = 0; link < 100'000; ++link) id = types.add_pointer(id);
    for (int link = 0; link < 50'000; ++link)
      id = types.add_pointer(types.add_struct_of("s" + std::to_string(link), {{"next", id}}));
    return id;
  };
  Basic from;
  Basic same;
  Basic to;
  const TypeId id = add_chain(from);
  to.copy(from, id);
  EXPECT_EQ(to.types().size(), from.types().size());
  const TypeId twin = add_chain(same);
  EXPECT_EQ(same.copy(from, id), twin);
  EXPECT_EQ(same.types().size(), from.types().size());
}

}  // namespace
}  // namespace dverg::test
