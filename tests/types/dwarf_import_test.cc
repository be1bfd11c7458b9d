#include "types/dwarf_import.h"

#include <gmock/gmock.h>

#include "support/modules.h"
#include "support/type_graphs.h"
#include "types/spelling.h"

namespace dverg::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using types::Graph;

EntryTree record(const std::string& name, std::uint64_t size, const std::string& label = {}) {
  return entry(Tag::structure_type).name(name).number(At::byte_size, size).label(label);
}
EntryTree declared(const std::string& name, const std::string& label) {
  return entry(Tag::structure_type).name(name).flag(At::declaration).label(label);
}
EntryTree pointer(const std::string& target, const std::string& label, Form form = Form::ref4) {
  return entry(Tag::pointer_type).refer(At::type, target, form).label(label);
}
EntryTree member(const std::string& name, const std::string& type) {
  return entry(Tag::member)
      .name(name)
      .refer(At::type, type)
      .number(At::data_member_location, 0, Form::data1);
}
UnitTree unit_of(std::vector<EntryTree> entries) {
  return {compile_unit().children(std::move(entries))};
}

std::uint64_t size_behind(const Graph& graph, std::string_view holder) {
  const std::vector<TypeId> found = types_named(graph, holder);
  EXPECT_THAT(found, SizeIs(1)) << holder;
  return graph[graph[graph.members_of(found.at(0)).front().type].target].size;
}

TEST(DwarfImport, TellsApartStructsOfOneNameInOneUnit) {
  const auto function = [](const std::string& name, std::uint64_t size) {
    return subprogram(name).children(
        {record("state", size, name + "s"), pointer(name + "s", name + "p"),
         record(name + "_holder", 8).children({member("to", name + "p")})});
  };
  const Module module = module_of(unit_of({function("f", 4), function("g", 8), function("h", 4)}));
  const Graph graph = types::import_dwarf(*module.state()).graph;
  EXPECT_THAT(types_named(graph, "state"), SizeIs(2));
  EXPECT_EQ(size_behind(graph, "f_holder"), 4U);
  EXPECT_EQ(size_behind(graph, "g_holder"), 8U);
  EXPECT_EQ(size_behind(graph, "h_holder"), 4U);
}

// No compiler of Debian 12 writes these.
TEST(DwarfImport, FollowsChainsOfGnuAnnotations) {
  const auto annotation = [](const std::string& kind, const std::string& text) {
    return entry(Tag::GNU_annotation).name(kind).text(At::const_value, text).label(text);
  };
  const Module module = module_of(unit_of({
      annotation("btf_type_tag", "user"),
      annotation("btf_decl_tag", "a").refer(At::GNU_annotation, "b"),
      annotation("btf_decl_tag", "b"),
      pointer("r", "p").refer(At::GNU_annotation, "user"),
      record("holder", 8, "r")
          .refer(At::GNU_annotation, "b")
          .children({member("to", "p").refer(At::GNU_annotation, "a")}),
      subprogram("merged")
          .refer(At::GNU_annotation, "b")
          .children(
              {entry(Tag::formal_parameter).refer(At::type, "p").refer(At::GNU_annotation, "a")}),
      subprogram("only_inlined"),
  }));
  const auto has_symbol = [](std::string_view name) { return name == "merged"; };
  const Graph graph = types::import_dwarf(*module.state(), {.has_symbol = has_symbol}).graph;
  const auto tags_of = [&](TypeId id) {
    std::string text;
    for (const types::Member& tag : graph.annotations_of(id))
      text += std::string(tag.name.view()) + std::to_string(static_cast<int>(tag.value)) + ' ';
    return text;
  };
  const TypeId holder = types_named(graph, "holder").at(0);
  EXPECT_EQ(tags_of(holder), "a0 b0 b-1 ");
  EXPECT_EQ(graph[graph[graph.members_of(holder).front().type].target].name.view(), "user");
  ASSERT_THAT(graph.symbols, SizeIs(1));
  EXPECT_EQ(tags_of(graph.symbols.front().type), "a0 b0 b-1 ");
}

TEST(DwarfImport, FollowsReferencesIntoOtherUnits) {
  const Module module = module_of(assemble({
      unit_of({pointer("big", "p", Form::ref_addr), pointer("small", "q", Form::ref_addr),
               record("first", 8).children({member("to", "p")}),
               record("second", 8).children({member("to", "q")})}),
      unit_of({record("item", 4, "small")}),
      unit_of({record("item", 2), record("item", 16, "big")}),
  }));
  const Graph graph = types::import_dwarf(*module.state()).graph;
  EXPECT_EQ(size_behind(graph, "first"), 16U);
  EXPECT_EQ(size_behind(graph, "second"), 4U);
  EXPECT_THAT(warnings_of(module), IsEmpty());
}

TEST(DwarfImport, DoesNotResolveADeclarationToALocalStruct) {
  const Module module = module_of(assemble({
      unit_of({declared("state", "s"), pointer("s", "p"),
               record("holder", 8).children({member("to", "p")})}),
      unit_of({subprogram("f").children({record("state", 4)})}),
  }));
  EXPECT_EQ(size_behind(types::import_dwarf(*module.state()).graph, "holder"), 0U);
}

TEST(DwarfImport, QualifiesNamesThroughSpecifications) {
  const Module module = module_of(unit_of({
      entry(Tag::namespace_).name("shop").children({declared("Cart", "cart")}),
      entry(Tag::structure_type)
          .refer(At::specification, "cart")
          .number(At::byte_size, 1)
          .children({record("Line", 2)}),
      entry(Tag::namespace_).children({record("Secret", 3)}),
  }));
  const Graph graph = types::import_dwarf(*module.state()).graph;
  for (const char* name : {"shop::Cart", "shop::Cart::Line", "(anonymous namespace)::Secret"}) {
    EXPECT_THAT(types_named(graph, name), SizeIs(1)) << name;
  }
}

TEST(DwarfImport, FetchesWhatAWantedTypeHoldsFromOtherUnits) {
  const Module module = module_of(assemble({
      unit_of({declared("Base", "b"), record("Derived", 16).children({member("base", "b")}),
               record("Other", 1)}),
      unit_of({record("Base", 12)}),
  }));
  const Graph graph = types::import_dwarf(*module.state(), {.wanted = [](std::string_view name) {
                        return name == "Derived";
                      }}).graph;
  EXPECT_EQ(graph[graph.members_of(types_named(graph, "Derived").at(0)).front().type].size, 12U);
  EXPECT_THAT(types_named(graph, "Other"), IsEmpty());
}

TEST(DwarfImport, LosesOnlyWhatLeadsToDamage) {
  const Module module = module_of(unit_of({
      record("broken", 8).children({entry(Tag::member).name("to").number(At::type, 7)}),
      record("whole", 4),
  }));
  const Graph graph = types::import_dwarf(*module.state()).graph;
  EXPECT_THAT(types_named(graph, "broken"), IsEmpty());
  EXPECT_THAT(types_named(graph, "whole"), SizeIs(1));
  EXPECT_THAT(warnings_of(module), ElementsAre(HasSubstr("where a reference belongs")));
}

TEST(DwarfImport, CutsACycleThroughNoStruct) {
  const Module module = module_of(unit_of(
      {entry(Tag::typedef_).name("loop").refer(At::type, "p").label("t"), pointer("t", "p")}));
  const Graph graph = types::import_dwarf(*module.state()).graph;
  const TypeId loop = types_named(graph, "loop", types::Kind::typedef_).at(0);
  EXPECT_EQ(types::spell(graph, graph[loop].target), "<unknown> *");
}

TEST(DwarfImport, TakesGosFunctionValuesForPointers) {
  const Module module =
      module_of(unit_of({entry(Tag::typedef_).name("func()").refer(At::type, "f"),
                         entry(Tag::subroutine_type).number(At::byte_size, 8).label("f")}));
  const Graph graph = types::import_dwarf(*module.state()).graph;
  const TypeId value = types_named(graph, "func()", types::Kind::typedef_).at(0);
  EXPECT_EQ(graph[graph[value].target].kind, types::Kind::pointer);
}

TEST(Spelling, NestsDeclaratorsAsCDoes) {
  using types::Kind;
  GraphMaker maker;
  const TypeId letter = maker.integer("char", 1);
  const TypeId text = maker.pointer(maker.derived(Kind::const_, letter));
  const TypeId function =
      maker.graph.add({.target = text, .kind = Kind::function, .is_variadic = true},
                      std::vector<types::Member>{{.type = letter, .role = types::Role::parameter}});
  const auto spell = [&](TypeId id, std::string_view name = {}) {
    return types::spell(maker.graph, id, name);
  };
  EXPECT_EQ(spell(maker.array(maker.array(letter, 3), 2)), "char[2][3]");
  EXPECT_EQ(spell(maker.pointer(maker.array(letter, 3)), "p"), "char (*p)[3]");
  EXPECT_EQ(spell(maker.derived(Kind::const_, text), "p"), "const char *const p");
  EXPECT_EQ(spell(maker.array(maker.pointer(function), 2), "t"), "const char *(*t[2])(char, ...)");
  EXPECT_EQ(spell(maker.pointer(maker.forward("node"))), "struct node *");
  EXPECT_EQ(spell(maker.derived(Kind::reference, maker.forward("std::string"))), "std::string &");
}

}  // namespace
}  // namespace dverg::test
